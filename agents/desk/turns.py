"""What a seat says."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from swarmdesk.core.records import quick_init

Subject = TypeVar("Subject")

LESSONS = "lessons"  # the manager's lessons from similar markets, cited as if they were evidence


@quick_init
@dataclass(frozen=True, slots=True)
class Rebuttal:
    evidence_id: str
    ground: str  # such as "repeat", "record", "old" or "priced"
    discount: float  # the share of the evidence that falls; below zero, it deserves more


@dataclass(frozen=True, slots=True)
class Defence:
    evidence_id: str
    ground: str
    relief: float  # the share of that rebuttal that it answers


@quick_init
@dataclass(frozen=True, slots=True)
class Turn:
    text: str = ""
    probability: float | None = None
    confidence: float | None = None
    cites: tuple[str, ...] = ()
    weights: Mapping[str, float] = field(default_factory=dict)  # by id, before its own rebuttals
    rebuttals: tuple[Rebuttal, ...] = ()
    defences: tuple[Defence, ...] = ()
    choice: str = ""  # the seat whose thesis a judge upholds
    fraction: float | None = None  # of Kelly
    reasons: tuple[str, ...] = ()  # behind that fraction
    model: str = ""  # the language model that spoke
    failure: str = ""  # why there is no turn. Nobody hears a failed turn, and it counts for nothing
    # The floor fills in the rest.
    number: int = 0
    seat: str = ""
    stage: str = ""
    round: int = 0
    saw: tuple[int, ...] = ()  # the numbers of the turns that it heard
    sealed: bool = False


PASS = Turn("Nothing to add.")

Seat = Callable[[Subject, Sequence[Turn]], Turn]


def latest(turns: Sequence[Turn]) -> dict[str, Turn]:
    """Each seat's last word."""
    return {turn.seat: turn for turn in turns if not turn.failure}


def fault(turn: Turn, ids: Collection[str], needs: str | None) -> str:
    """What is wrong with a turn from outside our own code, if anything."""
    if needs and getattr(turn, needs) is None:
        return f"{needs} is missing"
    shares = [
        *((name, getattr(turn, name)) for name in ("probability", "confidence", "fraction")),
        *(("discount", abs(rebuttal.discount)) for rebuttal in turn.rebuttals),
        *(("relief", defence.relief) for defence in turn.defences),
    ]
    for name, value in shares:
        if value is not None and not 0 <= value <= 1:
            return f"{name} must lie between 0 and 1, not {value}"
    if not all(0 <= weight <= 100 for weight in turn.weights.values()):
        return "weights must lie between 0 and 100"
    points: list[Rebuttal | Defence] = [*turn.rebuttals, *turn.defences]
    for cited in (*turn.cites, *turn.weights, *(point.evidence_id for point in points)):
        if cited not in ids:
            return f"there is no evidence {cited!r:.40}; the ids are {', '.join(ids) or 'none'}"
    return ""
