"""Real processes, really killed."""

import random
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

from swarmdesk import engine
from swarmdesk.core.cells import parse_time

pytestmark = pytest.mark.further

COMMAND = Path(sys.executable).with_name("swarmdesk")
SMALL = {"agents": 100, "ticks": 40}
# Starts a run for each line, kills it after so many seconds of ticks, and prints how long it lived.
# The runs are forks, which spares each the imports.
KILLER = f"""
import multiprocessing, sys, time
from swarmdesk.engine import simulate
from swarmdesk.engine.runs import runner

runner.CHECKPOINT_SECONDS, runner.CHECKPOINT_SHARE = 0.05, 0.5
forks = multiprocessing.get_context("fork")
def progress(stage, done, total):
    if (stage, done) == ("Ticks", 0):
        ticking.set()
for seconds in sys.stdin:
    ticking = forks.Event()
    victim = forks.Process(target=lambda: simulate(**{SMALL}, progress=progress))
    victim.start()
    assert ticking.wait(300)
    started = time.perf_counter()
    victim.join(float(seconds))
    victim.kill()
    victim.join()
    print(time.perf_counter() - started, flush=True)
"""


def run_and_kill(killer, seconds):
    print(seconds, file=killer.stdin, flush=True)
    return float(killer.stdout.readline())


def found(run):
    return sorted(each.lesson for each in engine.list_lessons(run=run.run_id, limit=10_000))


def test_a_run_killed_at_fifty_moments_resumes_to_the_same_digest():
    whole = engine.simulate(**SMALL)
    luck, stopped_at = random.Random(0), set()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER], **pipes) as killer:
        length = run_and_kill(killer, 300)
        for _ in range(50):
            run_and_kill(killer, luck.uniform(0, length))
            stopped_at.add(engine.get_run().ticks)
            run = engine.resume_run()
            assert (run.digest, run.pnl, found(run)) == (whole.digest, whole.pnl, found(whole))
            assert engine.search_lessons("election", run=run.run_id)
    assert len(stopped_at) > 10


def test_a_disk_that_fills_up_loses_nothing(home):
    earlier = engine.simulate(**SMALL)
    room = sum(path.stat().st_size for path in home.glob("swarmdesk.db*")) + 300_000
    full = subprocess.run(
        [COMMAND, "simulate", "--agents", "100", "--ticks", "400"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 1
    assert "runs resume" in full.stderr and "Traceback" not in full.stderr
    stopped, kept = engine.list_runs()
    assert kept == earlier and 0 < stopped.ticks < 400
    assert engine.search_lessons("election", run=earlier.run_id)
    ticks = stopped.ticks + 5
    resumed = engine.resume_run(overrides={"run.ticks": ticks})
    assert resumed.digest == engine.simulate(agents=100, ticks=ticks).digest


def test_a_service_killed_at_random_repeats_no_slot_and_loses_none():
    engine.simulate(agents=20, ticks=20)
    engine.add_schedule("often", every="1s", agents=20, ticks=20, seed=1)
    luck = random.Random(0)
    while len(engine.schedule_history("often")) < 100:
        with subprocess.Popen([COMMAND, "serve", "--port", "0"]) as service:
            try:
                deadline = time.time() + luck.uniform(1, 20)
                if luck.random() < 0.3:
                    assert engine.backtest("sample", agents=20).status == "done"
                assert engine.search_lessons("election")
                time.sleep(max(0, deadline - time.time()))
            finally:
                service.kill()
    engine.run_due()

    history = engine.schedule_history("often")
    due = [parse_time(slot.slot, "slot") for slot in history]
    assert due == list(range(due[0], due[0] + len(due)))
    assert {slot.status for slot in history} <= {"done", "missed", "skipped"}
    runs = [run for run in engine.list_runs()[::-1] if run.journal == "often"]
    assert [run.run_id for run in runs] == [each.run_id for each in history if each.run_id]
    assert [(run.seed, run.status) for run in runs] == [(n + 1, "done") for n in range(len(runs))]
    assert len(runs) >= 5
