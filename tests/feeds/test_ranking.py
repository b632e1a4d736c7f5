import numpy as np
import pytest

from swarmdesk.feeds.ranking import best, controversial, hot


def test_hot_matches_the_worked_number():
    assert hot(np.array(10), np.array(1_717_200_038)) == 12960.3785556


def test_ten_times_the_score_is_worth_twelve_and_a_half_hours():
    older, newer = hot(np.array([100, 10]), np.array([1_717_200_000, 1_717_245_000]))
    assert older == pytest.approx(newer)


def test_best_matches_the_worked_numbers():
    found = best(np.array([1, 12, 0]), np.array([0, 2, 0]))
    assert found == pytest.approx([0.378448, 0.700218, 0], abs=1e-6)


def test_controversial_matches_the_worked_numbers():
    found = controversial(np.array([10, 12, 5]), np.array([10, 2, 0]))
    assert found == pytest.approx([20, 1.552463, 0], abs=1e-6)
