"""What every venue does, and the checks that every order passes."""

from collections.abc import Sequence
from typing import Protocol

from swarmdesk.core.times import Time
from swarmdesk.market.fees import FeeSchedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.orders import Fill, Order, OrderRefused, Side, Token


class Venue(Protocol):
    ledger: Ledger
    markets: dict[str, Market]  # the open ones

    def list_market(self, market: Market, opening: Quote) -> None: ...

    def advance(self, now: Time, quotes: Sequence[Quote]) -> list[Fill]:
        """Move the clock, taking in outside quotes. Returns the fills of orders that waited."""

    def quote(self, market_id: str) -> Quote:
        """The latest quote, with its bid and ask."""

    def fees(self, market_id: str) -> FeeSchedule: ...

    def depth(self, market_id: str, side: Side, token: Token, limit: Micros) -> Micros:
        """The shares that an order with this limit could get."""

    def submit(self, order: Order) -> list[Fill]: ...

    def waiting(self, account: str) -> list[Order]: ...

    def cancel(self, account: str, market_id: str) -> None: ...

    def settle(self, resolution: Resolution) -> dict[str, Micros]:
        """Close the market and pay out. Returns what each account was paid."""


def worst_cost(order: Order, fees: FeeSchedule) -> Micros:
    """The most that a buy can take in cash. The fee peaks at 50¢."""
    return -(-order.shares * order.limit // ONE) + fees.on(order.shares, min(order.limit, ONE // 2))


def free_cash(venue: Venue, account: str) -> Micros:
    buys = (order for order in venue.waiting(account) if order.side == "buy")
    return venue.ledger.cash[account] - sum(
        worst_cost(order, venue.fees(order.market_id)) for order in buys
    )


def check_order(venue: Venue, order: Order) -> None:
    if order.market_id not in venue.markets:
        raise OrderRefused(f"{order.market_id} is not open")
    if order.shares <= 0:
        raise OrderRefused("an order needs a size above zero")
    if not 0 < order.limit < ONE:
        raise OrderRefused("a limit lies between 0 and 1")
    if order.side == "buy":
        if worst_cost(order, venue.fees(order.market_id)) > free_cash(venue, order.account):
            raise OrderRefused(f"{order.account} lacks the cash")
        return
    offered = sum(
        earlier.shares
        for earlier in venue.waiting(order.account)
        if (earlier.market_id, earlier.side, earlier.token)
        == (order.market_id, "sell", order.token)
    )
    if offered + order.shares > venue.ledger.holding(order.account, order.market_id).of(
        order.token
    ):
        raise OrderRefused(f"{order.account} lacks the shares")
