"""The words and bylines of a simulated world's news and rumours."""

from collections.abc import Sequence

import numpy as np

from swarmdesk.core.odds import percent
from swarmdesk.core.streams import pick, stream
from swarmdesk.core.times import Time
from swarmdesk.feeds.posts import Platform, Post
from swarmdesk.market.markets import Market

OUTLETS = ("harbour_wire", "daily_ledger", "signal_post")
HANDLES = (
    "night_desk",
    "deep_source",
    "backroom_notes",
    "first_word",
    "the_lookout",
    "early_bird",
    "inside_track",
    "word_on_the_quay",
)
# A question may be asked either way round, so a source is neutral and its finding takes the side.
_SOURCES = {
    "politics": ("A new poll", "A leaked party memo", "The latest head count", "A donor's call"),
    "geopolitics": ("An envoy's briefing", "A leaked cable", "A draft text", "The mediators' note"),
    "sports": ("The injury list", "Recent form", "The coach's briefing", "A scout's report"),
    "tech": ("A supplier's filing", "An internal roadmap", "A testers' report", "A staff memo"),
}
_ANY_SOURCE = ("A new filing", "An official briefing", "The latest data", "A leaked memo")
_FINDINGS = {
    True: ("strengthens the case", "is better than expected", "eases the main doubt"),
    False: ("weakens the case", "is worse than expected", "raises fresh doubts"),
}
_WHISPERS = ("Hearing that", "A source says that", "Word from inside is that", "Insiders say that")
_HEARSAY = {
    True: ("it is moving fast", "the mood has turned upbeat", "it is nearly there"),
    False: ("it is in trouble", "the mood has turned grim", "it has hit a snag"),
}


def report(luck: np.random.Generator, market: Market, now: Time, odds: float, up: bool) -> Post:
    sources = _SOURCES.get(market.category.casefold(), _ANY_SOURCE)
    words = f"{_pair(luck, sources, _FINDINGS[up])}. Analysts put the chance at {_spoken(odds)}."
    return _post(market, now, "news", pick(luck, OUTLETS), words, 0)


def hearsay(
    luck: np.random.Generator,
    market: Market,
    now: Time,
    author: str,
    odds: float,
    up: bool,
    likes: int,
) -> Post:
    """Scoops and rumours read alike; only an author's record tells them apart."""
    words = f"{_pair(luck, _WHISPERS, _HEARSAY[up])}. I put the chance at {_spoken(odds)}."
    return _post(market, now, "twitter" if luck.random() < 0.6 else "reddit", author, words, likes)


def bylines(seed: int) -> tuple[list[str], list[str]]:
    """The reporters and the rumour-mongers of this seed. A name gives nothing away."""
    names = stream(seed, "world.bylines").permutation(HANDLES).tolist()
    return names[::2], names[1::2]


def _pair(luck: np.random.Generator, starts: Sequence[str], ends: Sequence[str]) -> str:
    return pick(luck, [f"{start} {end}" for start in starts for end in ends])


def _spoken(odds: float) -> str:
    return percent(min(max(round(odds, 2), 0.01), 0.99))


def _post(
    market: Market, now: Time, platform: Platform, author: str, words: str, likes: int
) -> Post:
    text = f"“{market.question}” {words}"
    return Post(now, platform, author, text, "", likes, market.market_id, "synthetic")
