"""What a simulated venue had on offer at a decision, before the desk's own order met it.

A replayed venue needs no such record: its offers follow from the quotes and the settings.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from swarmdesk.agents.trading.account import DESK
from swarmdesk.market import constant_product
from swarmdesk.market.ledger import Holding
from swarmdesk.market.money import ONE, Micros, divide_up
from swarmdesk.market.orders import Fill, Side, Token, other
from swarmdesk.market.pool_venue import POOL, PoolVenue
from swarmdesk.market.venue import Venue

TOKENS: tuple[Token, Token] = ("yes", "no")
Level = tuple[Micros, Micros]  # a price, and the shares at it
# How far past the best offer a book is read: every 0.1¢ for a cent, then every cent.
REACHES = (*range(0, 10_000, 1_000), *range(10_000, 200_001, 10_000))


@dataclass(frozen=True, slots=True)
class PoolOffers:
    reserves: dict[Token, Micros]

    def best(self, token: Token) -> Micros:
        return constant_product.price(*self._sides(token))

    def depth(self, token: Token, limit: Micros) -> Micros:
        return constant_product.shares_to_reach(*self._sides(token), limit)

    def cost(self, token: Token, shares: Micros) -> Micros:
        return constant_product.cost_to_buy(*self._sides(token), shares)

    def _sides(self, token: Token) -> tuple[Micros, Micros]:
        return self.reserves[token], self.reserves[other(token)]


@dataclass(frozen=True, slots=True)
class BookOffers:
    levels: dict[Token, list[Level]]  # cheapest first

    def best(self, token: Token) -> Micros:
        return self.levels[token][0][0] if self.levels[token] else ONE

    def depth(self, token: Token, limit: Micros) -> Micros:
        return sum(shares for price, shares in self.levels[token] if price <= limit)

    def cost(self, token: Token, shares: Micros) -> Micros:
        total = 0
        for price, offered in self.levels[token]:
            total += price * min(shares, offered)
            shares -= min(shares, offered)
        return divide_up(total, ONE)


_OFFERS: TypeAdapter[PoolOffers | BookOffers] = TypeAdapter(PoolOffers | BookOffers)


def pack_offers(venue: Venue, market_id: str, taken: Sequence[Fill]) -> bytes:
    """The venue as the tick left it, with what the desk has `taken` from it put back."""
    if isinstance(venue, PoolVenue):
        return _OFFERS.dump_json(_pool(venue.ledger.holding(POOL, market_id), taken))
    levels = {token: _levels(venue, market_id, token, taken) for token in TOKENS}
    return _OFFERS.dump_json(BookOffers(levels))


def unpack_offers(stored: bytes) -> PoolOffers | BookOffers:
    return _OFFERS.validate_json(stored)


def _pool(pool: Holding, taken: Sequence[Fill]) -> PoolOffers:
    reserves = {token: pool.of(token) for token in TOKENS}
    for fill in taken:
        sign = 1 if fill.side == "buy" else -1
        reserves[fill.token] += sign * (fill.shares - fill.cash)
        reserves[other(fill.token)] -= sign * fill.cash
    return PoolOffers(reserves)


def _levels(venue: Venue, market_id: str, token: Token, taken: Sequence[Fill]) -> list[Level]:
    levels = []
    for fill in taken:
        bought, price = _as_purchase(fill.side, fill.token, round(fill.price * ONE))
        if bought == token:
            levels.append((price, fill.shares))
    best, seen = venue.quote(market_id).offer(token), 0
    ours = [
        (*_as_purchase(order.side, order.token, order.limit), order.shares)
        for order in venue.waiting(DESK)
        if order.market_id == market_id
    ]
    for limit in (best + reach for reach in REACHES if 0 < best + reach < ONE):
        depth = venue.depth(market_id, "buy", token, limit) - sum(
            shares for bought, price, shares in ours if bought != token and ONE - price <= limit
        )
        if depth > seen:
            levels.append((limit, depth - seen))
            seen = depth
    return sorted(levels)


def _as_purchase(side: Side, token: Token, price: Micros) -> tuple[Token, Micros]:
    return (token, price) if side == "buy" else (other(token), ONE - price)
