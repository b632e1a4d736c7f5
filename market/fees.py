"""The taker fee: shares × rate × (p × (1 − p)) ** exponent, rounded as its venue does.

Polymarket's first fees had one more factor: p, the price of the token traded.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from swarmdesk.core.times import Time, from_datetime
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, divide_up, micros

FEE_STEP = 10  # five decimals of a dollar
CENT = ONE // 100
POLYMARKET, KALSHI = "polymarket", "kalshi"
RATES = {KALSHI: 0.07, "manifold": 0.0}  # published, and the same on every date


@dataclass(frozen=True, slots=True)
class FeeSchedule:
    rate: Micros = 0
    exponent: int = 1
    whole_cents: bool = False  # a fill's fee is rounded up to a cent, not cut to five decimals
    times_price: bool = False
    mirrored: bool = False  # prices are given as those of the other token

    @property
    def peak(self) -> Micros:
        """The price at which a buyer's fee is highest."""
        return ONE * (self.exponent + self.times_price) // (2 * self.exponent + self.times_price)

    def of_sale(self) -> "FeeSchedule":
        """For a sale that is filled as a purchase of the other token."""
        return replace(self, mirrored=True) if self.times_price else self

    def on(self, shares: Micros, price: Micros) -> Micros:
        """The fee of one fill."""
        if self.whole_cents:
            return self.on_levels([(price, shares)])
        return self._cut(shares, price)

    def on_levels(self, levels: Iterable[tuple[Micros, Micros]]) -> Micros:
        """The fee of one fill that takes several levels, each a price and its shares."""
        if not self.whole_cents:
            return sum(self._cut(shares, price) for price, shares in levels)
        owed = worth = 0
        for price, shares in levels:
            owed += shares * self.rate * (price * (ONE - price)) ** self.exponent
            worth += shares * min(price, ONE - price) // ONE
        # Else selling a fraction of a share could cost more than it brings, and overdraw the cash.
        return min(divide_up(owed, ONE ** (2 * self.exponent + 1) * CENT) * CENT, worth)

    def per_share(self, price: Micros) -> Micros:
        """For comparing prices. It leaves out the rounding to a cent, which a fill pays once."""
        return self._cut(ONE, price)

    def _cut(self, shares: Micros, price: Micros) -> Micros:
        variance: int = (price * (ONE - price)) ** self.exponent
        scale: int = ONE ** (2 * self.exponent + 1)
        if self.times_price:
            variance, scale = variance * (ONE - price if self.mirrored else price), scale * ONE
        return shares * self.rate * variance // scale // FEE_STEP * FEE_STEP


@cache  # asked for with every order, and reading a decimal is slow
def _flat(
    rate: float, exponent: int, whole_cents: bool = False, times_price: bool = False
) -> FeeSchedule:
    return FeeSchedule(micros(rate), exponent, whole_cents, times_price)


def _rates(**rates: float) -> dict[str, FeeSchedule]:
    return {category: _flat(rate, 1) for category, rate in rates.items()}


def _start(date: str) -> Time:
    return from_datetime(datetime.fromisoformat(date))


_FIRST_FEES = range(_start("2026-01-05"), _start("2026-03-30"))
_JANUARY = {"crypto": _flat(0.25, 2, times_price=True), "other": FeeSchedule()}
_MARCH = _rates(
    crypto=0.072,
    sports=0.03,
    politics=0.04,
    elections=0.04,
    finance=0.04,
    tech=0.04,
    mentions=0.04,
    geopolitics=0,
    other=0.05,
)
_NOVEMBER = _rates(
    politics=0.01,
    crypto=0.01,
    economics=0.01,
    culture=0.01,
    weather=0.01,
    mentions=0.01,
    geopolitics=0,
    other=0.05,
)
# Polymarket's published rates, newest first. Where a rate covered only part of a category
# (two sports leagues, short crypto markets), the whole category pays it.
_HISTORY = [
    (_start("2026-11-20T23:59"), _NOVEMBER),
    (_start("2026-07-10"), _MARCH | _rates(crypto=0.07, sports=0.05)),
    (_start("2026-06-01"), _MARCH | _rates(crypto=0.07)),
    (_FIRST_FEES.stop, _MARCH),
    (_start("2026-02-18"), _JANUARY | {"sports": _flat(0.0175, 1, times_price=True)}),
    (_FIRST_FEES.start, _JANUARY),
]


def venue_of(market: Market) -> str:
    return market.venue.casefold() or POLYMARKET


def fee_schedule(market: Market, now: Time, assumed_rate: float | None) -> FeeSchedule:
    """The market's own rate, else the assumed one, else its venue's on that date, else none."""
    venue = venue_of(market)
    rate = market.fee_rate if market.fee_rate is not None else assumed_rate
    if rate is not None:
        # A fetched market names its venue, and its rate is for the venue's formula of the day.
        published = market.fee_rate is not None and market.venue.casefold() == POLYMARKET
        return _flat(rate, market.fee_exponent, venue == KALSHI, published and now in _FIRST_FEES)
    if venue != POLYMARKET:
        return _flat(RATES.get(venue, 0.0), 1, venue == KALSHI)
    for start, rates in _HISTORY:
        if now >= start:
            return rates.get(market.category.lower(), rates["other"])
    return FeeSchedule()
