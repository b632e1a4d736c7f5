"""What a run takes over from its journal."""

import json
from dataclasses import replace

import pytest
from builders import T0, forecasts, one_market, play, replaying
from teaching import QUESTIONS, as_released, history, lesson, stormy

from swarmdesk import engine
from swarmdesk.core.times import DAY
from swarmdesk.engine.lessons import inheritance
from swarmdesk.memory import journals, transfer

STORM = QUESTIONS["weather"][0]


def heir(pin=None):
    """Of four days, on a market that the lessons are about."""
    run = replaying(one_market([0.5] * 4, STORM), {"crowd.agents": 1})
    inheritance.inherit_lessons(run, "journal", pin or inheritance.pin_journal("journal"))
    return run


def storms(first, count, outcome, known_at, counts_from=None):
    times = {"known_at": known_at, "counts_from": counts_from or known_at}
    return [replace(lesson(first + n, STORM, outcome), **times) for n in range(count)]


def test_a_start_reads_the_newest_markets_and_those_that_the_run_will_reach(monkeypatch):
    during, after = storms(100, 2, 1.0, T0 + DAY), storms(200, 5, 1.0, T0 + 9 * DAY)
    transfer.store_lessons([*after, *during, *list(history(50, stormy))[::-1]])
    read, with_numbers = [], journals.with_numbers

    def counting(conditions, markets):
        read.extend(each.market_key for each in markets)
        return with_numbers(conditions, markets)

    monkeypatch.setattr(inheritance, "WINDOW", 10)
    monkeypatch.setattr(journals, "with_numbers", counting)
    monkeypatch.delattr(journals, "revive")  # no lesson is read whole
    recall = heir().desk.recall
    assert sorted(read) == [f"m{number:04}" for number in (*range(40, 50), 100, 101)]
    assert not recall.is_new(lesson(0, STORM, 1.0))  # outside the window, but taught already


@pytest.mark.parametrize("known_at", [T0 + 2 * DAY, T0 - DAY], ids=["later", "pending"])
def test_later_lessons_change_no_earlier_forecast(monkeypatch, known_at):
    monkeypatch.setattr("swarmdesk.memory.recall.WINDOW", 30)
    transfer.store_lessons(storms(0, 30, 1.0, T0 - DAY))
    pin, before = inheritance.pin_journal("journal"), forecasts(play(heir()))
    transfer.store_lessons(storms(100, 60, 0.0, known_at, T0 + 2 * DAY))
    after = forecasts(play(heir()))
    assert after[:2] == before[:2]
    assert after[2] < 0.5 < 0.6 < before[2]
    assert forecasts(play(heir(pin))) == before


def test_a_stored_journal_without_samples_teaches_a_topic_and_a_cue():
    def signalled(each):
        push = (2 * each.numbers.outcome - 1) * (1 if each.known_at % 5 else -1)
        samples = replace(each.numbers.samples, inputs={"signal:mine/recorded": (push,)})
        return replace(each, numbers=replace(each.numbers, samples=samples))

    lessons = map(signalled, history(300, stormy))
    transfer.store_lessons([part for each in lessons for part in as_released(each)])
    run = heir()
    assert forecasts(play(run))[0] > 0.65
    found = run.desk.recall.weight("bull", "signal:mine/recorded")
    assert (found.markets, found.right, found.estimate.chance) == (300, 240, 1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"log_odds": [0.0]}, "a value for each of decision_ids"),
        ({"days_left": []}, "a value for each of decision_ids"),
        ({"inputs": {"news/recorded": [1.0, 2.0, 3.0]}}, "a value for each of decision_ids"),
        ({"offsets": [0.0, 1e9]}, "log-odds within"),
        ({"inputs": {"news/recorded": [1.0, float("nan")]}}, "log-odds within"),
        ({"log_odds": ["high", 0]}, "samples.log_odds.0"),
        ({"inputs": [1, 2]}, "samples.inputs"),
    ],
)
def test_malformed_samples_are_refused_by_line_and_cause(tmp_path, damage, cause):
    path = tmp_path / "lessons.jsonl"
    transfer.write_lessons([lesson(number, STORM, 1.0, decisions=2) for number in (1, 2)], path)
    good, bad = map(json.loads, path.read_text().splitlines())
    bad["numbers"]["samples"] |= damage
    path.write_text(f"{json.dumps(good)}\n{json.dumps(bad)}\n")
    with pytest.raises(engine.InputError, match=f"line 2: numbers.*{cause}"):
        engine.import_lessons(path)
    assert engine.list_lessons() == []
