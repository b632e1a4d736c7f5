"""The words of a case: what a role argued, what happened, and what it would weigh differently.

One outcome is mostly luck, so the advice rests on what could be known at the decision.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from swarmdesk.agents.desk.debate.decision import Decision
from swarmdesk.agents.desk.debate.risk import last_fractions
from swarmdesk.agents.desk.learning.history import History, stake_of
from swarmdesk.agents.desk.research.brief import Evidence
from swarmdesk.core.odds import cents, logit, percent, shifted
from swarmdesk.core.times import DAY, Time, span
from swarmdesk.feeds.wording import ruling
from swarmdesk.market.money import units
from swarmdesk.memory.lessons import Occasion, Role
from swarmdesk.memory.patterns import kind_in_words
from swarmdesk.memory.similarity import PRICE_RANGES, price_range

WORTH_A_WORD = 0.01  # a case or a forecast that stays this near the price had no say
EXPECTED, UPSET = 0.1, 0.65  # how far an outcome is from the price
PROVEN = 0.9  # the chance that a weight is not zero, from which its record speaks for it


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


def advocate(role: Role, decision: Decision, ending: Ending) -> Remark | None:
    side, token = (1, "YES") if role == "bull" else (-1, "NO")
    case = [item for item in decision.brief.evidence if item.shift * side > 0]
    parts, price = _parts(case, decision), decision.brief.price
    argued = shifted(price, sum(parts.values()))
    if abs(argued - price) < WORTH_A_WORD:
        return None
    kind = max(parts, key=lambda name: abs(parts[name]))
    chief = max((item for item in case if _name(item) == kind), key=lambda item: abs(item.shift))
    went = "my way" if (ending.price - price) * side > 0 else "against me"
    text = (
        f"{ending} My case for {token}, mostly {kind}, took {cents(price)} to {percent(argued)}, "
        f"and it went {went}. {_advice(chief, decision)}"
    )
    return Remark(decision, text, f"argued {token} on {kind}")


def manager(decision: Decision, history: History, ending: Ending) -> Remark:
    """About the forecast that strayed furthest from the price, and the score over all of them."""
    price, forecast = decision.brief.price, decision.verdict.probability
    if abs(forecast - price) < WORTH_A_WORD:
        text = f"{ending} Nothing moved me a point from the price, {cents(price)}, "
        if abs(ending.price - price) < EXPECTED:
            text += f"which missed by only {cents(abs(ending.price - price))}."
            return Remark(decision, text, "the price was right")
        odds = price if ending.price > price else 1 - price
        text += f"which gave that side {percent(odds)}. With no evidence, keep to the price."
        return Remark(decision, text, "kept to the price")
    parts = _parts(decision.brief.evidence, decision)
    parts["the record of similar markets"] = decision.verdict.from_lessons
    parts["the seats' own views"] = logit(forecast) - logit(price) - sum(parts.values())
    name = max(parts, key=lambda name: parts[name] * (forecast - price))
    ours = fmean((each.forecast - ending.price) ** 2 for each in history.samples)
    theirs = fmean((each.price - ending.price) ** 2 for each in history.samples)
    verdict = "nearer the outcome" if ours < theirs else "no nearer the outcome"
    count = f"{len(history.samples)} {'sampled ' * (history.stride > 1)}decision"
    text = (
        f"{ending} My boldest forecast was {percent(forecast)} against {cents(price)}, mostly on "
        f"{name}. Over {count}{'s' * (len(history) > 1)} I was {verdict} than the price (Brier "
        f"{ours:.3g} to {theirs:.3g}). One outcome is mostly luck: go by that evidence's record."
    )
    return Remark(decision, text, f"called it {'under' if forecast > price else 'over'}priced")


def risk_seat(role: Role, decision: Decision, ending: Ending) -> Remark:
    bet, fraction = decision.bet, last_fractions(decision.risk_debate)[role]
    text = (
        f"{ending} I argued for {fraction:.0%} of Kelly, ${stake_of(role, decision):,.0f} before "
        f"limits, on {bet.token.upper()} at {cents(bet.cost)}, for an edge of {cents(bet.edge)}. "
        f"By our own odds it loses {percent(1 - bet.chance)} of the time, so this result says "
        "little of its size. "
    )
    if bet.proven:
        return Remark(decision, f"{text}The edge had a record: size on that.", "a proven edge")
    text += "The edge had no record yet: keep such a bet small, won or lost."
    return Remark(decision, text, "an unproven edge")


def portfolio(decision: Decision, history: History, ending: Ending) -> Remark:
    bet = decision.bet
    text = (
        f"{ending} My {'largest ' * (history.buys > 1)}order was ${units(decision.stake):,.0f} of "
        f"{bet.token.upper()} at {cents(bet.cost)}, on {'a ' if bet.proven else 'an un'}proven "
        f"edge of {cents(bet.edge)}{f', capped by {decision.limit}' if decision.limit else ''}. "
    )
    if not ending.profit:
        text += "We made and lost nothing here."
        return Remark(decision, text, "an order that came to nothing")
    made = ending.profit > 0
    expected = units(decision.stake) * bet.edge / bet.cost
    text += (
        f"That order was worth ${expected:,.2f} when I placed it. Our trades here "
        f"{'made' if made else 'lost'} ${abs(ending.profit):,.2f} after fees. "
    )
    if made or (ending.price if bet.token == "yes" else 1 - ending.price) <= bet.cost:
        text += "Judge the next such order by its edge, not by this result."
    else:
        text += "That side was right, so the loss came from our other trades and their costs."
    return Remark(decision, text, "a profitable trade" if made else "a losing trade")


def _advice(item: Evidence, decision: Decision) -> str:
    cue = item.record.cue if item.kind == "record" and item.record else item.cue
    record = next((each for each in decision.brief.recalled if each.cue == cue), None)
    if not record:
        return "Outcomes had not moved its usual weight, so it was a guess until more came in."
    text = (
        f"By then it had been right in {record.right} of {record.markets:.0f} markets, where "
        f"prices implied {record.expected:.0f}: "
    )
    if record.estimate.chance >= PROVEN:
        return f"{text}trust that record over any one result."
    return f"{text}too little to lean on."


def _parts(evidence: Iterable[Evidence], decision: Decision) -> dict[str, float]:
    """The log-odds that stood after the debate, by what they came from."""
    totals: dict[str, float] = defaultdict(float)
    for item in evidence:
        totals[_name(item)] += item.shift * decision.verdict.standing[item.evidence_id]
    return totals


def _name(item: Evidence) -> str:
    if item.kind == "record":
        return f"the record of {item.author}"
    return item.label if item.kind.startswith("signal") else kind_in_words(item.cue)


def _price_range(price: float) -> str:
    return PRICE_RANGES[price_range(logit(price))]
