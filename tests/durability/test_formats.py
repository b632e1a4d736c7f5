"""`homes/` holds a database of each format, never remade: every version must open them."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlmodel import SQLModel

from swarmdesk import engine
from swarmdesk.core import schema
from swarmdesk.core.database import database
from swarmdesk.report.document import write_report

HOMES = sorted((Path(__file__).parent / "homes").glob("*.db.gz"))


def restore(stored, home):
    home.mkdir()
    (home / "swarmdesk.db").write_bytes(gzip.decompress(stored.read_bytes()))
    return home / "swarmdesk.db"


def test_the_migrations_make_the_tables_that_the_code_uses():
    assert all(getattr(engine, name) for name in engine.__all__)  # which imports every table
    with database().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
    assert ScriptDirectory(schema.MIGRATIONS).get_current_head() == schema.REVISION
    assert any(HOMES[0].parent.glob(f"{schema.REVISION}*"))


@pytest.mark.parametrize("stored", HOMES, ids=lambda path: path.name)
def test_a_stored_home_opens_whole(stored, home, tmp_path):
    with closing(sqlite3.connect(restore(stored, home))) as raw:
        digests = dict(raw.execute("SELECT run_id, digest FROM runs"))
        texts = sorted(text for (text,) in raw.execute("SELECT lesson FROM lessons"))
    runs = engine.list_runs()
    assert {run.run_id: run.digest for run in runs} == digests
    assert {run.world for run in runs} == {"simulated", "recorded"}
    for run in runs:
        assert engine.explain(run.run_id).ruling
        assert engine.export_run(run.run_id, tmp_path / run.run_id)
    write_report(runs[0].run_id, tmp_path / "report.html")
    assert sorted(lesson.lesson for lesson in engine.list_lessons(limit=10_000)) == texts
    assert engine.search_lessons("election")
    assert [slot.status for slot in engine.schedule_history("nightly")] == ["done"]
    assert engine.schedule_report("nightly").runs
    (experiment,) = engine.list_experiments()
    assert engine.get_experiment(experiment.experiment_id).comparisons


def test_a_home_from_a_newer_version_is_refused_untouched(home):
    path = restore(HOMES[-1], home)
    with closing(sqlite3.connect(path)) as raw, raw:
        raw.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    for command in (engine.list_runs, lambda: engine.simulate(agents=5, ticks=1)):
        with pytest.raises(engine.InputError, match="newer swarmdesk"):
            command()
    assert path.read_bytes() == before
    assert {each.name for each in home.iterdir()} <= {"swarmdesk.db", "schema.lock"}
