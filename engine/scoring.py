"""Forecasts scored beside the market's price at the same moment."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmdesk.core.streams import stream
from swarmdesk.core.times import DAY, Time
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.money import units

SETTLING_TIME = 7 * DAY
RESAMPLES = 2_000


class Forecast(NamedTuple):
    market_id: str
    price: float
    probability: float


class Result(NamedTuple):
    event: str
    outcome: float


@dataclass(frozen=True)
class Score:
    scored: int = 0
    brier: float | None = None
    market_brier: float | None = None
    skill: float | None = None
    skill_interval: tuple[float, float] | None = None


def scorable(
    markets: Sequence[Market], resolutions: Sequence[Resolution], real: bool, last_tick: Time
) -> dict[str, Result]:
    """While real markets are still open, those that resolved early are a skewed sample."""
    payouts = {resolution.market_id: units(resolution.payout) for resolution in resolutions}
    skewed = real and len(payouts) < len(markets)
    return {
        market.market_id: Result(market.event, payouts[market.market_id])
        for market in markets
        if market.market_id in payouts
        and not (skewed and (market.closes_at or 0) > last_tick - SETTLING_TIME)
    }


def score(forecasts: Iterable[Forecast], results: Mapping[str, Result]) -> Score:
    """Squared errors are averaged within each market, then over markets."""
    errors = defaultdict(list)
    for market_id, price, probability in forecasts:
        if market_id in results:
            outcome = results[market_id].outcome
            errors[market_id].append(((probability - outcome) ** 2, (price - outcome) ** 2))
    if not errors:
        return Score()
    by_event: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(2))
    for market_id in sorted(errors):
        by_event[results[market_id].event] += np.mean(errors[market_id], axis=0)
    ours, theirs = np.array(list(by_event.values())).T
    brier, market_brier = float(ours.sum() / len(errors)), float(theirs.sum() / len(errors))
    if not market_brier:  # a perfect market leaves no error to improve on
        return Score(len(errors), brier, market_brier)
    return Score(
        len(errors), brier, market_brier, 1 - brier / market_brier, _interval(ours, theirs)
    )


def _interval(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> tuple[float, float]:
    """95%, by bootstrap over events. One event resamples only to itself."""
    from scipy.stats import bootstrap  # a second to import, which listing runs need not pay

    def skill(ours: NDArray[np.float64], theirs: NDArray[np.float64], axis: int) -> object:
        gain = theirs.sum(axis) - ours.sum(axis)
        return gain / np.maximum(theirs.sum(axis), 1e-12)

    if len(ours) == 1:
        ours, theirs = ours.repeat(2), theirs.repeat(2)
    low, high = bootstrap(
        (ours, theirs), skill, paired=True, vectorized=True, method="percentile",
        n_resamples=RESAMPLES, batch=200, rng=stream(0, "scoring.bootstrap"),
    ).confidence_interval  # fmt: skip
    return float(low), float(high)
