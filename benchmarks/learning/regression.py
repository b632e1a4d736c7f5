"""The desk's yardstick: a walk-forward ridge logistic regression, from runs' exports alone.

python benchmarks/learning/regression.py EXPORT... [--skip N]

Exports are taken in order, as a shared journal would take them. The first N only teach.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

RIDGE = 4.0  # the precision of each weight's prior, against a market's weight of 1
REFITS = 20  # in each export
FRESH_HOURS, OLD_HOURS, MOMENTUM_HOURS = 6, 120, 72
ODDS = r"chance at (\d+)%"
CROWD = r"^user_\d+$"


class Skills(NamedTuple):
    desk: float
    regression: float
    markets: int


def logit(column: str) -> pl.Expr:
    bounded = pl.col(column).clip(0.001, 0.999)
    return (bounded / (1 - bounded)).log()


def read(folder: Path, name: str, *numbers: str) -> pl.DataFrame:
    table = pl.read_csv(folder / f"{name}.csv", infer_schema=False)
    times = [each for each in ("time", "closes_at", "resolved_at") if each in table.columns]
    return table.with_columns(
        pl.col(times).str.to_datetime("%Y-%m-%dT%H:%M:%SZ"), pl.col(numbers).cast(float)
    )


def latest(rows: pl.DataFrame, source: pl.DataFrame, name: str, ago: int = 0) -> pl.DataFrame:
    """Adds the gap from the price to the source's last `odds`, and that value's age in hours."""
    source = source.select("market_id", "odds", then="time").sort("then")
    asked = rows.with_columns(asked=pl.col("time") - pl.duration(hours=ago))
    joined = asked.join_asof(
        source, left_on="asked", right_on="then", by="market_id", check_sortedness=False
    )
    return joined.with_columns(
        (logit("odds") - logit("price")).clip(-2, 2).fill_null(0).alias(name),
        age=(pl.col("time") - pl.col("then")).dt.total_hours().fill_null(0),
    ).drop("odds", "then", "asked")


def features(folder: Path) -> pl.DataFrame:
    """A row for each decision on a resolved market. The features' names start with `x:`."""
    markets = read(folder, "markets").select(
        "market_id",
        "category",
        outcome=pl.col("outcome").replace_strict({"yes": 1.0, "no": 0.0}, default=None),
        counts_from=pl.max_horizontal("closes_at", "resolved_at"),
    )
    rows = read(folder, "decisions", "price", "probability", "scored")
    rows = rows.join(markets.drop_nulls("outcome"), on="market_id").sort("time")
    rows = rows.with_columns(logit("price").alias("x:price"), weight=1 / pl.len().over("market_id"))

    prices = read(folder, "prices", "price").rename({"price": "odds"})
    rows = latest(rows, prices, "x:momentum", MOMENTUM_HOURS)
    rows = latest(rows, read(folder, "beliefs", "mean").rename({"mean": "odds"}), "x:crowd")
    if (folder / "posts.csv").exists():
        posts = read(folder, "posts", "likes").filter(~pl.col("author").str.contains(CROWD))
        posts = posts.with_columns(odds=pl.col("text").str.extract(ODDS).cast(float) / 100)
        posts, news = posts.drop_nulls("odds"), pl.col("platform") == "news"
        fresh, age = pl.col("age") < FRESH_HOURS, pl.col("age")
        rows = latest(rows, posts.filter(news), "news").with_columns(
            (pl.col("news") * fresh).alias("x:fresh news"),
            (pl.col("news") * (~fresh & (age <= OLD_HOURS))).alias("x:old news"),
        )
        scoops = posts.filter(~news, pl.col("likes") == 0)  # a rumour starts with likes
        rows = latest(rows, scoops, "scoop").with_columns(
            (pl.col("scoop") * fresh).alias("x:scoop")
        )
    if (folder / "signals.csv").exists():
        signals = read(folder, "signals", "probability").rename({"probability": "odds"})
        for (name,), signal in signals.group_by("name", maintain_order=True):
            rows = latest(rows, signal, f"x:signal {name}")
    topics = rows["category"].drop_nulls().unique().sort()
    return rows.with_columns(
        (pl.col("category") == topic).cast(float).alias(f"x:topic {topic}") for topic in topics
    )


def fit(inputs: np.ndarray, offset: np.ndarray, outcome: np.ndarray, weight: np.ndarray):
    weights = np.zeros(inputs.shape[1])
    for _ in range(6):
        chance = expit(offset + inputs @ weights)
        curvature = (inputs.T * weight * chance * (1 - chance)) @ inputs
        slope = inputs.T @ (weight * (outcome - chance)) - RIDGE * weights
        weights += np.linalg.solve(curvature + RIDGE * np.eye(len(weights)), slope)
    return weights


def compare(folders: Sequence[Path], skip: int = 0, public: bool = False) -> Skills:
    """With `public` it goes without the crowd's beliefs, which the desk may not see."""
    tables = [features(each).with_columns(export=n) for n, each in enumerate(folders)]
    rows = pl.concat(tables, how="diagonal").drop(["x:crowd"] if public else [])
    inputs = rows.select(pl.col("^x:.*$").fill_null(0)).to_numpy()
    export, price, outcome, weight, ours = (
        rows[name].to_numpy() for name in ("export", "price", "outcome", "weight", "probability")
    )
    time, counts_from = (rows[name].dt.epoch("s").to_numpy() for name in ("time", "counts_from"))
    offset, theirs = rows["x:price"].to_numpy(), price.copy()
    for number in range(skip, len(folders)):
        own = export == number
        for times in np.array_split(np.unique(time[own]), min(REFITS, len(np.unique(time[own])))):
            known = (export < number) | (own & (counts_from <= times[0]))
            weights = fit(inputs[known], offset[known], outcome[known], weight[known])
            asked = own & np.isin(time, times)
            theirs[asked] = expit(offset[asked] + inputs[asked] @ weights)
    counted = weight * (export >= skip) * rows["scored"].to_numpy()
    desk, regression, market = (counted @ (each - outcome) ** 2 for each in (ours, theirs, price))
    return Skills(1 - desk / market, 1 - regression / market, round(counted.sum()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", type=Path, nargs="+")
    parser.add_argument("--skip", type=int, default=0)
    options = parser.parse_args()
    found = compare(options.exports, options.skip)
    print(f"{found.markets:,} markets: desk {found.desk:+.2%}, regression {found.regression:+.2%}")
