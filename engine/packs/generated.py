"""Invented packs whose flaws are known: the `sample`, and test beds for learning."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.core.odds import expit, logit, shifted
from swarmdesk.core.streams import stream
from swarmdesk.core.times import DAY, HOUR, Time, iso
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
    "Alder",
    "Brook",
    "Cedar",
    "Dale",
    "Elm",
    "Fenwick",
    "Garnet",
    "Holly",
    "Iris",
    "Juniper",
)
AUTHORS = ("almanac", "bookworm", "cold_takes", "dart_board", "echo_box", "fence_sitter")


@dataclass(frozen=True)
class Wording:
    """Templates. A question's may hold `{}` (a name), `{other}`, `{number}` and `{date}`."""

    topics: Mapping[str, Sequence[str]] = field(default_factory=lambda: TOPICS)
    names: Sequence[str] = NAMES
    yes: Sequence[str] = (
        "“{question}” I expect yes, this looks very likely.",
        "“{question}” This is going to happen. Buying YES.",
    )
    no: Sequence[str] = (
        "“{question}” I expect no, this looks very unlikely.",
        "“{question}” This is not going to happen. Buying NO.",
    )


@dataclass(frozen=True)
class Recipe:
    markets: int = 240
    listings_per_day: int = 3
    days_open: int = 5
    mispricing: Mapping[str, float] = field(default_factory=dict)  # by topic: truth less price
    tipsters: Mapping[str, float] = field(default_factory=dict)  # by author: how often right
    posts_per_market: int = 2
    signal: str = ""  # the name of a signal that knows the mispricing, roughly
    wording: Wording = field(default_factory=Wording)
    price_spread: float = 0.9  # of opening prices, in log-odds
    price_noise: float = 0.05  # of each quote, in log-odds
    daily_news: float = 0.0  # how much a day's public news tells of the outcome, in log-odds
    catch_up_days: int | None = None  # after this long the price holds the tipsters' calls


def sample_pack() -> Pack:
    """Space markets are overpriced, and one of the six authors is usually right."""
    return generate_pack(
        0, Recipe(mispricing={"space": -1.2}, tipsters={"almanac": 0.85}, signal="demo")
    )


def generate_pack(seed: int, recipe: Recipe) -> Pack:
    return generate_with_oracle(seed, recipe)[0]


def generate_with_oracle(seed: int, recipe: Recipe) -> tuple[Pack, dict[tuple[str, Time], float]]:
    """Also, for each quote, the forecast of one who has known the pack's flaws from the start."""
    markets, quotes, resolutions, signals, oracle = [], [], [], [], {}
    posts: list[Post] = []
    for number in range(recipe.markets):
        luck, detail = stream(seed, "pack.market", number), stream(seed, "pack.detail", number)
        listed = START + number // recipe.listings_per_day * DAY
        closes = listed + recipe.days_open * DAY
        topic, question = _question(luck, detail, recipe.wording, closes)
        market = Market(f"p{number:04}", question, closes_at=closes)
        price, flaw = expit(luck.normal(0, recipe.price_spread)), recipe.mispricing.get(topic, 0.0)
        truth = shifted(price, flaw)
        outcome = bool(luck.random() < truth)
        markets.append(market)
        resolutions.append(Resolution(market.market_id, closes, ONE * outcome))
        noise = luck.normal(0, recipe.price_noise, recipe.days_open).tolist()
        calls = list(_calls(luck, market, listed, outcome, recipe))
        posts += [post for post, _ in calls]
        for day, time in enumerate(range(listed, closes, DAY)):
            tips = sum(worth for post, worth in calls if post.known_at <= time)
            priced = tips if recipe.catch_up_days and day >= recipe.catch_up_days else 0.0
            quoted = min(max(round(shifted(price, noise[day] + priced), 3), 0.001), 0.999)
            quotes.append(Quote(market.market_id, time, micros(quoted)))
            oracle[market.market_id, time] = shifted(quoted, flaw + tips - priced)
            # News of this mean and deviation is its own log-likelihood ratio: prices stay fair.
            lean = (outcome - 0.5) * recipe.daily_news**2
            price = shifted(price, detail.normal(lean, recipe.daily_news))
        if recipe.signal and luck.random() < 0.25:
            guess = round(shifted(truth, luck.normal(0, 0.2)), 3)
            signals.append(Signal(market.market_id, listed, recipe.signal, guess))
    pack = Pack(tuple(markets), tuple(quotes), tuple(resolutions), tuple(posts), tuple(signals))
    return in_order(pack), oracle


def _question(
    luck: np.random.Generator, detail: np.random.Generator, wording: Wording, closes: Time
) -> tuple[str, str]:
    topic = str(luck.choice(list(wording.topics)))
    return topic, str(luck.choice(wording.topics[topic])).format(
        luck.choice(wording.names),
        other=detail.choice(wording.names),
        number=detail.integers(2, 100),
        date=iso(closes)[:10],
    )


def _calls(
    luck: np.random.Generator, market: Market, listed: Time, outcome: bool, recipe: Recipe
) -> Iterator[tuple[Post, float]]:
    """Each post, and what it is truly worth in log-odds."""
    for author in luck.choice(AUTHORS, recipe.posts_per_market, replace=False).tolist():
        accuracy = recipe.tipsters.get(author, 0.5)
        says_yes = outcome == (luck.random() < accuracy)
        platform: Platform = "twitter" if luck.random() < 0.5 else "reddit"
        time = listed + int(luck.integers(1, 24)) * HOUR
        template = luck.choice(recipe.wording.yes if says_yes else recipe.wording.no)
        text = str(template).format(question=market.question)
        post = Post(time, platform, author, text, "", int(luck.integers(10)), market.market_id)
        yield post, logit(accuracy) * (1 if says_yes else -1)
