"""The groups of markets whose prices may be off: topics, categories, price ranges, times left."""

from bisect import bisect_right
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from swarmdesk.core.embeddings import Vectors
from swarmdesk.core.odds import logit

PRICE_RANGES = ("a long shot", "an underdog", "a toss-up", "a favourite", "a near certainty")
PRICE_WORDS = ("under 10¢", "at 10–35¢", "at 35–65¢", "at 65–90¢", "over 90¢")
TIME_WORDS = ("under 3 days", "3 to 14 days", "14 to 60 days", "60 days or more")
PRICE_BOUNDS = (logit(0.65) + 1e-9, logit(0.9) + 1e-9)  # from even odds, so YES and NO mirror
TIME_BOUNDS = (3, 14, 60)
CELLS = (
    *(f" {price}" for price in PRICE_WORDS),
    *(f" with {time} left" for time in TIME_WORDS),
    *(f" {price} with {time} left" for price in PRICE_WORDS for time in TIME_WORDS),
)
# A tilt favours the favourite in step with its odds. It counts once at 5¢ or 95¢.
TILT_UNIT, MAX_TILT = 3.0, 2.0
TILTED = ", on the favourite's side"

Ranges = TypeVar("Ranges", int, NDArray[np.intp])


class Situation(NamedTuple):
    question: Vectors
    log_odds: float
    days_left: float | None
    category: str = ""


def price_range(log_odds: float) -> int:
    steps = bisect_right(PRICE_BOUNDS, abs(log_odds))
    return len(PRICE_BOUNDS) + (steps if log_odds > 0 else -steps)


def time_range(days_left: float | None) -> int:
    return len(TIME_BOUNDS) if days_left is None else bisect_right(TIME_BOUNDS, days_left)


def cells_of(price: Ranges, time: Ranges) -> list[Ranges]:
    """Those of `CELLS` that a price range and a time range fall in."""
    both = len(PRICE_WORDS) + len(TIME_WORDS) + price * len(TIME_WORDS) + time
    return [price, len(PRICE_WORDS) + time, both]
