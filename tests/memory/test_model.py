"""The weights of evidence, fitted together."""

import numpy as np
import pytest
from teaching import QUESTIONS, as_released, ask, calls, history, lesson, stormy, taught

from swarmdesk.core.odds import expit
from swarmdesk.memory.priors import Priors

TRUE, COPY, USELESS = (f"signal:{name}/recorded" for name in ("true", "copy", "useless"))


def signalled(count, cues, worth=0.8, **rest):
    """The true signal is worth that much a unit, its copy says the same, and the third is noise."""
    luck = np.random.default_rng(0)
    for number in range(count):
        base, push, noise = luck.normal(size=3).tolist()
        outcome = float(luck.random() < expit(base + worth * push))
        inputs = {cue: noise if cue == USELESS else push for cue in cues}
        yield lesson(number, "Q?", outcome, base, inputs=inputs, **rest)


def weight(recall, cue):
    return recall.priors.of(cue).mean + recall.weight("bull", cue).estimate.mean


def test_a_useless_signal_loses_its_prior_weight_and_a_true_one_is_told_apart():
    recall = taught(signalled(1_500, [TRUE, USELESS]), {"signal": 0.3})
    assert weight(recall, TRUE) == pytest.approx(0.8, abs=0.15)
    assert weight(recall, USELESS) == pytest.approx(0, abs=0.02)
    assert recall.weight("bull", USELESS).estimate.chance < 0.1
    assert recall.weight("bull", TRUE).estimate.chance > 0.99


def test_two_copies_of_a_signal_share_one_weight():
    alone, both = (taught(signalled(600, cues), {"signal": 0.3}) for cues in ([TRUE], [TRUE, COPY]))
    assert weight(both, TRUE) == pytest.approx(weight(both, COPY), abs=0.01)
    assert weight(both, TRUE) + weight(both, COPY) == pytest.approx(weight(alone, TRUE), abs=0.05)


def test_two_copies_of_a_signal_are_as_proven_as_one():
    alone, both = (taught(signalled(600, cues), {"signal": 0.3}) for cues in ([TRUE], [TRUE, COPY]))
    assert both.proven({TRUE: 1.0, COPY: 1.0}) == pytest.approx(alone.proven({TRUE: 1.0}), rel=0.2)


def test_thirty_decisions_on_a_market_are_one_observation():
    once, often = (
        taught(signalled(40, [TRUE], decisions=count)).weight("bull", TRUE) for count in (1, 30)
    )
    assert often.markets == once.markets == 40
    assert often.estimate.mean == pytest.approx(once.estimate.mean, abs=1e-4)
    assert often.estimate.deviation == pytest.approx(once.estimate.deviation, abs=1e-3)


def test_a_ladder_of_one_event_proves_little_of_a_signal():
    def proven(rungs, event):
        ladder = (
            lesson(n, "Q?", float(n % 2), inputs={TRUE: n % 2 * 2 - 1.0}, event=event(n))
            for n in range(rungs)
        )
        return taught(ladder).proven({TRUE: 1.0})[0]

    assert proven(40, lambda n: f"ladder {n % 2}") < proven(6, str) < proven(40, str) / 2


def test_a_prior_is_not_a_record():
    assert taught([], {"signal": 1}).proven({TRUE: 1.0}) == (0, 0)
    few, many = (taught(signalled(count, [TRUE], 1), {"signal": 1}) for count in (2, 600))
    assert weight(few, TRUE) > 0.7 and few.proven({TRUE: 1.0})[0] < 0.3
    assert many.proven({TRUE: 1.0})[0] == pytest.approx(1, abs=0.2)
    assert many.proven({USELESS: 1.0}) == (0, 0)


def test_the_same_record_convinces_sooner_in_a_simulated_world():
    recall = taught(history(40, stormy))
    real = ask(recall, QUESTIONS["weather"][0]).estimate
    recall.reconsider(Priors({}, simulated=True))
    simulated = ask(recall, QUESTIONS["weather"][0]).estimate
    assert 0 < real.mean < simulated.mean and real.chance < simulated.chance


def test_markets_taken_in_as_they_come_teach_what_they_would_all_at_once():
    lessons, recall = list(signalled(300, [TRUE, USELESS])), taught([])
    for batch in range(0, 300, 10):
        recall.add(lessons[batch : batch + 10])
        recall.advance(batch + 10)
    for cue in (TRUE, USELESS):
        assert weight(recall, cue) == pytest.approx(weight(taught(lessons), cue), abs=0.03)


@pytest.mark.parametrize(
    ("lessons", "reading"),
    [
        (history(300, stormy), lambda recall: ask(recall, QUESTIONS["weather"][0])),
        (signalled(300, [TRUE]), lambda recall: recall.weight("bull", TRUE)),
        (calls([n % 10 > 0 for n in range(40)]), lambda recall: recall.record("ann")),
    ],
    ids=["topic", "signal", "author"],
)
def test_lessons_without_samples_teach_the_same(lessons, reading):
    lessons = list(lessons)
    old = reading(taught(part for each in lessons for part in as_released(each)))
    assert old.estimate == reading(taught(lessons)).estimate
    assert old.estimate.mean > 0.5
