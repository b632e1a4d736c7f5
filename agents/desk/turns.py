"""What a seat says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

Ground = Literal["repeat", "record", "old", "priced"]
Subject = TypeVar("Subject")


@dataclass(frozen=True, slots=True)
class Rebuttal:
    evidence_id: str
    ground: Ground
    discount: float  # the share of the evidence that falls if this stands


@dataclass(frozen=True, slots=True)
class Defence:
    evidence_id: str
    ground: Ground
    relief: float  # the share of that rebuttal that it answers


@dataclass(frozen=True, slots=True)
class Turn:
    seat: str
    round: int
    text: str
    cites: tuple[str, ...] = ()
    rebuttals: tuple[Rebuttal, ...] = ()
    defences: tuple[Defence, ...] = ()
    probability: float | None = None
    fraction: float | None = None  # of Kelly
    reasons: tuple[str, ...] = ()  # behind that fraction


Seat = Callable[[Subject, Sequence[Turn]], Turn]


def hold_debate(seats: Sequence[Seat[Subject]], subject: Subject, rounds: int) -> list[Turn]:
    """Openings, then rounds. Seats hear earlier rounds only, so none gains by speaking first."""
    turns: list[Turn] = []
    for _ in range(rounds + 1):
        heard = tuple(turns)
        turns += [seat(subject, heard) for seat in seats]
    return turns


def next_round(heard: Sequence[Turn]) -> int:
    return heard[-1].round + 1 if heard else 0
