"""Hard limits: plain code that caps any purchase, whatever the seats have said."""

from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.agents.trading.settings import Limits
from swarmdesk.market.markets import Market
from swarmdesk.market.money import Micros
from swarmdesk.market.venue import Venue, free_cash


def room(market: Market, account: Account, venue: Venue, limits: Limits) -> tuple[Micros, str]:
    """The most that may still be spent on the market, and the limit that sets it."""
    if account.drawdown >= limits.drawdown:
        return 0, "the drawdown limit"
    at_risk = account.exposure(venue)
    in_event = sum(
        cost
        for market_id, cost in at_risk.items()
        if venue.markets[market_id].event == market.event
    )
    caps = {
        "the limit per market": limits.market * account.equity - at_risk.get(market.market_id, 0),
        "the limit per event": limits.event * account.equity - in_event,
        "the limit on all positions": limits.total * account.equity - sum(at_risk.values()),
        "the cash in hand": free_cash(venue, DESK),
    }
    tightest = min(caps, key=caps.__getitem__)
    return max(0, int(caps[tightest])), tightest
