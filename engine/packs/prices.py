"""A pack's prices.csv and trades.csv, as columns."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from swarmdesk.core.array_cells import Amounts, Kind, Labels, Names, Times
from swarmdesk.core.arrays import EMPTY, read_arrays
from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table, cell_error
from swarmdesk.core.tables import as_typed
from swarmdesk.engine.packs.markets import known_ids
from swarmdesk.engine.packs.series import sort_in_place, without_repeats
from swarmdesk.market.money import ONE, exact
from swarmdesk.market.quotes import MISSING, Column, Quotes
from swarmdesk.market.trades import COLUMNS, Trades, wallet_name

PRICE = Amounts(1)
SIDES = ("buy", "sell")


def read_quotes(path: Path, ids: Collection[str]) -> Quotes:
    """In order. Of two in one market and second, the later row is the later quote."""
    names = sorted(ids)
    optional = {"bid": PRICE, "ask": PRICE, "volume": Amounts()}
    lines, columns = read_arrays(path, _priced(names), optional)
    quotes = Quotes(names, columns.pop("market_id"), **columns)
    columns.clear()  # so that sorting frees each old column as it goes
    return checked_quotes(path, lines, quotes)


def checked_quotes(path: Path, lines: Column, quotes: Quotes) -> Quotes:
    """In order, and without repeats. `lines` says where the file has each."""
    if quotes.bid is not None and quotes.ask is not None:
        crossed = np.flatnonzero((quotes.bid > quotes.ask) & (quotes.ask != MISSING))
        if len(crossed):
            bid, ask = (shown(exact(side[crossed[0]])) for side in (quotes.bid, quotes.ask))
            cause = f"The bid {bid} is above the ask {ask}."
            raise cell_error(path, lines[crossed[0]], "bid", cause)
    sort_in_place(quotes)
    return without_repeats(quotes)


def read_trades(path: Path, ids: Collection[str]) -> Trades:
    """In order of time, and then as filed. Equal rows all count: two trades can be alike."""
    names, labels = sorted(ids), Labels()
    _, columns = read_arrays(path, _traded(names), {"wallet": labels})
    wallets = np.array([*(wallet_name(as_typed(each)) for each in labels.found), ""], object)
    columns["buy"] = columns.pop("side") == SIDES.index("buy")
    columns["wallet"] = wallets[columns.get("wallet", np.full(len(columns["buy"]), EMPTY))]
    trades = Trades(names, columns.pop("market_id"), **columns)
    columns.clear()  # so that sorting frees each old column as it goes
    if (trades.time[1:] < trades.time[:-1]).any():
        order = trades.time.argsort(kind="stable")
        for name in COLUMNS:
            setattr(trades, name, getattr(trades, name)[order])
    return trades


def read_trade_prices(path: Path, ids: Collection[str]) -> Quotes:
    """A quote for each trade, in order."""
    names = sorted(ids)
    _, columns = read_arrays(path, _traded(names), {})
    whole, part = np.divmod(columns["shares"], ONE)  # shares × price would overflow
    dollars = whole * columns["price"] + part * columns["price"] // ONE
    quotes = Quotes(names, columns["market_id"], columns["time"], columns["price"], volume=dollars)
    columns.clear()  # so that sorting frees each old column as it goes
    sort_in_place(quotes)
    return quotes


def _priced(names: Sequence[str]) -> dict[str, Kind]:
    def listed(table: Table, column: str) -> Sequence[str]:
        return known_ids(table, table.texts(column), set(names))

    return {"market_id": Names(names, listed), "time": Times(), "price": PRICE}


def _traded(names: Sequence[str]) -> dict[str, Kind]:
    return {**_priced(names), "shares": Amounts(), "side": Names(SIDES, _sides)}


def _sides(table: Table, column: str) -> list[str]:
    for index, side in enumerate(table.texts(column)):
        if side.casefold() not in SIDES:
            raise table.error(index, column, f"{shown(side)} is not buy or sell.")
    return [side.casefold() for side in table.cells[column]]
