"""From outcomes to a correction, shrunk toward none.

A correction c turns a cue's log-odds from `base` into `base + c × push`. Each market gives a
likelihood over a grid of corrections, as a ratio to that of no correction at all. A pattern is
either chance or real, and counts only as far as the outcomes favour its being real.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swarmdesk.memory.lessons import Observation

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

# From −3 to 3, and finest near zero, where the weights of evidence lie.
GRID: Floats = 3 * np.sinh(np.arange(-20, 21) / 10) / np.sinh(2)
# The chance, at each market, that a real pattern has changed. It is what lets old lessons fade.
CHANGE = 0.001
STRONGEST = 30.0  # log-odds; no one market is better evidence than this


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    deviation: float
    chance: float  # that the correction is not zero


class Trials:
    """Patterns, a row each: how large each is if it is real, and the evidence that it is."""

    def __init__(self, width: float, rows: int = 0) -> None:
        heights = np.exp(-0.5 * (GRID / width) ** 2) * np.gradient(GRID)
        self.prior: Floats = heights / heights.sum()
        self.sizes: Floats = np.tile(self.prior, (rows, 1))
        self.evidence: Floats = np.zeros(rows)  # the log of the Bayes factor against chance

    def make_room(self, rows: int) -> None:
        if rows > (held := len(self.evidence)):
            extra = max(rows - held, held)
            self.sizes = np.vstack([self.sizes, np.tile(self.prior, (extra, 1))])
            self.evidence = np.append(self.evidence, np.zeros(extra))

    def update(self, rows: Rows | int, ratios: Floats) -> None:
        sizes = ((1 - CHANGE) * self.sizes[rows] + CHANGE * self.prior) * ratios
        total = sizes.sum(axis=-1)
        self.sizes[rows] = sizes / total[..., None]
        self.evidence[rows] += np.log(total)


def log_ratios(observations: Sequence[Observation], outcome: float) -> Floats:
    """A row per observation. Together they weigh as one market."""
    base = np.array([[observation.base] for observation in observations])
    step = np.array([[observation.push] for observation in observations]) * GRID
    ratios: Floats = outcome * step - np.logaddexp(0, base + step) + np.logaddexp(0, base)
    return np.clip(ratios, -STRONGEST, STRONGEST) / len(observations)


def chance_of(evidence: Floats, prior: Floats | float) -> Floats:
    """That a pattern is real, given the log of its Bayes factor."""
    return np.asarray(0.5 + 0.5 * np.tanh((evidence + np.log(prior / (1 - prior))) / 2))


def against_chance(evidence: Floats, prior: Floats | float) -> Floats:
    """The log of the Bayes factor for "it may be real" against "it is chance"."""
    return np.asarray(np.logaddexp(evidence + np.log(prior), np.log1p(-prior)))


def estimate(mass: Floats, values: Floats, convincing: float = 0.0) -> Estimate:
    """`mass` lies on `values`, and what it lacks of 1 lies on zero.

    A pattern whose chance is below `convincing` is muted in proportion.
    """
    chance = float(mass.sum())
    if chance < convincing:
        mass = mass * (chance / convincing)
    mean = float((mass * values).sum())
    variance = max(0.0, float((mass * values * values).sum()) - mean * mean)
    return Estimate(round(mean, 4), round(variance**0.5, 4), round(chance, 4))


def influences(
    mass: Floats, values: Floats, ratios: Floats, convincing: float = 0.0
) -> tuple[float, ...]:
    """How far the mean would fall without each of some markets, given a layer of ratios each."""
    layers = np.vstack([mass[None], mass / ratios]).reshape(len(ratios) + 1, -1)
    real = layers.sum(axis=1)
    totals = real + max(0.0, 1 - real[0])
    means = (layers * values.ravel()).sum(axis=1) / totals
    if convincing:
        means *= np.minimum(1.0, real / totals / convincing)
    return tuple(np.round(means[0] - means[1:], 4).tolist())


def interval(sizes: Floats) -> tuple[float, float]:
    """The middle 95% of one row."""
    low, high = np.interp([0.025, 0.975], np.cumsum(sizes) - sizes / 2, GRID)
    return round(float(low), 2), round(float(high), 2)
