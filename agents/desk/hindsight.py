"""The words of a lesson: what a role misjudged, what would have been better, and its worth."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from swarmdesk.agents.desk.decision import Decision
from swarmdesk.agents.desk.risk import last_fractions
from swarmdesk.core.odds import cents, percent, shifted
from swarmdesk.core.times import DAY, Time, span
from swarmdesk.feeds.wording import ruling
from swarmdesk.market.money import units
from swarmdesk.memory.lessons import Occasion, Role

KINDS = {
    "momentum": "price action",
    "deadline": "the time left",
    "related": "related markets",
    "sentiment": "platform sentiment",
    "gap": "the gap between platforms",
    "news": "the news",
    "report": "reported odds",
    "post": "single posts",
    "record": "authors' records",
    "signal": "the user's signal",
}


@dataclass(frozen=True, slots=True)
class Ending:
    occasion: Occasion
    known_at: Time
    price: float  # the payout of YES, or its price at the exit
    profit: float  # the desk's on this market, in dollars

    def __str__(self) -> str:
        if self.occasion == "exit":
            return f"We closed the position with YES at {cents(self.price)}."
        return f"It resolved {ruling(self.price)}."


@dataclass(frozen=True, slots=True)
class Remark:
    decision: Decision  # the one that it is about
    text: str
    theme: str  # stock words, for search


def situation(decision: Decision) -> str:
    brief = decision.brief
    clock = "no planned close"
    if brief.days_left is not None:
        clock = span(abs(brief.days_left) * DAY) + (" left" if brief.days_left >= 0 else " overdue")
    strongest = sorted(brief.evidence, key=lambda item: -abs(item.shift))[:2]
    evidence = " ".join(f"[{item.origin}] {item.sentence}" for item in strongest)
    return (
        f"“{brief.question}” at {cents(brief.price)}, {_price_range(brief.price)}, {clock}. "
        f"{evidence or 'No evidence beyond the price.'}"
    )


def gist(remark: Remark, ending: Ending) -> str:
    price = remark.decision.brief.price
    result = "closed early"
    if ending.occasion == "resolution":
        upset = abs(ending.price - price) > 0.65
        result = "an upset" if upset else "lost" if ending.price < 0.5 else "won"
    return f"{_price_range(price)}, {result}; {remark.theme}"


def was_sized(decision: Decision) -> bool:
    return any(turn.fraction for turn in decision.risk_debate)


def advocate(role: Role, decisions: Sequence[Decision], ending: Ending) -> Remark:
    side, token = (1, "YES") if role == "bull" else (-1, "NO")

    def case(decision: Decision) -> float:
        return decision.verdict.for_yes if side > 0 else decision.verdict.for_no

    decision = max(decisions, key=lambda decision: abs(case(decision)))
    price = decision.brief.price
    was_right = (ending.price - price) * side > 0
    if not case(decision):
        text = f"{ending} I had no case for {token} at {cents(price)}, "
        if was_right:
            return Remark(decision, f"{text}and missed it. {_best_trade(price, ending)}", "missed")
        return Remark(decision, f"{text}and was right to make none.", "no case")
    kind = _leading_kind(decision, side)
    argued = shifted(price, case(decision))
    gain = (price - ending.price) ** 2 - (argued - ending.price) ** 2
    text = f"{ending} My case, mostly {kind}, took {cents(price)} to {percent(argued)}. "
    if was_right:
        text += f"That cut the squared error by {gain:.2g}; I under-weighted it, and should press."
        return Remark(decision, text, f"under-weighted {kind}")
    text += f"I over-weighted it: leaving it out would have cut the squared error by {-gain:.2g}."
    return Remark(decision, text, f"over-weighted {kind}")


def manager(decisions: Sequence[Decision], ending: Ending) -> Remark:
    decision = decisions[0]
    ours = fmean((each.verdict.probability - ending.price) ** 2 for each in decisions)
    theirs = fmean((each.brief.price - ending.price) ** 2 for each in decisions)
    price = decision.brief.price
    fault = (
        "over-weighted YES" if decision.verdict.probability > ending.price else "under-weighted YES"
    )
    count = f"{len(decisions)} decision{'s' if len(decisions) > 1 else ''}"
    text = (
        f"{ending} I first forecast {percent(decision.verdict.probability)} against "
        f"{cents(price)}, and so {fault}. Over {count} my Brier score was {ours:.3g} to the "
        f"market's {theirs:.3g}. {_best_trade(price, ending)}"
    )
    return Remark(decision, text, "overpriced" if price > ending.price else "underpriced")


def risk_seat(role: Role, decisions: Sequence[Decision], ending: Ending) -> Remark:
    def stake(decision: Decision) -> float:
        fraction = last_fractions(decision.risk_debate).get(role, 0.0)
        return fraction * decision.bet.kelly * units(decision.equity)

    decision = max(decisions, key=stake)
    bet, dollars = decision.bet, stake(decision)
    if not dollars:
        text = (
            f"{ending} No forecast cleared the costs, so I argued for no stake, and risked nothing."
        )
        return Remark(decision, text, "no edge to size")
    value = ending.price if bet.token == "yes" else 1 - ending.price
    profit = dollars * (value / bet.cost - 1)
    text = (
        f"{ending} I argued for up to ${dollars:,.0f} on {bet.token.upper()} at {cents(bet.cost)}, "
        f"for an edge of {cents(bet.edge)}. "
    )
    if profit >= 0:
        text += (
            f"It would have made ${profit:,.2f}: I over-weighted the risk, and could stake more."
        )
        return Remark(decision, text, "stake too small")
    text += f"I over-weighted that edge: staking nothing would have saved ${-profit:,.2f}."
    return Remark(decision, text, "stake too large")


def portfolio(decisions: Sequence[Decision], ending: Ending) -> Remark:
    decision = max(decisions, key=lambda each: each.stake * each.action.startswith("buy"))
    if not ending.profit:
        text = f"{ending} We held no position. {_best_trade(decision.brief.price, ending)}"
        return Remark(decision, text, "stayed out")
    text = (
        f"{ending} My largest order was ${units(decision.stake):,.0f} of "
        f"{decision.bet.token.upper()} at {cents(decision.bet.cost)}. "
    )
    if ending.profit > 0:
        text += f"Trading beat holding cash by ${ending.profit:,.2f} after fees."
        return Remark(decision, text, "a profitable trade")
    text += f"I over-weighted the forecast: holding cash would have saved ${-ending.profit:,.2f}."
    return Remark(decision, text, "a losing trade")


def _leading_kind(decision: Decision, side: int) -> str:
    totals: dict[str, float] = defaultdict(float)
    for item in decision.brief.evidence:
        shift = item.shift * side * decision.verdict.standing[item.evidence_id]
        totals[KINDS[item.kind.partition(":")[0]]] += max(shift, 0)
    return max(totals, key=totals.__getitem__)


def _best_trade(price: float, ending: Ending) -> str:
    token, cost = ("YES", price) if ending.price > price else ("NO", 1 - price)
    gain = abs(ending.price - price)
    if not gain:
        return "No trade would have paid."
    return f"In hindsight, {token} at {cents(cost)} was worth {cents(gain)} a share before costs."


def _price_range(price: float) -> str:
    ranges = (
        (0.1, "a long shot"),
        (0.35, "an underdog"),
        (0.65, "a toss-up"),
        (0.9, "a favourite"),
    )
    return next((name for below, name in ranges if price < below), "a near certainty")
