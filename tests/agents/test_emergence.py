"""Small seeded versions of the experiments in benchmarks/validation/README.md."""

import numpy as np
import pytest
from validation import (
    echo_chambers,
    fairness,
    false_claims,
    herding,
    overshoot,
    platforms,
    prices,
    rumours,
)
from validation.lab import courses, start


def mean(experiment, seeds=2):
    return np.mean([experiment(seed) for seed in range(seeds)], axis=0)


def test_one_early_vote_shifts_a_comments_score_by_more_than_itself():
    down, none, up = mean(lambda seed: herding.final_scores(seed, {}), seeds=6)[0]
    assert down + 1 < none < up - 1


def test_a_false_claim_meets_more_disagreement_after_a_downvote_and_less_after_an_upvote():
    down, none, up = (false_claims.reception(0, 0.2, votes, {})[0] for votes in (-1, 0, 1))
    assert down - 0.1 > none > up + 0.1


def test_bought_upvotes_get_a_false_claim_believed_even_without_conformity():
    plain, bought = (
        false_claims.reception(0, 0.2, votes, {"crowd.conformity": 0})[2] for votes in (0, 10)
    )
    assert bought > 1.5 * plain > 0


def test_closed_camps_polarise_and_bridged_ones_moderate():
    closed, bridged = (echo_chambers.gaps(0, {"feeds.homophily": each}) for each in (1, 0.3))
    assert closed[-1] > 1.1 * closed[0]
    assert bridged[-1] < 0.6 * bridged[0]


def test_readers_of_one_platform_end_further_off_than_luck_would_put_them():
    luck, *alone = mean(platforms.distances)[:, 0]
    assert min(alone) > 2 * luck


def test_prices_overshoot_the_news_only_in_a_frenzy_with_feedback():
    frenzy, off, usual = (
        overshoot.response(name, 0, arm).max() for name, arm in overshoot.ARMS.values()
    )
    assert frenzy > 1.3
    assert 0.5 < off < 1
    assert 0.5 < usual < 1


def test_a_price_keeps_what_it_took_from_the_news():
    moved = overshoot.response("default", 0, {}).mean(axis=1)
    assert moved[-1] > 0.8 * moved.max()


def test_rumours_mislead_prices_in_the_rumour_mill():
    without, with_them = mean(lambda seed: rumours.errors("rumour-mill", seed, 40))
    assert with_them > without + 0.005


def test_price_moves_have_fat_tails_no_trend_and_busy_spells():
    series = [
        np.array(each.price) for seed in range(4) for each in courses(start("default", seed, {}))
    ]
    _, kurtosis, trend, clustering = prices.figures(series)
    assert kurtosis > 5
    assert abs(trend) < 0.15
    assert clustering > 0.15


def test_the_figures_of_price_moves_by_hand():
    moves = np.array([0.1, -0.1, 0.3, -0.3] * 500)
    spread, kurtosis, trend, clustering = prices.figures([np.cumsum([0.5, *moves])])
    assert (spread, kurtosis) == pytest.approx((0.05**0.5, 0.0041 / 0.05**2 - 3))
    assert (trend, clustering) == pytest.approx((-0.8, 0), abs=0.01)


@pytest.mark.further
def test_a_coin_tosser_loses_its_costs_on_average():
    profit, costs = fairness.random_bets(0)[1]
    assert costs > 5
    assert profit == pytest.approx(-costs, abs=0.1)


@pytest.mark.further
def test_the_desk_shows_no_skill_in_an_efficient_market():
    skill, low, high, _, _ = mean(fairness.efficient_skill, seeds=4)
    assert low < 0 < high
    assert abs(skill) < 0.03
