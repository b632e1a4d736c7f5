"""The grid on which a correction is weighed, and what is read off it.

It is apart from the kernels so that reading a stored run does not load the compiler.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

# From −3 to 3, and finest near zero, where the weights of evidence lie.
GRID: Floats = 3 * np.sinh(np.arange(-20, 21) / 10) / np.sinh(2)


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    deviation: float
    chance: float  # that the correction is not zero


def interval(sizes: Floats) -> tuple[float, float]:
    """The middle 95% of one row."""
    low, high = np.interp([0.025, 0.975], np.cumsum(sizes) - sizes / 2, GRID)
    return round(float(low), 2), round(float(high), 2)
