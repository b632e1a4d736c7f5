"""A recorded order book: `0.48x100 0.47x250|0.5x30` is two bids for YES and one ask.

Where they are known, its tick and minimum size follow: `|0.01|5`.
It stays text until an order meets it, since most of a pack's books are never met.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from swarmdesk.market import constant_product
from swarmdesk.market.fees import FeeSchedule
from swarmdesk.market.money import ONE, Micros, divide_up, exact, micros
from swarmdesk.market.orders import Token
from swarmdesk.market.rules import Rules

Level = tuple[Micros, Micros]  # a price, and the shares at it

POOL = "pool "  # starts the book of a simulated pool: its reserves of YES and of NO
ANY_ORDER = Rules()
_LEVEL = r"0\.(?=\d{0,5}[1-9])\d{1,6}x\d{1,12}(?:\.\d{1,6})?"
SIDE = re.compile(rf"(?:{_LEVEL}(?: {_LEVEL})*)?")


@dataclass(frozen=True, slots=True)
class Ladder:
    """What is left to buy of one token, cheapest first."""

    levels: tuple[Level, ...]

    @property
    def best(self) -> Micros:
        return self.levels[0][0] if self.levels else ONE

    def within(self, limit: Micros) -> Micros:
        return sum(shares for price, shares in self.levels if price <= limit)

    def cost(self, shares: Micros) -> Micros:
        return divide_up(sum(price * taken for price, taken in self._walk(shares)), ONE)

    def fee(self, shares: Micros, fees: FeeSchedule) -> Micros:
        return fees.on_levels(self._walk(shares))

    def after(self, shares: Micros) -> "Ladder":
        pairs = zip(self.levels, self._walk(shares), strict=True)
        return Ladder(tuple((price, had - gone) for (price, had), (_, gone) in pairs if had > gone))

    def _walk(self, shares: Micros) -> Iterator[Level]:
        for price, offered in self.levels:
            yield price, min(shares, offered)
            shares -= min(shares, offered)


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


@dataclass(frozen=True, slots=True)
class Curve:
    """A constant-product pool that holds `own` of the token, and `rest` of the other."""

    own: Micros
    rest: Micros

    @property
    def best(self) -> Micros:
        return constant_product.price(self.own, self.rest)

    def within(self, limit: Micros) -> Micros:
        return constant_product.shares_to_reach(self.own, self.rest, limit)

    def cost(self, shares: Micros) -> Micros:
        return constant_product.cost_to_buy(self.own, self.rest, shares)

    def fee(self, shares: Micros, fees: FeeSchedule) -> Micros:
        return fees.on(shares, self.cost(shares) * ONE // shares)

    def after(self, shares: Micros) -> "Curve":
        paid = self.cost(shares) if shares else 0
        return Curve(self.own + paid - shares, self.rest + paid)


Supply = Ladder | Slope | Curve


def spell_pool(yes: Micros, no: Micros) -> str:
    return f"{POOL}{yes} {no}"


def spell_side(levels: Iterable[Level]) -> str:
    return " ".join(f"{exact(price)}x{exact(shares)}" for price, shares in levels)


def book_of(
    bids: str, asks: str, tick: Decimal | None = None, min_size: Decimal | None = None
) -> str:
    return f"{bids}|{asks}{_terms(tick, min_size)}"


@lru_cache(maxsize=1024)  # a pack's books repeat a few
def _terms(*amounts: Decimal | None) -> str:
    spelled = (f"|{exact(micros(each)) if each else ''}" for each in amounts)
    return "".join(spelled) if any(amounts) else ""


def parts(book: str) -> tuple[str, str, str, str]:
    """Its bids, asks, tick and minimum size."""
    bids, asks, tick, min_size, *_ = f"{book}|||".split("|")
    return bids, asks, tick, min_size


def rules_of(book: str) -> Rules:
    """A book that states neither, like a price without a book, takes any order."""
    _, _, tick, min_size = parts(book)
    if not (tick or min_size):
        return ANY_ORDER
    return Rules(micros(tick or 0) or 1, min_shares=micros(min_size or 0) or 1, min_value=ONE)


@lru_cache(maxsize=1024)
def offers(book: str, token: Token) -> Ladder | Curve:
    """A bid for YES at p is an offer of NO at 1 − p."""
    if book.startswith(POOL):
        yes, no = map(int, book.removeprefix(POOL).split())
        return Curve(yes, no) if token == "yes" else Curve(no, yes)
    bids, asks, _, _ = parts(book)
    spelled = (level.split("x") for level in (asks if token == "yes" else bids).split())
    levels = [(micros(price), micros(shares)) for price, shares in spelled]
    return Ladder(tuple(sorted((p if token == "yes" else ONE - p, size) for p, size in levels)))
