import numpy as np
import pytest

from swarmdesk.feeds.ranking import hot


def test_hot_matches_the_worked_number():
    assert hot(np.array(10), np.array(1_717_200_038)) == 12960.3785556


def test_ten_times_the_score_is_worth_twelve_and_a_half_hours():
    older, newer = hot(np.array([100, 10]), np.array([1_717_200_000, 1_717_245_000]))
    assert older == pytest.approx(newer)
