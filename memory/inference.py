"""From outcomes to a correction, shrunk toward none.

A correction c turns a cue's log-odds from `base` into `base + c × push`. Each lesson gives a
likelihood over a grid of corrections. The prior puts most of its weight on exactly zero, so a
pattern counts only as far as it stands out from chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from swarmdesk.memory.lessons import Observation

Floats = NDArray[np.float64]

GRID = np.arange(-24, 25) / 8


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    deviation: float
    chance: float  # that the correction is not zero


def likelihoods(observations: Sequence[Observation], outcome: float) -> Floats:
    """A row of log-likelihood ratios per observation, which together weigh as one market."""
    base = np.array([[observation.base] for observation in observations])
    push = np.array([[observation.push] for observation in observations])
    step = push * GRID
    ratios: Floats = outcome * step - np.logaddexp(0, base + step) + np.logaddexp(0, base)
    return ratios / len(observations)


def estimate(patterns: Floats, openness: float, width: float) -> tuple[Estimate, int]:
    """Average over rival patterns, a row of summed ratios each. Also returns the likeliest row."""
    peak = max(float(patterns.max()), 0.0)
    mass = np.exp(patterns - peak) * _bell(width) * (openness / len(patterns))
    by_size = mass.sum(axis=0)
    real = float(by_size.sum())
    total = real + (1 - openness) * float(np.exp(-peak))
    mean = float(by_size @ GRID) / total
    variance = max(0.0, float(by_size @ GRID**2) / total - mean * mean)
    found = Estimate(round(mean, 4), round(variance**0.5, 4), round(real / total, 4))
    return found, int(mass.sum(axis=1).argmax())


@cache
def _bell(width: float) -> Floats:
    heights: Floats = np.exp(-0.5 * (GRID / width) ** 2)
    return heights / float(heights.sum())
