"""A pack as a folder of CSV files."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import write_table
from swarmdesk.core.times import iso
from swarmdesk.engine.packs.markets import VOID
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.market.money import ONE, Micros

Rows = Iterator[tuple[object, ...]]


def write_pack(pack: Pack, folder: Path) -> None:
    """All four files, even without rows, so that none is left over from an earlier pack."""
    tables = {
        "markets.csv": _markets(pack),
        "prices.csv": _prices(pack),
        "posts.csv": _posts(pack),
        "signals.csv": _signals(pack),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Drafts first, so that a full disk does not cost the pack that was there.
        with TemporaryDirectory(prefix=".draft-", dir=folder) as drafts:
            for name, rows in tables.items():
                write_table(Path(drafts, name), [str(column) for column in next(rows)], rows)
            for name in tables:
                Path(drafts, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def _markets(pack: Pack) -> Rows:
    yield (
        "market_id", "question", "description", "category", "event_id", "closes_at",
        "resolved_at", "outcome", "fee_rate", "fee_exponent", "exclusive", "closed_at",
    )  # fmt: skip
    ends = {
        end.market_id: (
            iso(end.known_at),
            VOID if end.void else {ONE: "yes", 0: "no"}.get(end.payout, _exact(end.payout)),
        )
        for end in pack.resolutions
    }
    closings = {market_id: iso(time) for market_id, time in pack.closings().items()}
    for market in pack.markets:
        yield (
            market.market_id, market.question, market.description, market.category,
            market.event_id, None if market.closes_at is None else iso(market.closes_at),
            *ends.get(market.market_id, (None, None)), market.fee_rate, market.fee_exponent,
            "yes" if market.exclusive else "no", closings.get(market.market_id),
        )  # fmt: skip


def _prices(pack: Pack) -> Rows:
    yield "market_id", "time", "price", "bid", "ask", "volume"
    for quote in pack.quotes:
        amounts = (quote.price, quote.bid, quote.ask, quote.volume)
        yield quote.market_id, iso(quote.known_at), *map(_exact, amounts)


def _posts(pack: Pack) -> Rows:
    yield "time", "platform", "author", "text", "community", "likes", "market_id"
    for post in pack.posts:
        yield (
            iso(post.known_at), post.platform, post.author, post.text, post.community, post.likes,
            post.market_id,
        )  # fmt: skip


def _signals(pack: Pack) -> Rows:
    yield "time", "market_id", "name", "probability"
    for signal in pack.signals:
        yield iso(signal.known_at), signal.market_id, signal.name, signal.probability


def _exact(amount: Micros | None) -> str:
    return "" if amount is None else f"{Decimal(int(amount)) / ONE:f}"
