"""A pack's files and their columns."""

from typing import NamedTuple


class Layout(NamedTuple):
    file: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional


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
    ),
)
PRICES = Layout("prices.csv", ("market_id", "time", "price"), ("bid", "ask", "volume"))
BOOKS = Layout("books.csv", ("market_id", "time", "bids", "asks"), ("tick", "min_size"))
POSTS = Layout(
    "posts.csv", ("time", "platform", "author", "text"), ("community", "likes", "market_id")
)
SIGNALS = Layout("signals.csv", ("time", "market_id", "name", "probability"))


POLLS = Layout("polls.csv", ("time", "quoted"))
SEEN = Layout("seen.csv", ("time", "item"))
