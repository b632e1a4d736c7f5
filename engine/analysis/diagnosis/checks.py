"""The seven checks of a decision. Each says whether it holds, or that it does not apply."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from swarmdesk.core.odds import cents, logit, percent
from swarmdesk.engine.analysis.diagnosis.cases import Case, Clue
from swarmdesk.engine.analysis.diagnosis.outcomes import Outcomes
from swarmdesk.engine.analysis.evaluation.trades import Trade
from swarmdesk.market.money import ONE, units
from swarmdesk.market.orders import Token

FAIR = 0.02  # a price this near the truth leaves nothing to find
DECIDING = 0.25  # the share of the price's error, in log-odds, that a clue must amount to
LARGEST_ERROR = 2.0  # against an outcome of 0 or 1, any price is endlessly wrong in log-odds
MISSED_EDGE = 0.05
FILLED = 0.5

Finding = tuple[bool | None, str]
_NOTHING_TO_FIND: Finding = (None, "The price was already right.")


def _saw(case: Case, truth: float, known: Outcomes) -> Finding:
    if abs(truth - case.price) < FAIR:
        return _NOTHING_TO_FIND
    side = "YES" if truth > case.price else "NO"
    if not (clues := _deciding(case, truth)):
        return False, f"Nothing in the brief pointed strongly to {side}."
    way = 1 if truth > case.price else -1
    strongest = max(case.clues, key=lambda clue: way * clue.shift)
    if way * strongest.shift <= 0:
        return True, f"The desk gave no weight to {clues[0].label}, which pointed to {side}."
    return True, f"The strongest pointer to {side} was {strongest.label}."


def _weighed(case: Case, truth: float, known: Outcomes) -> Finding:
    if abs(truth - case.price) < FAIR:
        return _NOTHING_TO_FIND
    way = 1 if truth > case.price else -1
    right = way * sum(clue.counted for clue in _deciding(case, truth)) + 0.0
    wrong = sum(abs(clue.counted) for clue in case.clues if way * clue.counted < 0)
    note = f"The deciding evidence counted {right:.3f} in log-odds, and all against it {wrong:.3f}."
    return right > wrong, note


def _beat(case: Case, truth: float, known: Outcomes) -> Finding:
    ours, theirs = abs(case.probability - truth), abs(case.price - truth)
    if max(ours, theirs) < FAIR:
        return _NOTHING_TO_FIND
    note = f"The forecast was {100 * ours:.1f} points off, and the price {100 * theirs:.1f}."
    return ours < theirs, note


def _sized(case: Case, truth: float, known: Outcomes) -> Finding:
    # By its outcome, the right stake on any market is all or nothing: so go by the forecast.
    chance = case.probability if known.chances is None else truth
    if case.order and case.order.side == "sell":
        worth, price = (_of(case.order.token, each) for each in (chance, case.price))
        return worth - price <= MISSED_EDGE, f"It sold near {cents(price)}, worth {cents(worth)}."
    bet = replace(case.bet, chance=_of(case.bet.token, chance))
    held = known.held(case, bet.token)
    if case.order is None:
        if held:
            return True, f"It kept its {units(held):,.0f} shares."
        if bet.edge > MISSED_EDGE:
            return False, f"It held, with an edge of {cents(bet.edge)} after costs."
        return True, "It held, with little or no edge after costs."
    staked, bound = (held * bet.cost + case.stake) / ONE, bet.kelly * units(case.equity)
    return staked <= bound, f"It had ${staked:,.0f} at stake, and full Kelly was ${bound:,.0f}."


def _filled(case: Case, truth: float, known: Outcomes) -> Finding:
    if case.order is None:
        return None, "There was no order."
    share = sum(fill.shares for fill in known.fills_of(case)) / case.order.shares
    return share >= FILLED, f"{percent(share)} of the order was filled."


def _profited(case: Case, truth: float, known: Outcomes) -> Finding:
    if case.order is None:
        return None, "There was no order."
    end = known.resolutions.get(case.market_id)
    if end is None or end.void:
        return None, "The market has no outcome."
    profit = sum(Trade(fill, 0).profit_at(end.payout) for fill in known.fills_of(case)) / ONE
    verb = "lost" if profit < 0 else "made"
    return profit > 0, f"By the payout, its fills {verb} ${abs(profit):,.2f}."


def _taught(case: Case, truth: float, known: Outcomes) -> Finding:
    if given := known.help_given.get(case.market_id):
        way = "toward" if sum(given) > 0 else "away from"
        note = f"In {len(given):,} recalls, its market's lessons moved forecasts {way} the truth."
        return sum(given) > 0, note
    end = known.resolutions.get(case.market_id)
    if end is None or end.void or end.known_at >= known.last_graded:
        return None, "The run ended before a lesson could help."
    if case.market_id in known.taught:
        return False, "Its market's lessons never moved a forecast."
    return False, "The run drew no lesson from its market."


def _deciding(case: Case, truth: float) -> list[Clue]:
    error = logit(truth) - logit(case.price)
    least = DECIDING * min(abs(error), LARGEST_ERROR)
    return [clue for clue in case.clues if clue.push * error > 0 and abs(clue.push) >= least]


def _of(token: Token, of_yes: float) -> float:
    return of_yes if token == "yes" else 1 - of_yes


class Checkpoint(NamedTuple):
    name: str
    label: str
    check: Callable[[Case, float, Outcomes], Finding]
    advice: str  # for a desk that most often fails here


# Each unlocks the next.
CHECKPOINTS = (
    Checkpoint("saw", "Saw the deciding evidence", _saw, "feeds.*, or signals of your own"),
    Checkpoint("weighed", "Weighed it the right way", _weighed, "desk.weights.* and debate.*"),
    Checkpoint("beat", "Beat the price", _beat, "desk.weights.*, which may be too bold"),
    Checkpoint("sized", "Sized within bounds", _sized, "desk.kelly, desk.min_edge, desk.limits.*"),
    Checkpoint("filled", "Filled", _filled, "desk.rest_orders and desk.patience_days"),
    Checkpoint("profited", "Profited", _profited, "desk.min_edge, though much of this is luck"),
    Checkpoint("taught", "Drew a lesson that later helped", _taught, "memory.*, or a longer run"),
)
