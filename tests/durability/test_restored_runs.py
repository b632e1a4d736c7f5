"""Runs that go on from their record, since a replay no longer repeats it."""

import pytest
from builders import work_next_slot

from swarmdesk import engine
from swarmdesk.agents.desk.research import briefing
from swarmdesk.agents.desk.research.brief import Evidence
from swarmdesk.engine.runs import replaying
from swarmdesk.engine.runs.retention import prune_run, thin_run
from swarmdesk.engine.store import reader, tables, versions
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.report.document import write_report


@pytest.fixture
def upgrade(monkeypatch):
    """Call it to change the code's hash and, unless it is `harmless`, every forecast."""

    def gloom(view):
        yield Evidence("signal:gloom", view.origin, "gloom", "Nothing ever happens.", -1.5)

    def upgrade(harmless=False):
        monkeypatch.setattr(versions, "code_hash", lambda: "upgraded")
        if not harmless:
            monkeypatch.setattr(briefing, "ANALYSTS", (*briefing.ANALYSTS, gloom))

    return upgrade


def lengthen(run, ticks):
    return engine.resume_run(run.run_id, overrides={"run.ticks": ticks})


@pytest.mark.further
def test_it_gets_the_lessons_of_its_world_that_another_run_wrote_first():
    def simulate(seed, ticks):
        shared = {"memory.journal": "shared"}
        return engine.simulate(seed=seed, agents=20, ticks=ticks, overrides=shared)

    def taught(run):
        row = reader.find_run(run.run_id)
        recipe = reader.recipe_of(row)
        return replaying.restored(row, recipe, build_world(recipe), None).desk.recall.taught

    # Both pin the empty journal. Then the first gets ahead, and a stranger writes there too.
    first, second = simulate(0, 1), simulate(0, 1)
    learned = taught(lengthen(first, 40))
    lengthen(first, 60)
    simulate(1, 40)
    lengthen(second, 40)
    assert engine.list_lessons(run=second.run_id) == []
    assert learned and taught(second) == learned < taught(first)


def test_a_pruned_parent_is_forked_after_an_upgrade_only_from_its_start(upgrade):
    parent = engine.simulate(agents=20, ticks=6)
    prune_run(reader.find_run(parent.run_id))
    assert engine.fork_run(parent.run_id, at=3).digest == parent.digest
    upgrade()
    with pytest.raises(engine.InputError, match=f"was pruned.*runs fork {parent.run_id} --at 0"):
        engine.fork_run(parent.run_id, at=3)
    assert len(engine.list_runs()) == 2
    assert engine.fork_run(parent.run_id, at=0).ticks == 6


def test_it_resumes_again_from_its_base_as_if_it_had_not_stopped(upgrade, home, monkeypatch):
    stopped, straight = (engine.simulate(agents=20, ticks=6) for _ in range(2))
    upgrade()
    straight = lengthen(straight, 14)
    lengthen(stopped, 10)
    kept = [path.name for path in (home / "checkpoints").glob(f"{stopped.run_id}*")]
    assert kept == [f"{stopped.run_id}-base.zip"]
    monkeypatch.setattr(replaying, "restore", lambda *_: pytest.fail("It was restored again."))
    again = lengthen(stopped, 14)
    assert (again.digest, [each.tick for each in again.upgrades]) == (straight.digest, [6])


@pytest.mark.parametrize(("at", "changed_at"), [(0, []), (4, [4]), (6, [6]), (9, [6])])
@pytest.mark.further
def test_a_fork_shows_the_tick_at_which_the_version_changed(upgrade, tmp_path, at, changed_at):
    parent = engine.simulate(agents=20, ticks=6)
    upgrade()
    (theirs,) = lengthen(parent, 10).upgrades
    fork = engine.fork_run(parent.run_id, at=at)
    shown = [(each.tick, each.old, each.new) for each in fork.upgrades]
    assert shown == [(tick, theirs.old, theirs.new) for tick in changed_at]
    write_report(fork.run_id, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(f"after tick {tick}" in page for tick in changed_at)


def test_a_fork_that_the_new_version_plays_alike_is_all_its_work(upgrade):
    parent = engine.simulate(agents=20, ticks=6)
    upgrade(harmless=True)
    fork = engine.fork_run(parent.run_id, at=4)
    assert (fork.digest, fork.upgrades) == (parent.digest, [])


def test_thinning_spares_the_posts_of_open_markets():
    engine.add_schedule("slow", every="1h", advance=40, agents=50)
    work_next_slot("slow")
    run = reader.find_run("last")
    resolved = {each.market_id for each in reader.rows(tables.ResolutionRow, run)}
    posts = reader.rows(tables.PostRow, run)
    thin_run(run, 40)
    spared = [post for post in posts if post.market_id not in resolved]
    assert any(post.market_id for post in spared) and len(spared) < len(posts)
    assert reader.rows(tables.PostRow, run) == spared
