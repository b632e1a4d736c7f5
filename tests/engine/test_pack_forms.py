"""Packs as Parquet, as frames and as trades, and quotes that share a second."""

import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

from swarmdesk import engine
from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.packs.frames import saved_frames
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.worlds.building import pack_hash

FILES = {
    "markets": """market_id,question,event_id,exclusive,resolved_at,outcome,venue
1,Rain?,7,True,2026-01-04T00:00:00Z,True,kalshi
2,Snow?,,False,,,
10,Hail?,7,True,2026-01-04T00:00:00Z,False,my bookie
""",
    "prices": """market_id,time,price,bid,volume
2,2026-01-02T00:00:00Z,0.29,0.28,1.234
1,2026-01-01T00:00:00Z,0.6,,
10,2026-01-01T00:00:00Z,0.3,,
1,2026-01-01T00:00:00Z,0.4,,
1,2026-01-01T00:00:00Z,0.60,,
1,2026-01-01T00:00:00Z,0.6,,
""",
    "posts": """time,platform,author,text,likes,market_id
2026-01-01T00:00:00Z,news,,'=1+1,,
2026-01-01T00:00:00Z,reddit,12,Dry,-2,10
""",
    "books": "market_id,time,bids,asks\n1,2026-01-01T00:00:00Z,0.39x10,\n",
}
TRADES = """time,market_id,price,shares,side,wallet
2026-01-03,2,0.5,10,SELL,0xa
2026-01-02,2,0.25,100,buy,
2026-01-02,2,0.25,100,buy,
2026-01-02,1,0.9,1,buy,
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pack").mkdir()
    for name, text in FILES.items():
        (tmp_path / "pack" / f"{name}.csv").write_text(text)
    return tmp_path / "pack"


def frames_of(folder):
    return {name: pd.read_csv(folder / f"{name}.csv") for name in FILES}


def as_parquet(folder, name, *columns):
    frame = pl.read_csv(folder / f"{name}.csv", try_parse_dates=True)
    frame.with_columns(*columns).write_parquet(folder / f"{name}.parquet")
    (folder / f"{name}.csv").unlink()


def test_quotes_of_one_second_keep_their_order_and_the_last_has_the_book(folder, tmp_path):
    pack = read_pack(folder)
    assert [(quote.market_id, quote.price, quote.book) for quote in pack.quotes[:4]] == [
        ("1", 600_000, ""),
        ("1", 400_000, ""),
        ("1", 600_000, "0.39x10|"),  # a price that comes back counts; its repeat does not
        ("10", 300_000, ""),
    ]
    write_pack(pack, tmp_path / "written")
    assert read_pack(tmp_path / "written") == pack
    engine.import_files([folder / "markets.csv", folder / "prices.csv"], tmp_path / "imported")
    assert [quote.price for quote in read_pack(tmp_path / "imported").quotes] == [
        quote.price for quote in pack.quotes
    ]


@pytest.mark.parametrize(
    "typed",
    [
        pl.col("time").dt.convert_time_zone("Asia/Tokyo"),
        pl.col("time").dt.replace_time_zone(None).dt.cast_time_unit("ns"),
        pl.col("time").dt.date(),
        pl.col("time").dt.epoch("ms"),
        pl.col("market_id").cast(pl.String).cast(pl.Categorical),
        pl.col(pl.Float64).cast(pl.Float32),
        pl.col(pl.Float64).cast(pl.Decimal(12, 6)),
    ],
    ids=str,
)
def test_parquet_gives_the_same_pack(folder, typed):
    expected = read_pack(folder)
    for name in FILES:
        as_parquet(folder, name, *([] if name == "markets" else [typed]))
    assert read_pack(folder) == expected


def test_a_file_has_one_form_and_parquet_is_never_rewritten(folder, tmp_path):
    recipe = Recipe(world="recorded", source=str(folder), seed=0, settings=Settings())
    as_parquet(folder, "prices")
    pack, before = read_pack(folder), pack_hash(recipe)
    (tmp_path / "more.csv").write_text("market_id,time,price\n2,2026-01-03,0.5\n")
    with pytest.raises(InputError, match=r"Cannot add to .*prices\.parquet"):
        engine.import_files([tmp_path / "more.csv"], folder)
    with pytest.raises(InputError, match=r"Cannot add to .*prices\.parquet"):
        write_pack(pack, folder)
    assert (read_pack(folder), pack_hash(recipe)) == (pack, before)

    (folder / "prices.parquet").write_text("not Parquet at all")
    assert pack_hash(recipe) != before
    with pytest.raises(InputError, match=r"prices\.parquet as Parquet"):
        read_pack(folder)
    (folder / "prices.csv").write_text(FILES["prices"])
    with pytest.raises(InputError, match=r"both prices\.csv and prices\.parquet"):
        read_pack(folder)


@pytest.mark.parametrize(
    "shaped",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("category"),
        lambda frame: frame.set_index("market_id"),
        lambda frame: frame.assign(notes=[[]] * len(frame)),
    ],
)
@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
def test_frames_give_the_same_pack(folder, shaped, zone):
    frames = frames_of(folder)
    for name in ("prices", "posts") if zone else ():
        frames[name]["time"] = pd.to_datetime(frames[name]["time"]).dt.tz_convert(zone)
    frames = {name: shaped(frame) for name, frame in frames.items()}
    saved = saved_frames(frames)
    assert read_pack(saved) == read_pack(folder)
    assert saved_frames(frames) == saved


def test_an_error_names_the_frame_and_row(folder):
    frames = frames_of(folder)
    with pytest.raises(InputError, match=r"no frame 'price'\. Did you mean 'prices'"):
        saved_frames({"markets": frames["markets"], "price": frames["prices"]})
    with pytest.raises(InputError, match=r"The frame 'prices': There is no column time.*'times'"):
        saved_frames(frames | {"prices": frames["prices"].rename(columns={"time": "times"})})
    frames["prices"].loc[2, "price"] = 30
    with pytest.raises(InputError, match=r"The frame 'prices', row 3 .*price: '30' is not between"):
        saved_frames(frames)


def test_a_run_of_frames_is_the_folders_run_and_says_which_fees_it_assumed(folder):
    summary = engine.backtest(frames_of(folder), agents=20)
    assert summary.digest == engine.backtest(folder, agents=20).digest
    assert engine.fork_run(summary.run_id, at=1).status == "done"
    assumed = summary.evaluation.assumptions.fees.venues
    assert [(each.venue, each.known, each.highest_rate) for each in assumed] == [
        ("kalshi", True, 0.07),
        ("my bookie", False, 0),
        ("polymarket", True, 0),
    ]


def test_an_experiment_takes_frames(folder):
    vary = {"debate.rounds": [0, 1]}
    result = engine.experiment(frames_of(folder), vary=vary, seeds=1, agents=20, workers=1)
    assert result.status == "done"


def test_a_market_without_prices_is_priced_from_its_trades(folder):
    def rows():
        quotes = read_pack(folder).quotes
        return [(quote.market_id, quote.price, quote.volume) for quote in quotes]

    traded = [("2", 250_000, 25_000_000)] * 2 + [("2", 500_000, 5_000_000)]
    (folder / "trades.csv").write_text(TRADES)
    (folder / "prices.csv").write_text("market_id,time,price\n1,2026-01-01,0.5\n")
    assert rows() == [("1", 500_000, None), *traded]
    (folder / "prices.csv").unlink()
    assert rows() == [("1", 900_000, 900_000), *traded]
    (folder / "trades.csv").write_text(TRADES.replace("SELL", "hold"))
    with pytest.raises(InputError, match="row 2, column side: 'hold' is not buy or sell"):
        rows()


def test_another_kind_of_trades_file_does_not_spoil_a_pack(folder, caplog):
    (folder / "prices.csv").write_text("market_id,time,price\n1,2026-01-01,0.5\n")
    (folder / "trades.csv").write_text("day,profit\nMonday,3\n")
    assert len(read_pack(folder).quotes) == 1
    assert "Trades are left out" in caplog.text


def test_reading_loads_no_heavy_library(folder):
    script = (
        "import sys, pathlib; from swarmdesk.engine.packs.reader import read_pack;"
        "read_pack(pathlib.Path(sys.argv[1]));"
        "assert not {'numba', 'torch', 'scipy', 'pandas'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
