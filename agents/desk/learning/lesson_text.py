"""The words of a lesson: what a role misjudged, what would have been better, and its worth."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from swarmdesk.agents.desk.debate.decision import Decision
from swarmdesk.agents.desk.debate.risk import last_fractions
from swarmdesk.agents.desk.learning.history import History, stake_of, was_sized
from swarmdesk.agents.desk.research.brief import Evidence
from swarmdesk.core.odds import cents, logit, percent, shifted
from swarmdesk.core.times import DAY, Time, span
from swarmdesk.feeds.wording import ruling
from swarmdesk.market.money import units
from swarmdesk.memory.lessons import Occasion, Role
from swarmdesk.memory.similarity import PRICE_RANGES, price_range

KINDS = {
    "momentum": "price action",
    "deadline": "the time left",
    "related": "related markets",
    "graph": "the stakeholders' ties",
    "sentiment": "platform sentiment",
    "gap": "the gap between platforms",
    "news": "the news",
    "report": "reported odds",
    "post": "single posts",
}
SLIGHT = 0.001  # a smaller change in a probability or an error would not show in the text
EXPECTED, UPSET = 0.1, 0.65  # how far an outcome is from the price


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
        upset = abs(ending.price - price) > UPSET
        result = "an upset" if upset else "lost" if ending.price < 0.5 else "won"
    return f"{_price_range(price)}, {result}; {remark.theme}"


def advocate(role: Role, history: History, ending: Ending) -> Remark:
    side, token = (1, "YES") if role == "bull" else (-1, "NO")
    decision = history.leader(role)
    case = [item for item in decision.brief.evidence if item.shift * side > 0]
    parts, price = _parts(case, decision), decision.brief.price
    argued = shifted(price, sum(parts.values()))
    if abs(argued - price) < SLIGHT:
        none = "next to no" if any(parts.values()) else "no"
        opening = f"{ending} At {cents(price)} I had {none} case for {token}"
        surprise = (ending.price - price) * side
        if surprise > UPSET:
            text = f"{opening}, and missed the upset. {_best_trade(price, ending)}"
            return Remark(decision, text, "missed an upset")
        if surprise > 0:
            text = f"{opening}, so the gain went unclaimed. {_best_trade(price, ending)}"
            return Remark(decision, text, "no case")
        return Remark(decision, f"{opening}, and pressing one would not have paid.", "no case")
    kind = max(parts, key=lambda name: abs(parts[name]))
    gain = _error(price, ending) - _error(argued, ending)
    text = f"{ending} My case, mostly {kind}, took {cents(price)} to {percent(argued)}. "
    if gain <= 0:
        text += (
            f"I over-weighted it: leaving it out would have cut the squared error by {-gain:.2g}."
        )
        return Remark(decision, text, f"over-weighted {kind}")
    text += f"That cut the squared error by {gain:.2g}"
    further = _error(argued, ending) - _error(shifted(argued, sum(parts.values())), ending)
    if further < SLIGHT:
        return Remark(decision, f"{text}, and left little to gain.", f"rightly weighed {kind}")
    text += f". I under-weighted it: twice the weight would have cut {further:.2g} more."
    return Remark(decision, text, f"under-weighted {kind}")


def manager(history: History, ending: Ending) -> Remark:
    """About the forecast that strayed furthest from the price, and the score over all of them."""
    decision = history.leader("manager")
    price, forecast = decision.brief.price, decision.verdict.probability
    theme = "overpriced" if price > ending.price else "underpriced"
    if abs(ending.price - price) < EXPECTED:
        theme = "the price was right"
    if abs(forecast - price) < SLIGHT:
        text = f"{ending} I kept to the price, {cents(price)}, "
        if abs(ending.price - price) < EXPECTED:
            return Remark(
                decision,
                f"{text}and was right to: it missed by only {cents(abs(ending.price - price))}.",
                theme,
            )
        text += f"and so {'over' if price > ending.price else 'under'}-rated YES as the market did."
        return Remark(decision, f"{text} {_best_trade(price, ending)}", theme)
    ours = fmean(_error(each, ending) for each in history.forecasts)
    theirs = fmean(_error(each, ending) for each in history.prices)
    count = f"{len(history)} decision{'s' if len(history) > 1 else ''}"
    text = (
        f"{ending} My boldest forecast was {percent(forecast)} against {cents(price)}. "
        f"{_diagnosis(decision, ending)} Over {count} my Brier score was {ours:.3g} to the "
        f"market's {theirs:.3g}."
    )
    return Remark(decision, text, theme)


def risk_seat(role: Role, history: History, ending: Ending) -> Remark:
    decision = history.leader(role)
    bet, dollars = decision.bet, stake_of(role, decision)
    offer = f"{bet.token.upper()} at {cents(bet.cost)}"
    gain = (ending.price if bet.token == "yes" else 1 - ending.price) - bet.cost
    if dollars < 1:
        text = (
            f"{ending} I argued for no stake. The best on offer was {offer}, which we put at "
            f"{cents(bet.chance)}; it would have {'made' if gain > 0 else 'lost'} "
            f"{cents(abs(gain))} a share."
        )
        return Remark(decision, text, "no edge to size")
    profit, fraction = dollars * gain / bet.cost, last_fractions(decision.risk_debate)[role]
    text = (
        f"{ending} I argued for {fraction:.0%} of Kelly, ${dollars:,.0f} before limits, on "
        f"{offer} for an edge of {cents(bet.edge)}. "
    )
    if profit < 0:
        text += f"I over-weighted that edge: staking nothing would have saved ${-profit:,.2f}."
        return Remark(decision, text, "stake too large")
    text += f"At that price it would have made ${profit:,.2f}"
    boldest = max(last_fractions(decision.risk_debate).values())
    if boldest <= fraction:
        return Remark(decision, f"{text}, and no seat argued for more.", "a stake that paid")
    text += (
        f". I under-weighted the edge: the boldest seat's {boldest:.0%} would have made "
        f"${profit * boldest / fraction:,.2f}."
    )
    return Remark(decision, text, "stake too small")


def portfolio(history: History, ending: Ending) -> Remark:
    decision = history.leader("portfolio")
    if not history.buys:
        cause = "no forecast cleared the costs by enough"
        if decision.warm_up:
            cause = "the desk was warming up"
        elif was_sized(decision):
            cause = "the stake was too small or a limit left no room"
        text = f"{ending} We stayed out, since {cause}. {_best_trade(decision.brief.price, ending)}"
        return Remark(decision, text, "stayed out")
    text = (
        f"{ending} My {'largest ' * (history.buys > 1)}order was ${units(decision.stake):,.0f} of "
        f"{decision.bet.token.upper()} at {cents(decision.bet.cost)}. "
    )
    if not ending.profit:
        text += f"We made and lost nothing here. {_best_trade(decision.brief.price, ending)}"
        return Remark(decision, text, "an order that came to nothing")
    if ending.profit > 0:
        text += f"Our trades here beat holding cash by ${ending.profit:,.2f} after fees."
        return Remark(decision, text, "a profitable trade")
    fault = "I over-weighted the forecast"
    if (ending.price if decision.bet.token == "yes" else 1 - ending.price) > decision.bet.cost:
        fault = "That side was right, but our other trades and costs here lost more"
    text += f"{fault}: holding cash would have saved ${-ending.profit:,.2f}."
    return Remark(decision, text, "a losing trade")


def _diagnosis(decision: Decision, ending: Ending) -> str:
    """Names the part of the forecast that did most to make it better, or worse, than the price."""
    price, forecast = decision.brief.price, decision.verdict.probability
    parts = _parts(decision.brief.evidence, decision)
    parts["lessons from similar markets"] = decision.verdict.from_lessons
    # What is left came from the way in which the seats were pooled, or from rival markets.
    parts["the final pooling"] = logit(forecast) - logit(price) - sum(parts.values())
    name = max(parts, key=lambda name: parts[name] * (forecast - price))
    without = shifted(forecast, -parts[name])
    gain = _error(without, ending) - _error(forecast, ending)
    part = f"{name} ({parts[name]:+.2g} in log-odds)"
    if gain > 0:
        return f"I was right to heed {part}, which cut the squared error by {gain:.2g}."
    return (
        f"I over-weighted {part}: {percent(without)}, the forecast without it, would have cut "
        f"the squared error by {-gain:.2g}."
    )


def _parts(evidence: Iterable[Evidence], decision: Decision) -> dict[str, float]:
    """The log-odds that stood after the debate, by what they came from."""
    totals: dict[str, float] = defaultdict(float)
    for item in evidence:
        kind = item.kind.partition(":")[0]
        name = KINDS.get(kind, item.label)
        if kind == "record":
            name = f"the record of {item.author}"
        elif item.origin == "synthetic" and kind in ("sentiment", "gap", "post"):
            name += " (synthetic)"
        totals[name] += item.shift * decision.verdict.standing[item.evidence_id]
    return totals


def _error(probability: float, ending: Ending) -> float:
    return (probability - ending.price) ** 2


def _best_trade(price: float, ending: Ending) -> str:
    token, cost = ("YES", price) if ending.price > price else ("NO", 1 - price)
    gain = abs(ending.price - price)
    if not gain:
        return "No trade would have paid."
    return f"In hindsight, {token} at {cents(cost)} was worth {cents(gain)} a share before costs."


def _price_range(price: float) -> str:
    return PRICE_RANGES[price_range(logit(price))]
