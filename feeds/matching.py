"""Which open markets a post is about, and what it says of each."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.core.embeddings import Vectors, embed
from swarmdesk.core.odds import clip
from swarmdesk.core.times import DAY, Time
from swarmdesk.feeds.posts import Mention, Post
from swarmdesk.feeds.stance import Reading, read_stances
from swarmdesk.market.markets import Market

LOOK_BACK = 7 * DAY  # a new market is matched with posts this recent
UNRELATED, SAME_SUBJECT = 0.2, 0.65  # cosines at which relevance is 0 and 1
AS_NEAR = 0.01  # cosines this close are a tie

_ENDING = re.compile(r" put the chance at (\d\d?(?:\.\d+)?)%\.$")

Match = tuple[Post, Market, float, bool]


def relevance(similarity: float) -> float:
    return clip((similarity - UNRELATED) / (SAME_SUBJECT - UNRELATED), 0.0, 1.0)


def _own_odds(post: Post) -> Reading | None:
    """The simulation's news and rumours end alike, which spares them the whole stance reader."""
    if post.origin == "synthetic" and (match := _ENDING.search(post.text)):
        odds = round(float(match[1]) / 100, 8)
        return Reading(2 * odds - 1, odds)
    return None


@dataclass
class Matcher:
    min_similarity: float
    markets: dict[str, Market] = field(default_factory=dict)
    recent: deque[Post] = field(default_factory=deque)
    best_fits: dict[Post, float] = field(default_factory=dict)  # each recent post's top cosine
    # Posts that name a market before it lists.
    early: defaultdict[str, list[Post]] = field(default_factory=lambda: defaultdict(list))
    questions: dict[str, Vectors] = field(default_factory=dict)

    def mentions(self, listed: Sequence[Market], posts: Sequence[Post], now: Time) -> list[Mention]:
        while self.recent and self.recent[0].known_at < now - LOOK_BACK:
            self.best_fits.pop(self.recent.popleft(), None)
        matches = self._by_meaning(list(self.recent), listed)
        for market in listed:
            self.markets[market.market_id] = market
            matches += [(post, market, 1.0, True) for post in self.early.pop(market.market_id, ())]
        for post in posts:
            if post.market_id in self.markets:
                matches.append((post, self.markets[post.market_id], 1.0, True))
            elif post.market_id:
                self.early[post.market_id].append(post)
        loose = [post for post in posts if not post.market_id]
        self.recent += loose
        matches += self._by_meaning(loose, list(self.markets.values()))
        matches.sort(key=lambda match: match[0].known_at)
        stated = [_own_odds(post) for post, *_ in matches]
        unread = (match for match, odds in zip(matches, stated, strict=True) if not odds)
        read = iter(read_stances([(post.text, market.question) for post, market, *_ in unread]))
        readings = [odds or next(read) for odds in stated]
        return [
            Mention(post, market.market_id, fit, reading.stance, reading.odds, nearest)
            for (post, market, fit, nearest), reading in zip(matches, readings, strict=True)
        ]

    def close(self, market_id: str) -> None:
        self.markets.pop(market_id, None)  # it may have listed and resolved within one tick
        self.questions.pop(market_id, None)

    def _by_meaning(self, posts: Sequence[Post], markets: Sequence[Market]) -> list[Match]:
        if not posts or not markets:
            return []
        new = [market for market in markets if market.market_id not in self.questions]
        for market, vector in zip(new, embed([market.question for market in new]), strict=True):
            self.questions[market.market_id] = vector
        questions = np.array([self.questions[market.market_id] for market in markets])
        similarity = embed([post.text for post in posts]) @ questions.T
        for post, best in zip(posts, similarity.max(axis=1).tolist(), strict=True):
            self.best_fits[post] = max(best, self.best_fits.get(post, 0.0))
        matches = []
        for row, column in np.argwhere(similarity >= self.min_similarity).tolist():
            post, cosine = posts[row], float(similarity[row, column])
            nearest = cosine >= self.best_fits[post] - AS_NEAR
            matches.append((post, markets[column], relevance(cosine), nearest))
        return matches
