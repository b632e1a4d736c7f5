"""A pack's files and their columns."""

from pathlib import Path
from typing import NamedTuple

from swarmdesk.core.errors import InputError


class Layout(NamedTuple):
    file: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional

    @property
    def name(self) -> str:
        return self.file.removesuffix(".csv")

    @property
    def parquet(self) -> str:
        return f"{self.name}.parquet"

    def find(self, folder: Path) -> Path | None:
        """The pack's file, in whichever form it has it."""
        found = [folder / name for name in (self.file, self.parquet) if (folder / name).exists()]
        if len(found) > 1:
            raise InputError(f"{folder} has both {self.file} and {self.parquet}. Keep one of them.")
        return found[0] if found else None

    def writable(self, folder: Path) -> Path:
        """Only CSV is written: rewriting a Parquet file could change the user's types."""
        if (folder / self.parquet).exists():
            raise InputError(
                f"Cannot add to {folder / self.parquet}: only CSV files are written. Save it as "
                f"{self.file} in its place, or name another folder."
            )
        return folder / self.file


MARKETS = Layout(
    "markets.csv",
    ("market_id", "question"),
    (
        "description",
        "category",
        "event_id",
        "closes_at",
        "resolved_at",
        "outcome",
        "fee_rate",
        "fee_exponent",
        "exclusive",
        "closed_at",
        "venue",
    ),
)
PRICES = Layout("prices.csv", ("market_id", "time", "price"), ("bid", "ask", "volume"))
TRADES = Layout("trades.csv", ("time", "market_id", "price", "shares", "side"), ("wallet",))
BOOKS = Layout("books.csv", ("market_id", "time", "bids", "asks"), ("tick", "min_size"))
POSTS = Layout(
    "posts.csv", ("time", "platform", "author", "text"), ("community", "likes", "market_id")
)
SIGNALS = Layout("signals.csv", ("time", "market_id", "name", "probability"))
PROVENANCE = Layout("provenance.csv", ("origin",), ("note",))
TABLES = (MARKETS, PRICES, TRADES, BOOKS, POSTS, SIGNALS, PROVENANCE)


POLLS = Layout("polls.csv", ("time", "quoted"), ("trades", "tick_seconds"))
SEEN = Layout("seen.csv", ("time", "item"))
