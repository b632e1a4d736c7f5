"""A venue on which a funded constant-product pool takes the other side of every order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import isqrt

from swarmdesk.core.times import Time
from swarmdesk.market import constant_product
from swarmdesk.market.depth import Curve, Supply, spell_pool
from swarmdesk.market.fees import FeeSchedule, fee_schedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, Micros, divide_up
from swarmdesk.market.orders import Fill, Order, Side, Token, fill_of, other
from swarmdesk.market.rules import Rules
from swarmdesk.market.venue import check_order

POOL = "pool"
SPONSOR = "sponsor"
RULES = Rules(rests=False)


@dataclass
class PoolVenue:
    ledger: Ledger
    subsidy: Micros  # per market
    fee_rate: float | None
    now: Time = 0
    markets: dict[str, Market] = field(default_factory=dict)
    closed: dict[str, Time] = field(default_factory=dict)

    def list_market(self, market: Market, opening: Quote) -> None:
        """The sponsor mints the subsidy, and keeps what the opening price leaves over."""
        self.markets[market.market_id] = market
        self.ledger.issue(SPONSOR, self.subsidy)
        self.ledger.mint(SPONSOR, market.market_id, self.subsidy)
        dearer = max(opening.price, ONE - opening.price)
        reserves: dict[Token, Micros] = {"yes": ONE - opening.price, "no": opening.price}
        for token, share in reserves.items():
            shares = self.subsidy * share // dearer
            self.ledger.give(SPONSOR, POOL, market.market_id, token, shares)

    def relist(self, market: Market, opening: Quote, last: Quote) -> None:
        """Trading keeps the product of the reserves, so the two prices give them both."""
        self.markets[market.market_id] = market
        product = self.subsidy**2 * min(opening.price, ONE - opening.price)
        product //= max(opening.price, ONE - opening.price)
        price = min(max(last.price, 1), ONE - 1)
        yes = isqrt(product * (ONE - price) // price)
        self.ledger.grant(POOL, market.market_id, "yes", yes)
        self.ledger.grant(POOL, market.market_id, "no", divide_up(yes * price, ONE - price))

    def advance(self, now: Time, quotes: Sequence[Quote]) -> list[Fill]:
        self.now = now
        return []

    def react(self) -> list[Fill]:
        return []

    def quote(self, market_id: str) -> Quote:
        pool = self.ledger.holding(POOL, market_id)
        return _quote(market_id, self.now, pool.yes, pool.no)

    def fees(self, market_id: str) -> FeeSchedule:
        return fee_schedule(self.markets[market_id], self.now, self.fee_rate)

    def rules(self, market_id: str) -> Rules:
        return RULES

    def depth(self, market_id: str, side: Side, token: Token, limit: Micros) -> Micros:
        if market_id in self.closed:
            return 0
        if side == "sell":  # selling one token moves the pool as buying the other does
            token, limit = other(token), ONE - limit
        return constant_product.shares_to_reach(*self._reserves(market_id, token), limit)

    def supply(self, market_id: str, token: Token) -> Supply:
        return Curve(*self._reserves(market_id, token))

    def offers(self, market_id: str, besides: str) -> Quote:
        return replace(self.quote(market_id), book=spell_pool(*self._reserves(market_id, "yes")))

    def submit(self, order: Order) -> list[Fill]:
        check_order(self, order, self.now)
        market_id = order.market_id
        shares = min(order.shares, self.depth(market_id, order.side, order.token, order.limit))
        own, rest = self._reserves(market_id, order.token)
        if order.side == "buy":
            cash = constant_product.cost_to_buy(own, rest, shares)
        else:
            cash = constant_product.proceeds_of_sale(own, rest, shares)
        if not shares or not cash or (order.kind == "FOK" and shares < order.shares):
            return []
        fee = self.fees(market_id).on(shares, cash * ONE // shares)
        fill = fill_of(order, self.now, shares, cash, fee)
        self.ledger.record(fill, POOL)
        self.ledger.mint(POOL, market_id, cash if order.side == "buy" else -cash)
        return [fill]

    def waiting(self, account: str) -> list[Order]:
        return []

    def reserved(self, account: str) -> Micros:
        return 0

    def cancel(self, account: str, market_id: str, label: str | None = None) -> None:
        """Nothing waits here."""

    def close(self, market_id: str) -> None:
        self.closed.setdefault(market_id, self.now)

    def settle(self, resolution: Resolution) -> dict[str, Micros]:
        del self.markets[resolution.market_id]
        self.closed.pop(resolution.market_id, None)
        return self.ledger.settle(resolution.market_id, resolution.payout)

    def _reserves(self, market_id: str, token: Token) -> tuple[Micros, Micros]:
        pool = self.ledger.holding(POOL, market_id)
        return (pool.yes, pool.no) if token == "yes" else (pool.no, pool.yes)


@lru_cache(maxsize=256)  # a tick asks for each quote about ten times
def _quote(market_id: str, now: Time, yes: Micros, no: Micros) -> Quote:
    price = constant_product.price(yes, no)
    return Quote(market_id, now, price, bid=price, ask=price)
