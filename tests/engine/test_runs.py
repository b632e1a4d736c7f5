import pytest

from swarmdesk import engine
from swarmdesk.engine.store import reader, tables

SMALL = {"agents": 60, "ticks": 30}


def test_a_comparison_names_the_change_and_pairs_the_skill():
    parent = engine.simulate(**SMALL)
    fork = engine.fork_run(at=10, overrides={"debate.rounds": 0})
    found = engine.compare_runs(parent.run_id, fork.run_id)
    assert [(each.key, each.second) for each in found.settings] == [("debate.rounds", 0)]
    assert not found.same_digest
    assert found.diverged_at >= engine.explain(engine.simulate(agents=60, ticks=10).run_id).time
    assert found.paired_skill.markets == parent.scored
    assert found.paired_skill.difference == pytest.approx(fork.skill - parent.skill)

    alike = engine.compare_runs(parent.run_id, parent.run_id)
    assert (alike.same_digest, alike.diverged_at) == (True, None)
    assert alike.paired_skill.interval == (0, 0)
    other_world = engine.simulate(seed=1, **SMALL)
    assert engine.compare_runs(parent.run_id, other_world.run_id).paired_skill is None


def test_deleting_a_run_leaves_its_lessons_and_other_runs():
    kept, gone = engine.simulate(**SMALL), engine.simulate(seed=1, **SMALL)
    row, lessons = reader.find_run(gone.run_id), engine.list_lessons(journal=gone.journal)
    engine.delete_run(gone.run_id)
    assert engine.list_runs() == [kept]
    assert reader.rows(tables.TranscriptRow, row) == []
    assert lessons and engine.list_lessons(journal=gone.journal) == lessons
