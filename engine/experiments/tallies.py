"""A run's results by event: over all of it, up to a moment, or since then."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmdesk.agents.trading.trader import Decided
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.diagnosis.cases import Case, case_of
from swarmdesk.engine.analysis.diagnosis.grades import Grade
from swarmdesk.engine.analysis.evaluation.trades import Trade
from swarmdesk.engine.analysis.scoring import Result, scorable
from swarmdesk.engine.record import TickRecord
from swarmdesk.engine.state import Run
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.money import ONE, Micros, units
from swarmdesk.market.orders import Fill


class Tally(NamedTuple):
    """One event's share of a run. Every metric is a sum of these, or a ratio of two sums."""

    scored: float = 0
    error: float = 0
    market_error: float = 0
    pnl: float = 0
    fees: float = 0
    trades: float = 0
    graded: float = 0
    completeness: float = 0
    markets: float = 0
    price: float = 0  # the last that was quoted
    variance: float = 0  # of the payout on what was held to the end, were every price right


class Moment(NamedTuple):
    """What was known at the end of a tick."""

    fills: int
    quoted: Mapping[str, Micros]
    payouts: Mapping[str, Micros]
    results: Mapping[str, Result]


START = Moment(0, {}, {}, {})


@dataclass
class Notes:
    markets: dict[str, Market] = field(default_factory=dict)
    resolutions: dict[str, Resolution] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)
    forecasts: list[Decided] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    lessons: dict[str, str] = field(default_factory=dict)
    failures: int = 0
    time: Time = 0

    def add(self, record: TickRecord) -> None:
        self.time = record.time
        self.markets |= {market.market_id: market for market in record.listed}
        self.forecasts += [each for each in record.calls if each.forecast and not each.warm_up]
        self.resolutions |= {end.market_id: end for end in record.resolutions}
        self.cases += [case_of(decision) for decision in record.decisions if not decision.warm_up]
        self.fills += record.fills
        self.failures += len(record.failures)
        self.lessons |= {lesson.lesson_id: lesson.market_id for lesson in record.lessons}

    def moment(self, run: Run) -> Moment:
        markets, ends = list(self.markets.values()), list(self.resolutions.values())
        tape = run.trader.tape
        return Moment(
            len(self.fills),
            {market_id: tape.price.item(slot) for market_id, slot in tape.slots.items()},
            {end.market_id: end.payout for end in ends},
            scorable(markets, ends, run.world.kind != "simulated", self.time),
        )


def tallies(
    notes: Notes, since: Moment, until: Moment, grades: Iterable[Grade] = ()
) -> dict[str, Tally]:
    """Shares are valued at each moment's prices. An event is scored on one side of `since` only."""
    sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def add(market_id: str, **amounts: float) -> None:
        for name, amount in amounts.items():
            sums[notes.markets[market_id].event][name] += amount

    spent = {result.event for result in since.results.values()}
    results = {key: each for key, each in until.results.items() if each.event not in spent}
    scored = [case for case in notes.forecasts if case.market_id in results]
    counts = Counter(case.market_id for case in scored)
    for market_id in counts:
        add(market_id, scored=1)
    for case in scored:
        outcome, count = results[case.market_id].outcome, counts[case.market_id]
        ours, theirs = ((stated - outcome) ** 2 for stated in (case.probability, case.price))
        add(case.market_id, error=ours / count, market_error=theirs / count)
    for market_id, price in until.quoted.items():
        if market_id not in since.payouts:
            add(market_id, markets=1, price=units(price))
    first, last = {**since.quoted, **since.payouts}, {**until.quoted, **until.payouts}
    for place, fill in enumerate(notes.fills[: until.fills]):
        trade, market_id = Trade(fill, 0), fill.market_id
        profit = trade.profit_at(last[market_id])
        if place >= since.fills:
            add(market_id, pnl=profit / ONE, fees=units(fill.fee), trades=1)
        elif market_id not in since.payouts:
            add(market_id, pnl=(profit - trade.profit_at(first[market_id])) / ONE)
    for event, bets in _settled_bets(notes, since, until).items():
        sums[event]["variance"] = _variance(bets)
    for grade in grades:
        add(grade.market_id, graded=1, completeness=grade.completeness)
    return {event: Tally(**sums[event]) for event in sorted(sums)}


class _Bet(NamedTuple):
    shares: float  # of YES, less those of NO
    chance: float  # of YES, by the price at which it was last traded or valued
    exclusive: bool


def _settled_bets(notes: Notes, since: Moment, until: Moment) -> dict[str, list[_Bet]]:
    shares, chances = Counter[str](), {key: units(price) for key, price in since.quoted.items()}
    for place, fill in enumerate(notes.fills[: until.fills]):
        shares[fill.market_id] += Trade(fill, 0).yes_shares
        if place >= since.fills:
            chances[fill.market_id] = fill.price if fill.token == "yes" else 1 - fill.price
    bets = defaultdict(list)
    for market_id, held in shares.items():
        if market_id in until.payouts and market_id not in since.payouts:
            market = notes.markets[market_id]
            bets[market.event].append(_Bet(held / ONE, chances[market_id], market.exclusive))
    return bets


def _variance(bets: Sequence[_Bet]) -> float:
    if not all(bet.exclusive for bet in bets):
        return sum(bet.shares**2 * bet.chance * (1 - bet.chance) for bet in bets)
    whole = max(1, sum(bet.chance for bet in bets))  # at most one of them ends YES
    mean = sum(bet.shares * bet.chance for bet in bets) / whole
    return max(0, sum(bet.shares**2 * bet.chance for bet in bets) / whole - mean**2)
