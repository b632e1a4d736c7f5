"""Nets a crowd's limit orders in one market, and sends only the imbalance to the venue."""

from bisect import bisect_left
from dataclasses import dataclass

from swarmdesk.core.compiled import Array
from swarmdesk.market.ledger import FEES
from swarmdesk.market.money import ONE, Micros, divide_up
from swarmdesk.market.orders import Fill, Order, Token, other, price_of
from swarmdesk.market.venue import Venue, free_cash, worst_cost

LEVELS = 1_000  # limits are whole tenths of a cent
LEVEL = ONE // LEVELS


@dataclass(frozen=True, slots=True)
class Clearing:
    """In whole shares of YES. Selling YES that one lacks is buying NO."""

    level: int  # orders whose limit admits this level share in the trade
    bid: int  # the shares that those orders wanted
    offered: int
    bought: int
    sold: int
    buy_price: Micros  # per share, with the venue's fee
    sell_price: Micros
    fills: tuple[Fill, ...]


def clear(venue: Venue, account: str, market_id: str, bids: Array, offers: Array) -> Clearing:
    """`bids` and `offers` hold shares by limit level. `account` holds all the traders' assets."""
    if market_id in venue.closed:
        return Clearing(1, int(bids.sum()), int(offers.sum()), 0, 0, 0, 0, ())
    demand, supply = bids[::-1].cumsum()[::-1].item, offers.cumsum().item  # by level
    quote = venue.quote(market_id)
    cheapest = {"yes": quote.offer("yes"), "no": quote.offer("no")}
    rooms: dict[tuple[int, Token], int] = {}

    def room(level: int, token: Token) -> int:
        if (limit := price_of(token, level * LEVEL)) < cheapest[token]:
            return 0
        if (level, token) not in rooms:
            rooms[level, token] = venue.depth(market_id, "buy", token, limit) // ONE
        return rooms[level, token]

    def traded(level: int) -> tuple[int, int]:
        bought = min(demand(level), supply(level) + room(level, "yes"))
        return bought, min(supply(level), demand(level) + room(level, "no"))

    def oversupplied(level: int) -> bool:
        """The venue has room on one side at most, and only one side could change the answer."""
        excess = demand(level) - supply(level)
        return bool(excess <= room(level, "yes") if excess > 0 else room(level, "no") <= -excess)

    crossing = bisect_left(range(LEVELS), True, 1, LEVELS - 1, key=oversupplied)
    level = max(crossing, max(1, crossing - 1), key=lambda level: max(traded(level)))
    bought, sold = traded(level)
    crossed, price = min(bought, sold), level * LEVEL
    token: Token = "yes" if bought > sold else "no"
    limit = price_of(token, price)
    fills = _take(venue, account, market_id, token, abs(bought - sold) * ONE, limit)
    taken = sum(fill.shares for fill in fills) // ONE
    # Selling the other token gives up the dollar that the pair would have merged into.
    cost = sum(fill.shares * (fill.side == "sell") - fill.cash_change for fill in fills)
    outlay = crossed * limit + cost
    each = divide_up(outlay, crossed + taken) if taken else limit
    venue.ledger.pay(account, FEES, each * (crossed + taken) - outlay)  # under a millionth a share
    wanted = (level, demand(level), supply(level))
    if token == "yes":
        return Clearing(*wanted, crossed + taken, crossed, each, price, fills)
    return Clearing(*wanted, crossed, crossed + taken, price, ONE - each, fills)


def _take(
    venue: Venue, account: str, market_id: str, token: Token, shares: Micros, limit: Micros
) -> tuple[Fill, ...]:
    """Sell the other token first: traders who are closing positions may have no cash."""
    selling = min(shares, venue.ledger.holding(account, market_id).of(other(token)))
    rules = venue.rules(market_id)
    limit = rules.on_tick("buy", limit)
    sale = Order(account, market_id, "sell", other(token), selling, ONE - limit)
    fills = venue.submit(sale) if rules.admit(sale) else []
    left = shares - sum(fill.shares for fill in fills)
    purchase = Order(account, market_id, "buy", token, left, limit)
    # What is too small for the venue, or was too small to sell and cannot be paid for, is dropped.
    if rules.admit(purchase) and worst_cost(purchase, venue.fees(market_id)) <= free_cash(
        venue, account
    ):
        fills += venue.submit(purchase)
    return tuple(fills)
