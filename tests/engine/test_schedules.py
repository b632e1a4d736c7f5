import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import psutil
import pytest
import scripted
from builders import work_next_slot
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401

from swarmdesk import engine
from swarmdesk.agents.models import recording
from swarmdesk.core import locks
from swarmdesk.core.cells import parse_time
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.scoring import Forecast, Result, tabulate
from swarmdesk.engine.analysis.significance import reading
from swarmdesk.engine.schedules import slots
from swarmdesk.engine.schedules.registry import change_schedule, find_schedule
from swarmdesk.engine.schedules.report import _skill, _Unit
from swarmdesk.engine.schedules.tables import ScheduleRow
from swarmdesk.engine.schedules.timing import slots_from

COMMAND = Path(sys.executable).with_name("swarmdesk")
HOUR = 3_600
WORKER = "swarmdesk.engine.schedules.worker"
BY_MODEL = {"world.opening_markets": 2, "debate.rounds": 0, "llm.roles": "manager"}


def statuses(name):
    return [slot.status for slot in engine.schedule_history(name)]


def done(name):
    return [slot.run_id for slot in engine.schedule_history(name) if slot.status == "done"]


def wait_until(condition, seconds=180):
    deadline = time.time() + seconds
    while not condition():
        assert time.time() < deadline
        time.sleep(0.05)


@contextmanager
def serving(**options):
    stop = threading.Event()
    service = threading.Thread(target=engine.serve, args=(stop,), kwargs=options)
    service.start()
    try:
        yield
    finally:
        stop.set()
        service.join()


@pytest.mark.further
def test_a_service_takes_up_changes_and_outlives_a_failure(tmp_path):
    alarm = tmp_path / "alarm"
    with serving(on_failure=f'echo "$SWARMDESK_SCHEDULE: $SWARMDESK_ERROR" >> {alarm}'):
        nowhere = [{"kind": "news", "tick": 1, "market": "$(exit 3)"}]
        engine.add_schedule("broken", every="1h", overrides={"interventions": nowhere})
        engine.add_schedule("often", every="1s", agents=50, ticks=20)
        wait_until(lambda: len(done("often")) >= 2)
        with pytest.raises(engine.InputError, match="Another"):
            engine.serve()
        assert engine.run_due() == []
        engine.pause_schedule("often")
        wait_until(lambda: "running" not in statuses("often"))
        paused = statuses("often")
        time.sleep(1.5)
        assert statuses("often") == paused
    assert statuses("broken") == ["failed"]
    assert alarm.read_text().startswith("broken: ") and "$(exit 3)" in alarm.read_text()
    assert engine.service_health().failing == ["broken"]
    first, second = done("often")[:2]
    assert [engine.get_run(run).seed for run in (first, second)] == [0, 1]
    recalled = engine.explain(second, 1).recalled
    assert {lesson.run_id for each in recalled for lesson in each.lessons} == {first}


@pytest.mark.further
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_finishes_what_a_signal_interrupted(stop):
    whole = engine.simulate(agents=100, ticks=150)
    engine.add_schedule("daily", every="1d", agents=100, ticks=150)
    with subprocess.Popen([COMMAND, "serve", "--port", "0"]) as service:
        try:
            wait_until(lambda: (run := engine.get_run()).run_id != whole.run_id and run.ticks > 3)
            workers = psutil.Process(service.pid).children()
        finally:
            os.kill(service.pid, stop)
    assert service.returncode == (0 if stop == signal.SIGTERM else -stop)
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers), 10)
    assert statuses("daily") == ["interrupted"]
    assert [slot.status for slot in engine.run_due()] == ["done"]
    assert [run.digest for run in engine.list_runs()] == [whole.digest] * 2


@pytest.mark.further
def test_a_shutdown_that_reaches_the_worker_first_fails_no_slot():
    engine.add_schedule("daily", every="1d", agents=100, ticks=5_000)
    with serving():
        wait_until(lambda: any(run.ticks for run in engine.list_runs()))
        (worker,) = [each for each in psutil.Process().children() if WORKER in each.cmdline()]
        worker.terminate()
        wait_until(lambda: not worker.is_running() or worker.status() == "zombie")
        time.sleep(0.5)
    assert statuses("daily") == ["interrupted"]
    engine.pause_schedule("daily")
    with serving():
        wait_until(lambda: locks.is_held(slots.SERVICE_LOCK))
        assert statuses("daily") == ["interrupted"]


