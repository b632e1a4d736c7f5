"""Probabilities and log-odds."""

import math
from functools import lru_cache

# Prices of exactly 0 and 1 occur in real data, and have no log-odds.
EDGE = 1e-6


def logit(probability: float) -> float:
    bounded = probability if EDGE < probability < 1 - EDGE else clip(probability, EDGE, 1 - EDGE)
    return math.log(bounded / (1 - bounded))


def expit(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def shifted(probability: float, shift: float) -> float:
    """The probability moved in log-odds. No shift gives it back exactly."""
    return expit(logit(probability) + shift) if shift else probability


def clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def percent(probability: float) -> str:
    return f"{_hundredths(probability)}%"


def in_points(move: float) -> str:
    """A difference of probabilities."""
    return f"{round(100 * move, 1) + 0.0:+.1f} points"


@lru_cache(maxsize=4_096)  # prices lie on a grid
def cents(price: float) -> str:
    return f"{_hundredths(price + 0.0)}¢"  # −0.0 would share its entry with 0.0


def _hundredths(share: float) -> str:
    digits = f"{100 * share:.1f}" if 0.01 <= share <= 0.99 else f"{100 * share:.2f}"
    return digits.rstrip("0").removesuffix(".")
