"""The plain values that a strategy is shown."""

from datetime import datetime
from typing import NamedTuple

from swarmdesk.core.times import to_datetime
from swarmdesk.market.markets import Market


class PositionView(NamedTuple):
    token: str
    shares: float
    entry_price: float  # of that token, on average and before the fee


class PostView(NamedTuple):
    time: datetime
    platform: str
    author: str
    text: str
    community: str
    likes: int


class SignalView(NamedTuple):
    time: datetime
    name: str
    probability: float


class DeskView(NamedTuple):
    """What the desk makes of a market, and what it would do with this account."""

    probability: float
    action: str  # `hold`, `buy_yes`, `buy_no`, `sell_yes` or `sell_no`
    stake: float
    ruling: str


class MarketFacts:
    __slots__ = (
        *("market_id", "question", "category", "event_id", "exclusive", "closes_at"),
        *("price", "position", "_key", "_slot"),
    )

    def __init__(self, key: str, slot: int, market: Market, price: float) -> None:
        self._key, self._slot, self.price = key, slot, price
        self.market_id, self.question = market.market_id, market.question
        self.category, self.event_id = market.category, market.event_id
        self.exclusive = market.exclusive
        self.closes_at = None if market.closes_at is None else to_datetime(market.closes_at)
        self.position: PositionView | None = None

    def __repr__(self) -> str:
        return f"<market {self.market_id!r} at {self.price:g}>"
