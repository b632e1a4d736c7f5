"""The words and bylines of a simulated world's news and rumours."""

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
_NEWS = {
    True: (
        "New figures strengthen the case.",
        "Officials report progress.",
        "A key hurdle is cleared.",
    ),
    False: (
        "New figures weaken the case.",
        "Officials report a setback.",
        "A key step is delayed.",
    ),
}
_HEARSAY = {
    True: ("Hearing that it is moving fast.", "A source says that it is all but agreed."),
    False: ("Hearing that it is in trouble.", "A source says that it is falling apart."),
}


def report(luck: np.random.Generator, market: Market, now: Time, odds: float, up: bool) -> Post:
    words = f"{pick(luck, _NEWS[up])} Analysts put the chance at {_spoken(odds)}."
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
    words = f"{pick(luck, _HEARSAY[up])} I put the chance at {_spoken(odds)}."
    return _post(market, now, "twitter" if luck.random() < 0.6 else "reddit", author, words, likes)


def bylines(seed: int) -> tuple[list[str], list[str]]:
    """The reporters and the rumour-mongers of this seed. A name gives nothing away."""
    names = stream(seed, "world.bylines").permutation(HANDLES).tolist()
    return names[::2], names[1::2]


def _spoken(odds: float) -> str:
    return percent(min(max(round(odds, 2), 0.01), 0.99))


def _post(
    market: Market, now: Time, platform: Platform, author: str, words: str, likes: int
) -> Post:
    text = f"“{market.question}” {words}"
    return Post(now, platform, author, text, "", likes, market.market_id, "synthetic")
