"""The tables of an export, as typed Polars frames."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from swarmdesk.agents.crowd.layout import ACTIONS
from swarmdesk.core.errors import InputError
from swarmdesk.engine.packs.layout import BOOKS, MARKETS, POSTS, PRICES, SIGNALS
from swarmdesk.engine.packs.writer import rows_of
from swarmdesk.engine.runs.export import RESULTS, pack_of_run
from swarmdesk.engine.store import reader
from swarmdesk.feeds import trace
from swarmdesk.market.money import ONE
from swarmdesk.market.quotes import MISSING, Column, Quotes

LAYOUTS = {each.name: each for each in (MARKETS, PRICES, BOOKS, POSTS, SIGNALS)}
TIME = pl.Datetime("us", "UTC")
TIMES = ("time", "known_at", "closes_at", "closed_at", "resolved_at")
COUNTS = ("decision_id", "agent", "likes", "depth", *ACTIONS)
FLAGS = ("scored", "maker", "exclusive")
AMOUNTS = (
    *("price", "probability", "stake", "shares", "fee", "cash", "equity", "mean", "spread"),
    *("belief", "moved", "confidence", "fee_rate", "fee_exponent", "tick", "min_size"),
)


def run_table(run: str, name: str) -> pl.DataFrame:
    """Any table of an export, such as `fills`, as a Polars frame."""
    if name not in RESULTS and name not in LAYOUTS:
        raise InputError(f"No table {name!r}: choose from {', '.join([*RESULTS, *LAYOUTS])}.")
    row = reader.find_run(run)
    reader.check_whole(row)
    if name == "trace":
        columns, rows = RESULTS[name](row)
        return pl.DataFrame(np.array(rows, trace.READING), schema=list(columns))
    if name in RESULTS:
        return _frame(*RESULTS[name](row))
    layout = LAYOUTS[name]
    pack = pack_of_run(row, prices=layout in (PRICES, BOOKS))
    if layout == PRICES:
        return _prices(Quotes.of(pack.quotes))
    return _frame(layout.columns, rows_of(pack)[layout])


def _frame(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> pl.DataFrame:
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    return pl.DataFrame([_series(*each) for each in zip(names, columns, strict=True)])


def _series(name: str, cells: Sequence[Any]) -> pl.Series:
    values = [None if cell == "" else cell for cell in cells]
    if name in AMOUNTS:
        return pl.Series(name, [None if v is None else float(v) for v in values], pl.Float64)
    if name in COUNTS:
        return pl.Series(name, values, pl.Int64)
    if name in FLAGS:
        return pl.Series(name, [value in (1, "yes") for value in values], pl.Boolean)
    texts = pl.Series(name, values, pl.String)
    if name in TIMES:
        return texts.str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_unit="us", time_zone="UTC")
    return texts


def _prices(quotes: Quotes) -> pl.DataFrame:
    """There may be millions, so they never become rows."""

    def amounts(name: str, column: Column | None) -> pl.Series:
        if column is None:
            return pl.Series(name, [], pl.Float64).extend_constant(None, len(quotes))
        return pl.Series(name, np.where(column == MISSING, np.nan, column / ONE), nan_to_null=True)

    return pl.DataFrame(
        [
            pl.Series("market_id", quotes.ids, pl.String).gather(quotes.market),
            pl.Series("time", quotes.time * 1_000_000).cast(TIME),
            *(amounts(name, getattr(quotes, name)) for name in ("price", *PRICES.optional)),
        ]
    )
