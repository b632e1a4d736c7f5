import shutil

import pytest

from swarmdesk import engine


def backtest(**overrides):
    return engine.backtest("sample", agents=10, until="2026-05-14", overrides=overrides)


def test_a_market_teaches_a_journal_once():
    first, again = (backtest(memory={"journal": "kept"}) for _ in range(2))
    assert len(engine.list_lessons(journal="kept")) == first.lessons > 0
    assert again.lessons == 0
    assert (again.brier, again.pnl) == (first.brier, first.pnl)  # it could not peek at outcomes


def test_a_journal_holds_one_kind_of_world():
    backtest(memory={"journal": "kept"})
    with pytest.raises(engine.InputError, match="recorded"):
        engine.simulate(ticks=2, overrides={"memory.journal": "kept"})
    assert len(engine.list_runs()) == 1


def test_search_finds_by_meaning_and_without_repeats():
    backtest()
    backtest()
    found = engine.search_lessons("spacecraft liftoff", limit=30)
    assert any(word in found[0].question for word in ("rocket", "satellite"))
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert len({(each.role, each.situation, each.lesson) for each in found}) == 30


def test_search_keeps_to_its_filters_and_leaves_out_control_runs():
    real, control = backtest(), backtest(memory={"mode": "shuffled"})
    found = engine.search_lessons("storm", role="manager", as_of="2026-05-07", limit=50)
    assert {(each.role, each.run_id) for each in found} == {("manager", real.run_id)}
    assert max(each.known_at for each in found) == "2026-05-07T00:00:00Z"
    assert control.lessons
    assert engine.search_lessons("storm", run=control.run_id) == []


@pytest.mark.parametrize(
    "damage",
    [shutil.rmtree, lambda index: (index / "chroma.sqlite3").write_bytes(b"not a database" * 99)],
)
def test_the_index_is_rebuilt_from_sql(home, damage):
    backtest()
    before = engine.search_lessons("football")
    damage(home / "index")
    assert engine.search_lessons("football") == before != []


def test_a_world_cannot_read_its_own_outcomes_from_a_run_with_other_settings():
    for likes in (8, 9):
        overrides = {"memory.journal": "kept", "world.rumour_likes": likes}
        engine.simulate(agents=20, ticks=12, overrides=overrides)
    assert engine.list_lessons(journal="kept")
    assert engine.explain("last", 1).recalled == []
