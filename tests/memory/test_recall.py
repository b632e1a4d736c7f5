import math
import pickle
from dataclasses import replace

import pytest
from teaching import QUESTIONS, ask, calls, history, lesson, stormy, taught

from swarmdesk.memory import model


def test_one_topics_mispricing_stays_off_the_others():
    recall = taught(history(600, stormy))
    found = {topic: ask(recall, questions[0]) for topic, questions in QUESTIONS.items()}
    weather = found.pop("weather")
    assert weather.shift == pytest.approx(1.5, abs=0.4)
    assert weather.markets == 150
    assert weather.right > weather.expected + 25
    assert all(abs(each.shift) < 0.15 for each in found.values())
    assert ask(recall, "Will Oslo get a thunderstorm this week?").shift > 0.5


def test_a_journal_of_one_topic_says_nothing_of_another():
    recall = taught(history(150, stormy, topics=["weather"]))
    assert ask(recall, QUESTIONS["weather"][0]).shift > 1
    assert abs(ask(recall, "Will the Senate confirm the nominee?").shift) < 0.05


@pytest.mark.parametrize(
    ("flaw", "here", "there"),
    [
        (lambda topic, base, days: base, (2.0, 4), (-2.0, 4)),
        (lambda topic, base, days: 1.0 if days < 3 else -1.0, (0.0, 1), (0.0, 30)),
    ],
)
def test_price_ranges_and_time_left_are_found_by_numbers_and_not_by_text(flaw, here, there):
    gaps = {}
    for similarity in ("text", "numbers", "both"):
        recall = taught(history(600, flaw), similarity=similarity)
        shifts = [ask(recall, QUESTIONS["space"][0], *place).shift for place in (here, there)]
        gaps[similarity] = shifts[0] - shifts[1]
    assert gaps["text"] == 0
    assert min(gaps["numbers"], gaps["both"]) > 1.2


def test_by_numbers_alone_the_wording_does_not_matter():
    recall = taught(history(200, stormy), similarity="numbers")
    assert len({ask(recall, questions[0]).shift for questions in QUESTIONS.values()}) == 1


def test_swapping_yes_and_no_mirrors_the_recall():
    def mirror(each):
        seen, outcome = each.numbers.samples, 1 - each.numbers.outcome
        return lesson(each.known_at, each.question, outcome, -seen.log_odds[0], seen.days_left[0])

    lessons = list(history(200, lambda topic, base, days: stormy(topic, base, days) + base / 2))
    plain, mirrored = taught(lessons), taught(map(mirror, lessons))
    for base in (-3, -0.7, 0, 1):
        one, other = (
            ask(recall, QUESTIONS["weather"][3], sign * base)
            for recall, sign in ((plain, 1), (mirrored, -1))
        )
        assert one.shift == pytest.approx(-other.shift, abs=2e-4)


def test_a_pattern_that_later_outcomes_contradict_fades(monkeypatch):
    good = [n % 7 > 0 for n in range(20)] * 10  # 17 of 20
    found = taught(calls(good)).record("ann")
    assert found.estimate.mean == pytest.approx(math.log(17 / 3), abs=0.15)
    monkeypatch.setattr(model, "HALF_LIFE", 20)
    lapsed = taught(calls(good + [True, True, False, False] * 20)).record("ann")
    assert (lapsed.right, lapsed.markets) == (210, 280)  # unfaded, that would be worth 1.1
    assert abs(lapsed.estimate.mean) < 0.3


def test_a_lucky_streak_proves_less_among_many_authors_who_know_nothing():
    streak, even = list(calls([True] * 6)), [True, True, False, False] * 7
    noise = [each for n in range(1, 51) for each in calls(even, f"author{n}", first=30 * n)]
    alone, among = (taught(each).record("ann").estimate.chance for each in (streak, streak + noise))
    assert among < alone / 3


def test_copies_of_one_bet_count_for_little_more_than_one():
    def shift(event):
        copies = (lesson(n, QUESTIONS["space"][0], 1.0, event=event) for n in range(20))
        return ask(taught(copies), QUESTIONS["space"][0]).shift

    assert shift("launch") < 0.25 < 1 < shift(None)


@pytest.mark.parametrize("markets", [30, 60])
def test_a_lessons_share_is_what_the_shift_loses_without_it(markets):
    lessons = [lesson(n, QUESTIONS["space"][0], float(n % 5 > 0)) for n in range(markets)]
    found = ask(taught(lessons), QUESTIONS["space"][0])
    assert len(found.shares) == 3
    for lesson_id, share in zip(found.lesson_ids, found.shares, strict=True):
        rest = taught(each for each in lessons if each.lesson_id != lesson_id)
        lost = found.shift - ask(rest, QUESTIONS["space"][0]).shift
        assert share == pytest.approx(lost, rel=0.35)  # it is of the first order only


def test_shuffled_outcomes_teach_nothing_even_where_every_price_is_wrong():
    lessons = list(history(400, lambda topic, base, days: 1 + base / 2))
    assert ask(taught(lessons), QUESTIONS["space"][0], 1).shift > 0.8
    assert abs(ask(taught(lessons, mode="shuffled"), QUESTIONS["space"][0], 1).shift) < 0.2


def test_authors_belong_to_their_world_and_recall_survives_a_checkpoint():
    streak = list(calls([True] * 9, first=900))
    assert taught(replace(each, world_id="other") for each in streak).record("ann") is None
    recall = taught([*streak, *history(60, stormy)])
    before = ask(recall, QUESTIONS["weather"][0])
    assert ask(pickle.loads(pickle.dumps(recall)), QUESTIONS["weather"][0]) == before
