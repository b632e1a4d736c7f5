"""What every venue does, and the checks that every order passes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from swarmdesk.core.times import Time
from swarmdesk.market.book import wanted
from swarmdesk.market.depth import Supply
from swarmdesk.market.fees import CENT, FEE_STEP, FeeSchedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, Micros, divide_up
from swarmdesk.market.orders import Fill, Order, OrderRefused, Side, Token, other
from swarmdesk.market.rules import Rules


class Venue(Protocol):
    ledger: Ledger
    markets: dict[str, Market]  # those listed and not yet paid out
    closed: dict[str, Time]  # those of them that no longer trade, and since when

    def list_market(self, market: Market, opening: Quote) -> None: ...

    def relist(self, market: Market, opening: Quote, last: Quote) -> None:
        """List a market again, as it last stood."""

    def advance(self, now: Time, quotes: Sequence[Quote]) -> list[Fill]:
        """Move the clock, taking in outside quotes. Returns the fills of orders that waited."""

    def react(self) -> list[Fill]:
        """Let market makers answer the trading so far. Returns the fills of resting orders."""

    def quote(self, market_id: str) -> Quote:
        """The latest quote, with its bid and ask."""

    def fees(self, market_id: str) -> FeeSchedule: ...

    def rules(self, market_id: str) -> Rules: ...

    def depth(self, market_id: str, side: Side, token: Token, limit: Micros) -> Micros:
        """The shares that an order with this limit could get."""

    def supply(self, market_id: str, token: Token) -> Supply:
        """What is on offer to a buyer of the token."""

    def offers(self, market_id: str, besides: str) -> Quote:
        """The quote with its whole book, less the orders of one account."""

    def submit(self, order: Order) -> list[Fill]:
        """Returns what the order traded on arrival."""

    def waiting(self, account: str) -> list[Order]: ...

    def reserved(self, account: str) -> Micros:
        """The cash that its waiting purchases may need."""

    def cancel(self, account: str, market_id: str, label: str | None = None) -> None:
        """Withdraw the account's orders in the market: all, or those with this label."""

    def close(self, market_id: str) -> None:
        """Stop trading and cancel every order. Positions stay, at the last price."""

    def settle(self, resolution: Resolution) -> dict[str, Micros]:
        """Pay out, and forget the market. Returns what each account was paid."""


def worst_cost(order: Order, fees: FeeSchedule) -> Micros:
    """The most that a buy can take in cash. A maker pays no fee."""
    fee = 0 if order.post_only else fees.on(order.shares, min(order.limit, fees.peak))
    return divide_up(order.shares * order.limit, ONE) + fee


def free_cash(venue: Venue, account: str) -> Micros:
    return venue.ledger.cash.get(account, 0) - venue.reserved(account)


def trading(venue: Venue) -> list[str]:
    """The markets that take orders."""
    return [market_id for market_id in venue.markets if market_id not in venue.closed]


def check_order(venue: Venue, order: Order, now: Time) -> None:
    if order.market_id not in venue.markets or order.market_id in venue.closed:
        raise OrderRefused("the market is not open")
    venue.rules(order.market_id).check(order, now)
    if order.side == "buy":
        if worst_cost(order, venue.fees(order.market_id)) > free_cash(venue, order.account):
            raise OrderRefused("not enough cash")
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
        raise OrderRefused("not enough shares")


def check_together(venue: Venue, orders: Sequence[Order], now: Time) -> bool:
    """Raises unless every order could fill whole. False: a quote is too old to tell yet."""
    account, sizes = orders[0].account, Counter[tuple[str, Side, Token]]()
    for order in orders:
        sizes[order.market_id, order.side, order.token] += order.shares
        whole = sizes[order.market_id, order.side, order.token]
        check_order(venue, order, now)
        check_order(venue, replace(order, shares=whole), now)
        venue.rules(order.market_id).check_taker(order)
    buys = (order for order in orders if order.side == "buy")
    if sum(worst_cost(each, venue.fees(each.market_id)) for each in buys) > free_cash(
        venue, account
    ):
        raise OrderRefused("not enough cash")
    if any(venue.quote(order.market_id).known_at < order.evidence_at for order in orders):
        return False
    resting = {
        (each.market_id, wanted(each)[0]) for each in venue.waiting(account) if each.may_rest
    }
    taken = Counter[tuple[str, Token]]()
    for order in orders:
        token, limit = wanted(order)
        if (order.market_id, other(token)) in resting:
            raise OrderRefused("it would trade with itself")
        taken[order.market_id, token] += order.shares
        if venue.depth(order.market_id, "buy", token, limit) < taken[order.market_id, token]:
            raise OrderRefused("too little is on offer within a limit")
    return True


def shares_within(dollars: float, order: Order, fees: FeeSchedule) -> float:
    """The most that this much buys at the order's limit, with room for the fee's rounding."""
    fee = 0 if order.post_only else fees.per_share(min(order.limit, fees.peak))
    return (dollars - CENT * fees.whole_cents) * ONE / (order.limit + fee + FEE_STEP)
