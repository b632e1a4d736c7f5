"""The log score and the calibration of forecasts, weighted as the Brier score is."""

import numpy as np
from pydantic import BaseModel

from swarmdesk.core.odds import EDGE
from swarmdesk.engine.analysis.scoring import Floats, Sample

BINS = 10


class CalibrationBin(BaseModel, frozen=True):
    low: float
    high: float
    forecasts: int
    markets: float  # their weight: a market's forecasts count as one in all
    stated: float  # the mean forecast
    observed: float  # the mean outcome


class Accuracy(BaseModel, frozen=True):
    log_score: float  # minus the log of the chance given to the outcome: lower is better
    calibration_error: float  # the mean gap between stated and observed
    calibration: list[CalibrationBin]  # without the empty ones


def accuracy(stated: Floats, sample: Sample) -> Accuracy | None:
    if not sample.markets:
        return None
    outcome, weight = sample.outcome, sample.weight
    bounded = np.clip(stated, EDGE, 1 - EDGE)
    losses = -outcome * np.log(bounded) - (1 - outcome) * np.log1p(-bounded)
    places = np.minimum((stated * BINS).astype(int), BINS - 1)
    bins = []
    for place in np.unique(places):
        inside = places == place
        bins.append(
            CalibrationBin(
                low=place / BINS,
                high=(place + 1) / BINS,
                forecasts=int(inside.sum()),
                markets=weight[inside].sum(),
                stated=np.average(stated[inside], weights=weight[inside]),
                observed=np.average(outcome[inside], weights=weight[inside]),
            )
        )
    gaps = sum(each.markets * abs(each.stated - each.observed) for each in bins)
    return Accuracy(
        log_score=np.average(losses, weights=weight),
        calibration_error=gaps / sample.markets,
        calibration=bins,
    )
