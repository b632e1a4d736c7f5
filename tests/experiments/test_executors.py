"""Real processes and a real Dask cluster on loopback."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from swarmdesk import engine
from swarmdesk.core.errors import InputError
from swarmdesk.engine.experiments import workers
from swarmdesk.engine.experiments.launch import experiment, resume_experiment
from swarmdesk.engine.experiments.store import list_experiments
from swarmdesk.engine.tuning.tune import replay_tuning, tune

pytestmark = pytest.mark.further

SMALL = {"agents": 50, "ticks": 20}
ARMS = {"vary": {"memory.journal": ["", "kept"]}, "seeds": 4, "fresh": True, **SMALL}


def result(found):
    return found.arms, found.comparisons


def test_a_cluster_equals_local_processes_even_when_a_worker_is_killed(tmp_path):
    engine.simulate(seed=9, agents=50, ticks=30, overrides={"memory.journal": "kept"})
    alone = result(experiment(workers=1, **ARMS))
    assert result(experiment(workers=2, **ARMS)) == alone

    elsewhere = tmp_path / "their home"
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            env={"SWARMDESK_HOME": str(elsewhere)},
            local_directory=str(tmp_path),
        ) as cluster,
    ):
        address, killed = cluster.scheduler_address, []
        assert result(experiment(scheduler=address, **ARMS)) == alone

        def kill_a_busy_worker(stage, done, total):
            states = list(cluster.scheduler.workers.values())
            busy = [state.pid for state in states if state.processing]
            if stage == "Runs" and done >= 2 and busy and not killed:
                killed.append(busy[0])
                psutil.Process(busy[0]).kill()

        assert result(experiment(scheduler=address, progress=kill_a_busy_worker, **ARMS)) == alone
        assert killed

        sizes = {"updates": 3, "batch": 2, "group": 2, "test_seeds": 2}
        tuned = tune(out=tmp_path / "a.toml", scheduler=address, **sizes, **SMALL)
    assert replay_tuning(tuned.log, out=tmp_path / "b.toml", workers=1).settings == tuned.settings
    assert not elsewhere.exists()


def test_a_killed_command_leaves_no_worker_and_resumes_to_the_same_result():
    words = "experiment --vary desk.kelly=0.1,0.5 --seeds 6 --agents 50 --ticks 20 --workers 2"
    command = [sys.executable, "-P", "-c", "from swarmdesk.cli.main import main; main()"]
    with subprocess.Popen([*command, *words.split()]) as process:
        while process.poll() is None and not any(each.runs_done for each in list_experiments()):
            time.sleep(0.05)
        children = psutil.Process(process.pid).children()
        process.kill()
    deadline = time.monotonic() + 30
    while any(map(is_alive, children)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(children) >= 2 and not any(map(is_alive, children))
    assert list_experiments()[0].status == "interrupted"
    resumed = resume_experiment(workers=1)
    whole = experiment(vary={"desk.kelly": [0.1, 0.5]}, seeds=6, workers=1, fresh=True, **SMALL)
    assert result(resumed) == result(whole)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            experiment(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}", **ARMS)
    assert list_experiments() == []


def test_the_findings_page_comes_out_whole_and_the_same_again(tmp_path):
    script = Path(__file__).parents[2] / "benchmarks" / "findings" / "run.py"
    pack, page = tmp_path / "pack", tmp_path / "findings.md"
    engine.export_run(engine.simulate(agents=50, ticks=30).run_id, pack)
    sizes = ["--seeds", "2", "--agents", "20", "--ticks", "10", "--markets", "24", "--workers", "1"]
    command = [sys.executable, script, pack, *sizes, "--out", page, "--home", tmp_path / "kept"]
    subprocess.run(command, check=True)
    text = page.read_text()
    for arm in ("shuffled", "numbers", "open-floor", "debate, ring", "reddit alone", "sharpen"):
        assert f"| `{arm}` |" in text
    assert str(tmp_path) not in text
    subprocess.run(command, check=True)
    assert page.read_text() == text
