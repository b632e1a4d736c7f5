"""A folder of CSV files, checked and put in order."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TypeVar, get_args

from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import read_batches, read_table
from swarmdesk.core.times import iso
from swarmdesk.engine.packs.books import with_books
from swarmdesk.engine.packs.layout import POSTS, PRICES, SIGNALS
from swarmdesk.engine.packs.locking import reading
from swarmdesk.engine.packs.markets import read_markets
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.feeds.posts import Platform, Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import Micros, micros

Row = TypeVar("Row")
Timed = TypeVar("Timed", Quote, Signal)

PLATFORMS: dict[str, Platform] = {name: name for name in get_args(Platform)} | {"x": "twitter"}


def read_pack(folder: Path) -> Pack:
    with reading(folder):
        _check_folder(folder)
        pack = read_parts(folder, need_markets=True)
    if not pack.quotes:
        raise _no_rows(folder, "prices")
    return pack


def _no_rows(folder: Path, name: str) -> InputError:
    return InputError(f"{folder / name}.csv has no {name}: there is no row under its header.")


def read_parts(folder: Path, *, posts: bool = True, need_markets: bool = False) -> Pack:
    """What there is of a pack that is still being built. Any file may be absent."""

    def rows(name: str, read: Callable[[Path], list[Row]]) -> tuple[Row, ...]:
        return tuple(read(folder / name)) if (folder / name).exists() else ()

    ids: Collection[str] = ()
    markets: list[Market] = []
    resolutions: list[Resolution] = []
    unresolved: list[Closing] = []
    if (folder / "markets.csv").exists():
        markets, resolutions, unresolved = read_markets(folder / "markets.csv")
        ids = {market.market_id for market in markets}
    if need_markets and not markets:
        raise _no_rows(folder, "markets")
    quotes = rows("prices.csv", partial(read_quotes, ids=ids))
    if (folder / "books.csv").exists():
        quotes = with_books(folder / "books.csv", quotes)
    return in_order(
        Pack(
            tuple(markets),
            quotes,
            tuple(resolutions),
            rows("posts.csv", partial(read_posts, ids=ids)) if posts else (),
            rows("signals.csv", partial(read_signals, ids=ids)),
            tuple(unresolved),
        )
    )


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
        tuple(sorted(pack.quotes, key=lambda quote: (quote.known_at, quote.market_id))),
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
    for name in ("markets.csv", "prices.csv", "posts.csv", "signals.csv"):
        if (folder / name).exists():
            continue
        # An optional file under such a name would otherwise be left out in silence.
        if near := [each for each in names if each.lower() in (name, f"{name}.csv", f"{name}.txt")]:
            raise InputError(f"{folder} has no {name}. Rename {near[0]} to {name}.")
        if name in ("markets.csv", "prices.csv"):
            raise InputError(f"{folder} has no {name}. {needs}")


def read_quotes(path: Path, ids: Collection[str]) -> list[Quote]:
    table = read_table(path, PRICES.required, PRICES.optional)
    rows = zip(
        known_ids(table, table.texts("market_id"), ids),
        table.filled("time", table.times("time")),
        table.filled("price", _micros(table.numbers("price", 0, 1))),
        _micros(table.numbers("bid", 0, 1)),
        _micros(table.numbers("ask", 0, 1)),
        _micros(table.numbers("volume", 0)),
        strict=True,
    )
    quotes = [Quote(*row) for row in rows]
    for index, quote in enumerate(quotes):
        if quote.bid is not None and quote.ask is not None and quote.bid > quote.ask:
            bid, ask = table.cells["bid"][index], table.cells["ask"][index]
            raise table.error(index, "bid", f"The bid {shown(bid)} is above the ask {shown(ask)}.")
    return _once(table, "price", quotes, lambda quote: quote.market_id)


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
        [int(likes or 0) for likes in table.numbers("likes", whole=True)],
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
    rows = zip(
        known_ids(table, table.texts("market_id"), ids),
        table.filled("time", table.times("time")),
        table.texts("name"),
        map(float, table.filled("probability", table.numbers("probability", 0, 1))),
        strict=True,
    )
    signals = [Signal(*row) for row in rows]
    return _once(table, "probability", signals, lambda signal: (signal.market_id, signal.name))


def _micros(amounts: Sequence[Decimal | None]) -> list[Micros | None]:
    return [None if amount is None else micros(amount) for amount in amounts]


def known_ids(table: Table, named: Sequence[str], ids: Collection[str]) -> Sequence[str]:
    for index, market_id in enumerate(named):
        if market_id and market_id not in ids:
            raise table.error(index, "market_id", f"{shown(market_id)} is not in markets.csv.")
    return named


def _once(
    table: Table, column: str, rows: Sequence[Timed], series: Callable[[Timed], Hashable]
) -> list[Timed]:
    """A repeated row is dropped. Rows that differ at one time have no order to settle them."""
    seen: dict[Hashable, int] = {}
    for index, row in enumerate(rows):
        first = seen.setdefault((series(row), row.known_at), index)
        if first != index and rows[first] != row:
            cause = (
                f"It conflicts with row {table.lines[first]}, which is also for "
                f"{shown(row.market_id)} at {iso(row.known_at)}. Keep one of them."
            )
            raise table.error(index, column, cause)
    return [rows[index] for index in seen.values()]
