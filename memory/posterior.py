"""Posteriors under spike-and-slab priors, for a likelihood that has been made Gaussian.

The likelihood is exp(shift·w − w·gram·w / 2).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from swarmdesk.memory.cases import Floats

DAMPING = 0.7
MAX_EFFECTS = 10
ANOTHER = 0.75  # the chance of one more effect, given the last
NEGLIGIBLE = 0.01
# The shares of authors who may know something. Among many who do not, a streak proves little.
SHARES = np.array([[0.01], [0.03], [0.1], [0.2], [0.4]])


@dataclass
class Slabs:
    """Of each weight: the odds that it is not zero, and its normal distribution if so."""

    log_odds: Floats
    centre: Floats
    variance: Floats

    @property
    def chance(self) -> Floats:
        return np.asarray(expit(self.log_odds))

    def moments(self) -> tuple[Floats, Floats]:
        chance = self.chance
        return chance * self.centre, chance * (self.variance + (1 - chance) * self.centre**2)

    def updated(self, precision: Floats, shift: Floats) -> "Slabs":
        """Each by a likelihood of its own."""
        variance = 1 / (precision + 1 / self.variance)
        centre = variance * (shift + self.centre / self.variance)
        factor = np.log(variance / self.variance) + centre**2 / variance
        return Slabs(
            self.log_odds + (factor - self.centre**2 / self.variance) / 2, centre, variance
        )


@dataclass
class Weights:
    """Overlapping weights, by expectation propagation (Hernández-Lobato et al., 2015).

    `overlap` is at most 1. It is smaller for a cue that shows in only a part of a market's
    decisions, since the market then tests it more fully than that part's weight implies.
    """

    prior: Slabs
    gram: Floats
    overlap: Floats

    def __post_init__(self) -> None:
        self.posterior = self.prior
        self.mean, self.variance = self.prior.moments()
        self.prior_variance = self.variance
        self._precision, self._shift = 1 / self.variance, self.mean / self.variance

    def refine(self, shift: Floats, steps: int) -> None:
        for _ in range(steps):
            inverse = np.linalg.inv(self.gram + np.diag(self.overlap * self._precision))
            mean = inverse @ (shift + self.overlap * self._shift)
            precision = 1 / (inverse.diagonal() * self.overlap)
            # The cavity: what the data say of one weight, given the others.
            self.told = np.maximum(precision - self._precision, 0)
            self.told_shift = mean * precision - self._shift
            self.posterior = self.prior.updated(self.told, self.told_shift)
            self.mean, self.variance = self.posterior.moments()
            site = np.maximum(1 / self.variance - self.told, 0.1 / self.prior_variance)
            site = np.minimum(site, 1e8)
            site_shift = self.mean * (site + self.told) - self.told_shift
            self._precision = self._precision + DAMPING * (site - self._precision)
            self._shift = self._shift + DAMPING * (site_shift - self._shift)
        scale = np.sqrt(self.variance / inverse.diagonal())
        self.covariance = inverse * scale * scale[:, None]

    def earned(self) -> Floats:
        """Turns the weights into the part of them that rests on outcomes, and not on priors."""
        prior = np.diag(self.overlap / self.prior_variance)
        return np.asarray(np.linalg.inv(self.gram + prior) @ self.gram)


@dataclass
class Effects:
    """A few groups are mispriced, and nobody knows which: a sum of single effects (Wang et al.,
    2020). Each effect is shared among the groups that could account for it."""

    gram: Floats
    log_priors: Floats  # that an effect is this group's
    widths: Floats
    openness: float

    def __post_init__(self) -> None:
        self.chances = np.zeros((MAX_EFFECTS, len(self.widths)))
        self.centres = self.chances.copy()
        self.variances = 1 / (self.gram.diagonal() + 1 / self.widths**2)
        self.mean = np.zeros(len(self.widths))

    def refine(self, shift: Floats) -> None:
        scale = self.log_priors + np.log(np.sqrt(self.variances) / self.widths)
        prior = self.openness
        for chances, centres in zip(self.chances, self.centres, strict=True):
            self.mean -= chances * centres
            chances[:] = 0
            if prior < NEGLIGIBLE:
                continue
            centres[:] = (shift - self.gram @ self.mean) * self.variances
            odds = scale + centres**2 / self.variances / 2 + np.log(prior / (1 - prior))
            chances[:] = np.exp(odds - np.logaddexp(np.logaddexp.reduce(odds), 0))
            self.mean += chances * centres
            prior = ANOTHER * chances.sum()


def screened(
    precision: Floats, shift: Floats, width: float, openness: float
) -> tuple[Floats, Slabs]:
    """Many weights that barely overlap. Their prior odds are learned from each other, and are
    returned beside the posterior."""
    zeros = np.zeros(len(shift))
    found = Slabs(zeros, zeros, zeros + width**2).updated(precision, shift)
    each = np.logaddexp(np.log(SHARES) + found.log_odds, np.log1p(-SHARES))
    others = each.sum(axis=1, keepdims=True) - each + np.log(openness / len(SHARES))
    real = np.logaddexp.reduce(others + np.log(SHARES))
    chance_alone = np.logaddexp.reduce(others + np.log1p(-SHARES))
    prior = real - np.logaddexp(chance_alone, np.log1p(-openness))
    return prior, Slabs(prior + found.log_odds, found.centre, found.variance)
