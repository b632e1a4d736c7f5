"""Where a situation lies: by its topic, its price range and its time left."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from swarmdesk.core.embeddings import Vectors
from swarmdesk.core.odds import clip, logit
from swarmdesk.memory.corrections import Floats, Rows
from swarmdesk.memory.topics import Topics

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
FIRST_CELLS = tuple(accumulate(map(len, DIVISIONS[:-1]), initial=0))


class Situation(NamedTuple):
    question: Vectors
    log_odds: float
    days_left: float | None


class Place(NamedTuple):
    situation: Situation
    leaf: int
    cells: Rows  # one in each division
    rows: Rows  # of those cells, in each topic from the widest to the narrowest
    belonging: Floats  # to each of them, from 0 to 1


def locate(situation: Situation, topics: Topics, by_text: bool) -> Place:
    leaf, nearness = topics.place_of(situation.question)
    cells = cells_of(situation.log_odds, situation.days_left)
    belonging = [[share if by_text else 1.0] * len(cells) for share in nearness]
    # A pattern in the numbers carries to a new topic as far as the lessons span several.
    breadth = clip(2 - 4 * topics.cohesion.item(-1), 0.0, 1.0)
    belonging[0][WHOLE + 1 :] = [max(belonging[0][WHOLE], breadth)] * (len(cells) - 1)
    rows = [[node * len(CELLS) + cell for cell in cells] for node in topics.paths[leaf].tolist()]
    return Place(situation, leaf, np.array(cells), np.array(rows), np.array(belonging))


def price_range(log_odds: float) -> int:
    steps = bisect_right(PRICE_BOUNDS, abs(log_odds))
    return len(PRICE_BOUNDS) + (steps if log_odds > 0 else -steps)


def cells_of(log_odds: float, days_left: float | None) -> list[int]:
    """One in each division."""
    price = price_range(log_odds)
    time = len(TIME_BOUNDS) if days_left is None else bisect_right(TIME_BOUNDS, days_left)
    within = (0, 0, price, time, price * len(TIME_WORDS) + time)
    return [first + cell for first, cell in zip(FIRST_CELLS, within, strict=True)]


def tilt(log_odds: float) -> float:
    return clip(log_odds / TILT_UNIT, -2, 2)
