"""Debian's PostgreSQL and `chroma run`, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from builders import work_next_slot
from visiting import both_show, shown

from swarmdesk import engine
from swarmdesk.core import locks
from swarmdesk.core.database import database, snapshot
from swarmdesk.engine.schedules.slots import SERVICE_LOCK

pytestmark = pytest.mark.further


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def postgres(server):
    return server.url


@pytest.fixture
def server():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=desk", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "-l", "log", "start")
        try:
            yield SimpleNamespace(
                url=f"postgresql://desk@127.0.0.1:{port}/postgres",
                restart=lambda: run("pg_ctl", "-m", "fast", "-l", "log", "restart"),
            )
            database().dispose()
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def chroma(tmp_path):
    port = free_port()
    program, url = Path(sys.executable).with_name("chroma"), f"http://127.0.0.1:{port}"
    command = [program, "run", "--path", tmp_path / "chroma", "--host", "127.0.0.1"]
    with subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                try:
                    httpx.get(f"{url}/api/v2/heartbeat", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.1)
            yield url
        finally:
            server.kill()


def a_working_day(folder):
    """What each kind of command returns, less ids and times."""
    shared = {"agents": 100, "ticks": 40, "overrides": {"memory.journal": "desk"}}
    runs = [engine.simulate(seed=seed, **shared) for seed in (1, 2)]
    runs.append(engine.fork_run(at=20, overrides={"debate.rounds": 0}))
    runs.append(engine.resume_run(overrides={"run.ticks": 45}))
    engine.export_run(runs[0].run_id, folder)
    runs.append(engine.backtest(folder, agents=20))
    engine.add_schedule("nightly", every="1d", agents=20, ticks=20)
    runs += [engine.get_run(slot.run_id) for slot in engine.run_due()]
    engine.delete_run(runs[-1].run_id)
    lessons = engine.search_lessons("election", journal="desk", limit=3)
    assert len(runs) == 6 and lessons
    return (
        [(run.digest, run.pnl, run.lessons, run.decisions) for run in runs],
        [lesson.score for lesson in lessons],
        engine.explain(runs[1].run_id).ruling,
    )


def test_the_servers_give_what_the_embedded_stores_give(postgres, chroma, tmp_path, monkeypatch):
    embedded = a_working_day(tmp_path / "first")
    monkeypatch.setenv("SWARMDESK_DATABASE_URL", postgres)
    monkeypatch.setenv("SWARMDESK_CHROMA_URL", chroma)
    monkeypatch.setenv("SWARMDESK_HOME", str(tmp_path / "one machine"))
    assert a_working_day(tmp_path / "second") == embedded
    assert not (tmp_path / "one machine" / "swarmdesk.db").exists()
    assert not (tmp_path / "one machine" / "index").exists()

    seen = []

    def look_from_another_machine(stage, done, total):
        if (stage, done) == ("Ticks", 1):
            with monkeypatch.context() as elsewhere:
                elsewhere.setenv("SWARMDESK_HOME", str(tmp_path / "another"))
                seen.append(engine.get_run().status)

    engine.simulate(agents=20, ticks=2, progress=look_from_another_machine)
    assert seen == ["running"]


def test_a_service_takes_its_lock_again_after_a_restart(server, monkeypatch):
    def is_soon_served():
        return any(time.sleep(0.1) or locks.is_held(SERVICE_LOCK) for _ in range(200))

    monkeypatch.setenv("SWARMDESK_DATABASE_URL", server.url)
    with ThreadPoolExecutor(1) as pool:
        service = pool.submit(engine.serve, stop := threading.Event())
        try:
            assert is_soon_served()
            server.restart()
            assert is_soon_served()
        finally:
            stop.set()
    service.result()


def test_a_service_stops_if_another_took_its_lock_in_a_restart(server, monkeypatch):
    @contextmanager
    def overtaken():
        server.restart()
        with locks.holding(SERVICE_LOCK, ""):
            yield

    monkeypatch.setenv("SWARMDESK_DATABASE_URL", server.url)
    with pytest.raises(engine.InputError, match="Another"):
        engine.serve(beside=overtaken())


def test_the_dashboard_and_the_report_read_from_the_servers(
    postgres, chroma, tmp_path, monkeypatch
):
    monkeypatch.setenv("SWARMDESK_DATABASE_URL", postgres)
    monkeypatch.setenv("SWARMDESK_CHROMA_URL", chroma)
    engine.add_schedule("nightly", every="1d", agents=60, ticks=24)
    work_next_slot("nightly")
    run = engine.get_run()
    with snapshot(), ThreadPoolExecutor(1) as elsewhere:
        assert engine.list_runs() == [run]
        elsewhere.submit(engine.fork_run, at=23, overrides={"debate.rounds": 0}).result()
        assert engine.list_runs() == [run]
    served, _ = both_show(run.run_id, tmp_path / "r.html")
    assert "debate.rounds From 2 to 0" in served
    assert "schedule nightly" in shown("/positions")
    question = engine.list_lessons(run=run.run_id)[0].question
    assert question in shown(f"/lessons?q={question}").partition("Nearest first")[2]
    assert not (tmp_path / "home" / "swarmdesk.db").exists()
