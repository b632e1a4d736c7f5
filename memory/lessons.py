"""What a role learned from one market, or a note that a user wrote."""

from dataclasses import dataclass
from typing import Final, Literal

from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time

Role = Literal["bull", "bear", "manager", "aggressive", "conservative", "neutral", "portfolio"]
WorldKind = Literal["simulated", "recorded", "live"]
LessonWorld = Literal[WorldKind, "any"]
Occasion = Literal["resolution", "exit", "note"]
Outcome = Literal["yes", "no", "split", "exit", "none"]
Kind = Literal["case", "rule", "note"]

ANY_WORLD: Final = "any"  # a note's


@dataclass(frozen=True, slots=True)
class Observation:
    """An author's first call. In a lesson without samples, any cue at one decision."""

    cue: str  # such as "author:some_account"
    base: float  # the log-odds of YES without it
    push: float  # the cue's size, positive toward YES
    days_left: float | None = None
    decision_id: int | None = None  # the first sampled decision that knew of it


@dataclass(frozen=True, slots=True)
class Samples:
    """Some of a market's decisions, evenly spaced, as columns."""

    decision_ids: tuple[int, ...]
    log_odds: tuple[float, ...]  # of the price
    days_left: tuple[float | None, ...]
    offsets: tuple[float, ...]  # takes out what the rebuttals' learned weights did to the inputs
    inputs: dict[str, tuple[float, ...]]  # by cue, such as "news/recorded": what stood of it
    category: str


@dataclass(frozen=True, slots=True)
class Numbers:
    """What the model learns from. The research manager's lesson carries it for all roles."""

    price: float  # when the desk first met the market
    forecast: float  # the desk's then
    outcome: float  # the payout of YES, or its price at an exit
    observations: tuple[Observation, ...]
    samples: Samples | None = None
    shift: float = 0.0  # a note's: the points that it adds to a price of 50¢


@dataclass(frozen=True, slots=True)
class Lesson:
    lesson_id: str
    journal: str
    run_id: str
    world: LessonWorld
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
        if self.occasion != "resolution":
            return "exit" if self.occasion == "exit" else "none"
        return "yes" if self.numbers.outcome == 1 else "split" if self.numbers.outcome else "no"


def name_lesson(journal: str, market_key: str, role: str, occasion: Occasion) -> str:
    return fingerprint(journal, market_key, role, occasion)
