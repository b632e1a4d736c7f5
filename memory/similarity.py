"""How a situation's numbers place it: by its price range and its time left."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from swarmdesk.core.embeddings import Vectors
from swarmdesk.core.odds import clip, logit

PRICE_RANGES = ("a long shot", "an underdog", "a toss-up", "a favourite", "a near certainty")
PRICE_WORDS = ("under 10¢", "at 10–35¢", "at 35–65¢", "at 65–90¢", "over 90¢")
TIME_WORDS = ("under 3 days", "3 to 14 days", "14 to 60 days", "60 days or more")
PRICE_BOUNDS = (logit(0.65) + 1e-9, logit(0.9) + 1e-9)  # from even odds, so YES and NO mirror
TIME_BOUNDS = (3, 14, 60)
TILT_UNIT = 3.0  # the log-odds of the price at which a tilt counts once: 5¢ or 95¢

# The rival ways to divide a topic's markets into cells, each cell with a correction of its own.
# A tilt is one cell, whose correction favours the favourite in step with its odds.
DIVISIONS = (
    ("",),
    (", on the favourite's side",),
    tuple(f" {price}" for price in PRICE_WORDS),
    tuple(f" with {time} left" for time in TIME_WORDS),
    tuple(f" {price} with {time} left" for price in PRICE_WORDS for time in TIME_WORDS),
)
WHOLE, TILT = 0, 1
CELLS = tuple(cell for division in DIVISIONS for cell in division)
FIRST_CELLS = np.cumsum([0, *map(len, DIVISIONS[:-1])])


class Situation(NamedTuple):
    question: Vectors
    log_odds: float
    days_left: float | None


def price_range(log_odds: float) -> int:
    steps = bisect_right(PRICE_BOUNDS, abs(log_odds))
    return len(PRICE_BOUNDS) + (steps if log_odds > 0 else -steps)


def cells_of(log_odds: float, days_left: float | None) -> list[int]:
    """One in each division."""
    price = price_range(log_odds)
    time = len(TIME_BOUNDS) if days_left is None else bisect_right(TIME_BOUNDS, days_left)
    return list(
        (FIRST_CELLS + np.array([0, 0, price, time, price * len(TIME_WORDS) + time])).tolist()
    )


def tilt(log_odds: float) -> float:
    return clip(log_odds / TILT_UNIT, -2, 2)
