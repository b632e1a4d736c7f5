"""The taker fee: shares × rate × (p × (1 − p)) ** exponent, rounded as its venue does."""

from collections.abc import Iterable
from dataclasses import dataclass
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
        return shares * self.rate * variance // scale // FEE_STEP * FEE_STEP


@cache  # asked for with every order, and reading a decimal is slow
def _flat(rate: float, exponent: int, whole_cents: bool = False) -> FeeSchedule:
    return FeeSchedule(micros(rate), exponent, whole_cents)


def _rates(exponent: int = 1, **rates: float) -> dict[str, FeeSchedule]:
    return {category: _flat(rate, exponent) for category, rate in rates.items()}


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
    (from_datetime(datetime.fromisoformat(start)), rates)
    for start, rates in [
        ("2026-11-20T23:59", _NOVEMBER),
        ("2026-07-10", _MARCH | _rates(sports=0.05)),
        ("2026-03-30", _MARCH),
        ("2026-01-05", _rates(2, crypto=0.25) | _rates(sports=0.0175, other=0)),
    ]
]


def venue_of(market: Market) -> str:
    return market.venue.casefold() or POLYMARKET


def fee_schedule(market: Market, now: Time, assumed_rate: float | None) -> FeeSchedule:
    """The market's own rate, else the assumed one, else its venue's on that date, else none."""
    venue = venue_of(market)
    rate = market.fee_rate if market.fee_rate is not None else assumed_rate
    if rate is not None:
        return _flat(rate, market.fee_exponent, venue == KALSHI)
    if venue != POLYMARKET:
        return _flat(RATES.get(venue, 0.0), 1, venue == KALSHI)
    for start, rates in _HISTORY:
        if now >= start:
            return rates.get(market.category.lower(), rates["other"])
    return FeeSchedule()
