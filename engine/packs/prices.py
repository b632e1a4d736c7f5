"""A pack's prices.csv and trades.csv, as columns of quotes."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from swarmdesk.core.array_cells import Amounts, Kind, Names, Times
from swarmdesk.core.arrays import read_arrays
from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table, cell_error
from swarmdesk.engine.packs.markets import known_ids
from swarmdesk.engine.packs.series import sort_in_place, without_repeats
from swarmdesk.market.money import ONE, exact
from swarmdesk.market.quotes import MISSING, Quotes

PRICE = Amounts(1)
SIDES = ("buy", "sell")


def read_quotes(path: Path, ids: Collection[str]) -> Quotes:
    """In order. Of two in one market and second, the later row is the later quote."""
    names = sorted(ids)
    optional = {"bid": PRICE, "ask": PRICE, "volume": Amounts()}
    lines, columns = read_arrays(path, _priced(names), optional)
    quotes = Quotes(names, columns.pop("market_id"), **columns)
    columns.clear()  # so that sorting frees each old column as it goes
    if quotes.bid is not None and quotes.ask is not None:
        crossed = np.flatnonzero((quotes.bid > quotes.ask) & (quotes.ask != MISSING))
        if len(crossed):
            bid, ask = (shown(exact(side[crossed[0]])) for side in (quotes.bid, quotes.ask))
            cause = f"The bid {bid} is above the ask {ask}."
            raise cell_error(path, lines[crossed[0]], "bid", cause)
    sort_in_place(quotes)
    return without_repeats(quotes)


def read_trades(path: Path, ids: Collection[str]) -> Quotes:
    """A quote for each trade, in order. Equal rows all count: two trades can be alike."""
    names = sorted(ids)
    required: dict[str, Kind] = {
        **_priced(names),
        "shares": Amounts(),
        "side": Names(SIDES, _sides),
    }
    _, columns = read_arrays(path, required, {})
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


def _sides(table: Table, column: str) -> list[str]:
    for index, side in enumerate(table.texts(column)):
        if side.casefold() not in SIDES:
            raise table.error(index, column, f"{shown(side)} is not buy or sell.")
    return [side.casefold() for side in table.cells[column]]
