"""A pack as a folder of CSV files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from swarmdesk.core import files
from swarmdesk.core.tables import as_saved, draft_table
from swarmdesk.core.times import iso
from swarmdesk.engine.packs.layout import BOOKS, MARKETS, POSTS, PRICES, SIGNALS, Layout
from swarmdesk.engine.packs.markets import VOID
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market import depth
from swarmdesk.market.money import ONE, exact
from swarmdesk.market.quotes import MISSING, Column, Quotes

SLICE = 2**19  # prices written at a time

Rows = Iterator[tuple[object, ...]]


def write_pack(pack: Pack, folder: Path) -> None:
    with files.replacing_in(folder) as drafts:
        draft_pack(pack, folder, drafts)


def draft_pack(pack: Pack, folder: Path, drafts: Path) -> None:
    """No file is left over from an earlier pack in the folder."""
    tables = rows_of(pack)
    if not needs_books(pack, folder):
        del tables[BOOKS]
    for layout, rows in tables.items():
        layout.writable(folder)
        draft_table(drafts / layout.file, layout.columns, () if layout == PRICES else rows)
    with (drafts / PRICES.file).open("ab") as file:
        for cells in _price_cells(pack):
            # Given the file itself, an older Polars says nothing of a full disk.
            file.write(cells.write_csv(include_header=False).encode())


def needs_books(pack: Pack, folder: Path) -> bool:
    """Whether `write_pack` writes books.csv: to hold the pack's, or to clear an earlier pack's."""
    return bool(Quotes.of(pack.quotes).booked()) or BOOKS.find(folder) is not None


def rows_of(pack: Pack) -> dict[Layout, Rows]:
    return {
        MARKETS: _markets(pack),
        PRICES: _prices(pack),
        BOOKS: _books(pack),
        POSTS: post_rows(pack.posts),
        SIGNALS: _signals(pack),
    }


def endings(pack: Pack) -> dict[str, dict[str, str]]:
    """By market, the cells of markets.csv that say how it ended."""
    cells = {market_id: {"closed_at": iso(time)} for market_id, time in pack.closings().items()}
    for end in pack.resolutions:
        outcome = VOID if end.void else {ONE: "yes", 0: "no"}.get(end.payout, exact(end.payout))
        cells.setdefault(end.market_id, {}).update(resolved_at=iso(end.known_at), outcome=outcome)
    return cells


def post_rows(posts: Iterable[Post]) -> Rows:
    for post in posts:
        yield (
            iso(post.known_at),
            post.platform,
            post.author,
            post.text,
            post.community,
            post.likes,
            post.market_id,
        )


def _markets(pack: Pack) -> Rows:
    ends = endings(pack)
    for market in pack.markets:
        end = ends.get(market.market_id, {})
        yield (
            market.market_id,
            market.question,
            market.description,
            market.category,
            market.event_id,
            None if market.closes_at is None else iso(market.closes_at),
            end.get("resolved_at"),
            end.get("outcome"),
            market.fee_rate,
            market.fee_exponent,
            "yes" if market.exclusive else "no",
            end.get("closed_at"),
            market.venue,
        )


def _prices(pack: Pack) -> Rows:
    ids = iter(Quotes.of(pack.quotes).market_ids())  # as they are: a row's writer escapes them
    for cells in _price_cells(pack):
        yield from ((next(ids), *row[1:]) for row in cells.iter_rows())


def _price_cells(pack: Pack) -> Iterator[pl.DataFrame]:
    quotes = Quotes.of(pack.quotes)
    ids = id_cells(quotes.ids)
    for start in range(0, len(quotes), SLICE):
        part = quotes[start : start + SLICE]
        yield pl.select(
            ids.gather(part.market).alias("market_id"),
            time_cells(part.time).alias("time"),
            *(
                amount_cells(getattr(part, name)).alias(name)
                for name in ("price", *PRICES.optional)
            ),
        )


def id_cells(ids: Sequence[str]) -> pl.Series:
    return pl.Series([as_saved(each).encode(errors="replace").decode() for each in ids])


def time_cells(times: Column) -> pl.Series:
    for time in (times.min(), times.max()):
        iso(int(time))  # raises for one that is off the calendar, where Polars would panic
    return pl.Series(times * 1000).cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%SZ")


def amount_cells(column: Column | None) -> pl.Expr:
    """As `money.exact` spells them."""
    if column is None:
        return pl.lit(None, pl.String)
    amount = pl.lit(pl.Series(column))
    text = pl.format("{}.{}", amount // ONE, (amount % ONE).cast(pl.String).str.zfill(6))
    return pl.when(amount != MISSING).then(text.str.strip_chars_end("0").str.strip_suffix("."))


def _books(pack: Pack) -> Rows:
    for quote in Quotes.of(pack.quotes).booked():
        yield quote.market_id, iso(quote.known_at), *depth.parts(quote.book)


def _signals(pack: Pack) -> Rows:
    for signal in pack.signals:
        yield iso(signal.known_at), signal.market_id, signal.name, signal.probability
