import threading
import time
from itertools import islice

import pytest

from swarmdesk import engine
from swarmdesk.core.cells import parse_time
from swarmdesk.core.times import iso
from swarmdesk.engine.schedules.tables import ScheduleRow
from swarmdesk.engine.schedules.timing import slots_from


def done(name):
    return [slot.run_id for slot in engine.schedule_history(name) if slot.status == "done"]


def test_the_second_run_cites_a_lesson_from_the_first():
    stop = threading.Event()
    service = threading.Thread(target=engine.serve, args=(0, stop))
    service.start()
    try:
        engine.add_schedule("often", every="1s", agents=50, ticks=20)
        deadline = time.time() + 120
        while len(done("often")) < 2 and time.time() < deadline:
            time.sleep(0.2)
        with pytest.raises(engine.InputError, match="Another"):
            engine.serve(0)
    finally:
        stop.set()
        service.join()
    first, second = done("often")[:2]
    assert [engine.get_run(run).seed for run in (first, second)] == [0, 1]
    recalled = engine.explain(second, 1).recalled
    assert {lesson.run_id for each in recalled for lesson in each.lessons} == {first}


@pytest.mark.parametrize(
    ("cron", "days"),
    [
        ("0 9 * * 1", ["06-01", "06-08", "06-15"]),
        ("0 9 * * 0", ["06-07", "06-14", "06-21"]),
        ("0 9 * * fri-sun", ["06-05", "06-06", "06-07"]),
        ("0 9 3 * 1", ["06-01", "06-03", "06-08"]),
    ],
)
def test_cron_days_mean_what_they_mean_to_cron(cron, days):
    slots = slots_from(ScheduleRow(cron=cron), parse_time("2026-06-01", "a Monday"))
    assert [iso(slot) for slot in islice(slots, 3)] == [f"2026-{day}T09:00:00Z" for day in days]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either"),
        ({"every": "soon"}, "s, m, h or d"),
        ({"cron": "61 * * * *"}, "61"),
        ({"cron": "0 0 30 2 *"}, "never"),
        ({"every": "1h", "overrides": {"crowd.agent": 5}}, "crowd.agents"),
    ],
)
def test_a_bad_schedule_is_refused_and_not_stored(arguments, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.add_schedule("bad", **arguments)
    assert engine.list_schedules() == []