@pytest.mark.further
def test_a_slot_that_hangs_fails_and_a_slow_one_that_ticks_does_not(tmp_path):
    (code := tmp_path / "slow.py").write_text(
        "import time\ndef nap(ctx, seconds=0): time.sleep(seconds)\n"
    )
    for name, seconds in (("hung", 3_600), ("slow", 2)):
        strategy = {"strategy.name": f"{code}:nap", "strategy.params.seconds": seconds}
        engine.add_schedule(name, every="1h", agents=10, ticks=15, overrides=strategy)
    engine.simulate(agents=10, ticks=1)  # so that no slot has to compile
    hung, slow = engine.run_due(timeout="25s")
    assert (hung.status, slow.status) == ("failed", "done")
    assert "25 s without a tick" in hung.error


@pytest.mark.further
def test_a_cap_that_a_resume_has_raised_stays_raised():
    with scripted.serving() as server:
        capped = server.settings | BY_MODEL | {"spending.calls": 1}
        engine.add_schedule("paid", every="1h", advance=2, agents=20, overrides=capped)
        with pytest.raises(engine.InputError, match=r"spending\.calls"):
            work_next_slot("paid")
        engine.resume_run(overrides={"spending.calls": 1_000})
        work_next_slot("paid")
    assert (engine.get_run().ticks, engine.get_run().status) == (4, "done")


def test_a_runs_replies_go_with_it_and_its_fork_keeps_its_own():
    with scripted.serving() as server:
        settings = server.settings | BY_MODEL
        engine.add_schedule("paid", every="1h", agents=20, ticks=2, keep=1, overrides=settings)
        work_next_slot("paid")
        first = engine.get_run()
        fork = engine.fork_run(at=1)
        work_next_slot("paid")
    second = engine.delete_run("last")
    assert first.llm.calls and second.llm.calls and engine.get_run(first.run_id) == first
    assert [recording.spent(run.run_id).calls for run in (first, second)] == [0, 0]
    assert engine.fork_run(fork.run_id, at=0).digest == first.digest


def test_a_what_if_runs_a_seed_a_slot_and_promises_no_score(tmp_path):
    scenario = tmp_path / "bridge.toml"
    scenario.write_text('[world]\nquestion = "Will the bridge open?"\nseeds = 3\n')
    engine.add_schedule("bridge", every="1h", scenario=scenario, agents=20, ticks=3, keep=1)
    scenario.unlink()
    work_next_slot("bridge")
    work_next_slot("bridge")
    assert [run.what_if.seeds for run in engine.list_runs()] == [[1], [0]]
    assert engine.schedule_report("bridge").trend == "never scored"


def test_only_the_latest_due_slot_runs_and_the_others_say_why():
    engine.add_schedule("hourly", every="1h")
    start = find_schedule("hourly").created_at
    first = slots.claim_slot(find_schedule("hourly"), start)
    slots.change_slot(first, status="done", started_at=start, ended_at=start + 2 * HOUR + 5)
    stale = find_schedule("hourly")
    assert slots.claim_slot(stale, start + 5 * HOUR + 9).seed == 1
    assert slots.claim_slot(stale, start + 5 * HOUR + 9) is None
    assert statuses("hourly") == ["done", "skipped", "skipped", "missed", "missed", "interrupted"]


def test_a_long_absence_is_counted_and_not_listed():
    engine.add_schedule("fast", every="1s")
    slots.claim_slot(find_schedule("fast"), find_schedule("fast").created_at + 50_000)
    history = engine.schedule_history("fast")
    assert (len(history), history[0].error) == (10_001, "40,000 more were missed before it")


