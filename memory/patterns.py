"""What goes into recall, and what comes out: lessons merged, with their count and record."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmdesk.core.odds import expit
from swarmdesk.core.records import quick_init
from swarmdesk.memory.corrections import GRID, Estimate, Floats, interval
from swarmdesk.memory.lessons import Observation

CITED = 3
PRICE, EDGE = "price", "edge"
AUTHOR = "author:"


@dataclass(slots=True)
class Trial:
    """One market's test of one cue."""

    lesson_id: str
    observations: Sequence[Observation]
    places: Sequence[float]  # the price at each observation, in log-odds
    outcome: float
    weight: float  # below 1 where it partly repeats another market of its event


@quick_init
@dataclass(frozen=True, slots=True)
class Recalled:
    """What a role's lessons say about one cue."""

    role: str
    cue: str
    pattern: str
    markets: float  # how many stand behind it
    estimate: Estimate
    lesson_ids: tuple[str, ...]  # the nearest few
    right: int = 0  # how often the cue pointed to the outcome; for a price, how often YES won
    expected: float = 0.0  # how often it would have, were there nothing to correct
    shift: float = 0.0  # the log-odds that it adds to the forecast, before any rebuttal
    shares: tuple[float, ...] = ()  # for each of `lesson_ids`: the shift less that without it


@dataclass(frozen=True, slots=True)
class Pattern:
    """One line of a journal's summary."""

    role: str
    cue: str
    pattern: str
    markets: int
    right: int
    expected: float
    correction: float  # its size, if it is real
    interval: tuple[float, float]  # 95%, likewise
    chance: float  # that it is real
    lesson_ids: tuple[str, ...]

    @staticmethod
    def of(
        role: str,
        cue: str,
        name: str,
        sizes: Floats,
        chance: float,
        record: Floats,
        lesson_ids: Sequence[str],
    ) -> "Pattern":
        markets, right, expected = record.tolist()
        size = round(float((sizes * GRID).sum()), 2)
        return Pattern(
            role,
            cue,
            name,
            round(markets),
            round(right),
            round(expected, 1),
            size,
            interval(sizes),
            round(chance, 4),
            tuple(lesson_ids),
        )


def record_of(seen: Observation, outcome: float) -> tuple[float, float, float]:
    """One market, how far its outcome went the cue's way, and how far it was expected to."""
    if seen.push < 0:
        return 1.0, 1 - outcome, expit(-seen.base)
    return 1.0, outcome, expit(seen.base)


def mean_record(observations: Sequence[Observation], outcome: float) -> list[float]:
    records = [record_of(seen, outcome) for seen in observations]
    return [sum(column) / len(records) for column in zip(*records, strict=True)]
