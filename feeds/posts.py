"""Posts as the public sees them."""

from dataclasses import dataclass
from typing import Literal

from swarmdesk.core.records import quick_init
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time

Platform = Literal["twitter", "reddit", "polymarket", "news"]
Origin = Literal["recorded", "synthetic"]
Form = Literal["post", "reply", "quote", "repost"]

AGENT_PREFIX = "user_"
PRICE_AUTHOR = "polymarket"  # it posts prices, large trades and outcomes


@quick_init
@dataclass(frozen=True, slots=True)
class Post:
    known_at: Time
    platform: Platform
    author: str
    text: str
    community: str = ""
    likes: int = 0  # up less down, at `known_at`
    market_id: str = ""  # empty: matched to markets by meaning
    origin: Origin = "recorded"
    form: Form = "post"
    parent_id: str = ""  # the post that it answers, quotes or reposts
    written_at: Time | None = None  # of the crowd's, which are kept only after a round of votes
    reposts: int = 0
    aside: bool = False  # kept to complete a thread or an agent's record: no strategy was shown it

    @property
    def post_id(self) -> str:
        """From its content, so that a fork and a restored run name it alike."""
        times = self.known_at, self.written_at or 0
        return fingerprint(*times, self.platform, self.author, self.text)[:12]


@quick_init
@dataclass(frozen=True, slots=True)
class Mention:
    """What one post says about one market."""

    post: Post
    market_id: str
    relevance: float  # 0 to 1
    stance: float  # −1 to 1, and 0 when it takes no view
    odds: float | None = None  # the probability of YES, where the text states one
    nearest: bool = True  # no other market has fitted the post better

    @property
    def has_view(self) -> bool:
        """Even odds are a view, though their stance is 0."""
        return self.odds is not None or self.stance != 0


@quick_init
@dataclass(frozen=True, slots=True)
class Pulse:
    """All that the crowd wrote about a market on one platform in one tick."""

    market_id: str
    known_at: Time
    platform: Platform
    posts: int
    odds: float  # the mean of the probabilities that those posts state
