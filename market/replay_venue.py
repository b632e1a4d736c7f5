"""A venue that fills paper orders against recorded quotes, which the orders do not move."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from swarmdesk.core.times import Time
from swarmdesk.market.book import wanted
from swarmdesk.market.depth import Ladder, offers, rules_of
from swarmdesk.market.fees import FeeSchedule, fee_schedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, Micros, divide_up, micros
from swarmdesk.market.orders import Fill, Order, Side, Token, fill_of, other
from swarmdesk.market.rules import Rules, lapsed
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.venue import check_order, worst_cost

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

    def fee(self, shares: Micros, fees: FeeSchedule) -> Micros:
        return fees.on(shares, self.cost(shares) * ONE // shares)


@dataclass
class ReplayVenue:
    ledger: Ledger
    settings: VenueSettings
    now: Time = 0
    markets: dict[str, Market] = field(default_factory=dict)
    quotes: dict[str, Quote] = field(default_factory=dict)
    taken: dict[str, Counter[Token]] = field(default_factory=dict)  # from the latest quote
    # Post-only ones are resting. The others wait for a quote that is new enough to take.
    orders: list[Order] = field(default_factory=list)
    closed: dict[str, Time] = field(default_factory=dict)

    def list_market(self, market: Market, opening: Quote) -> None:
        self.markets[market.market_id] = market
        self._take_in(opening)

    def relist(self, market: Market, opening: Quote, last: Quote) -> None:
        self.list_market(market, last)

    def advance(self, now: Time, quotes: Sequence[Quote]) -> list[Fill]:
        fills = []
        for quote in quotes:
            if quote.market_id in self.closed:
                continue
            self.now = quote.known_at
            self._take_in(quote)
            for order in [order for order in self.orders if order.market_id == quote.market_id]:
                if order.evidence_at <= quote.known_at and _alive(order, quote.known_at):
                    self.orders.remove(order)
                    fills += self._execute(order)
        self.now = now
        self.orders = [order for order in self.orders if _alive(order, now + 1)]
        return fills

    def react(self) -> list[Fill]:
        return []

    def quote(self, market_id: str) -> Quote:
        return self.quotes[market_id]

    def fees(self, market_id: str) -> FeeSchedule:
        return fee_schedule(self.markets[market_id], self.now, self.settings.fee_rate)

    def rules(self, market_id: str) -> Rules:
        return rules_of(self.quotes[market_id].book)

    def depth(self, market_id: str, side: Side, token: Token, limit: Micros) -> Micros:
        if market_id in self.closed:
            return 0
        if side == "sell":  # a bid for one token is an offer of the other
            token, limit = other(token), ONE - limit
        return self.supply(market_id, token).within(limit)

    def supply(self, market_id: str, token: Token) -> Slope | Ladder:
        """What is left of the latest quote, for a buyer of the token."""
        quote = self.quotes[market_id]
        if quote.book:
            return offers(quote.book, token).after(self.taken[market_id][token])
        start = quote.offer(token)
        rise = _narrowed(self.settings.impact, quote.price)
        # The depth buys the dearer token; the same shares are on offer either way.
        dollars = micros(self.settings.depth)
        if quote.volume is not None:  # no more than the whole market traded
            dollars = min(dollars, quote.volume)
        shares = dollars * ONE // max(start, ONE - start)
        taken = min(shares, self.taken[market_id][token])
        used = divide_up(rise * taken, shares) if shares else 0
        return Slope(max(1, start) + used, rise - used, shares - taken)

    def submit(self, order: Order) -> list[Fill]:
        check_order(self, order, self.now)
        quote, (token, limit) = self.quotes[order.market_id], wanted(order)
        if limit >= quote.offer(token):
            self.rules(order.market_id).check_taker(order)
        if quote.known_at >= order.evidence_at and not order.post_only:
            return self._execute(order)
        self.orders.append(order)
        return []

    def waiting(self, account: str) -> list[Order]:
        return [order for order in self.orders if order.account == account]

    def reserved(self, account: str) -> Micros:
        buys = (order for order in self.waiting(account) if order.side == "buy")
        return sum(worst_cost(order, self.fees(order.market_id)) for order in buys)

    def cancel(self, account: str, market_id: str, label: str | None = None) -> None:
        self.orders = [
            order
            for order in self.orders
            if (order.account, order.market_id) != (account, market_id)
            or label not in (None, order.label)
        ]

    def close(self, market_id: str) -> None:
        self.closed.setdefault(market_id, self.now)
        self.orders = [order for order in self.orders if order.market_id != market_id]

    def settle(self, resolution: Resolution) -> dict[str, Micros]:
        market_id = resolution.market_id
        self.close(market_id)
        for by_market in (self.markets, self.closed, self.quotes, self.taken):
            del by_market[market_id]
        return self.ledger.settle(market_id, resolution.payout)

    def _take_in(self, quote: Quote) -> None:
        """Complete the quote. Nothing fills better than the price, whatever its bid and ask."""
        half = max(SMALLEST_HALF_SPREAD, _narrowed(self.settings.spread / 2, quote.price))
        half = half if self.settings.spread else 0
        bid = quote.price - half if quote.bid is None else min(quote.bid, quote.price)
        ask = quote.price + half if quote.ask is None else max(quote.ask, quote.price)
        self.quotes[quote.market_id] = replace(quote, bid=max(bid, 0), ask=min(ask, ONE))
        self.taken[quote.market_id] = Counter()

    def _execute(self, order: Order) -> list[Fill]:
        fills = self._fill(order)
        left = order.shares - sum(fill.shares for fill in fills)
        if left and order.may_rest:
            self.orders.append(replace(order, shares=left, post_only=True))
        return fills

    def _fill(self, order: Order) -> list[Fill]:
        market_id, resting = order.market_id, order.post_only
        offered, limit = wanted(order)
        supply = self.supply(market_id, offered)
        # Others were ahead in the queue, so the far side must pass a resting order, not touch it.
        shares = min(order.shares, supply.within(limit - 1 if resting else limit))
        if not shares or (order.kind == "FOK" and shares < order.shares):
            return []
        cost = divide_up(shares * limit, ONE) if resting else supply.cost(shares)
        cash = cost if order.side == "buy" else shares - cost
        fee = 0 if resting else supply.fee(shares, self.fees(market_id))
        fill = fill_of(order, self.now, shares, cash, fee, maker=resting)
        # The rate may have risen while the order waited.
        if self.ledger.cash[order.account] + fill.cash_change < 0:
            return []
        self.taken[market_id][offered] += shares
        self.ledger.record(fill, OUTSIDE)
        self.ledger.merge_pairs(OUTSIDE, market_id)
        self.ledger.issue(OUTSIDE, max(0, -self.ledger.cash[OUTSIDE]))
        return [fill]


def _alive(order: Order, time: Time) -> bool:
    return not lapsed(order, time) if order.may_rest else time <= order.expires_at


def _narrowed(width: float, price: Micros) -> Micros:
    """A width at 50¢, narrowing toward 0 and 1 as real spreads do."""
    return round(width * 4 * price * (ONE - price) / ONE)
