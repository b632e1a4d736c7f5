import json
from concurrent.futures import Future

import numpy as np
import pytest

from swarmdesk import engine
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import stream
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.tuning.learner import Learner
from swarmdesk.engine.tuning.parameters import choose_parameters
from swarmdesk.engine.tuning.training import train
from swarmdesk.engine.tuning.tune import replay_tuning, tune

BEST = np.array([3.0, -2.0])
TINY = {"updates": 2, "batch": 2, "group": 2, "test_seeds": 2, "agents": 50, "ticks": 12}


def learner(batch=8, group=4):
    return Learner(0, np.array([[-9.0, 9.0], [-9.0, 9.0]]), group, batch)


def reward(rollout):
    return -float(((rollout.point - BEST) ** 2).sum())


def done(value):
    future = Future()
    future.set_result(value)
    return future


def trained(reward_of, updates=15, order=()):
    policy = learner()
    return policy, list(train(policy, updates, 4, done, reward_of, order))


def test_the_policy_climbs_to_the_best_setting():
    assert trained(reward)[0].mean == pytest.approx(BEST, abs=0.6)


def test_neither_the_luck_nor_the_scale_of_a_seed_moves_the_policy():
    def lucky(rollout):
        scale, luck = stream(rollout.seed, "test").uniform(1, 1000, 2)
        return scale * reward(rollout) + luck

    assert trained(lucky)[0].mean == pytest.approx(trained(reward)[0].mean)


def test_a_rollout_that_never_ends_holds_nothing_up_and_is_not_aborted():
    policy, stuck = learner(), Future()
    start = lambda rollout: done(rollout) if rollout.number else stuck  # noqa: E731
    assert len(list(train(policy, 5, 4, start, reward))) >= 40
    assert (policy.version, stuck.cancelled()) == (5, False)


@pytest.mark.parametrize(("age", "dropped"), [(2, 0), (3, 2)])
def test_a_result_is_used_until_it_is_three_versions_old(age, dropped):
    policy = learner(batch=2, group=2)
    late = [policy.propose(), policy.propose()]
    while policy.version < age:
        rollout = policy.propose()
        policy.accept(rollout, reward(rollout))
    before = policy.mean
    for rollout in late:
        policy.accept(rollout, reward(rollout))
    assert policy.dropped == dropped
    assert np.array_equal(policy.mean, before) == bool(dropped)


def test_the_order_of_arrival_decides_the_result():
    order = [*range(1, 12), 0]
    first, arrivals = trained(reward, 3, order)
    again, _ = trained(reward, 3, [arrival.rollout for arrival in arrivals])
    assert arrivals[11].age == 1
    assert np.array_equal(first.mean, again.mean)
    assert not np.array_equal(first.mean, trained(reward, 3)[0].mean)


def test_parameters_keep_to_their_bounds_and_leave_the_limits_alone():
    parameters = {
        parameter.key: parameter
        for parameter in choose_parameters(Settings(), ["*", "desk.kelly=0.3:0.6"])
    }
    assert not [
        key for key in parameters if key.startswith(("desk.limits", "desk.bankroll", "crowd"))
    ]
    assert [parameters["desk.kelly"].at(steps) for steps in (-5, 0, 2, 99)] == [0.3, 0.3, 0.4, 0.6]
    assert parameters["debate.rounds"].at(0.7) == 3
    assert 0 < parameters["memory.openness"].at(-99) < parameters["memory.openness"].at(99) < 1


@pytest.mark.further
def test_a_tuned_desk_is_saved_tested_on_unseen_seeds_and_replayed(tmp_path):
    out, log = tmp_path / "tuned.toml", tmp_path / "tuned.jsonl"
    result = tune(out=out, workers=1, **TINY)
    assert any(change.tuned != change.start for change in result.settings.values())
    course, *arrivals = log.read_text().splitlines()
    assert not {json.loads(line)["seed"] for line in arrivals} & set(result.test.seeds)
    summary = engine.simulate(seed=1, agents=50, ticks=12, configs=[out])
    assert summary.digest == result.test.arms[1].runs[1].digest

    log.write_text("\n".join([course, *arrivals[:3]]))  # as if it had been interrupted
    replay_tuning(log, out=tmp_path / "again.toml", workers=1)
    assert (tmp_path / "again.toml").read_text() == out.read_text()
    log.write_text(f"{course}\n{json.dumps(json.loads(arrivals[0]) | {'reward': 9})}")
    with pytest.raises(InputError, match="the log has 9"):
        replay_tuning(log, out=tmp_path / "again.toml", workers=1)
    with pytest.raises(InputError, match="write over the log"):
        replay_tuning(log, out=out)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scenario": "sample"}, "needs a scenario"),
        ({"params": ["desk.kely"]}, "Did you mean 'desk.kelly'"),
        ({"params": ["desk.kelly=1:0"]}, "range such as"),
        ({"params": ["desk.kelly=0:5"]}, "lies from 0"),
        ({"group": 1}, "--group"),
        ({"reward": "fame"}, "growth or skill"),
    ],
)
def test_a_bad_request_writes_nothing(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        tune(out=tmp_path / "tuned.toml", **TINY | options)
    assert not list(tmp_path.glob("tuned.*"))
