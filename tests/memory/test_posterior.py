"""Each approximation beside the exact posterior of a case that is small enough to integrate."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import norm

from swarmdesk.memory.posterior import SHARES, Effects, Slabs, Weights, screened

GRID = np.linspace(-4, 4, 321)


def spike_and_slab(chance, centre, width):
    """The prior's mass at each of the points: zero first, then the grid."""
    slab = norm.pdf(GRID, centre, width) * (GRID[1] - GRID[0])
    return np.r_[1 - chance, chance * slab]


def integrate(prior, gram, shift):
    """Two weights' chances of not being zero, their means and their variances."""
    points = np.stack(np.meshgrid(*[np.r_[0, GRID]] * 2, indexing="ij"), axis=-1)
    mass = prior * np.exp(points @ shift - ((points @ gram) * points).sum(axis=-1) / 2)
    mass /= mass.sum()
    mean = np.tensordot(mass, points, 2)
    chances = 1 - np.array([mass[0].sum(), mass[:, 0].sum()])
    return chances, mean, np.tensordot(mass, points**2, 2) - mean**2


@pytest.mark.parametrize(
    ("correlation", "truth", "error"),
    [
        (0, (0.6, 0.1), 1e-4),
        (0.5, (0.6, 0), 0.02),
        (-0.5, (0.5, -0.4), 0.02),
        (0.9, (0.5, 0), 0.05),
    ],
)
def test_overlapping_weights_match_the_integral(correlation, truth, error):
    gram = 30 * np.array([[1, correlation], [correlation, 1]])
    chance, centre, width = np.array([[0.4, 0.2], [0.3, 0.0], [0.4, 0.5]])
    weights = Weights(Slabs(logit(chance), centre, width**2), gram, np.ones(2))
    weights.refine(gram @ truth, 30)
    prior = np.outer(*map(spike_and_slab, chance, centre, width))
    chances, mean, variance = integrate(prior, gram, gram @ truth)
    assert weights.mean == pytest.approx(mean, abs=error)
    assert weights.posterior.chance == pytest.approx(chances, abs=2 * error)
    assert np.sqrt(weights.covariance.diagonal()) == pytest.approx(np.sqrt(variance), abs=error)


def test_without_outcomes_a_weight_is_its_prior_and_none_of_it_is_earned():
    prior = Slabs(np.zeros(1), np.array([0.8]), np.array([0.16]))
    weights = Weights(prior, np.zeros((1, 1)), np.ones(1))
    weights.refine(np.zeros(1), 5)
    # Half of 0.8, and 0.5 × 0.16 + 0.25 × 0.8².
    assert [*weights.mean, *weights.variance, *weights.earned()[0]] == pytest.approx([0.4, 0.24, 0])


@pytest.mark.parametrize("truth", [(0, 0), (0.4, 0), (0.2, -0.7)])
def test_a_single_effect_is_shared_among_groups_as_the_integral_shares_it(truth):
    gram, shares, widths = (
        np.array([[20.0, 12], [12, 30]]),
        np.array([0.7, 0.3]),
        np.array([0.8, 0.5]),
    )
    effects = Effects(gram, np.log(shares), widths, openness=0.4)
    effects.refine(gram @ truth)
    first, second = (spike_and_slab(1, 0, width) for width in widths)
    none = spike_and_slab(0, 0, 1)
    one = shares[0] * np.outer(first, none) + shares[1] * np.outer(none, second)
    chances, mean, _ = integrate(0.6 * np.outer(none, none) + 0.4 * one, gram, gram @ truth)
    assert effects.chances[0] == pytest.approx(chances, abs=1e-4)
    assert effects.chances[0] * effects.centres[0] == pytest.approx(mean, abs=1e-4)


def test_two_sure_effects_are_both_found_and_a_group_that_holds_them_gets_nothing():
    members = np.array([[1.0, 0, 1], [0, 1, 1], [0, 0, 1]])  # the third group is everything
    gram = 200 * members.T @ members
    effects = Effects(gram, np.log(np.full(3, 1 / 3)), np.ones(3), openness=0.5)
    for _ in range(5):
        effects.refine(gram @ [1, -0.6, 0])
    assert effects.mean == pytest.approx([1, -0.6, 0], abs=0.02)


def test_screening_matches_a_sum_over_who_might_know_something():
    precision, shift, width, openness = np.array([2.0, 5, 8]), np.array([3.0, -1, 7]), 0.8, 0.3
    mass = spike_and_slab(1, 0, width)[1:] * np.exp(
        np.outer(shift, GRID) - np.outer(precision, GRID**2) / 2
    )
    knows = np.array(list(product([0, 1], repeat=3)))
    count = knows.sum(axis=1)
    odds = openness * (SHARES**count * (1 - SHARES) ** (3 - count)).mean(axis=0)
    odds[0] += 1 - openness
    odds *= (mass.sum(axis=1) ** knows).prod(axis=1)
    _, found = screened(precision, shift, width, openness)
    assert found.chance == pytest.approx(odds @ knows / odds.sum(), abs=1e-4)
    assert found.centre == pytest.approx(mass @ GRID / mass.sum(axis=1), abs=1e-4)
