import pytest

from swarmdesk.feeds.ranking import best, controversial, hot


def test_hot_matches_the_worked_number():
    assert hot(10, 1_717_200_038) == 12960.3785556


def test_ten_times_the_score_is_worth_twelve_and_a_half_hours():
    older, newer = hot(100, 1_717_200_000), hot(10, 1_717_245_000)
    assert older == pytest.approx(newer)


def test_best_matches_the_worked_numbers():
    found = [best(1, 0), best(12, 2), best(0, 0)]
    assert found == pytest.approx([0.378448, 0.700218, 0], abs=1e-6)


def test_controversial_matches_the_worked_numbers():
    found = [controversial(10, 10), controversial(12, 2), controversial(5, 0)]
    assert found == pytest.approx([20, 1.552463, 0], abs=1e-6)
