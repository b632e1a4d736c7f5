"""From what a strategy asks for, in dollars or shares, to an order that the venue can check."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from swarmdesk.agents.trading.account import DESK
from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.orders import Order, OrderRefused, Side, Token, other
from swarmdesk.market.rules import LOT
from swarmdesk.market.venue import Venue, free_cash, worst_cost

SLIPPAGE = 50_000  # how much more a purchase with no limit may pay, if it must wait for a quote


def market_order(
    venue: Venue, market_id: str, side: Side, token: Token, shares: Micros, waits: bool
) -> Order:
    """Its limit is the worst price that those shares have now."""
    bought = token if side == "buy" else other(token)
    supply = venue.supply(market_id, bought)
    if not (offered := supply.within(ONE - 1)) and not waits:
        raise OrderRefused(_why_no_offer(venue, market_id, side, bought))
    price = bisect_left(range(ONE - 1), min(shares, offered), 1, key=supply.within)
    if waits:
        price = min(price + SLIPPAGE, ONE - 1) if side == "buy" else ONE - 1
    rules = venue.rules(market_id)
    price = min(rules.on_tick("sell", price), rules.on_tick("buy", ONE - 1))
    return Order(DESK, market_id, side, token, shares, price if side == "buy" else ONE - price)


def _why_no_offer(venue: Venue, market_id: str, side: Side, bought: Token) -> str:
    if venue.quote(market_id).offer(bought) < ONE:
        return "the quote has no depth left"
    if side == "sell":
        return f"{other(bought).upper()} has no bid above $0 after the spread"
    return f"{bought.upper()} costs $1 after the spread, which is all that it can pay"


def shares_for(venue: Venue, market_id: str, token: Token, dollars: Micros) -> Micros:
    """The whole lots that this much buys now, fee included. Past the depth, at its last price."""
    supply, fees = venue.supply(market_id, token), venue.fees(market_id)
    best = max(1, venue.quote(market_id).offer(token))
    offered, most = supply.within(ONE - 1), dollars * ONE // best

    def outlay(lots: int) -> Micros:
        shares = min(lots * LOT, offered)
        paid = supply.cost(shares) + supply.fee(shares, fees) if shares else 0
        return paid * lots * LOT // shares if shares else lots * LOT * best // ONE

    return (bisect_right(range(most // LOT + 1), dollars, key=outlay) - 1) * LOT


def shares_at(venue: Venue, order: Order, dollars: Micros) -> Order:
    """Cut to the whole lots that cost no more than this at its limit, fee included."""
    fees = venue.fees(order.market_id)
    if worst_cost(order, fees) <= dollars:
        return order

    def outlay(lots: int) -> Micros:
        return worst_cost(replace(order, shares=lots * LOT), fees)

    lots = bisect_right(range(order.shares // LOT + 1), dollars, key=outlay) - 1
    return replace(order, shares=lots * LOT)


def purchase(
    venue: Venue, market_id: str, token: Token, dollars: Micros, limit: Micros | None, waits: bool
) -> Order:
    if dollars > (cash := free_cash(venue, DESK)):
        raise OrderRefused("not enough cash")
    if limit is not None:
        most = Order(DESK, market_id, "buy", token, dollars * ONE // limit // LOT * LOT, limit)
        return shares_at(venue, most, dollars)
    shares = shares_for(venue, market_id, token, dollars)
    order = market_order(venue, market_id, "buy", token, shares, waits)
    return shares_at(venue, order, dollars if waits else cash)
