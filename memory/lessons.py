"""What a role learned from one market."""

from dataclasses import dataclass
from typing import Literal

from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time

Role = Literal["bull", "bear", "manager", "aggressive", "conservative", "neutral", "portfolio"]
WorldKind = Literal["simulated", "recorded", "live"]
Occasion = Literal["resolution", "exit"]
Outcome = Literal["yes", "no", "split", "exit"]


@dataclass(frozen=True, slots=True)
class Observation:
    """One trial of a cue: did the outcome lean the way that it pushed?"""

    cue: str  # such as "price", "edge", "news/recorded" or "author:some_account"
    base: float  # log-odds of YES with the cue at its usual weight
    push: float  # the cue's size, positive toward YES
    days_left: float | None = None
    decision_id: int | None = None  # where it was seen; an author's call has none


@dataclass(frozen=True, slots=True)
class Numbers:
    """What a rule-based seat acts on."""

    price: float  # when the desk first met the market
    forecast: float  # the desk's then
    outcome: float  # the payout of YES, or its price at an exit
    observations: tuple[Observation, ...]


@dataclass(frozen=True, slots=True)
class Lesson:
    lesson_id: str
    journal: str
    run_id: str
    world: WorldKind
    world_id: str  # market and author ids mean something only within it
    market_key: str  # the same market has the same key in any run
    market_id: str
    event: str
    question: str
    role: Role
    occasion: Occasion
    known_at: Time
    counts_from: Time  # pending until then: markets that resolve early are a skewed sample
    situation: str
    lesson: str
    gist: str  # the kind of situation and lesson in a few stock words, for search
    decision_id: int  # the decision that the situation shows
    numbers: Numbers
    control: bool = False  # written by a run whose memory was shuffled

    @property
    def outcome(self) -> Outcome:
        if self.occasion == "exit":
            return "exit"
        return "yes" if self.numbers.outcome == 1 else "split" if self.numbers.outcome else "no"


def name_lesson(journal: str, market_key: str, role: Role, occasion: Occasion) -> str:
    return fingerprint(journal, market_key, role, occasion)
