"""What the analysts hand to the seats."""

from dataclasses import dataclass, field

from swarmdesk.core.records import quick_init
from swarmdesk.core.times import Time
from swarmdesk.feeds.posts import Origin
from swarmdesk.memory.patterns import Recalled


@dataclass(slots=True)
class Evidence:
    kind: str
    origin: Origin
    label: str  # how a speaker refers to it
    sentence: str
    push: float  # its raw size, positive toward YES
    author: str = ""
    words: int | None = None  # a checksum of a post's text, which a repost shares
    known_at: Time | None = None
    moved: float = 0.0  # the price's move since then, in log-odds
    claim: float = 0.0  # the move that would price it in, where it states one
    evidence_id: str = ""
    repeats: str = ""  # the id of an earlier item with the same author or text
    record: Recalled | None = None  # the author's
    usual_weight: float = 0.0
    weight: float = 0.0  # after lessons
    variant: str = ""  # of its kind, with a weight of its own

    @property
    def cue(self) -> str:
        """Recorded and synthetic evidence earn their weights apart."""
        return f"{self.kind}{self.variant and ':'}{self.variant}/{self.origin}"

    @property
    def shift(self) -> float:
        """Its direction and strength: what it adds to the log-odds if nobody rebuts it."""
        return self.push * self.weight


@quick_init
@dataclass(frozen=True, slots=True)
class Brief:
    market_id: str
    question: str
    now: Time
    price: float
    days_left: float | None
    evidence: tuple[Evidence, ...]
    precedent: Recalled | None  # the manager's lessons from similar markets
    recalled: tuple[Recalled, ...]  # the lessons behind the weights
    rebuttal_weights: dict[str, float] = field(default_factory=dict)  # by ground; usually 1
