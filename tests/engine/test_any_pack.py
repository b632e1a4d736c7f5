"""Whatever the manual allows in a pack can be backtested, exported and explained."""

import csv
import math
import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from builders import T0, decisions, one_market, play, read_csv, replaying
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.runs.launch import pack_source
from swarmdesk.feeds.posts import Post

EXAMPLES = int(os.environ.get("PACK_EXAMPLES", 15))

# Few texts, so that their embeddings come from the cache.
QUESTIONS = ["Will the bridge open in June?", "Will the bridge open in July?", "=1+1", "雨?"]
YES, NO = "The bridge will definitely open in June.", "The bridge will not open in June."
TEXTS = [
    YES,
    NO,
    f"RT @ann: {YES}",
    "100% chance",
    "0% chance",
    "YES at 62¢",
    "🚀",
    'a,"b"\nc',
    "-",
]
IDS = ["m", "M", "0", "a, b", "@é"]
FAR = ["0001-01-01", "1969-12-31T23:59:59Z", "2500-01-01", "9999-12-31T23:59:59Z"]
OUTCOMES = ["yes", "NO", "True", "false", "Void", "0", "1", "0.5", "0.000001"]
FORMS = ["csv", "parquet", "pandas", "polars"]

one_of = st.sampled_from
moments = st.builds(
    lambda days, seconds: T0 + days * DAY + seconds,
    st.integers(0, 6),
    one_of([0, 0, 1, 12 * HOUR, DAY - 1]),
)
edges = one_of([0.4, 0.0005, 1e-6, 0.999999, 0, 1])
shares_of_one = edges | st.integers(1, 99).map(lambda cents: cents / 100)
amounts = one_of([1234.5, 10**12, 5, 0.000001, 0])
levels = st.builds(
    "{}x{}".format,
    one_of(["0.000001", "0.01", "0.4", "0.48", "0.5", "0.6", "0.999999"]),
    one_of(["0", "0.000001", "3", "250.5", "999999999999"]),
)
sides = st.lists(levels, max_size=3).map(" ".join)


def optional(values):
    return st.none() | values


@st.composite
def spelled(draw, times):
    if (time := draw(times)) is None:
        return draw(one_of(["", "-", "N/A", "null"]))
    moment = datetime.fromtimestamp(time, UTC)
    return draw(one_of([moment.isoformat(), f"{moment:%Y/%m/%d %H:%M:%S}", time, time * 1000]))


@st.composite
def markets(draw, market_id, exclusive):
    event, resolved_at = draw(one_of(["", *exclusive])), draw(optional(moments))
    closed_at = draw(optional(moments))
    if closed_at and resolved_at:
        closed_at, resolved_at = sorted([closed_at, resolved_at])
    return {
        "market_id": market_id,
        "question": draw(one_of(QUESTIONS)),
        "description": draw(one_of(["", "Resolves YES if\nit opens."])),
        "category": draw(one_of(["", "Politics", "crypto", "Sports"])),
        "event_id": event,
        "exclusive": exclusive.get(event, ""),
        "closes_at": draw(spelled(optional(moments)) | one_of(FAR)),
        "closed_at": draw(spelled(st.just(closed_at))),
        "resolved_at": draw(spelled(st.just(resolved_at))),
        "outcome": draw(one_of(OUTCOMES)) if resolved_at else "",
        "fee_rate": draw(optional(shares_of_one)),
        "fee_exponent": draw(optional(st.integers(1, 4))),
        "venue": draw(one_of(["", "Polymarket", "kalshi", "Manifold", "my bookie"])),
    }


@st.composite
def prices(draw, market_id, time):
    price = draw(shares_of_one)
    bid, ask = sorted(draw(st.just(price) | shares_of_one) for _ in range(2))
    return {
        "market_id": market_id,
        "time": draw(spelled(st.just(time))),
        "price": draw(one_of([price, f"{price * 100:.4f}%", f"{price * 100:.4f}¢", f"{price:e}"])),
        "bid": draw(one_of([None, bid])),
        "ask": draw(one_of([None, ask])),
        "volume": draw(optional(amounts)),
    }


def trades(ids):
    return st.fixed_dictionaries(
        {
            "time": spelled(moments),
            "market_id": one_of(ids),
            "price": shares_of_one,
            "shares": amounts,
            "side": one_of(["buy", "SELL"]),
            "wallet": one_of(["", "0xab"]),
        }
    )


def books(price):
    return st.fixed_dictionaries(
        {
            "market_id": st.just(price["market_id"]),
            "time": st.just(price["time"]),
            "bids": sides,
            "asks": sides,
            "tick": optional(one_of([0, 1e-6, 0.001, 0.01, 0.3, 1])),
            "min_size": optional(amounts),
        }
    )


