"""What an onlooker sees of the crowd: its top posts as text, and the sum of the rest."""

from collections.abc import Container

import numpy as np

from swarmdesk.core.compiled import Array, Record
from swarmdesk.feeds import wording
from swarmdesk.feeds.layout import PLATFORMS, REDDIT
from swarmdesk.feeds.platforms import Platforms
from swarmdesk.feeds.posts import Mention, Post, Pulse


def pulses(platforms: Platforms) -> list[Pulse]:
    """A pulse for each market and platform that the crowd wrote on in this tick."""
    posts = _by_the_crowd(platforms, platforms.tick)
    groups = _groups(posts)
    counts = np.bincount(groups)
    stances = np.bincount(groups, weights=posts["stance"])
    return [
        Pulse(
            platforms.markets[group // len(PLATFORMS)].market_id,
            platforms.now,
            PLATFORMS[group % len(PLATFORMS)],
            int(counts[group]),
            round((1 + float(stances[group] / counts[group])) / 2, 6),
        )
        for group in np.flatnonzero(counts).tolist()
    ]


def top_posts(platforms: Platforms, open_markets: Container[str]) -> list[Mention]:
    """The best-liked posts of the tick before, now that they have had a round of votes."""
    posts = _by_the_crowd(platforms, platforms.tick - 1)
    posts = posts[posts["up"] > posts["down"]]
    posts = posts[np.lexsort((posts["down"] - posts["up"], _groups(posts)))]
    groups = _groups(posts)
    place = np.arange(len(posts)) - np.searchsorted(groups, groups)
    mentions = (as_mention(platforms, post) for post in posts[place < platforms.settings.shown])
    return [mention for mention in mentions if mention.market_id in open_markets]


def as_mention(platforms: Platforms, record: Record) -> Mention:
    """An agent's post in words. Its stance is the odds that it states, and nothing private."""
    market = platforms.markets[record["topic"]]
    author, odds = int(record["author"]), round((1 + float(record["stance"])) / 2, 4)
    on_reddit = record["platform"] == REDDIT
    post = Post(
        known_at=platforms.now,  # the count of likes is today's
        platform=PLATFORMS[record["platform"]],
        author=f"user_{author}",
        text=wording.opinion(market.question, int(record["reason"]), odds, author),
        community=platforms.settings.communities[record["community"]] if on_reddit else "",
        likes=int(record["up"] - record["down"]),
        market_id=market.market_id,
        origin="synthetic",
    )
    return Mention(post, market.market_id, 1.0, 2 * odds - 1, odds)


def _by_the_crowd(platforms: Platforms, tick: int) -> Array:
    start, stop = np.searchsorted(platforms.posts["tick"], [tick, tick + 1])
    posts = platforms.posts[start:stop]
    chosen: Array = posts[posts["author"] < len(platforms.accounts)]
    return chosen


def _groups(posts: Array) -> Array:
    groups: Array = posts["topic"] * len(PLATFORMS) + posts["platform"]
    return groups
