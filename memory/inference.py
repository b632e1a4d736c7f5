"""From outcomes to a correction, shrunk toward none.

A correction c turns a cue's log-odds from `base` into `base + c × push`. Each market gives a
likelihood over a grid of corrections, as a ratio to that of no correction at all. A pattern is
either chance or real, and counts only as far as the outcomes favour its being real.

What runs for each lesson or decision is compiled: NumPy is slow on arrays this small.
"""

import math
from collections.abc import Sequence

import numpy as np

from swarmdesk.core.compiled import helper, kernel, lean_kernel
from swarmdesk.memory.corrections import GRID, Estimate, Floats, Rows

Cue = tuple[float, float]  # its base and its push

SPACING: Floats = np.gradient(GRID)
# The chance, at each market, that a real pattern has changed. It is what lets old lessons fade.
CHANGE = 0.001
STRONGEST = 30.0  # log-odds; no one market is better evidence than this


class Trials:
    """Patterns, a row each: how large each is if it is real, and the evidence that it is."""

    def __init__(self, width: float, rows: int = 0) -> None:
        heights = np.exp(-0.5 * (GRID / width) ** 2) * SPACING
        self.prior: Floats = heights / heights.sum()
        self.sizes: Floats = np.tile(self.prior, (rows, 1))
        self.evidence: Floats = np.zeros(rows)  # the log of the Bayes factor against chance

    def make_room(self, rows: int) -> None:
        if rows > (held := len(self.evidence)):
            extra = max(rows - held, held)
            self.sizes = np.vstack([self.sizes, np.tile(self.prior, (extra, 1))])
            self.evidence = np.append(self.evidence, np.zeros(extra))

    def update(self, rows: Rows, ratios: Floats) -> None:
        """`rows` has a column for each row of `ratios`."""
        _update(self.sizes, self.evidence, self.prior, rows, ratios)


@lean_kernel
def _update(sizes: Floats, evidence: Floats, prior: Floats, rows: Rows, ratios: Floats) -> None:
    for level in range(len(rows)):
        for column in range(len(ratios)):
            row, total = rows[level, column], 0.0
            for point in range(len(GRID)):
                faded = (1 - CHANGE) * sizes[row, point] + CHANGE * prior[point]
                sizes[row, point] = faded * ratios[column, point]
                total += sizes[row, point]
            for point in range(len(GRID)):
                sizes[row, point] /= total
            evidence[row] += math.log(total)


def likelihoods(groups: Sequence[Sequence[Cue]], outcome: float, weight: float) -> Floats:
    """A row of ratios for each group of cues. Each cue counts for `weight` markets."""
    cues = np.array([(row, *cue) for row, group in enumerate(groups) for cue in group], np.float64)
    return _likelihoods(cues, len(groups), float(outcome), float(weight))


@kernel
def _likelihoods(cues: Floats, groups: int, outcome: float, weight: float) -> Floats:
    ratios = np.zeros((groups, len(GRID)))
    for cue in range(len(cues)):
        row, base, push = int(cues[cue, 0]), cues[cue, 1], cues[cue, 2]
        usual = np.logaddexp(0.0, base)
        for point in range(len(GRID)):
            step = push * GRID[point]
            log_ratio = outcome * step - np.logaddexp(0.0, base + step) + usual
            ratios[row, point] += min(max(log_ratio, -STRONGEST), STRONGEST)
    for row in range(groups):
        for point in range(len(GRID)):
            ratios[row, point] = math.exp(ratios[row, point] * weight)
    return ratios


def chance_of(evidence: Floats, prior: Floats | float) -> Floats:
    """That a pattern is real, given the log of its Bayes factor."""
    return np.asarray(0.5 + 0.5 * np.tanh((evidence + np.log(prior / (1 - prior))) / 2))


def against_chance(evidence: Floats, prior: Floats | float) -> Floats:
    """The log of the Bayes factor for "it may be real" against "it is chance"."""
    return np.asarray(np.logaddexp(evidence + np.log(prior), np.log1p(-prior)))


def estimate(mass: Floats, pushes: Floats, convincing: float = 0.0) -> Estimate:
    """Each row of `mass` lies on the grid times its push, and what they lack of 1 lies on zero.

    A pattern whose chance is below `convincing` is muted in proportion.
    """
    chance, mean, square = _moments(mass, pushes)
    if chance < convincing:
        mean, square = mean * chance / convincing, square * chance / convincing
    variance = max(0.0, square - mean * mean)
    mean = round(mean, 4) + 0.0  # never −0
    return Estimate(mean, round(variance**0.5, 4), round(chance, 4))


@lean_kernel
def _moments(mass: Floats, pushes: Floats) -> tuple[float, float, float]:
    chance = mean = square = 0.0
    for row in range(len(mass)):
        for point in range(len(GRID)):
            value = pushes[row] * GRID[point]
            chance += mass[row, point]
            mean += mass[row, point] * value
            square += mass[row, point] * value * value
    return chance, mean, square


@lean_kernel
def influence(mass: Floats, pushes: Floats, ratios: Floats, convincing: float) -> float:
    """How far the estimate would fall without the market that gave these ratios."""
    real = moment = real_without = moment_without = 0.0
    for row in range(len(mass)):
        for point in range(len(GRID)):
            value, without = pushes[row] * GRID[point], mass[row, point] / ratios[row, point]
            real, moment = real + mass[row, point], moment + mass[row, point] * value
            real_without, moment_without = real_without + without, moment_without + without * value
    unreal = max(0.0, 1 - real)
    mean = _muted_mean(real, moment, unreal, convincing)
    fall = mean - _muted_mean(real_without, moment_without, unreal, convincing)
    return float(np.rint(fall * 1e4) / 1e4)


@helper
def _muted_mean(real: float, moment: float, unreal: float, convincing: float) -> float:
    chance = real / (real + unreal)
    return moment / (real + unreal) * (chance / convincing if chance < convincing else 1.0)
