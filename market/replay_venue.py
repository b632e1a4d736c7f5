"""A venue that fills paper orders against recorded quotes, which the orders do not move."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from swarmdesk.core.times import Time
from swarmdesk.market.fees import FeeSchedule, fee_schedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, Micros, divide_up, micros
from swarmdesk.market.orders import Fill, Order, Side, Token, fill_of, other
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.venue import check_order

OUTSIDE = "outside"  # everyone else in the real market
SMALLEST_HALF_SPREAD = 500  # half of a 0.1¢ tick


@dataclass(frozen=True, slots=True)
class Slope:
    """What is left to buy of one token: `shares`, at prices rising evenly over a range."""

    start: Micros
    rise: Micros
    shares: Micros

    def within(self, limit: Micros) -> Micros:
        if limit < self.start:
            return 0
        reach = limit - self.start
        return self.shares if reach >= self.rise else self.shares * reach // self.rise

    def cost(self, shares: Micros) -> Micros:
        average = self.start + divide_up(self.rise * shares, 2 * self.shares)
        return divide_up(shares * average, ONE)


@dataclass
class ReplayVenue:
    ledger: Ledger
    settings: VenueSettings
    now: Time = 0
    markets: dict[str, Market] = field(default_factory=dict)
    quotes: dict[str, Quote] = field(default_factory=dict)
    taken: dict[str, Counter[Token]] = field(default_factory=dict)  # from the latest quote
    orders: list[Order] = field(default_factory=list)

    def list_market(self, market: Market, opening: Quote) -> None:
        self.markets[market.market_id] = market
        self._take_in(opening)

    def advance(self, now: Time, quotes: Sequence[Quote]) -> list[Fill]:
        fills = []
        for quote in quotes:
            self.now = quote.known_at
            self._take_in(quote)
            for order in [order for order in self.orders if order.market_id == quote.market_id]:
                if order.evidence_at <= quote.known_at <= order.expires_at:
                    self.orders.remove(order)
                    fills += self._fill(order)
        self.now = now
        self.orders = [order for order in self.orders if order.expires_at > now]
        return fills

    def quote(self, market_id: str) -> Quote:
        return self.quotes[market_id]

    def fees(self, market_id: str) -> FeeSchedule:
        return fee_schedule(self.markets[market_id], self.now, self.settings.fee_rate)

    def depth(self, market_id: str, side: Side, token: Token, limit: Micros) -> Micros:
        if side == "sell":  # a bid for one token is an offer of the other
            token, limit = other(token), ONE - limit
        return self._slope(market_id, token).within(limit)

    def submit(self, order: Order) -> list[Fill]:
        check_order(self, order)
        if self.quotes[order.market_id].known_at >= order.evidence_at:
            return self._fill(order)
        self.orders.append(order)
        return []

    def waiting(self, account: str) -> list[Order]:
        return [order for order in self.orders if order.account == account]

    def cancel(self, account: str, market_id: str) -> None:
        self.orders = [
            order
            for order in self.orders
            if (order.account, order.market_id) != (account, market_id)
        ]

    def settle(self, resolution: Resolution) -> dict[str, Micros]:
        market_id = resolution.market_id
        del self.markets[market_id], self.quotes[market_id], self.taken[market_id]
        self.orders = [order for order in self.orders if order.market_id != market_id]
        return self.ledger.settle(market_id, resolution.payout)

    def _take_in(self, quote: Quote) -> None:
        """Complete the quote. Nothing fills better than the price, whatever its bid and ask."""
        half = max(SMALLEST_HALF_SPREAD, _narrowed(self.settings.spread / 2, quote.price))
        half = half if self.settings.spread else 0
        bid = quote.price - half if quote.bid is None else min(quote.bid, quote.price)
        ask = quote.price + half if quote.ask is None else max(quote.ask, quote.price)
        self.quotes[quote.market_id] = replace(quote, bid=max(bid, 0), ask=min(ask, ONE))
        self.taken[quote.market_id] = Counter()

    def _slope(self, market_id: str, token: Token) -> Slope:
        quote = self.quotes[market_id]
        start = quote.offer(token)
        rise = _narrowed(self.settings.impact, quote.price)
        # The depth buys the dearer token; the same shares are on offer either way.
        shares = micros(self.settings.depth) * ONE // max(start, ONE - start)
        taken = min(shares, self.taken[market_id][token])
        used = divide_up(rise * taken, shares) if shares else 0
        return Slope(max(1, start) + used, rise - used, shares - taken)

    def _fill(self, order: Order) -> list[Fill]:
        market_id, buying = order.market_id, order.side == "buy"
        shares = min(order.shares, self.depth(market_id, order.side, order.token, order.limit))
        if not shares:
            return []
        offered = order.token if buying else other(order.token)
        cost = self._slope(market_id, offered).cost(shares)
        cash = cost if buying else shares - cost
        fee = self.fees(market_id).on(shares, cash * ONE // shares)
        fill = fill_of(order, self.now, shares, cash, fee)
        # The rate may have risen while the order waited.
        if self.ledger.cash[order.account] + fill.cash_change < 0:
            return []
        self.taken[market_id][offered] += shares
        self.ledger.record(fill, OUTSIDE)
        self.ledger.merge_pairs(OUTSIDE, market_id)
        self.ledger.issue(OUTSIDE, max(0, -self.ledger.cash[OUTSIDE]))
        return [fill]


def _narrowed(width: float, price: Micros) -> Micros:
    """A width at 50¢, narrowing toward 0 and 1 as real spreads do."""
    return round(width * 4 * price * (ONE - price) / ONE)
