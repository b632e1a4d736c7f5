"""Do simulated prices move as real ones do?"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.stats import kurtosis

from swarmdesk.core.compiled import Array
from swarmdesk.core.streams import stream
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.market.money import units
from validation.lab import TrainingPlan, courses, start
from validation.page import Estimate, Section, band, estimate, image, plot, table

FIGURES = {
    "Standard deviation": ".3f",
    "Excess kurtosis": ".1f",
    "Lag-1 autocorrelation": ".2f",
    "The same, of absolute size": ".2f",
}
REAL = """
The real moves are from quote to quote in the pack `{}`, resampled by market. They are
shown twice, since some quotes are weeks apart."""
STAGES = np.linspace(0, 1, 11)  # of a market's life


def figures(series: Sequence[Array]) -> Array:
    """Of the moves in some unbroken series of prices, in the order of `FIGURES`."""
    moves = [np.diff(each) for each in series]
    pooled = np.concatenate(moves)
    pairs = np.concatenate([np.stack([each[:-1], each[1:]]) for each in moves], axis=1)
    return np.array(
        [pooled.std(), kurtosis(pooled), np.corrcoef(pairs)[0, 1], np.corrcoef(abs(pairs))[0, 1]]
    )


def real_series(pack: Path) -> tuple[list[list[Array]], list[list[Array]]]:
    """By market, its prices: whole, and cut wherever two quotes are not a day apart."""
    quotes = defaultdict(list)
    for quote in read_pack(pack).quotes:
        quotes[quote.market_id].append((quote.known_at, units(quote.price)))
    whole, daily = [], []
    for times, prices in (np.array(each).T for each in quotes.values()):
        cuts = [0, *np.flatnonzero(np.round(np.diff(times) / DAY) != 1) + 1, len(times)]
        whole.append([prices] if len(prices) > 1 else [])
        daily.append([prices[a:b] for a, b in pairwise(cuts) if b - a > 1])
    return [each for each in whole if each], [each for each in daily if each]


def measure(seeds: int) -> list[list[TrainingPlan]]:
    return [courses(start("default", seed, {}), desk=True) for seed in range(seeds)]


def describe(runs: list[list[TrainingPlan]], docs: Path, pack: Path | None) -> Section:
    groups = {"`default`": [[np.array(course.price) for course in run] for run in runs]}
    if pack:
        groups["Real, any gap"], groups["Real, a day apart"] = real_series(pack)
    found = {name: _resampled(group) for name, group in groups.items()}
    _, tails, trend, clusters = (each.mean for each in found["`default`"])
    on_news, quiet = np.array([_sizes(run) for run in runs]).T
    distance = np.array([_distances(run) for run in runs])
    with plot(docs, "prices", 3) as (paths, sizes, closing):
        for course in [course for course in runs[0] if course.closed][8:13]:
            paths.plot(course.price, linewidth=1)
        paths.set(title="Five markets", xlabel="Tick", ylabel="Price", ylim=(0, 1))
        for name, group in groups.items():
            moves = np.concatenate([np.diff(each) for series in group for each in series])
            size = np.sort(abs(moves) / moves.std())
            sizes.semilogy(size, np.linspace(1, 1 / len(size), len(size)), label=name.strip("`"))
        sizes.set(title="Share of larger moves", xlabel="Standard deviations", xlim=(0, 15))
        sizes.legend(frameon=False, fontsize="small")
        band(closing, distance, "", STAGES)
        closing.set(title="Distance from the outcome", xlabel="Share of life", ylim=(0, None))
    rows = [
        [name, *(each[row].shown(form) for each in found.values())]
        for row, (name, form) in enumerate(FIGURES.items())
    ]
    real = REAL.format(pack.resolve().name) if pack else ""
    text = f"""\
Moves are from tick to tick in whole runs of `default`, desk included, pooled over {len(runs)}
seeds. Intervals resample the seeds.{real}

{table(["Price moves", *found], rows)}

A price moves by {estimate(on_news).shown(".3f")} in a tick with news, and by
{estimate(quiet).shown(".3f")} in one without. Its distance from the outcome falls from
{estimate(distance[:, 0]).shown()} at listing to {estimate(distance[:, -1]).shown()} at the close.

{image("prices", "Price paths, the tail of price moves, and convergence")}"""
    claims = {
        "Price moves have excess kurtosis above 5": tails > 5,
        "Their lag-1 autocorrelation is within ±0.15": abs(trend) < 0.15,
        "That of their absolute size is above 0.15": clusters > 0.15,
        "Prices jump on news": estimate(on_news - quiet).low > 0,
        "Prices converge on the outcome": estimate(distance[:, 0] - distance[:, -1]).low > 0,
    }
    return Section("Prices", claims, text)


def _resampled(groups: list[list[Array]]) -> list[Estimate]:
    def of(chosen: Array) -> Array:
        return figures([series for place in chosen for series in groups[place]])

    draws = stream(0, "validation.prices").integers(len(groups), size=(300, len(groups)))
    low, high = np.quantile([of(chosen) for chosen in draws], [0.025, 0.975], axis=0)
    return [Estimate(*each) for each in zip(of(np.arange(len(groups))), low, high, strict=True)]


def _sizes(run: list[TrainingPlan]) -> tuple[float, float]:
    sizes = np.concatenate([abs(np.diff(course.price)) for course in run])
    news = np.concatenate([course.has_news[1:] for course in run]).astype(bool)
    return sizes[news].mean(), sizes[~news].mean()


def _distances(run: list[TrainingPlan]) -> Array:
    gaps = [abs(np.array(course.price) - course.outcome) for course in run if course.closed]
    stretched = [np.interp(STAGES, np.linspace(0, 1, len(gap)), gap) for gap in gaps]
    return np.asarray(np.mean(stretched, axis=0))