def test_no_slot_falls_due_during_a_pause():
    engine.add_schedule("hourly", every="1h")
    then = int(time.time()) - 10 * HOUR - 60
    change_schedule("hourly", created_at=then, due_from=then)
    assert engine.pause_schedule("hourly").next_slot is None
    assert slots.claim_slot(find_schedule("hourly"), int(time.time())) is None
    assert engine.resume_schedule("hourly").next_slot == iso(then + 11 * HOUR)


def test_a_long_lived_run_is_the_run_that_one_go_would_make():
    engine.add_schedule("slow", every="1h", advance=12, agents=50, keep=1)
    for _ in range(3):
        work_next_slot("slow")
    (run,) = engine.list_runs()
    whole = engine.simulate(agents=50, ticks=36)
    assert (run.ticks, run.digest, run.skill) == (36, whole.digest, whole.skill)
    assert done("slow") == [run.run_id] * 3
    report = engine.schedule_report("slow")
    assert (report.unit, report.units) == ("events", run.scored_events)
    assert report.skill.value == pytest.approx(run.skill)
    for lesson in engine.list_lessons(run=run.run_id):
        assert engine.explain(run.run_id, lesson.decision_id).market_id == lesson.market_id


@pytest.mark.parametrize(
    ("price", "events", "verdict"), [(0.95, 12, "luck"), (0.5, 12, "better"), (0.5, 6, "few")]
)
def test_a_schedule_of_favourites_that_all_came_in_may_be_luck(price, events, verdict):
    """Twelve 95¢ favourites all win 54% of the time, and twelve coins once in 4,096."""
    sample = tabulate([Forecast("m", price, 0.99)], {"m": Result("m", 1.0)})
    units = [_Unit(0.01**2, (1 - price) ** 2, 1, lambda: sample)] * events
    skill = _skill(units)
    assert skill.value == pytest.approx(1 - 0.01**2 / (1 - price) ** 2)
    assert reading(skill.interval, events) == verdict


@pytest.mark.further
def test_a_live_schedule_trades_what_it_polls_and_waits_out_an_outage(polymarket, monkeypatch):
    polymarket.add(1, endDate="2099-01-01T00:00:00Z")
    polymarket.books[token(1)] = book([(0.39, 900)], [(0.41, 900)])
    pack = engine.add_schedule("real", every="1h", watch=["bridge-1"], agents=20).source
    work_next_slot("real")
    work_next_slot("real")
    run = engine.get_run()
    assert (run.world, run.ticks, run.decisions) == ("live", 2, 2)

    with monkeypatch.context() as outage:
        outage.setattr(polymarket, "trouble", lambda path, query: 503)
        with pytest.raises(engine.InputError, match="nothing was traded"):
            work_next_slot("real")
    assert (engine.get_run().decisions, "was down" in engine.get_run().error) == (2, True)

    polymarket.markets["1"] |= {"closed": True, "outcomePrices": '["1", "0"]'}
    work_next_slot("real")
    run = engine.get_run()
    assert (run.ticks, run.resolved, run.error, len(engine.list_runs())) == (3, 1, "", 1)
    replayed = engine.backtest(pack, agents=20)
    assert run.lessons and replayed.resolved == 1
    assert run.evaluation.assumptions.depth is replayed.evaluation.assumptions.depth is None

    change_schedule("real", run_id=None)  # as when its past no longer comes out the same
    work_next_slot("real")
    assert [each.ticks for each in engine.schedule_report("real").runs] == [4]


