"""The posts and signals that a strategy may ask for. No model is loaded until one needs it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from swarmdesk.core.times import DAY, Time
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Signal

LOOK_BACK = 7 * DAY  # before its listing, a market is matched with posts this recent


@dataclass
class News:
    posts: defaultdict[str, list[Post]] = field(default_factory=lambda: defaultdict(list))
    signals: defaultdict[str, list[Signal]] = field(default_factory=lambda: defaultdict(list))
    loose: list[Post] = field(default_factory=list)  # they name no market
    listed_at: dict[str, Time] = field(default_factory=dict)
    matched: dict[str, int] = field(default_factory=dict)  # by market: the loose posts tried

    def take(self, posts: Iterable[Post], signals: Iterable[Signal] = ()) -> None:
        for post in posts:
            (self.posts[post.market_id] if post.market_id else self.loose).append(post)
        for signal in signals:
            self.signals[signal.market_id].append(signal)

    def forget(self, market_id: str) -> None:
        for by_market in (self.posts, self.signals, self.listed_at, self.matched):
            by_market.pop(market_id, None)

    def about(self, market: Market, min_similarity: float) -> list[Post]:
        """Oldest first."""
        market_id, found = market.market_id, self.posts[market.market_id]
        since = self.listed_at.get(market_id, 0) - LOOK_BACK
        untried = self.loose[self.matched.get(market_id, 0) :]
        self.matched[market_id] = len(self.loose)
        if recent := [post for post in untried if post.known_at >= since]:
            from swarmdesk.core.embeddings import embed

            fits = embed([post.text for post in recent]) @ embed([market.question])[0]
            found += [post for post, fit in zip(recent, fits, strict=True) if fit >= min_similarity]
        found.sort(key=lambda post: post.known_at)
        return found
