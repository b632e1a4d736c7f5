"""What an onlooker sees of the crowd: its top posts as text, and the sum of the rest."""

from collections.abc import Container

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.feeds import wording
from swarmdesk.feeds.layout import NOBODY, PLATFORMS, REDDIT
from swarmdesk.feeds.platforms import Platforms
from swarmdesk.feeds.posts import Mention, Post, Pulse


def pulses(platforms: Platforms) -> list[Pulse]:
    """A pulse for each market and platform that the crowd wrote on in this tick."""
    posts = platforms.of_ticks(platforms.tick, platforms.tick)
    chosen = _by_the_crowd(platforms, posts)
    groups = _groups(posts)[chosen]
    counts = np.bincount(groups)
    stances = np.bincount(groups, weights=posts["stance"][chosen])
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
    posts = platforms.of_ticks(platforms.tick - 1, platforms.tick - 1)
    scores, groups = posts["up"] - posts["down"], _groups(posts)
    liked = np.flatnonzero(_by_the_crowd(platforms, posts) & (scores > 0))
    liked = liked[np.lexsort((-scores[liked], groups[liked]))]
    place = np.arange(len(liked)) - np.searchsorted(groups[liked], groups[liked])
    top = posts.take(liked[place < platforms.settings.shown])
    fields = ("topic", "author", "platform", "community", "form", "reason", "stance")
    columns = (*(top[name] for name in fields), top["up"] - top["down"])
    rows = zip(*(column.tolist() for column in columns), strict=True)
    mentions = (_as_mention(platforms, *row) for row in rows)
    return [mention for mention in mentions if mention.market_id in open_markets]


def _as_mention(
    platforms: Platforms,
    topic: int,
    author: int,
    platform: int,
    community: int,
    form: int,
    reason: int,
    stance: float,
    likes: int,
) -> Mention:
    """An agent's post in words. Its stance is the odds that it states, and nothing private."""
    market, odds = platforms.markets[topic], round((1 + stance) / 2, 4)
    post = Post(
        known_at=platforms.now,  # the count of likes is today's
        platform=PLATFORMS[platform],
        author=platforms.name_of(author),
        text=wording.opinion(market.question, form, reason, odds, author),
        community=platforms.settings.communities[community] if platform == REDDIT else "",
        likes=likes,
        market_id=market.market_id,
        origin="synthetic",
    )
    return Mention(post, market.market_id, 1.0, 2 * odds - 1, odds)


def _by_the_crowd(platforms: Platforms, posts: Array) -> Array:
    chosen: Array = posts["reason"] != NOBODY
    if platforms.silenced:
        chosen &= ~np.isin(posts["author"], list(platforms.silenced))
    return chosen


def _groups(posts: Array) -> Array:
    groups: Array = posts["topic"] * len(PLATFORMS) + posts["platform"]
    return groups
