"""Fewer points for a chart, which cannot show more than it has pixels."""

import numpy as np
from numpy.typing import ArrayLike

POINTS = 800


def extremes(values: ArrayLike) -> list[int]:
    """Min-max decimation: the places of both ends, and of each stretch's lowest and highest."""
    series = np.asarray(values)
    if len(series) <= POINTS:
        return list(range(len(series)))
    kept, start = {0, len(series) - 1}, 0
    for stretch in np.array_split(series, POINTS // 2):
        kept |= {start + int(stretch.argmin()), start + int(stretch.argmax())}
        start += len(stretch)
    return sorted(kept)
