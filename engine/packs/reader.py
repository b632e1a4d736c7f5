"""A folder of CSV or Parquet files, checked and put in order."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, get_args

import numpy as np

from swarmdesk.core.array_rows import open_batches
from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import read_batches, read_table
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.packs.books import with_books
from swarmdesk.engine.packs.layout import BOOKS, MARKETS, POSTS, PRICES, SIGNALS, TRADES, Layout
from swarmdesk.engine.packs.locking import reading
from swarmdesk.engine.packs.markets import known_ids, read_markets
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.prices import read_quotes, read_trade_prices, read_trades
from swarmdesk.engine.packs.series import chained, sort_in_place
from swarmdesk.feeds.posts import Platform, Post
from swarmdesk.market.markets import Signal
from swarmdesk.market.quotes import Quotes
from swarmdesk.market.trades import NO_TRADES, Trades

Row = TypeVar("Row")

PLATFORMS: dict[str, Platform] = {name: name for name in get_args(Platform)} | {"x": "twitter"}

log = logging.getLogger("swarmdesk")


def read_pack(folder: Path) -> Pack:
    with reading(folder):
        _check_folder(folder)
        pack = read_parts(folder, need_markets=True)
        if trades := TRADES.find(folder):
            pack = _with_trades(trades, pack)
    if not pack.quotes:
        raise _no_rows(folder, PRICES if PRICES.find(folder) else TRADES)
    return pack


def _no_rows(folder: Path, layout: Layout) -> InputError:
    return InputError(
        f"{layout.find(folder)} has no {layout.name}: there is no row under its header."
    )


def read_parts(folder: Path, *, posts: bool = True, need_markets: bool = False) -> Pack:
    """What there is of a pack that is still being built. Any file may be absent.

    Trades are left out: they stand in only for prices that a finished pack lacks.
    """

    def rows(layout: Layout, read: Callable[[Path, Collection[str]], list[Row]]) -> tuple[Row, ...]:
        return tuple(read(path, ids)) if (path := layout.find(folder)) else ()

    path = MARKETS.find(folder)
    markets, resolutions, unresolved = read_markets(path) if path else ([], [], [])
    if need_markets and not markets:
        raise _no_rows(folder, MARKETS)
    ids = {market.market_id for market in markets}
    quotes = read_quotes(path, ids) if (path := PRICES.find(folder)) else Quotes.of(())
    if path := BOOKS.find(folder):
        quotes = with_books(path, quotes)
    rest = Pack(
        tuple(markets),
        (),
        tuple(resolutions),
        rows(POSTS, read_posts) if posts else (),
        rows(SIGNALS, read_signals),
        tuple(unresolved),
    )
    return replace(in_order(rest), quotes=quotes)


def _with_trades(path: Path, pack: Pack) -> Pack:
    """A market that has no prices is priced from its trades."""
    quotes, ids = Quotes.of(pack.quotes), {market.market_id for market in pack.markets}
    if not quotes:
        return replace(pack, quotes=read_trade_prices(path, ids))
    priced = np.bincount(quotes.market, minlength=len(ids)) > 0
    if priced.all():
        return pack
    if not _holds_trades(path):
        return pack
    trades = read_trade_prices(path, ids)
    quotes = chained([quotes, trades[~priced[trades.market]]])
    sort_in_place(quotes)
    return replace(pack, quotes=quotes)


def trades_in(folder: Path, ids: Collection[str]) -> Trades:
    with reading(folder):
        path = TRADES.find(folder)
        return read_trades(path, ids) if path and _holds_trades(path) else NO_TRADES


def _holds_trades(path: Path) -> bool:
    try:
        open_batches(path, TRADES.required, ())
    except InputError as error:  # packs from before trades were read may have a file of that name
        log.warning("Trades are left out. %s", error)
        return False
    return True


def in_order(pack: Pack) -> Pack:
    """The one order, so that a run does not depend on how the files were sorted."""

    def content(post: Post) -> tuple[int, str, str, str, str, int, str]:
        return (
            post.known_at,
            post.platform,
            post.author,
            post.text,
            post.community,
            post.likes,
            post.market_id,
        )

    return Pack(
        tuple(sorted(pack.markets, key=lambda market: market.market_id)),
        Quotes.of(pack.quotes).in_order(),
        tuple(sorted(pack.resolutions, key=lambda end: (end.known_at, end.market_id))),
        tuple(sorted(pack.posts, key=content)),
        tuple(sorted(pack.signals, key=lambda each: (each.known_at, each.market_id, each.name))),
        tuple(sorted(pack.unresolved, key=lambda each: (each.known_at, each.market_id))),
    )


def _check_folder(folder: Path) -> None:
    needs = "A pack is a folder with markets.csv and prices.csv."
    try:
        names = [path.name for path in folder.iterdir()]
    except OSError as error:
        raise InputError(f"Cannot read the pack {folder}: {error.strerror}. {needs}") from error
    for layout in (MARKETS, PRICES, POSTS, SIGNALS):
        if layout.find(folder):
            continue
        # An optional file under such a name would otherwise be left out in silence.
        for name in (layout.file, layout.parquet):
            spellings = (name, f"{name}.csv", f"{name}.txt")
            if near := [each for each in names if each.lower() in spellings]:
                raise InputError(f"{folder} has no {name}. Rename {near[0]} to {name}.")
        if layout == MARKETS or (layout == PRICES and not TRADES.find(folder)):
            raise InputError(f"{folder} has no {layout.file}. {needs}")


def posts_in_batches(path: Path, ids: Collection[str]) -> Iterator[Post]:
    for table in read_batches(path, POSTS.required, POSTS.optional):
        yield from _posts_of(table, ids)


def read_posts(path: Path, ids: Collection[str]) -> list[Post]:
    return _posts_of(read_table(path, POSTS.required, POSTS.optional), ids)


def _posts_of(table: Table, ids: Collection[str]) -> list[Post]:
    rows = zip(
        table.filled("time", table.times("time")),
        platforms(table),
        table.cells["author"],
        table.texts("text"),
        table.cells["community"],
        [likes or 0 for likes in table.counts("likes")],
        known_ids(table, table.cells["market_id"], ids),
        strict=True,
    )
    return [Post(*row) for row in rows]


def platforms(table: Table) -> list[Platform]:
    names = table.texts("platform")
    for index, name in enumerate(names):
        if name.casefold() not in PLATFORMS:
            cause = f"{shown(name)} is not one of {', '.join(get_args(Platform))}."
            raise table.error(index, "platform", cause)
    return [PLATFORMS[name.casefold()] for name in names]


def read_signals(path: Path, ids: Collection[str]) -> list[Signal]:
    table = read_table(path, SIGNALS.required)
    return signals_of(table, table.times("time"), ids)


def signals_of(table: Table, times: Sequence[Time | None], ids: Collection[str]) -> list[Signal]:
    rows = zip(
        known_ids(table, table.texts("market_id"), ids),
        table.filled("time", times),
        table.texts("name"),
        map(float, table.filled("probability", table.numbers("probability", 0, 1))),
        strict=True,
    )
    return _once(table, [Signal(*row) for row in rows])


def _once(table: Table, signals: Sequence[Signal]) -> list[Signal]:
    """A repeated row is dropped. Forecasts that differ at one time have no order to settle them."""
    seen: dict[Hashable, int] = {}
    for index, signal in enumerate(signals):
        first = seen.setdefault((signal.market_id, signal.name, signal.known_at), index)
        if first != index and signals[first] != signal:
            cause = (
                f"It conflicts with row {table.lines[first]}, which is also for "
                f"{shown(signal.market_id)} at {iso(signal.known_at)}. Keep one of them."
            )
            raise table.error(index, "probability", cause)
    return [signals[index] for index in seen.values()]
