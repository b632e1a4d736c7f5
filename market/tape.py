"""Every listed market's latest quote and its prices so far, in arrays. A market has a slot.

Taking in quotes costs the same however many markets are open.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import Any

import numpy as np

from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.quotes import MISSING, Column, Quotes

SMALLEST_HALF_SPREAD = 500  # half of a 0.1¢ tick
SETTING_WEIGHT = 20 * ONE  # `venue.spread` counts as twenty real spreads at 50¢
ABSENT = {"bid": MISSING, "ask": MISSING, "volume": MISSING, "book": ""}
NO_SLOTS = np.zeros(0, np.intp)


def with_room(column: Column, size: int) -> Column:
    """At least that long, and padded with zeros."""
    if len(column) >= size:
        return column
    return np.concatenate([column, np.zeros(max(size, len(column)), column.dtype)])


@dataclass
class Histories:
    """Each market's prices, side by side in one array. They are sorted out when first asked for."""

    unsorted: list[tuple[Column, Column]] = field(default_factory=list)  # slots and prices
    prices: Column = field(default_factory=lambda: np.zeros(0))
    start: Column = field(default_factory=lambda: np.zeros(0, np.intp))
    count: Column = field(default_factory=lambda: np.zeros(0, np.intp))
    room: Column = field(default_factory=lambda: np.zeros(0, np.intp))
    used: int = 0
    _shown: Column | None = None

    def of(self, slot: int) -> Column:
        if self.unsorted or self._shown is None:
            self._sort()
            # Through a read-only buffer, an array cannot be made writable again.
            self._shown = np.frombuffer(self.prices.data.toreadonly())
        start = self.start.item(slot)
        return self._shown[start : start + self.count.item(slot)]

    def __getstate__(self) -> dict[str, Any]:
        self._sort()  # a few arrays pickle faster than many
        return self.__dict__ | {"_shown": None}

    def _sort(self) -> None:
        if not any(len(slots) for slots, _ in self.unsorted):
            return
        slots, prices = (np.concatenate(each) for each in zip(*self.unsorted, strict=True))
        self.unsorted, order = [], np.argsort(slots, kind="stable")
        slots, prices = slots[order], prices[order]
        firsts = np.flatnonzero(np.diff(slots, prepend=-1))
        markets, added = slots[firsts], np.diff(firsts, append=len(slots))
        self.start, self.count, self.room = (
            with_room(each, markets[-1] + 1) for each in (self.start, self.count, self.room)
        )
        needed = self.count[markets] + added
        for place in np.flatnonzero(needed > self.room[markets]).tolist():
            self._move(markets[place], 2 * needed.item(place))
        ends = self.start[markets] + self.count[markets]
        self.prices[np.repeat(ends - firsts, added) + np.arange(len(slots))] = prices / ONE
        self.count[markets] = needed

    def _move(self, slot: int, room: int) -> None:
        start, count = self.start[slot], self.count[slot]
        self.prices = with_room(self.prices, self.used + room)
        self.prices[self.used : self.used + count] = self.prices[start : start + count]
        self.start[slot], self.room[slot] = self.used, room
        self.used += room


