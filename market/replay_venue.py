"""A venue that fills paper orders against recorded quotes, which the orders do not move."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from swarmdesk.core.times import Time
from swarmdesk.market.book import wanted
from swarmdesk.market.depth import Slope, Supply, offers, rules_of
from swarmdesk.market.fees import FeeSchedule, fee_schedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, Micros, divide_up, micros
from swarmdesk.market.orders import Fill, Order, Side, Token, fill_of, other
from swarmdesk.market.quotes import Quotes
from swarmdesk.market.rules import Rules, lapsed
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.tape import Tape, two_sided
from swarmdesk.market.venue import check_order, worst_cost

OUTSIDE = "outside"  # everyone else in the real market


@dataclass
class ReplayVenue:
    ledger: Ledger
    settings: VenueSettings
    now: Time = 0
    markets: dict[str, Market] = field(default_factory=dict)
    tape: Tape = field(default_factory=Tape)
    quotes: dict[str, Quote] = field(default_factory=dict)  # those asked for since the last came
    taken: dict[str, tuple[Quote, Counter[Token]]] = field(default_factory=dict)  # from that quote
    # By market. Post-only ones are resting. The others wait for a quote that is new enough to take.
    orders: dict[str, list[Order]] = field(default_factory=dict)
    closed: dict[str, Time] = field(default_factory=dict)

    def list_market(self, market: Market, opening: Quote) -> None:
        self.markets[market.market_id] = market
        self.tape.list_market(market, opening)

    def relist(self, market: Market, opening: Quote, last: Quote) -> None:
        self.list_market(market, opening)  # the rest follow on the tape

    def advance(self, now: Time, quotes: Sequence[Quote]) -> list[Fill]:
        quotes, fills = Quotes.of(quotes), []
        if self.orders and len(quotes):
            awaited = [self.tape.slots[market_id] for market_id in self.orders]
            for quote in quotes[np.isin(self.tape.slots_of(quotes), awaited)]:
                fills += self._meet(quote)
        self.tape.add(quotes)
        self.now, self.quotes = now, {}
        for market_id in list(self.orders):
            self._keep(market_id, lambda order: _alive(order, now + 1))
        return fills

    def react(self) -> list[Fill]:
        return []

    def quote(self, market_id: str) -> Quote:
        if (quote := self.quotes.get(market_id)) is None:
            quote = self.tape.quote(self.tape.slots[market_id], self.settings.spread)
            self.quotes[market_id] = quote
        return quote

    def fees(self, market_id: str) -> FeeSchedule:
        return fee_schedule(self.markets[market_id], self.now, self.settings.fee_rate)

    def rules(self, market_id: str) -> Rules:
        return rules_of(self.quote(market_id).book)

    def depth(self, market_id: str, side: Side, token: Token, limit: Micros) -> Micros:
        if market_id in self.closed:
            return 0
        if side == "sell":  # a bid for one token is an offer of the other
            token, limit = other(token), ONE - limit
        return self.supply(market_id, token).within(limit)

    def supply(self, market_id: str, token: Token) -> Supply:
        """What is left of the latest quote, for a buyer of the token."""
        quote = self.quote(market_id)
        if quote.book:
            return offers(quote.book, token).after(self._taken(market_id)[token])
        start = quote.offer(token)
        rise = round(self.settings.impact * 4 * quote.price * (ONE - quote.price) / ONE)
        # The depth buys the dearer token; the same shares are on offer either way.
        dollars = micros(self.settings.depth)
        if quote.volume is not None:  # no more than the whole market traded
            dollars = min(dollars, quote.volume)
        shares = dollars * ONE // max(start, ONE - start)
        taken = min(shares, self._taken(market_id)[token])
        used = divide_up(rise * taken, shares) if shares else 0
        return Slope(max(1, start) + used, rise - used, shares - taken)

    def offers(self, market_id: str, besides: str) -> Quote:
        return self.quote(market_id)

    def submit(self, order: Order) -> list[Fill]:
        check_order(self, order, self.now)
        quote, (token, limit) = self.quote(order.market_id), wanted(order)
        if limit >= quote.offer(token):
            self.rules(order.market_id).check_taker(order)
        if quote.known_at >= order.evidence_at and not order.post_only:
            return self._execute(order)
        self.hold(order)
        return []

    def hold(self, order: Order) -> None:
        self.orders.setdefault(order.market_id, []).append(order)

    def waiting(self, account: str) -> list[Order]:
        return [
            order for each in self.orders.values() for order in each if order.account == account
        ]

    def reserved(self, account: str) -> Micros:
        buys = (order for order in self.waiting(account) if order.side == "buy")
        return sum(worst_cost(order, self.fees(order.market_id)) for order in buys)

    def cancel(self, account: str, market_id: str, label: str | None = None) -> None:
        if market_id in self.orders:
            self._keep(market_id, lambda o: o.account != account or label not in (None, o.label))

    def close(self, market_id: str) -> None:
        self.closed.setdefault(market_id, self.now)
        self.orders.pop(market_id, None)
        self.tape.close(market_id)

    def settle(self, resolution: Resolution) -> dict[str, Micros]:
        market_id = resolution.market_id
        self.close(market_id)
        for by_market in (self.markets, self.closed, self.quotes, self.taken):
            by_market.pop(market_id, None)
        return self.ledger.settle(market_id, resolution.payout)

    def _meet(self, quote: Quote) -> list[Fill]:
        """The orders that waited in its market try this quote."""
        spread = self.tape.spread(self.settings.spread)
        bid, ask = two_sided(quote.price, quote.bid, quote.ask, spread)
        self.now, self.quotes[quote.market_id] = quote.known_at, replace(quote, bid=bid, ask=ask)

        def due(order: Order) -> bool:
            return order.evidence_at <= quote.known_at and _alive(order, quote.known_at)

        orders = list(filter(due, self.orders.get(quote.market_id, ())))
        self._keep(quote.market_id, lambda order: not due(order))
        return [fill for order in orders for fill in self._execute(order)]

    def _keep(self, market_id: str, stays: Callable[[Order], bool]) -> None:
        if orders := list(filter(stays, self.orders.get(market_id, ()))):
            self.orders[market_id] = orders
        else:
            self.orders.pop(market_id, None)

    def _taken(self, market_id: str) -> Counter[Token]:
        quote = self.quote(market_id)
        if market_id not in self.taken or self.taken[market_id][0] != quote:
            self.taken[market_id] = (quote, Counter())
        return self.taken[market_id][1]

    def _execute(self, order: Order) -> list[Fill]:
        fills = self._fill(order)
        left = order.shares - sum(fill.shares for fill in fills)
        if left and order.may_rest:
            self.hold(replace(order, shares=left, post_only=True))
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
        fees = self.fees(market_id)
        fee = 0 if resting else supply.fee(shares, fees if order.side == "buy" else fees.of_sale())
        fill = fill_of(order, self.now, shares, cash, fee, maker=resting)
        # The rate may have risen while the order waited.
        if self.ledger.cash[order.account] + fill.cash_change < 0:
            return []
        self._taken(market_id)[offered] += shares
        self.ledger.record(fill, OUTSIDE)
        self.ledger.merge_pairs(OUTSIDE, market_id)
        self.ledger.issue(OUTSIDE, max(0, -self.ledger.cash[OUTSIDE]))
        return [fill]


def _alive(order: Order, time: Time) -> bool:
    return not lapsed(order, time) if order.may_rest else time <= order.expires_at
