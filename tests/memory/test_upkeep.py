import json
import shutil
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import httpx
import pytest
from tenacity import retry, stop_after_delay, wait_fixed
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.encoders import DEFAULT_MODEL
from swarmdesk.memory import index
from swarmdesk.memory.index import index_state, with_index


def backtest(until="2026-05-08", **memory):
    return engine.backtest("sample", agents=10, until=until, overrides={"memory": memory})


def lessons(*words):
    return CliRunner().invoke(app, ["lessons", *words], catch_exceptions=False).stdout


def test_filters_narrow_by_market_date_and_outcome():
    backtest()
    everything = engine.list_lessons()
    won = engine.list_lessons(outcome="yes", since="2026-05-07", as_of="2026-05-07")
    assert won == [x for x in everything if "resolved YES" in x.lesson and "05-07" in x.known_at]
    assert won
    market = Counter(each.market_id for each in everything).most_common(1)[0][0]
    found = engine.search_lessons("anything", market=market, limit=50)
    assert sorted(x.lesson_id for x in found) == sorted(
        x.lesson_id for x in everything if x.market_id == market
    )
    assert "pass those filters" in lessons("list", "--market", "none")
    with pytest.raises(engine.InputError, match="yes, no"):
        engine.list_lessons(outcome="maybe")


def test_an_exported_journal_teaches_another_home_the_same(tmp_path, monkeypatch):
    first = backtest(journal="kept")
    assert engine.export_lessons(tmp_path / "all.jsonl", journal="kept").lessons == first.lessons
    before = engine.list_lessons(), engine.summarise_lessons()
    monkeypatch.setenv("SWARMDESK_HOME", str(tmp_path / "other"))
    assert engine.import_lessons(tmp_path / "all.jsonl").lessons == first.lessons
    assert engine.import_lessons(tmp_path / "all.jsonl").skipped == first.lessons
    assert (engine.list_lessons(run=first.run_id), engine.summarise_lessons()) == before
    engine.import_lessons(tmp_path / "all.jsonl", journal="copy")
    assert engine.search_lessons("rocket")[0].repeats >= 2

    good, bad = (json.loads(x) for x in (tmp_path / "all.jsonl").read_text().splitlines()[:2])
    bad["numbers"]["outcome"] = 7
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(good)}\n{json.dumps(bad)}\n")
    with pytest.raises(engine.InputError, match=r"bad\.jsonl, line 2: numbers"):
        engine.import_lessons(tmp_path / "bad.jsonl", journal="third")
    assert engine.summarise_lessons().journals == ["copy", "kept"]


def test_forgetting_spares_the_runs_that_began_with_the_lessons():
    def simulate(seed):
        return engine.simulate(seed=seed, agents=20, ticks=12, overrides={"memory.journal": "kept"})

    first, second = simulate(0), simulate(1)
    with pytest.raises(engine.InputError, match="Say which"):
        engine.forget_lessons()
    assert engine.forget_lessons(run=first.run_id, dry_run=True).lessons == first.lessons
    assert engine.forget_lessons(journal="kept").lessons == first.lessons + second.lessons
    assert engine.search_lessons("anything") == []
    assert "'kept' is empty" in lessons("summary", "--journal", "kept")
    assert engine.fork_run(second.run_id, at=3).digest == second.digest
    afresh = simulate(1)
    assert afresh.digest != second.digest
    assert len(engine.list_lessons(journal="kept")) == afresh.lessons > 0
    assert engine.search_lessons("anything")
    assert index_state().status == "level"


def test_a_run_leaves_indexing_to_the_next_search_until_much_is_waiting(monkeypatch):
    backtest()
    assert index_state().status == "behind"
    assert engine.search_lessons("rocket")
    assert index_state().status == "level"
    monkeypatch.setattr(index, "BACKLOG", 0)
    assert not index.is_far_behind()
    assert engine.simulate(agents=20, ticks=25).lessons
    assert index_state().status == "level"


def test_the_state_of_the_index_is_reported_and_left_as_it_is(home):
    def files():
        return {path: path.read_bytes() for path in (home / "index").rglob("*") if path.is_file()}

    assert "empty" in lessons("search", "anything")
    backtest()
    engine.search_lessons("rocket")
    before = files()
    assert (index_state().status, files()) == ("level", before)
    engine.forget_lessons(role="bull")
    assert index_state().status == "behind"
    found = engine.search_lessons("rocket", limit=100)
    assert "bull" not in {each.role for each in found}
    for path in (home / "index").glob("*/*.bin"):
        path.write_bytes(b"")
    assert engine.search_lessons("rocket", limit=100) == found
    (home / "index" / "in-use").touch()  # as a process leaves it when it is killed
    assert index_state().status == "damaged"
    state = engine.reindex_lessons()
    assert (state.status, state.indexed) == ("level", len(found))


def test_an_interrupted_search_leaves_the_index_whole():
    def interrupt(collection):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        with_index(interrupt)
    assert index_state().status == "level"


@pytest.mark.further
def test_another_model_gets_an_index_of_its_own(monkeypatch):
    backtest()
    before = engine.search_lessons("rocket")
    monkeypatch.setenv("SWARMDESK_EMBEDDING_MODEL", "sentence-transformers/all-MiniLM-L12-v2")
    assert (index_state().status, index_state().indexed) == ("behind", 0)
    other = engine.search_lessons("rocket")
    assert "rocket" in other[0].question
    assert other[0].score != before[0].score
    monkeypatch.setenv("SWARMDESK_EMBEDDING_MODEL", DEFAULT_MODEL)
    assert engine.search_lessons("rocket") == before


@pytest.mark.further
def test_homes_share_a_chroma_server_without_mixing(tmp_path, monkeypatch, home):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    embedded = backtest(), engine.search_lessons("rocket")
    shutil.rmtree(home / "index")
    chroma = Path(sys.executable).with_name("chroma")
    command = [chroma, "run", "--host", "127.0.0.1", "--port", str(port), "--path", tmp_path / "db"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            retry(stop=stop_after_delay(90), wait=wait_fixed(0.2))(httpx.get)(url)
            monkeypatch.setenv("SWARMDESK_CHROMA_URL", url)
            assert engine.search_lessons("rocket") == embedded[1]
            monkeypatch.setenv("SWARMDESK_HOME", str(tmp_path / "other"))
            assert backtest().digest == embedded[0].digest
            engine.forget_lessons(role="bull")
            fewer = engine.reindex_lessons().indexed
            monkeypatch.setenv("SWARMDESK_HOME", str(home))
            assert index_state().status == "level"
            assert index_state().indexed > fewer
            assert not (home / "index").exists()
        finally:
            server.kill()
    assert index_state().status == "unreachable"
    assert backtest().status == "done"
    with pytest.raises(engine.InputError, match="chroma run"):
        engine.search_lessons("rocket")
