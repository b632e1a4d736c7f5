"""Packs of fair random walks, for timing a backtest.

python benchmarks/backtest/packs.py FOLDER [--markets 200] [--quotes 500] [--step 3600]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtr

START = 1_750_032_000  # 2025-06-16, before any fees
PLACES = ("Lisbon", "Ohio", "Kenya", "Osaka", "Chile", "Quebec", "Bavaria", "Kerala", "Texas")
EVENTS = (
    "{place} approve the new transit budget",
    "unemployment in {place} fall below last year's rate",
    "the governing party win the by-election in {place}",
    "{place} record its hottest day of the year",
    "a team from {place} reach the cup final",
    "the port strike in {place} end",
    "{place} ban short-term rentals",
    "a start-up from {place} go public",
    "house prices in {place} set a record",
    "the court in {place} overturn the mining permit",
    "{place} launch its weather satellite",
)


def write_walks(
    folder: Path,
    markets: int,
    quotes_each: int,
    step_seconds: int,
    seed: int,
    stagger: int = 0,
    rows_each: int = 1,
) -> None:
    """Each market lists `stagger` steps after the one before, and resolves a step after its end.

    The outcome is the final sign of a hidden Gaussian walk, and the price is its probability.
    With several `rows_each`, a price is quoted again between steps, so a tick sees the same prices.
    """
    rng = np.random.default_rng(seed)
    steps = rng.standard_normal((markets, quotes_each + 1))
    steps[:, 0] *= 0.7 * np.sqrt(quotes_each)  # spreads the opening prices
    walks = steps.cumsum(axis=1)
    prices = ndtr(walks[:, :-1] / np.sqrt(np.arange(quotes_each, 0, -1)))
    opens = START + np.arange(markets) * stagger * step_seconds
    closes = _times(opens + quotes_each * step_seconds)
    ids = pl.Series([f"m{number:05}" for number in range(markets)])
    offsets = np.arange(quotes_each * rows_each) * step_seconds // rows_each

    tables = {
        "markets": {
            "market_id": ids,
            "question": [_question(number) for number in range(markets)],
            "closes_at": closes,
            "resolved_at": closes,
            "outcome": np.where(walks[:, -1] > 0, "yes", "no"),
        },
        "prices": {
            "market_id": ids.gather(np.arange(markets).repeat(len(offsets))),
            "time": _times(np.add.outer(opens, offsets).ravel()),
            "price": prices.round(3).clip(0.001, 0.999).repeat(rows_each),
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in tables.items():
        pl.DataFrame(columns).write_csv(
            folder / f"{name}.csv", datetime_format="%Y-%m-%dT%H:%M:%SZ"
        )


def _times(seconds: NDArray[np.int64]) -> pl.Series:
    return pl.Series(seconds * 1000).cast(pl.Datetime("ms"))


def _question(number: int) -> str:
    # The lists' lengths are coprime, so every pair comes up before the week changes.
    event = EVENTS[number % len(EVENTS)].format(place=PLACES[number % len(PLACES)])
    return f"Will {event} by week {28 + number // (len(EVENTS) * len(PLACES))}?"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--markets", type=int, default=200)
    parser.add_argument("--quotes", type=int, default=500, help="for each market")
    parser.add_argument("--step", type=int, default=3600, help="seconds between quotes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stagger", type=int, default=0, help="steps between listings")
    parser.add_argument("--rows", type=int, default=1, help="for each quote")
    given = parser.parse_args()
    shape = given.markets, given.quotes, given.step
    write_walks(given.folder, *shape, given.seed, given.stagger, given.rows)


if __name__ == "__main__":
    main()
