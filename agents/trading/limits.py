"""Hard limits: plain code that caps any purchase, whatever the seats have said."""

from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.agents.trading.settings import Limits
from swarmdesk.market.markets import Market
from swarmdesk.market.money import Micros
from swarmdesk.market.venue import Venue, free_cash, worst_cost


def room(market: Market, account: Account, venue: Venue, limits: Limits) -> tuple[Micros, str]:
    """The most that may still be spent on the market, and the limit that sets it.

    Positions count at cost, and purchases that are waiting at the most that they can cost.
    """
    if account.drawdown >= limits.drawdown:
        return 0, "the drawdown limit"
    position = account.positions.get(market.market_id)
    here, in_event, reserved = position.cost if position else 0, account.by_event[market.event], 0
    for order in venue.waiting(DESK):
        if order.side == "buy":
            reserved += (cost := worst_cost(order, venue.fees(order.market_id)))
            here += cost * (order.market_id == market.market_id)
            in_event += cost * (venue.markets[order.market_id].event == market.event)
    caps = {
        "the limit per market": limits.market * account.equity - here,
        "the limit per event": limits.event * account.equity - in_event,
        "the limit on all positions": limits.total * account.equity - (account.invested + reserved),
        "the cash in hand": free_cash(venue, DESK),
    }
    tightest = min(caps, key=caps.__getitem__)
    return max(0, int(caps[tightest])), tightest
