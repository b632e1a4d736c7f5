"""A market's life as the public sees it: listed, quoted, resolved."""

from dataclasses import dataclass

from swarmdesk.core.times import Time
from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.orders import Token, price_of

VOID_PAYOUT = ONE // 2  # a refund at cost could be more than the dollar behind a pair


@dataclass(frozen=True, slots=True)
class Market:
    """What is known at listing. The outcome is a `Resolution`, which arrives in its own time."""

    market_id: str
    question: str
    description: str = ""
    category: str = ""
    event_id: str = ""
    closes_at: Time | None = None  # only a plan
    fee_rate: float | None = None
    fee_exponent: int = 1
    exclusive: bool = False  # exactly one market of its event is known to end YES
    venue: str = ""  # picks the fees; empty is Polymarket

    @property
    def event(self) -> str:
        """Markets of one event are one bet; a market without an event stands alone."""
        return f"event:{self.event_id}" if self.event_id else f"market:{self.market_id}"


@dataclass(frozen=True, slots=True)
class Quote:
    """Prices of YES."""

    market_id: str
    known_at: Time
    price: Micros
    bid: Micros | None = None
    ask: Micros | None = None
    volume: Micros | None = None  # dollars traded since the quote before
    book: str = ""  # the levels that were on offer, as `market.depth` spells them

    def offer(self, token: Token) -> Micros:
        """What a share of the token costs. A bid for YES is an offer of NO."""
        yes_price = self.ask if token == "yes" else self.bid
        return price_of(token, self.price if yes_price is None else yes_price)


@dataclass(frozen=True, slots=True)
class Resolution:
    market_id: str
    known_at: Time
    payout: Micros  # what a YES share pays; a NO share pays the rest of the dollar
    void: bool = False  # called off: it pays VOID_PAYOUT, is not scored and teaches nothing
    closed_at: Time | None = None  # when trading stopped, if that was before `known_at`


@dataclass(frozen=True, slots=True)
class Signal:
    """A forecast of the user's own."""

    market_id: str
    known_at: Time
    name: str
    probability: float
