import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from swarmdesk.cli.main import main

COMMAND = Path(sys.executable).with_name("swarmdesk")


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr(logging.getLogger("swarmdesk"), "handlers", [])

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["swarmdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        text = printed.err if code else printed.out
        return json.loads(text) if "--json" in arguments and not code else text

    return run


def write_pack(folder, price="0.4", question="Will it rain?"):
    folder.mkdir()
    (folder / "markets.csv").write_text(f"market_id,question\nm,{question}\n")
    (folder / "prices.csv").write_text(f"market_id,time,price\nm,2026-01-01,{price}\n")
    return folder


def test_help_imports_nothing_heavy():
    script = "import sys, swarmdesk.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "numba", "chromadb", "numpy", "sqlalchemy"} & set(loaded)


def test_a_first_sitting(run):
    summary = run("simulate", "--agents", 100, "--ticks", 40, "--json")
    assert (summary["status"], summary["ticks"], summary["agents"]) == ("done", 40, 100)
    assert run("runs", "list", "--json") == [summary]
    assert summary["run_id"] in run("runs", "list")
    assert "Simulated world" in run("runs", "show", summary["run_id"][:5])
    explained = run("explain", "last", "--full")
    assert all(part in explained for part in ("Evidence", "bull", "bear", "neutral", "Fill"))
    (lesson,) = run("lessons", "search", "election", "--limit", 1, "--json")
    assert lesson["lesson"][:20] in run("lessons", "show", lesson["lesson_id"][:8])
    assert len(run("lessons", "list", "--json")) == summary["lessons"]


@pytest.mark.further
def test_saved_settings_repeat_a_run_in_another_process_on_one_thread(run, tmp_path):
    first = run("simulate", "--agents", 3000, "--ticks", 8, "--set", "debate.rounds=1", "--json")
    run("runs", "show", "last", "--config-out", tmp_path / "desk.toml")
    printed = subprocess.check_output(
        [COMMAND, "simulate", "--config", tmp_path / "desk.toml", "--json"],
        env=os.environ | {"NUMBA_NUM_THREADS": "1", "PYTHONHASHSEED": "7"},
    )
    assert json.loads(printed)["digest"] == first["digest"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["simulate", "--set", "debate.round=1"], "debate.rounds"),
        (["simulate", "--set", "memory.mode=maybe"], "'maybe'"),
        (["simulate", "--set", "rounds"], "KEY=VALUE"),
        (["simulate", "--agents", "0"], "--agents"),
        (["simulate", "nowhere"], "default"),
        (["backtest", "nowhere"], "nowhere"),
        (["backtest", "sample", "--from", "2031-01-01"], "2026-05-01"),
        (["explain", "last"], "no runs"),
        (["lessons", "search", "x", "--role", "cow"], "bull"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_run(run, arguments, cause):
    assert cause in run(*arguments, code=2)
    assert run("runs", "list", "--json") == []


def test_a_bad_cell_or_setting_is_named_by_file_and_row(run, tmp_path):
    message = run("backtest", write_pack(tmp_path / "pack", price="cheap"), code=2)
    assert all(part in message for part in ("prices.csv", "row 2", "cheap"))
    (tmp_path / "mine.toml").write_text("[crowd]\nagents = 5\nactivity = 3\n")
    assert "mine.toml, line 3" in run("simulate", tmp_path / "mine.toml", code=2)


def test_markup_in_a_question_is_printed_as_text(run, tmp_path):
    run("backtest", write_pack(tmp_path / "pack", question="[/red] Will it \x1b[2Jrain?"))
    assert "[/red] Will it  [2Jrain?" in run("explain", "last")
