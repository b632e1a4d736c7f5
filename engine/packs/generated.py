"""Invented packs whose flaws are known: the `sample`, and test beds for learning."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.core.odds import expit, shifted
from swarmdesk.core.streams import stream
from swarmdesk.core.times import DAY, HOUR, Time
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.reader import in_order
from swarmdesk.feeds.posts import Platform, Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE, micros

START = 1_777_593_600  # 2026-05-01T00:00Z
TOPICS = {
    "space": ("Will the {} rocket launch on schedule?", "Will the {} satellite reach orbit?"),
    "football": (
        "Will {} Rovers win their football match?",
        "Will {} City win the football derby?",
    ),
    "weather": ("Will heavy rain fall in {} this week?", "Will a storm hit {} this week?"),
    "diplomacy": ("Will a ceasefire be agreed in {}?", "Will peace talks begin in {}?"),
}
NAMES = (
    "Alder", "Brook", "Cedar", "Dale", "Elm", "Fenwick", "Garnet", "Holly", "Iris", "Juniper",
)  # fmt: skip
AUTHORS = ("almanac", "bookworm", "cold_takes", "dart_board", "echo_box", "fence_sitter")
_VIEWS = {
    True: ("I expect yes, this looks very likely.", "This is going to happen. Buying YES."),
    False: ("I expect no, this looks very unlikely.", "This is not going to happen. Buying NO."),
}
PRICE_NOISE = 0.05


@dataclass(frozen=True)
class Recipe:
    markets: int = 240
    listings_per_day: int = 3
    days_open: int = 5
    mispricing: Mapping[str, float] = field(default_factory=dict)  # by topic: truth less price
    tipsters: Mapping[str, float] = field(default_factory=dict)  # by author: how often right
    posts_per_market: int = 2
    signal: str = ""  # the name of a signal that knows the mispricing, roughly


def sample_pack() -> Pack:
    """Space markets are overpriced, and one of the six authors is usually right."""
    return generate_pack(
        0, Recipe(mispricing={"space": -1.2}, tipsters={"almanac": 0.85}, signal="demo")
    )


def generate_pack(seed: int, recipe: Recipe) -> Pack:
    markets, quotes, resolutions, signals = [], [], [], []
    posts: list[Post] = []
    for number in range(recipe.markets):
        luck = stream(seed, "pack.market", number)
        topic = str(luck.choice(list(TOPICS)))
        question = str(luck.choice(TOPICS[topic])).format(luck.choice(NAMES))
        listed = START + number // recipe.listings_per_day * DAY
        closes = listed + recipe.days_open * DAY
        market = Market(f"p{number:04}", question, closes_at=closes)
        price = expit(luck.normal(0, 0.9))
        truth = shifted(price, recipe.mispricing.get(topic, 0.0))
        outcome = bool(luck.random() < truth)
        markets.append(market)
        resolutions.append(Resolution(market.market_id, closes, ONE * outcome))
        for time in range(listed, closes, DAY):
            quoted = round(shifted(price, luck.normal(0, PRICE_NOISE)), 3)
            quotes.append(Quote(market.market_id, time, micros(quoted)))
        posts += _posts(luck, market, listed, outcome, recipe)
        if recipe.signal and luck.random() < 0.25:
            guess = round(shifted(truth, luck.normal(0, 0.2)), 3)
            signals.append(Signal(market.market_id, listed, recipe.signal, guess))
    return in_order(
        Pack(tuple(markets), tuple(quotes), tuple(resolutions), tuple(posts), tuple(signals))
    )


def _posts(
    luck: np.random.Generator, market: Market, listed: Time, outcome: bool, recipe: Recipe
) -> Iterator[Post]:
    for author in luck.choice(AUTHORS, recipe.posts_per_market, replace=False).tolist():
        says_yes = outcome == (luck.random() < recipe.tipsters.get(author, 0.5))
        platform: Platform = "twitter" if luck.random() < 0.5 else "reddit"
        time = listed + int(luck.integers(1, 24)) * HOUR
        text = f"“{market.question}” {luck.choice(_VIEWS[says_yes])}"
        yield Post(time, platform, author, text, "", int(luck.integers(10)), market.market_id)
