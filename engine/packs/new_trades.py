"""Drafts a pack's trades with those that it lacks, by the million."""

import shutil
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from swarmdesk.core.array_rows import MAX_FILE_BYTES
from swarmdesk.core.errors import InputError
from swarmdesk.core.table_edits import appendable, extend_table
from swarmdesk.core.tables import as_saved, column_key, open_table
from swarmdesk.engine.packs.imported import Imported
from swarmdesk.engine.packs.layout import TRADES
from swarmdesk.engine.packs.prices import read_trades
from swarmdesk.engine.packs.series import mixed
from swarmdesk.engine.packs.writer import amount_cells, id_cells, time_cells
from swarmdesk.market.quotes import Column
from swarmdesk.market.trades import Trades

SLICE = 2**17  # rows at a time


def draft_trades(
    folder: Path, drafts: Path, ids: Collection[str], parts: Iterable[Trades], result: Imported
) -> None:
    """Two trades can be alike, so a part adds as many of a kind as it has more than the pack."""
    path, draft = TRADES.writable(folder), drafts / TRADES.file
    known = np.sort(_keys(read_trades(path, ids))) if path.exists() else np.zeros(0, np.uint64)
    for trades in parts:
        keys = _keys(trades)
        rows = np.flatnonzero(_beyond(keys, known))
        result.trades += len(rows)
        if len(rows) < len(keys):
            result.skipped["trades that the pack already has"] += len(keys) - len(rows)
        known = np.sort(np.concatenate([known, keys[rows]]))
        if len(rows):
            if trades.time[0] > trades.time[-1]:  # newest first, also within each second
                rows = rows[::-1]
            _append(path, draft, trades, rows[trades.time[rows].argsort(kind="stable")])
        del trades, keys, rows  # before the next file is read


def _keys(trades: Trades) -> Column:
    markets, keys = pl.Series(trades.ids, dtype=pl.String).hash().to_numpy(), []
    for start in range(0, len(trades) or 1, SLICE):
        part = trades[start : start + SLICE]
        wallets = pl.Series(part.wallet.tolist(), dtype=pl.String).hash().to_numpy()
        keys.append(
            mixed([markets[part.market], part.time, part.price, part.shares, part.buy, wallets])
        )
    return np.concatenate(keys)


def _beyond(keys: Column, known: Column) -> Column:
    """Whether each is past as many of its kind as `known`, which is sorted, has."""
    found = np.ones(len(keys), bool)
    if len(known):
        order = keys.argsort(kind="stable")
        ranked = keys[order]
        for start in range(0, len(keys), SLICE):
            part = ranked[start : start + SLICE]
            before = np.arange(start, start + len(part)) - ranked.searchsorted(part)
            had = known.searchsorted(part, "right") - known.searchsorted(part)
            found[order[start : start + SLICE]] = before >= had
    return found


def _append(path: Path, draft: Path, trades: Trades, rows: Column) -> None:
    if not draft.exists() and appendable(path, TRADES.required, TRADES.columns):
        shutil.copyfile(path, draft)
    elif not draft.exists():
        extend_table(path, draft, TRADES.required, TRADES.columns, ())
    header = open_table(draft, TRADES.required, TRADES.optional, MAX_FILE_BYTES).header
    with draft.open("ab") as file:
        for start in range(0, len(rows), SLICE):
            cells = _cells(trades[rows[start : start + SLICE]], header.names)
            file.write(cells.write_csv(include_header=False, separator=header.separator).encode())
    if draft.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} would be over the limit of {MAX_FILE_BYTES // 2**20:,} MB.")


def _cells(trades: Trades, names: Sequence[str]) -> pl.DataFrame:
    wallets = pl.Series(trades.wallet.tolist(), dtype=pl.String)
    odd = wallets.filter(~wallets.str.contains(r"^\w*$")).unique().to_list()
    cells: dict[str, pl.Series | pl.Expr] = {
        "time": time_cells(trades.time),
        "marketid": id_cells(trades.ids).gather(trades.market),
        "price": amount_cells(trades.price),
        "shares": amount_cells(trades.shares),
        "side": pl.Series(["sell", "buy"]).gather(trades.buy.astype(np.uint32)),
        "wallet": wallets.replace({"": None} | {each: as_saved(each) for each in odd}),
    }
    empty = pl.lit(None, pl.String)
    return pl.select(
        cells.get(column_key(name), empty).alias(str(at)) for at, name in enumerate(names)
    )
