"""The live state of the platforms: their accounts, and the posts still in circulation."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.core.times import Time
from swarmdesk.feeds.layout import ARGUMENTS, NOBODY, PLATFORMS, POST, TWITTER
from swarmdesk.feeds.posts import Mention
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.markets import Market

MAX_LIKES = 1_000_000_000  # leaves room in 32 bits for the crowd's own votes


@dataclass
class Platforms:
    settings: FeedSettings
    accounts: Array
    tweeted: Array = field(init=False)  # per agent, the serial of its last tweet or repost
    posts: Array = field(default_factory=lambda: np.zeros(0, POST))  # oldest tick first
    retired: int = 0  # a post's serial is its index plus this
    markets: list[Market] = field(default_factory=list)  # by topic
    topics: dict[str, int] = field(default_factory=dict)
    outsiders: dict[str, int] = field(default_factory=dict)
    tick: int = 0
    now: Time = 0

    def __post_init__(self) -> None:
        self.tweeted = np.full(len(self.accounts), NOBODY, np.int64)

    def begin_tick(self, tick: int, now: Time) -> None:
        self.tick, self.now = tick, now
        expired = int(np.searchsorted(self.posts["tick"], tick - self.settings.lifetime))
        self.posts = self.posts[expired:]
        self.retired += expired

    def open_topic(self, market: Market) -> int:
        self.topics[market.market_id] = len(self.markets)
        self.markets.append(market)
        return self.topics[market.market_id]

    def carries(self, platform: str) -> bool:
        return platform == "news" or platform in self.settings.platforms

    def circulate(self, mentions: Sequence[Mention]) -> None:
        """Put outside posts before the crowd: a copy for each market that they mention."""
        posts = np.zeros(len(mentions), POST)
        sources = [mention.post for mention in mentions]
        likes = np.array([max(-MAX_LIKES, min(post.likes, MAX_LIKES)) for post in sources])
        posts["time"] = [post.known_at for post in sources]
        posts["author"] = [self.outsider(post.author) for post in sources]
        posts["platform"] = [PLATFORMS.index(post.platform) for post in sources]
        posts["community"] = [self._community(post.community) for post in sources]
        posts["up"], posts["down"] = np.maximum(likes, 0), np.maximum(-likes, 0)
        posts["topic"] = [self.topics[mention.market_id] for mention in mentions]
        posts["argument"] = [_argument(mention) for mention in mentions]
        posts["stance"] = [mention.stance for mention in mentions]
        posts["has_view"] = [mention.has_view for mention in mentions]
        self.add(posts)

    def add(self, posts: Array) -> None:
        posts["tick"] = self.tick
        tweets = np.flatnonzero(
            (posts["platform"] == TWITTER) & (posts["author"] < len(self.accounts))
        )
        self.tweeted[posts["author"][tweets]] = self.retired + len(self.posts) + tweets
        self.posts = np.concatenate([self.posts, posts], dtype=POST)

    def repost(self, agents: Array, posts: Array) -> None:
        """A repost shows the original, votes and all, to the reposter's followers."""
        self.tweeted[agents] = self.retired + posts
        self.posts["reposts"] += np.bincount(posts, minlength=len(self.posts)).astype(np.int32)

    def outsider(self, name: str) -> int:
        return self.outsiders.setdefault(name, len(self.accounts) + len(self.outsiders))

    def _community(self, name: str) -> int:
        names = self.settings.communities
        return names.index(name) if name in names else zlib.crc32(name.encode()) % len(names)


def _argument(mention: Mention) -> int:
    return zlib.crc32(f"{mention.market_id} {mention.post.text}".encode()) % ARGUMENTS
