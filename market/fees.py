"""The taker fee: shares × rate × (p × (1 − p)) ** exponent, cut to five decimals."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache

from swarmdesk.core.times import Time, from_datetime
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, micros

FEE_STEP = 10  # five decimals of a dollar


@dataclass(frozen=True, slots=True)
class FeeSchedule:
    rate: Micros = 0
    exponent: int = 1

    def on(self, shares: Micros, price: Micros) -> Micros:
        variance: int = (price * (ONE - price)) ** self.exponent
        scale: int = ONE ** (2 * self.exponent + 1)
        return shares * self.rate * variance // scale // FEE_STEP * FEE_STEP


@cache  # asked for with every order, and reading a decimal is slow
def _flat(rate: float, exponent: int) -> FeeSchedule:
    return FeeSchedule(micros(rate), exponent)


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


def fee_schedule(market: Market, now: Time, assumed_rate: float | None) -> FeeSchedule:
    """The market's own rate, else the assumed one, else Polymarket's on that date."""
    rate = market.fee_rate if market.fee_rate is not None else assumed_rate
    if rate is not None:
        return _flat(rate, market.fee_exponent)
    for start, rates in _HISTORY:
        if now >= start:
            return rates.get(market.category.lower(), rates["other"])
    return FeeSchedule()
