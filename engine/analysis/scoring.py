"""Forecasts scored beside the market's price at the same moment."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swarmdesk.core.streams import stream
from swarmdesk.core.times import DAY, Time
from swarmdesk.market.markets import Market, Resolution
from swarmdesk.market.money import units

SETTLING_TIME = 7 * DAY
RESAMPLES = 2_000
BATCH = 200  # resamples held in memory at once
TAIL = 0.025  # on each side of a 95% interval

Floats = NDArray[np.float64]


class Forecast(NamedTuple):
    market_id: str
    price: float
    probability: float


class Result(NamedTuple):
    event: str
    outcome: float


class Sample(NamedTuple):
    """The scored forecasts, as columns."""

    markets: int
    price: Floats
    probability: Floats
    outcome: Floats
    weight: Floats  # those of one market add up to 1
    event: NDArray[np.intp]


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
    payouts = {end.market_id: units(end.payout) for end in resolutions if not end.void}
    skewed = real and len(resolutions) < len(markets)
    return {
        market.market_id: Result(market.event, payouts[market.market_id])
        for market in markets
        if market.market_id in payouts
        and not (skewed and (market.closes_at or 0) > last_tick - SETTLING_TIME)
    }


def tabulate(forecasts: Iterable[Forecast], results: Mapping[str, Result]) -> Sample:
    counted = [forecast for forecast in forecasts if forecast.market_id in results]
    ids = [forecast.market_id for forecast in counted]
    counts = Counter(ids)
    events = sorted({results[market_id].event for market_id in counts})
    number = {event: place for place, event in enumerate(events)}
    by_market = [
        (results[market_id].outcome, 1 / count, number[results[market_id].event])
        for market_id, count in counts.items()
    ]
    row = {market_id: place for place, market_id in enumerate(counts)}
    outcome, weight, event = np.reshape(by_market, (-1, 3))[[row[each] for each in ids]].T
    price = np.array([forecast.price for forecast in counted], float)
    probability = np.array([forecast.probability for forecast in counted], float)
    return Sample(len(counts), price, probability, outcome, weight, event.astype(np.intp))


def score(forecasts: Iterable[Forecast], results: Mapping[str, Result]) -> Score:
    """Squared errors are averaged within each market, then over markets."""
    sample = tabulate(forecasts, results)
    if not sample.markets:
        return Score()
    ours, theirs = errors_by_event(sample)
    brier, market_brier = float(ours.sum() / sample.markets), float(theirs.sum() / sample.markets)
    if not market_brier:  # a perfect market leaves no error to improve on
        return Score(sample.markets, brier, market_brier)
    skill = 1 - brier / market_brier
    if np.count_nonzero(theirs) == 1:  # one event resamples only to itself, and rules nothing out
        return Score(sample.markets, brier, market_brier, skill, (min(skill, -1.0), 1.0))
    gains, errors = resampled_sums([theirs - ours, theirs])
    low, high = interval(gains[errors > 0] / errors[errors > 0])
    stakes = sample.weight * (sample.probability - sample.price)  # its gain is that of these bets
    if low > 0 and could_be_luck(stakes, sample.price, sample.outcome, sample.event):
        low = 0.0
    return Score(sample.markets, brier, market_brier, skill, (low, high))


def errors_by_event(sample: Sample) -> Floats:
    """Two rows: the forecasts' squared errors, and the market's."""
    return np.array(
        [
            np.bincount(sample.event, sample.weight * (stated - sample.outcome) ** 2)
            for stated in (sample.probability, sample.price)
        ]
    )


def resampled_sums(by_event: ArrayLike) -> Floats:
    """Totals along the last axis, in each bootstrap resample of the events."""
    values = np.asarray(by_event, np.float64)
    if values.shape[-1] < 2:
        return np.asarray(values.sum(-1, keepdims=True))
    # `scipy.stats.bootstrap` does the same, and takes a second to import.
    luck, events = stream(0, "scoring.bootstrap"), values.shape[-1]
    draws = (luck.integers(events, size=(BATCH, events)) for _ in range(RESAMPLES // BATCH))
    return np.concatenate([values[..., drawn].sum(-1) for drawn in draws], axis=-1)


def interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.quantile(resampled, [TAIL, 1 - TAIL])
    return float(low), float(high)


def could_be_luck(stakes: Floats, price: Floats, outcome: Floats, event: NDArray[np.intp]) -> bool:
    """Whether bets on YES (on NO, below zero) would often do as well if every price were right.

    A bootstrap knows only the outcomes that happened, so to it a run of favourites that all came
    in looks like a sure thing. The bets of one event share a draw.
    """
    luck, events = stream(0, "scoring.luck"), int(event.max()) + 1
    as_well = sum(
        stakes @ ((luck.random(events)[event] < price) - outcome) >= 0 for _ in range(RESAMPLES)
    )
    return bool(as_well > TAIL * RESAMPLES)
