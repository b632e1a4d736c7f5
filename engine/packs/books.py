"""A pack's books.csv: the levels that were on offer behind some of its prices."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from swarmdesk.core.cells import shown
from swarmdesk.core.tables import read_table
from swarmdesk.engine.packs.layout import BOOKS
from swarmdesk.engine.packs.series import last_at
from swarmdesk.market import depth
from swarmdesk.market.quotes import Quotes


def with_books(path: Path, quotes: Quotes) -> Quotes:
    """A book belongs to the last quote of its second.

    One whose price is not in the pack is ignored, so prices.csv can be cut on its own.
    """
    table = read_table(path, BOOKS.required, BOOKS.optional)
    for column in ("bids", "asks"):
        for index, side in enumerate(table.cells[column]):
            if not depth.SIDE.fullmatch(side):
                cause = f"{shown(side)} is not prices and shares, such as 0.48x100 0.47x250."
                raise table.error(index, column, cause)
    moments = zip(table.texts("market_id"), table.filled("time", table.times("time")), strict=True)
    books: dict[tuple[str, int], str] = {}
    terms = table.numbers("tick", 0, 1), table.numbers("min_size", 0)
    spelled = map(depth.book_of, table.cells["bids"], table.cells["asks"], *terms)
    for index, (moment, book) in enumerate(zip(moments, spelled, strict=True)):
        if books.setdefault(moment, book) != book:
            raise table.error(index, "time", "Another row has a different book for this time.")
    places = {market_id: at for at, market_id in enumerate(quotes.ids)}
    books = {moment: book for moment, book in books.items() if moment[0] in places}
    markets = np.array([places[market_id] for market_id, _ in books], np.int64)
    rows = last_at(quotes, markets, np.array([time for _, time in books], np.int64))
    if not (found := rows >= 0).any():
        return quotes
    levels = np.full(len(quotes), "", object)
    levels[rows[found]] = np.array(list(books.values()), object)[found]
    return replace(quotes, book=levels)
