"""How each seat has done, and how the evidence stood in the markets that have resolved."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from swarmdesk.agents.desk.debate import theses
from swarmdesk.agents.desk.debate.theses import FAMILIES
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import LESSONS, Turn
from swarmdesk.core.embeddings import Vectors
from swarmdesk.core.odds import EDGE, clip, logit
from swarmdesk.core.times import Time

SAMPLES = 4  # of a market's meetings; together they weigh as one observation
SLOPE_PRIOR = 0.5  # the information at which a seat's record counts as much as the prior of 1
NEIGHBOURS = 20
PRICE_SPAN = 1.5  # in log-odds: how alike two prices must be for their markets to be compared
MAX_CREDIT = 2.0  # in log-weight

_NO_SHIFTS = dict.fromkeys(FAMILIES, 0.0)

Item = TypeVar("Item")
Sample = tuple[float, list[float], dict[str, float]]  # a meeting's row in each list of a `Case`


@dataclass
class Record:
    """A seat's first word on each market, scored against the price."""

    markets: float = 0.0
    gain: float = 0.0  # in log score
    borne_out: float = 0.0
    claimed: float = 0.0

    @property
    def slope(self) -> float:
        """The share of its distance from the price that has proved real."""
        return clip((self.borne_out + SLOPE_PRIOR) / (self.claimed + SLOPE_PRIOR), 0.0, 2.0)

    def __str__(self) -> str:
        return (
            f"Over {self.markets:.0f} markets, {self.slope:.0%} of this seat's distance from the "
            "price has proved real."
        )

    def add(self, price: float, probability: float, outcome: float, weight: float) -> None:
        price, probability = (clip(each, EDGE, 1 - EDGE) for each in (price, probability))
        shift = logit(probability) - logit(price)
        self.markets += weight
        self.gain += weight * (_log_score(probability, outcome) - _log_score(price, outcome))
        self.borne_out += weight * (outcome - price) * shift
        self.claimed += weight * (probability - price) * shift


@dataclass(frozen=True, slots=True)
class Case:
    question: Vectors
    outcome: float
    prices: list[float]
    shifts: list[list[float]]  # by meeting and family
    forecasts: list[dict[str, float]]  # by meeting and seat

    def copy(self) -> "Case":
        shifts, forecasts = [*map(list, self.shifts)], [*map(dict, self.forecasts)]
        return Case(self.question.copy(), self.outcome, [*self.prices], shifts, forecasts)


@dataclass
class TrackRecords:
    pending: list[tuple[Time, str, Case]] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    records: defaultdict[str, Record] = field(default_factory=lambda: defaultdict(Record))

    def file(
        self,
        market_id: str,
        question: Vectors,
        samples: Iterable[Sample],
        outcome: float,
        counts_from: Time,
    ) -> None:
        """`samples` are of the meetings that `spread_out` picks."""
        prices, shifts, forecasts = zip(*samples, strict=True)
        case = Case(question, outcome, [*prices], [*shifts], [*forecasts])
        heapq.heappush(self.pending, (counts_from, market_id, case))

    def advance(self, now: Time) -> None:
        while self.pending and self.pending[0][0] <= now:
            case = heapq.heappop(self.pending)[-1]
            self.cases.append(case)
            for price, forecasts in zip(case.prices, case.forecasts, strict=True):
                for seat, probability in forecasts.items():
                    self.records[seat].add(price, probability, case.outcome, 1 / len(case.prices))

    def settled(self) -> "TrackRecords":
        """A copy that holds nothing pending."""
        records = {seat: replace(record) for seat, record in self.records.items()}
        return TrackRecords([], [case.copy() for case in self.cases], defaultdict(Record, records))

    def record(self, seat: str) -> Record:
        return self.records.get(seat) or Record()

    def credit(self, seat: str, rate: float) -> float:
        return math.exp(clip(rate * self.record(seat).gain, -MAX_CREDIT, MAX_CREDIT))

    def trial(
        self, turns: Sequence[Turn], brief: Brief, question: Vectors
    ) -> tuple[list[float], int]:
        """The log score over the price that each thesis would have earned in the most similar
        markets, weighing their evidence as it weighs this; and the number of those markets."""
        if not self.cases:
            return [0.0] * len(turns), 0
        likeness = np.stack([case.question for case in self.cases]) @ question
        nearest = [each for each in np.argsort(-likeness, kind="stable") if likeness[each] > 0]
        weights = np.array([_family_weights(turn, brief) for turn in turns])
        gains = np.zeros(len(turns))
        for place in nearest[:NEIGHBOURS]:
            case = self.cases[place]
            base = np.array([logit(price) for price in case.prices])
            near = np.exp(-(((np.abs(base) - abs(logit(brief.price))) / PRICE_SPAN) ** 2))
            step = weights @ np.array(case.shifts).T
            gain = case.outcome * step - np.logaddexp(0, base + step) + np.logaddexp(0, base)
            gains += likeness[place] * (gain @ near) / len(base)
        return gains.round(7).tolist(), len(nearest[:NEIGHBOURS])


def spread_out(items: Sequence[Item]) -> list[Item]:
    count = min(SAMPLES, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def sample_of(brief: Brief, turns: Sequence[Turn]) -> Sample:
    return brief.price, _by_family(theses.strengths(brief), brief), _first_words(turns)


def _by_family(values: Mapping[str, float], brief: Brief) -> list[float]:
    sums = _NO_SHIFTS.copy()
    for item in brief.evidence:
        sums[theses.family_of(item.kind)] += values[item.evidence_id]
    sums["history"] += values.get(LESSONS, 0.0)
    return list(sums.values())


def _family_weights(turn: Turn, brief: Brief) -> list[float]:
    counts = theses.counts_of(turn, brief)
    sizes = {each: abs(strength) for each, strength in theses.strengths(brief).items()}
    counted = _by_family({each: size * counts[each] for each, size in sizes.items()}, brief)
    pairs = zip(counted, _by_family(sizes, brief), strict=True)
    return [part / whole if whole else 1.0 for part, whole in pairs]


def _first_words(turns: Sequence[Turn]) -> dict[str, float]:
    return {turn.seat: turn.probability for turn in turns[::-1] if turn.probability is not None}


def _log_score(probability: float, outcome: float) -> float:
    return outcome * math.log(probability) + (1 - outcome) * math.log(1 - probability)
