"""The live state of the platforms: their accounts, and the posts still in circulation."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array, joined
from swarmdesk.core.times import Time
from swarmdesk.feeds.layout import AGREEMENT, ARGUMENTS, NOBODY, PLATFORMS, POST, TWITTER
from swarmdesk.feeds.posts import AGENT_PREFIX, Mention, Post
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.feeds.trace import READING, read_trace
from swarmdesk.market.markets import Market

MAX_LIKES = 1_000_000_000  # leaves room in 32 bits for the crowd's own votes


@dataclass
class Platforms:
    settings: FeedSettings
    accounts: Array
    tweeted: Array = field(init=False)  # per account, the serial of its last tweet or repost
    # The live posts lie in this, with room after them, so that adding a few does not copy them all.
    room: Array = field(default_factory=lambda: np.zeros(0, POST))
    start: int = 0
    end: int = 0
    retired: int = 0  # a post's serial is its index plus this
    worded: dict[int, Mention] = field(default_factory=dict)  # the live posts that have a text
    markets: list[Market] = field(default_factory=list)  # by topic
    topics: dict[str, int] = field(default_factory=dict)
    closed: set[int] = field(default_factory=set)
    silenced: set[int] = field(default_factory=set)
    aliases: dict[str, int] = field(default_factory=dict)  # the agents that have a name
    outsiders: dict[str, int] = field(default_factory=dict)
    trace: Array = field(default_factory=lambda: np.zeros(0, READING))  # the one being replayed
    tick: int = 0
    now: Time = 0

    def __post_init__(self) -> None:
        self.tweeted = np.full(len(self.accounts), NOBODY, np.int64)
        if self.settings.trace:
            self.trace = read_trace(Path(self.settings.trace))

    @property
    def posts(self) -> Array:
        """The live ones, oldest tick first."""
        return self.room[self.start : self.end]

    def begin_tick(self, tick: int, now: Time) -> None:
        self.tick, self.now = tick, now
        expired = len(self.of_ticks(0, tick - self.settings.lifetime - 1))
        self.start += expired
        self.retired += expired
        self.worded = {at: each for at, each in self.worded.items() if at >= self.retired}

    def of_ticks(self, first: int, last: int) -> Array:
        ticks = self.posts["tick"]
        return self.posts[bisect_left(ticks, first) : bisect_right(ticks, last)]

    def open_topic(self, market: Market) -> int:
        self.topics[market.market_id] = len(self.markets)
        self.markets.append(market)
        return self.topics[market.market_id]

    def carries(self, platform: str) -> bool:
        return platform == "news" or platform in self.settings.platforms

    def circulate(self, mentions: Sequence[Mention]) -> None:
        """Put outside posts before the crowd: a copy for each market that they mention."""
        if not mentions:
            return
        posts = np.zeros(len(mentions), POST)
        sources = [mention.post for mention in mentions]
        likes = np.array([max(-MAX_LIKES, min(post.likes, MAX_LIKES)) for post in sources])
        posts["time"] = [post.known_at for post in sources]
        posts["author"] = [self.account_of(post) for post in sources]
        posts["reason"] = NOBODY
        posts["platform"] = [PLATFORMS.index(post.platform) for post in sources]
        posts["community"] = [self._community(post.community or post.text) for post in sources]
        posts["up"], posts["down"] = np.maximum(likes, 0), np.maximum(-likes, 0)
        posts["topic"] = [self.topics[mention.market_id] for mention in mentions]
        posts["argument"] = [argument_of(each.market_id, each.post.text) for each in mentions]
        posts["stance"] = [mention.stance for mention in mentions]
        posts["has_view"] = [mention.has_view for mention in mentions]
        self.worded.update(enumerate(mentions, self.retired + len(self.posts)))
        self.add(posts)

    def add(self, posts: Array) -> None:
        posts["tick"] = self.tick
        tweets = np.flatnonzero((posts["platform"] == TWITTER) & (posts["form"] < AGREEMENT))
        self.tweeted[posts["author"][tweets]] = self.retired + len(self.posts) + tweets
        if self.end + len(posts) > len(self.room):
            live = self.posts
            self.room = joined([live, np.zeros(len(live) // 2 + len(posts), POST)])
            self.start, self.end = 0, len(live)
        self.room[self.end : self.end + len(posts)].view(np.uint8)[:] = posts.view(np.uint8)
        self.end += len(posts)

    def repost(self, agents: Array, posts: Array) -> None:
        """A repost shows the original, votes and all, to the reposter's followers."""
        self.tweeted[agents] = self.retired + posts
        self.posts["reposts"] += np.bincount(posts, minlength=len(self.posts)).astype(np.int32)

    def account_of(self, post: Post) -> int:
        """A recorded author is never one of our agents, whatever the name."""
        return self.outsider(post.author) if post.origin == "recorded" else self.named(post.author)

    def name_of(self, agent: int) -> str:
        for name, account in self.aliases.items():
            if account == agent:
                return name
        return f"{AGENT_PREFIX}{agent}"

    def named(self, name: str) -> int:
        if name in self.aliases:
            return self.aliases[name]
        number = name.removeprefix(AGENT_PREFIX)
        if number != name and number.isdecimal() and int(number) < len(self.accounts):
            return int(number)
        return self.outsider(name)

    def outsider(self, name: str) -> int:
        account = self.outsiders.setdefault(name, len(self.accounts) + len(self.outsiders))
        if account == len(self.tweeted):
            room = np.full(len(self.outsiders), NOBODY)
            self.tweeted = np.concatenate([self.tweeted, room])
        return account

    def _community(self, name: str) -> int:
        """What is addressed to none of ours is spread evenly over them."""
        names = self.settings.communities
        return names.index(name) if name in names else zlib.crc32(name.encode()) % len(names)


def argument_of(market_id: str, text: str) -> int:
    return zlib.crc32(f"{market_id} {text}".encode()) % ARGUMENTS
