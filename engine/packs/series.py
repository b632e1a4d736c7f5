"""Quotes of many markets, joined, compared and split without an object for each."""

from collections.abc import Iterable, Sequence

import numpy as np

from swarmdesk.market.markets import Quote
from swarmdesk.market.quotes import COLUMNS, MISSING, OPTIONAL, Column, Quotes


def chained(parts: Iterable[Sequence[Quote]]) -> Quotes:
    """In the order given, under ids that are sorted."""
    filled = [Quotes.of(part) for part in parts if len(part)] or [Quotes.of(())]
    ids = sorted({market_id for part in filled for market_id in part.ids})
    places = {market_id: at for at, market_id in enumerate(ids)}
    markets = [
        np.array([places[each] for each in part.ids], np.int32)[part.market] for part in filled
    ]

    def column(name: str) -> Column | None:
        found = [getattr(part, name) for part in filled]
        if not (kinds := [each.dtype for each in found if each is not None]):
            return None
        empty = "" if name == "book" else MISSING
        return np.concatenate(
            [
                np.full(len(part), empty, kinds[0]) if each is None else each
                for part, each in zip(filled, found, strict=True)
            ]
        )

    return Quotes(
        ids,
        np.concatenate(markets),
        np.concatenate([part.time for part in filled]),
        np.concatenate([part.price for part in filled]),
        *map(column, OPTIONAL),
    )


def moments(quotes: Quotes) -> Column:
    """A number for each row's time and market, which sorts as they do if the ids are sorted."""
    keys: Column = quotes.time * len(quotes.ids) + quotes.market
    return keys


def mixed(columns: Iterable[Column]) -> Column:
    """64 bits for each row, by which equal rows are found."""
    first, *others = columns
    keys = first.astype(np.uint64)
    for column in others:
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
        keys += column.astype(np.uint64)
    return keys


def sort_in_place(quotes: Quotes) -> None:
    """As `Quotes.in_order`, for sorted ids, with no second copy of all the columns."""
    keys = moments(quotes)
    if (keys[1:] >= keys[:-1]).all():
        return
    keys -= keys.min()
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits < 64:
        # With the row in its low bits a plain sort is stable, and ten times as fast as argsort.
        keys <<= bits
        keys |= np.arange(len(keys))
        keys.sort()
        keys &= (1 << bits) - 1
    else:
        keys = keys.argsort(kind="stable")
    for name in COLUMNS:
        if (column := getattr(quotes, name)) is not None:
            setattr(quotes, name, column[keys])


def without_repeats(quotes: Quotes) -> Quotes:
    """Of quotes in order. One that comes back after another of the same second is no repeat."""
    rows = np.flatnonzero(quotes.market[1:] == quotes.market[:-1])
    for column in (getattr(quotes, name) for name in COLUMNS if name != "book"):
        rows = rows if column is None else rows[column[rows] == column[rows + 1]]
    kept = np.ones(len(quotes), bool)
    kept[rows + 1] = False
    return quotes[kept] if len(rows) else quotes


def last_at(quotes: Quotes, places: Column, times: Column) -> Column:
    """For each market and second, the row of its last quote, or -1. The quotes are in order."""
    keys, wanted = moments(quotes), times * len(quotes.ids) + places
    if not len(keys):
        return np.full(len(wanted), -1)
    rows = keys.searchsorted(wanted, "right") - 1
    return np.where(keys[rows] == wanted, rows, -1)
