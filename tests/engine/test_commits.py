"""Quick ticks share a transaction, which must change nothing that is stored."""

import sqlite3
from contextlib import closing

import pytest

from swarmdesk import engine
from swarmdesk.engine.runs import runner

SMALL = {"agents": 60, "ticks": 20}


def committed_before_each_tick(**options):
    seen = []

    def progress(stage, done, total):
        if stage == "Ticks":
            seen.append(engine.get_run().ticks)

    engine.simulate(progress=progress, **options)
    return seen


def stored(home):
    """The rows of every table that is filed by run."""
    with closing(sqlite3.connect(home / "swarmdesk.db")) as database:
        tables = database.execute(
            "SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE c.name = 'run'"
        ).fetchall()
        return {name: database.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in tables}


def test_the_record_is_the_same_however_ticks_are_grouped(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "new_run_id", lambda: "0123456789ab")
    records, totals = [], []
    for seconds, committed in ((0, list(range(21))), (1e9, [0, *[1] * 19, 20])):
        monkeypatch.setenv("SWARMDESK_HOME", str(home := tmp_path / str(seconds)))
        monkeypatch.setattr(runner, "COMMIT_SECONDS", seconds)
        monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 1e9)
        assert committed_before_each_tick(**SMALL) == committed
        records.append(stored(home))
        totals.append(engine.get_run().model_dump(include={"lessons", "agent_rounds", "digest"}))
    assert totals[0] == totals[1] and totals[0]["lessons"]
    assert records[0] == records[1] and sum(map(bool, records[0].values())) >= 10


def test_a_tick_that_fails_loses_none_of_those_before_it(monkeypatch):
    usual = runner.tick

    def failing(run):
        if run.ticks == 7:
            raise ZeroDivisionError
        return usual(run)

    monkeypatch.setattr(runner, "COMMIT_SECONDS", 1e9)
    monkeypatch.setattr(runner, "tick", failing)
    with pytest.raises(ZeroDivisionError):
        engine.simulate(**SMALL)
    assert (engine.get_run().status, engine.get_run().ticks) == ("failed", 7)
