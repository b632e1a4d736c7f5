"""A pack as a folder of CSV files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import write_table
from swarmdesk.core.times import iso
from swarmdesk.engine.packs.layout import BOOKS, MARKETS, POSTS, PRICES, SIGNALS, Layout
from swarmdesk.engine.packs.markets import VOID
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market import depth
from swarmdesk.market.money import ONE, exact

Rows = Iterator[tuple[object, ...]]


def write_pack(pack: Pack, folder: Path) -> None:
    """No file is left over from an earlier pack."""
    tables = rows_of(pack)
    if not needs_books(pack, folder):
        del tables[BOOKS]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Drafts first, so that a full disk does not cost the pack that was there.
        with TemporaryDirectory(prefix=".draft-", dir=folder) as drafts:
            for layout, rows in tables.items():
                write_table(Path(drafts, layout.file), layout.columns, rows)
            for layout in tables:
                Path(drafts, layout.file).replace(folder / layout.file)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def needs_books(pack: Pack, folder: Path) -> bool:
    """Whether `write_pack` writes books.csv: to hold the pack's, or to clear an earlier pack's."""
    return any(quote.book for quote in pack.quotes) or (folder / BOOKS.file).exists()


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
        )


def _prices(pack: Pack) -> Rows:
    for quote in pack.quotes:
        amounts = (quote.price, quote.bid, quote.ask, quote.volume)
        cells = (None if amount is None else exact(amount) for amount in amounts)
        yield quote.market_id, iso(quote.known_at), *cells


def _books(pack: Pack) -> Rows:
    for quote in pack.quotes:
        if quote.book:
            yield quote.market_id, iso(quote.known_at), *depth.parts(quote.book)


def _signals(pack: Pack) -> Rows:
    for signal in pack.signals:
        yield iso(signal.known_at), signal.market_id, signal.name, signal.probability
