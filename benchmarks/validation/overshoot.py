"""Does the price feed carry a price past the news that moved it?"""

from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.core.odds import shifted
from swarmdesk.feeds.posts import Mention, Post
from validation.lab import Overrides, price, start, still_world, ticks
from validation.page import Section, band, estimate, image, plot, table

MARKETS, BREAKS_AT, LENGTH = 4, 4, 30
SURPRISE = 0.6  # in log-odds: from 43% to 57%
ARMS: dict[str, tuple[str, Overrides]] = {
    "`meme-frenzy`": ("meme-frenzy", {}),
    "`meme-frenzy`, feedback off": ("meme-frenzy", {"feeds.price_feedback": False}),
    "`default`": ("default", {}),
}


def response(scenario: str, seed: int, overrides: Overrides) -> Array:
    """By tick and market, the price's way from before one piece of news (0) to what it said (1)."""
    run = start(scenario, seed, still_world(MARKETS, LENGTH) | dict(overrides))
    prices, news = [], {}
    for tick in ticks(run):
        prices.append([price(run, each) for each in run.venue.markets])
        if tick == BREAKS_AT:
            olds = zip(run.venue.markets, prices[-1], strict=True)
            news = {each: shifted(old, SURPRISE if old < 0.5 else -SURPRISE) for each, old in olds}
            run.crowd.hear([_report(run.crowd.platforms.now, *item) for item in news.items()], news)
    before = np.array(prices[BREAKS_AT])
    moved: Array = (np.array(prices) - before) / (np.array(list(news.values())) - before)
    return moved


def _report(now: int, market_id: str, odds: float) -> Mention:
    post = Post(now, "news", "newswire", market_id, origin="synthetic")
    return Mention(post, market_id, 1.0, 2 * odds - 1, odds)


def measure(seeds: int) -> Array:
    return np.array(
        [
            [response(scenario, seed, overrides) for seed in range(seeds)]
            for scenario, overrides in ARMS.values()
        ]
    )


def describe(results: Array, docs: Path) -> Section:
    peaks = results[:, :, BREAKS_AT:].max(axis=2)  # by arm, seed and market
    with plot(docs, "overshoot") as (axes,):
        for name, arm in zip(("meme-frenzy", "feedback off", "default"), results, strict=True):
            band(axes, arm.mean(axis=2), name)
        axes.axhline(1, color="grey", linestyle=":", label="the news")
        axes.set(xlabel="Tick", ylabel="Share of the way to the news")
    rows = [
        [
            name,
            estimate(peak.mean(axis=1)).shown(),
            f"{peak.max():.2f}",
            f"{(peak > 1).sum()} of {peak.size}",
            estimate(arm[:, -1].mean(axis=1)).shown(),
        ]
        for name, peak, arm in zip(ARMS, peaks, results, strict=True)
    ]
    frenzy, off, _ = (estimate(peak.mean(axis=1)) for peak in peaks)
    claims = {
        "Prices overshoot the news in `meme-frenzy`": frenzy.low > 1,
        "They do not with price feedback off": off.high < 1,
        "No market of `default` runs a quarter past the news": peaks[-1].max() < 1.25,
    }
    text = f"""\
Each of {MARKETS} quiet markets gets one piece of news, worth {SURPRISE} in log-odds. Prices are
measured from 0, where they stood before, to 1, what the news said. A price settles short of 1,
since the traders who hardly heed the news hold money too. They answer a jump only once they see
it, so even without feedback a price gives some of it back a tick later.

{table(["Price", "Peak", "Highest peak", "Markets past the news", "At the end"], rows)}

{image("overshoot", "Prices after one piece of news")}"""
    return Section("Overshoot", claims, text)
