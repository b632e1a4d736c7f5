"""A pack's books.csv: the levels that were on offer behind some of its prices."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from swarmdesk.core.cells import shown
from swarmdesk.core.tables import read_table
from swarmdesk.engine.packs.layout import BOOKS
from swarmdesk.market import depth
from swarmdesk.market.markets import Quote


def with_books(path: Path, quotes: Sequence[Quote]) -> tuple[Quote, ...]:
    """A book whose price is not in the pack is ignored, so prices.csv can be cut on its own."""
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
    return tuple(
        replace(quote, book=books.get((quote.market_id, quote.known_at), "")) for quote in quotes
    )