def posts(ids):
    return st.fixed_dictionaries(
        {
            "time": spelled(st.just(T0 - DAY) | moments) | one_of([T0, T0 - HOUR, *FAR[:2]]),
            "platform": one_of(["twitter", "X", "Reddit", "news", "polymarket"]),
            "author": one_of(["", "ann", "bob", "polymarket", "user_1", "@ann"]),
            "text": one_of(TEXTS),
            "community": one_of(["", "r/bridges"]),
            "likes": optional(one_of([0, 7, -3, 10**12, -(10**12)])),
            "market_id": st.just(ids[0]) | one_of([*ids, ""]),
        }
    )


@st.composite
def packs(draw):
    ids = draw(st.lists(one_of(IDS), min_size=1, max_size=4, unique=True))
    least = draw(one_of([3, 3, 3, 0]))
    exclusive = {"race": "yes", "weather": draw(one_of(["", "no", "TRUE"]))}
    quoted = st.lists(st.tuples(one_of(ids), moments), min_size=2 * least, max_size=14)
    # One price comes before every close, or nothing might be left to replay.
    when = [(ids[0], T0 - DAY), *draw(quoted)]
    quotes = [draw(prices(*each)) for each in when]
    seconds = dict(zip(when, quotes, strict=True))
    # A signal from before the first price is fresh when its market lists, and so makes for trades.
    named = st.tuples(one_of(ids), st.just(T0 - DAY) | moments, one_of(["mine", "a:b/c"]))
    signals = [
        {"market_id": market_id, "time": time, "name": name, "probability": draw(shares_of_one)}
        for market_id, time, name in draw(st.lists(named, min_size=least, max_size=6, unique=True))
    ]
    return {
        "markets": [draw(markets(market_id, exclusive)) for market_id in ids],
        "prices": quotes,
        "posts": draw(st.lists(posts(ids), min_size=3 * least, max_size=16)),
        "signals": signals,
        "books": [draw(books(price)) for price in seconds.values() if draw(st.booleans())],
        "trades": draw(st.lists(trades(ids), max_size=5)),
    }


def write(pack, folder, separator):
    folder.mkdir()
    for name, rows in pack.items():
        if rows:
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, rows[0], delimiter=separator)
                writer.writeheader()
                writer.writerows(rows)


def in_form(form, folder, separator):
    """The pack of CSV files in that folder, as a user of that form would have it."""
    paths = list(folder.glob("*.csv"))
    if form == "pandas":
        return {
            path.stem: pd.read_csv(path, sep=separator, float_precision="round_trip")
            for path in paths
        }
    if form == "csv":
        return folder
    frames = {path.stem: pl.read_csv(path, separator=separator) for path in paths}
    if form == "polars":
        return frames
    for path in paths:
        frames[path.stem].write_parquet(path.with_suffix(".parquet"))
        path.unlink()
    return folder


def command(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


@settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
@given(pack=packs(), separator=one_of(",;\t"), hours=one_of([24, 12, 168]), form=one_of(FORMS))
@pytest.mark.further
def test_any_valid_pack_is_backtested_exported_and_explained(
    tmp_path, pack, separator, hours, form
):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    write(pack, folder / "pack", separator)
    expected = read_pack(folder / "pack")
    source = in_form(form, folder / "pack", separator)
    assert read_pack(Path(pack_source(source))) == expected
    summary = engine.backtest(source, agents=20, overrides={"run.tick_hours": hours})
    assert summary.status == "done"
    assert math.isfinite(summary.pnl)
    command("runs", "show", summary.run_id)

    engine.export_run(summary.run_id, folder / "export")
    engine.check_pack(folder / "export")
    decided = read_csv(folder / "export" / "decisions.csv")
    assert len(decided) == summary.decisions > 0
    assert all(0 <= float(row["probability"]) <= 1 for row in decided)
    assert all(float(row["cash"]) >= 0 for row in read_csv(folder / "export" / "equity.csv"))
    command("explain", summary.run_id)
    command("explain", summary.run_id, decided[-1]["decision_id"])


@pytest.mark.parametrize(
    ("platforms", "gaps"),
    [(("twitter", "polymarket"), 0), (("polymarket", "reddit"), 0), (("twitter", "reddit"), 1)],
)
def test_each_platform_has_a_mood_and_only_reddit_and_twitter_a_gap(platforms, gaps):
    said = tuple(
        Post(T0, platform, f"{platform}{number}", text, market_id="m")
        for platform, text in zip(platforms, ("90% chance", "10% chance"), strict=True)
        for number in range(3)
    )
    (decision,) = decisions(play(replaying(one_market([0.5], posts=said))))
    kinds = [item.kind for item in decision.brief.evidence if item.origin == "recorded"]
    assert (kinds.count("sentiment"), kinds.count("gap")) == (2, gaps)