@pytest.mark.further
def test_retention_keeps_summaries_lessons_and_the_decisions_that_they_cite():
    engine.add_schedule("tidy", every="1h", agents=50, ticks=25, keep=2)
    work_next_slot("tidy")
    first = engine.get_run()
    lessons = engine.list_lessons(run=first.run_id)
    shown = {each.decision_id for each in lessons}
    behind = {seen.decision_id for each in lessons for seen in each.numbers.observations} - {None}
    assert behind - shown
    cited = {number: engine.explain(first.run_id, number) for number in shown | behind}
    uncited = min(set(range(1, first.decisions)) - set(cited))
    work_next_slot("tidy")
    assert engine.explain(first.run_id, uncited)
    work_next_slot("tidy")
    with pytest.raises(engine.InputError, match="pruned"):
        engine.explain(first.run_id, uncited)
    assert cited and {number: engine.explain(first.run_id, number) for number in cited} == cited
    assert engine.get_run(first.run_id) == first
    assert engine.list_lessons(run=first.run_id) == lessons
    assert engine.fork_run(first.run_id, at=0).digest == first.digest

    report, runs = engine.schedule_report("tidy"), [engine.get_run(run) for run in done("tidy")]
    ours = sum(run.brier * run.scored for run in runs)
    theirs = sum(run.market_brier * run.scored for run in runs)
    assert report.skill.value == pytest.approx(1 - ours / theirs)
    assert report.pnl == pytest.approx(sum(run.pnl for run in runs))
    assert (report.trend, report.verdict) == ("too early to tell", "few")
    assert report.events == sum(run.scored_events for run in runs)

    engine.remove_schedule("tidy")
    assert (engine.list_schedules(), len(engine.list_runs())) == ([], 4)


@pytest.mark.parametrize(
    ("cron", "start", "times"),
    [
        ("0 9 * * *", "2026-03-28", ["03-28T08:00", "03-29T07:00", "03-30T07:00"]),
        ("30 2 * * *", "2026-03-28", ["03-28T01:30", "03-29T01:30", "03-30T00:30"]),
        ("30 2 * * *", "2026-10-24", ["10-24T00:30", "10-25T00:30", "10-26T01:30"]),
        ("30 * * * *", "2026-10-25", ["10-25T00:30", "10-25T01:30", "10-25T02:30"]),
    ],
)
def test_a_time_of_day_comes_once_when_the_clocks_change(cron, start, times):
    found = slots_from(ScheduleRow(cron=cron, timezone="Europe/Paris"), parse_time(start, "start"))
    assert [iso(slot) for slot in islice(found, 3)] == [f"2026-{each}:00Z" for each in times]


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
    found = slots_from(ScheduleRow(cron=cron), parse_time("2026-06-01", "a Monday"))
    assert [iso(slot) for slot in islice(found, 3)] == [f"2026-{day}T09:00:00Z" for day in days]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either"),
        ({"every": "soon"}, "s, m, h or d"),
        ({"cron": "61 * * * *"}, "61"),
        ({"cron": "0 0 30 2 *"}, "never"),
        ({"cron": "0 9 * * *", "timezone": "Paris"}, "Europe/Paris"),
        ({"every": "1h", "advance": 0}, "--advance"),
        ({"every": "1h", "watch": ["a b?"]}, "slug"),
        ({"every": "1h", "watch": ["bridge"], "ticks": 4}, "real markets"),
        ({"every": "1h", "keep": -1}, "--keep"),
        ({"every": "1h", "overrides": {"crowd.agent": 5}}, "crowd.agents"),
    ],
)
def test_a_bad_schedule_is_refused_and_not_stored(arguments, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.add_schedule("bad", **arguments)
    assert engine.list_schedules() == []


@pytest.mark.parametrize(
    ("cron", "times"),
    [
        ("0 0 1 jan-dec/3 *", ["2026-01-01T00:00", "2026-04-01T00:00", "2026-07-01T00:00"]),
        ("0 0 1 feb/4,3 *", ["2026-02-01T00:00", "2026-03-01T00:00", "2026-06-01T00:00"]),
        ("*/60 * * * *", ["2026-01-01T00:00", "2026-01-01T01:00", "2026-01-01T02:00"]),
        ("5 */24 * * *", ["2026-01-01T00:05", "2026-01-02T00:05", "2026-01-03T00:05"]),
        ("0 0 last * *", ["2026-01-31T00:00", "2026-02-28T00:00", "2026-03-31T00:00"]),
    ],
)
def test_steps_mean_what_they_mean_to_cron(cron, times):
    schedule = ScheduleRow(name="", every=None, cron=cron, source="", settings={}, next_seed=0)
    due = islice(slots_from(schedule, parse_time("2026-01-01", "")), 3)
    assert [iso(each)[:16] for each in due] == times
