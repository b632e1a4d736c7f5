"""One market's resting orders. A bid for NO at p is an offer of YES at 1 − p."""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass, field

from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.orders import Order, Token, other, price_of
from swarmdesk.market.rules import Rules

WIDEST_SHOWN = ONE // 10  # past this spread the midpoint says little


@dataclass(eq=False, slots=True)
class Resting:
    order: Order
    left: Micros
    price: Micros  # at which it offers the token that it does not want


def wanted(order: Order) -> tuple[Token, Micros]:
    """Any order as a purchase, with its limit: selling one token is buying the other."""
    if order.side == "buy":
        return order.token, order.limit
    return other(order.token), ONE - order.limit


@dataclass
class Book:
    rules: Rules
    last_trade: Micros  # of YES; the opening price until there is one
    # By the token on offer: cheapest first, then oldest first.
    offers: dict[Token, list[Resting]] = field(default_factory=lambda: {"yes": [], "no": []})

    def __iter__(self) -> Iterator[Resting]:
        return iter(self.offers["yes"] + self.offers["no"])

    def best(self, token: Token) -> Micros:
        """The cheapest offer, or the whole dollar if there is none."""
        return self.offers[token][0].price if self.offers[token] else ONE

    def shown_price(self) -> Micros:
        bid, ask = price_of("no", self.best("no")), self.best("yes")
        two_sided = bid > 0 and ask < ONE
        return (bid + ask) // 2 if two_sided and ask - bid <= WIDEST_SHOWN else self.last_trade

    def within(self, token: Token, limit: Micros) -> Iterator[Resting]:
        for resting in self.offers[token]:
            if resting.price > limit:
                return
            yield resting

    def matches(self, order: Order) -> list[tuple[Resting, Micros]]:
        """The orders that this one would trade with, and how many shares with each."""
        found, left = [], order.shares
        for resting in self.within(*wanted(order)):
            found.append((resting, min(left, resting.left)))
            left -= resting.left
            if left <= 0:
                break
        return found

    def add(self, order: Order, shares: Micros) -> Resting:
        token, limit = wanted(order)
        resting = Resting(order, shares, ONE - limit)
        insort(self.offers[other(token)], resting, key=lambda each: each.price)
        return resting

    def remove(self, resting: Resting) -> None:
        self.offers[other(wanted(resting.order)[0])].remove(resting)
