"""Many quotes, as columns. A `Quote` object is made only for a row that someone asks for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from swarmdesk.market.markets import Quote

Column = NDArray[Any]

MISSING = -1  # in a column of bids, asks or volumes
OPTIONAL = ("bid", "ask", "volume", "book")
COLUMNS = ("market", "time", "price", *OPTIONAL)


@dataclass(eq=False, slots=True)
class Quotes(Sequence[Quote]):
    """An optional column is None where no row has it."""

    ids: Sequence[str]
    market: Column  # int32: places in `ids`
    time: Column  # int64
    price: Column  # int32, in millionths, as are the bid and the ask
    bid: Column | None = None
    ask: Column | None = None
    volume: Column | None = None  # int64
    book: Column | None = None  # of str objects

    @staticmethod
    def of(quotes: Iterable[Quote]) -> "Quotes":
        if isinstance(quotes, Quotes):
            return quotes
        rows, ids = list(quotes), dict[str, int]()

        def optional(name: str, kind: type) -> Column | None:
            values = [getattr(row, name) for row in rows]
            if all(value is None for value in values):
                return None
            return np.array([MISSING if value is None else value for value in values], kind)

        market = np.array([ids.setdefault(row.market_id, len(ids)) for row in rows], np.int32)
        books = [row.book for row in rows]
        return Quotes(
            list(ids),
            market,
            np.array([row.known_at for row in rows], np.int64),
            np.array([row.price for row in rows], np.int32),
            optional("bid", np.int32),
            optional("ask", np.int32),
            optional("volume", np.int64),
            np.array(books, object) if any(books) else None,
        )

    def __len__(self) -> int:
        return len(self.time)

    @overload
    def __getitem__(self, rows: int) -> Quote: ...
    @overload
    def __getitem__(self, rows: slice | Column) -> "Quotes": ...
    def __getitem__(self, rows: int | slice | Column) -> "Quote | Quotes":
        if isinstance(rows, slice | np.ndarray):
            optional = (self.bid, self.ask, self.volume, self.book)
            return Quotes(
                self.ids,
                self.market[rows],
                self.time[rows],
                self.price[rows],
                *[None if column is None else column[rows] for column in optional],
            )
        return Quote(
            self.ids[self.market.item(rows)],
            self.time.item(rows),
            self.price.item(rows),
            _cell(self.bid, rows),
            _cell(self.ask, rows),
            _cell(self.volume, rows),
            "" if self.book is None else self.book[rows],
        )

    def __iter__(self) -> Iterator[Quote]:
        optional: list[Iterable[Any]] = [
            [None] * len(self)
            if column is None
            else [None if value == MISSING else value for value in column.tolist()]
            for column in (self.bid, self.ask, self.volume)
        ]
        books = [""] * len(self) if self.book is None else self.book.tolist()
        return map(
            Quote, self.market_ids(), self.time.tolist(), self.price.tolist(), *optional, books
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def same_as(self, other: "Quotes") -> bool:
        """Row for row, however each numbers its markets."""

        def columns(quotes: Quotes) -> list[Column]:
            sides = (quotes.bid, quotes.ask, quotes.volume)
            filled = (np.full(len(quotes), MISSING) if each is None else each for each in sides)
            return [np.array(quotes.ids, object)[quotes.market], quotes.time, quotes.price, *filled]

        return all(map(np.array_equal, columns(self), columns(other)))

    def market_ids(self) -> list[str]:
        return [self.ids[place] for place in self.market.tolist()]

    def booked(self) -> "Quotes":
        """Those that have a book."""
        return self[:0] if self.book is None else self[self.book != ""]

    def known_by(self, time: int) -> int:
        """How many of them, if they are in order of time, were known by then."""
        return int(self.time.searchsorted(time, "right"))

    def in_order(self) -> "Quotes":
        """By time, then by market id. Those of one market and second keep their order."""
        rank = np.argsort(np.argsort(np.array(self.ids, object))).astype(np.int32)[self.market]
        steps = np.diff(self.time)
        if (steps >= 0).all() and (np.diff(rank)[steps == 0] >= 0).all():
            return self
        return self[np.lexsort((rank, self.time))]

    def latest(self) -> "Quotes":
        """Each market's last, in the order of the markets' first."""
        return self[
            np.fromiter({m: row for row, m in enumerate(self.market.tolist())}.values(), int)
        ]

    def by_market(self) -> "dict[str, Quotes]":
        """Of those that have any."""
        # NumPy sorts 16-bit numbers by radix, many times as fast.
        places = self.market.astype(np.min_scalar_type(len(self.ids)))
        grouped = self[np.argsort(places, kind="stable")]
        ends = np.cumsum(np.bincount(places, minlength=len(self.ids))).tolist()
        spans = zip(self.ids, pairwise([0, *ends]), strict=True)
        return {market_id: grouped[start:end] for market_id, (start, end) in spans if start < end}

    def first_rows(self) -> Column:
        """By place in `ids`, the row of each market's first quote; past the end if it has none."""
        first = np.full(len(self.ids), len(self))
        np.minimum.at(first, self.market, np.arange(len(self)))
        return first


def _cell(column: Column | None, row: int) -> int | None:
    value: int = MISSING if column is None else column.item(row)
    return None if value == MISSING else value


NO_QUOTES = Quotes.of(())