@dataclass
class Tape:
    markets: list[Market] = field(default_factory=list)  # by slot, resolved ones too
    slots: dict[str, int] = field(default_factory=dict)
    time: Column = field(default_factory=lambda: np.zeros(0, np.int64))
    price: Column = field(default_factory=lambda: np.zeros(0, np.int64))
    bid: Column = field(default_factory=lambda: np.zeros(0, np.int64))
    ask: Column = field(default_factory=lambda: np.zeros(0, np.int64))
    volume: Column = field(default_factory=lambda: np.zeros(0, np.int64))
    book: Column = field(default_factory=lambda: np.zeros(0, object))
    trading: Column = field(default_factory=lambda: np.zeros(0, bool))
    given: set[str] = field(default_factory=set)  # the optional columns that any quote has had
    # Over the quotes that had both sides: their spreads, and what a spread of $1 at 50¢ would be.
    real_spreads: Micros = 0
    unit_spreads: Micros = 0
    histories: Histories = field(default_factory=Histories)
    moved: list[Column] = field(default_factory=list)  # the slots quoted since `take_moved`
    _lookup: tuple[Sequence[str], Column] = ((), NO_SLOTS)  # from a table's own numbering

    def list_market(self, market: Market, opening: Quote) -> None:
        self.slots[market.market_id] = len(self.markets)
        self.markets.append(market)
        for name in ("time", "price", "bid", "ask", "volume", "book", "trading"):
            setattr(self, name, with_room(getattr(self, name), len(self.markets)))
        self.trading[len(self.markets) - 1] = True
        self.add(Quotes.of([opening]))

    def close(self, market_id: str) -> None:
        self.trading[self.slots[market_id]] = False

    def add(self, quotes: Quotes, *, to_history: bool = True) -> None:
        """Of several quotes of one market, the last stands. A closed market takes none."""
        if not len(quotes):
            return
        slots = self.slots_of(quotes)
        if not (taken := self.trading[slots]).all():
            quotes, slots = quotes[taken], slots[taken]
        self.time[slots], self.price[slots] = quotes.time, quotes.price
        for name, absent in ABSENT.items():
            if (column := getattr(quotes, name)) is not None:
                self.given.add(name)
            if name in self.given or len(slots) == 1:  # a listing fills in what no quote has had
                getattr(self, name)[slots] = absent if column is None else column
        if quotes.bid is not None and quotes.ask is not None:
            real = (quotes.bid != MISSING) & (quotes.ask != MISSING)
            self.real_spreads += int((quotes.ask - quotes.bid)[real].sum())
            self.unit_spreads += int(_widths(1.0, quotes.price[real]).sum())
        self.moved.append(slots)
        if to_history:
            self.histories.unsorted.append((slots.astype(np.int32), quotes.price))

    def slots_of(self, quotes: Quotes) -> Column:
        if len(quotes) <= 1:  # a listing must not cost the lookup of the pack's table
            return np.array([self.slots[each] for each in quotes.market_ids()], np.intp)
        if self._lookup[0] is not quotes.ids:
            self._lookup = (quotes.ids, np.full(len(quotes.ids), MISSING))
        known = self._lookup[1]
        slots: Column = known.take(quotes.market)
        if slots.min() == MISSING:
            for place in np.unique(quotes.market[slots == MISSING]).tolist():
                known[place] = self.slots[quotes.ids[place]]
            slots = known[quotes.market]
        return slots

    def take_moved(self) -> Column:
        """The slots quoted since the last call, each once and in order."""
        moved, self.moved = self.moved, []
        if not moved:
            return NO_SLOTS
        if len(moved) == 1 and (moved[0][1:] > moved[0][:-1]).all():
            return moved[0]
        slots = np.sort(np.concatenate(moved))
        return slots[np.concatenate(([True], slots[1:] != slots[:-1]))]

    def spread(self, least: float) -> float:
        """At 50¢, for a quote that has none: the mean of the real ones so far, if that is wider."""
        if not (least and self.real_spreads):
            return least
        mean = (self.real_spreads + least * SETTING_WEIGHT) / (self.unit_spreads + SETTING_WEIGHT)
        return max(least, round(mean, 3))

    def quote(self, slot: int, spread: float) -> Quote:
        bid, ask, volume = self.bid.item(slot), self.ask.item(slot), self.volume.item(slot)
        price, spread = self.price.item(slot), self.spread(spread)
        return Quote(
            self.markets[slot].market_id,
            self.time.item(slot),
            price,
            *two_sided(price, None if bid < 0 else bid, None if ask < 0 else ask, spread),
            None if volume < 0 else volume,
            self.book[slot],
        )

    def sides(self, slots: Column, spread: float) -> tuple[Column, Column]:
        """`two_sided`, for many."""
        price, bid, ask = self.price[slots], self.bid[slots], self.ask[slots]
        half = _widths(self.spread(spread) / 2, price)
        half = np.maximum(half, SMALLEST_HALF_SPREAD) * bool(spread)
        return (
            np.maximum(np.where(bid < 0, price - half, np.minimum(bid, price)), 0),
            np.minimum(np.where(ask < 0, price + half, np.maximum(ask, price)), ONE),
        )


def two_sided(
    price: Micros, bid: Micros | None, ask: Micros | None, spread: float
) -> tuple[Micros, Micros]:
    """A bid and an ask, assumed where missing. Nothing fills better than the price."""
    half = max(SMALLEST_HALF_SPREAD, round(spread * sqrt(price * (ONE - price)))) if spread else 0
    return (
        max(price - half if bid is None else min(bid, price), 0),
        min(price + half if ask is None else max(ask, price), ONE),
    )


def _widths(width: float, prices: Column) -> Column:
    """Real spreads narrow toward 0 and 1 in step with the outcome's standard deviation."""
    deviations: Column = np.sqrt(prices * (ONE - prices.astype(float)))
    return np.round(2 * width * deviations).astype(np.int64)
