import numpy as np
import pytest

from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.experiments import inference
from swarmdesk.engine.experiments.plan import Arm, Plan
from swarmdesk.engine.experiments.tallies import Tally
from swarmdesk.engine.experiments.trials import Trial


def compare(world, profits):
    """`profits` go by arm, seed and event."""
    recipe = Recipe(world=world, source="test", seed=0, settings=Settings())
    arms = [Arm(name=str(number), recipe=recipe) for number in range(len(profits))]
    plan = Plan(arms=arms, seeds=list(range(len(profits[0]))), metrics=["pnl"])
    trials = [
        [Trial(digest="", events={str(n): Tally(pnl=x) for n, x in enumerate(run)}) for run in arm]
        for arm in profits
    ]
    return inference.analyse(plan, trials)[1]


def test_pairing_takes_the_luck_of_a_seed_out():
    (found,) = compare("simulated", [[[1000], [-500], [0]], [[1009], [-490], [11]]])
    assert found.interval == pytest.approx((7.516, 12.484), abs=1e-3)  # 10 ± 4.303 / √3
    assert found.verdict == "higher"


def test_more_comparisons_widen_each_interval():
    base = [[1000], [-500], [0]]
    better, same = compare("simulated", [base, [[1009], [-490], [11]], base])
    assert better.interval == pytest.approx((6.417, 13.583), abs=1e-3)  # 10 ± 6.205 / √3
    assert same.verdict == "same"


def test_one_seed_or_one_event_gives_no_interval():
    for found in (
        *compare("simulated", [[[1, 2]], [[3, 5]]]),
        *compare("recorded", [[[1]], [[6]]]),
    ):
        assert (found.difference, found.interval, found.verdict) == (5, None, "unknown")


def test_on_a_pack_more_seeds_do_not_narrow_the_interval():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 30))
    (once,) = compare("recorded", [[theirs], [ours]])
    (often,) = compare("recorded", [[theirs] * 20, [ours] * 20])
    assert often.interval == pytest.approx(once.interval)
    reach = 2.045 * np.std(ours - theirs, ddof=1) * np.sqrt(30)
    assert once.interval[1] - once.difference == pytest.approx(reach, rel=0.05)


@pytest.mark.parametrize(("world", "shape"), [("simulated", (5, 6, 1)), ("recorded", (5, 1, 6))])
@pytest.mark.further
def test_arms_that_differ_only_by_luck_are_seldom_told_apart(world, shape, monkeypatch):
    monkeypatch.setattr(inference, "RESAMPLES", 250)
    luck = np.random.default_rng(1)
    alarms = sum(
        any(found.verdict != "unclear" for found in compare(world, luck.normal(size=shape)))
        for _ in range(100)
    )
    assert alarms <= 9  # 5 are allowed for on average; uncorrected, about 16
