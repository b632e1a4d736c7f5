import json
import re
import shlex

import pytest
from scripted import Say, serving, valid
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.experiments import _varied
from swarmdesk.cli.main import app
from swarmdesk.core.errors import InputError
from swarmdesk.engine.analysis.diagnosis.diagnose import diagnose
from swarmdesk.engine.experiments import workers
from swarmdesk.engine.experiments.launch import experiment, resume_experiment
from swarmdesk.engine.experiments.store import get_experiment, list_experiments
from swarmdesk.engine.experiments.trials import Job, play
from swarmdesk.memory.journals import LessonFilter, list_lessons

SMALL = {"agents": 50, "ticks": 16}
KELLY = {"desk.kelly": [0.1, 0.5]}


def small(**options):
    return experiment(**SMALL | {"vary": KELLY, "seeds": 2, "workers": 1} | options)


@pytest.fixture
def played(monkeypatch):
    jobs = []
    monkeypatch.setattr(workers, "play", lambda job: jobs.append(job) or play(job))
    return jobs


def stop_after(runs):
    def progress(stage, done, total):
        if stage == "Runs" and done == runs:
            raise KeyboardInterrupt

    return progress


def assert_same_run(run, summary):
    assert run.digest == summary.digest
    assert summary.scored and summary.trades
    for name in ("skill", "pnl", "brier", "market_brier", "trades", "fees"):
        assert run.values[name] == pytest.approx(
            getattr(summary, name), abs=1e-4 if name == "pnl" else 1e-9
        )
    assert run.values["completeness"] == pytest.approx(diagnose(summary.run_id).completeness)


def test_an_arm_plays_the_run_that_simulate_plays():
    result = small()
    summary = engine.simulate(seed=1, overrides={"desk.kelly": 0.5}, **SMALL)
    assert_same_run(result.arms[1].runs[1], summary)
    gaps = [
        b.values["pnl"] - a.values["pnl"]
        for a, b in zip(*(arm.runs for arm in result.arms), strict=True)
    ]
    assert result.comparisons[1].difference == pytest.approx(sum(gaps) / 2)
    assert [arm.changes for arm in result.arms] == [{"desk.kelly": 0.1}, {"desk.kelly": 0.5}]


@pytest.mark.further
def test_an_arm_plays_the_run_that_backtest_plays():
    span = {"agents": 20, "until": "2026-05-20", "score_from": "2026-05-04"}
    result = experiment("sample", vary=KELLY, seeds=1, workers=1, **span)
    summary = engine.backtest("sample", overrides={"desk.kelly": 0.5}, **span)
    assert_same_run(result.arms[1].runs[0], summary)
    assert (result.unit, result.comparisons[0].pairs) == ("event", summary.scored_events)


def test_an_interrupted_experiment_plays_only_what_is_missing(played):
    with pytest.raises(KeyboardInterrupt):
        small(progress=stop_after(3))
    stopped = get_experiment()
    assert (stopped.status, stopped.runs_done, stopped.arms) == ("interrupted", 3, [])
    finished = small()
    assert (finished.experiment_id, len(played)) == (stopped.experiment_id, 4)
    assert list_experiments() == [finished]
    small(seeds=3)
    assert len(played) == 6
    assert small(fresh=True).comparisons == finished.comparisons
    assert len(played) == 10


@pytest.mark.further
def test_a_journal_is_read_as_it_stood_and_never_written():
    named = {"memory.journal": "kept"}
    engine.simulate(seed=7, agents=50, ticks=30, overrides=named)
    lessons = list_lessons(LessonFilter(), None)
    forward = small(vary={"memory.journal": ["", "kept"]})
    assert forward.arms[0].runs[0].digest != forward.arms[1].runs[0].digest
    assert (list_lessons(LessonFilter(), None), len(engine.list_runs())) == (lessons, 1)

    with pytest.raises(KeyboardInterrupt):
        small(vary={"memory.journal": ["kept", ""]}, fresh=True, progress=stop_after(1))
    engine.simulate(seed=8, agents=50, ticks=30, overrides=named)
    assert resume_experiment(workers=1).arms[::-1] == forward.arms


@pytest.mark.further
def test_each_run_has_its_own_cap_and_a_higher_one_pays_for_nothing_twice(caplog):
    with serving() as server:
        seated = server.settings | {"world.opening_markets": 2, "llm.roles": "manager"}

        def asked(cap, **options):
            return small(ticks=5, overrides=seated | {"spending.calls": cap}, **options)

        whole, calls = asked(1_000), len(server.requests)
        assert "language model: 4. Each has its own caps, which add up to 4,000" in caplog.text
        server.requests.clear()
        with pytest.raises(InputError, match="give its command again"):
            asked(2, fresh=True)
        assert len(server.requests) == 2
        assert asked(calls - 1).arms == whole.arms
        assert len(server.requests) == calls


@pytest.mark.further
def test_meetings_that_fail_are_counted(caplog):
    with serving(lambda request: Say("No.")) as server:
        seated = server.settings | {"world.opening_markets": 2, "llm.roles": "manager"}
        with pytest.raises(InputError, match="No turn of a model succeeded"):
            small(ticks=3, seeds=1, overrides=seated)
        answered = {}
        server.script = lambda request: (
            valid(request)
            if answered.setdefault("only", request.data["question"]) == request.data["question"]
            else "No."
        )
        small(ticks=3, seeds=1, overrides=seated)
    assert re.search(r"In desk.kelly=0.5, \d+ meetings failed", caplog.text)


def test_whole_desks_are_compared_from_the_command_line(tmp_path):
    (tmp_path / "idle.toml").write_text("[desk]\nkelly = 0\n")
    (tmp_path / "$bold$.toml").write_text("[desk]\nkelly = 0.5\n[crowd]\nagents = 9999\n")
    plot = tmp_path / "plot.svg"
    words = ["--arm", tmp_path / "idle.toml", "--arm", tmp_path / "$bold$.toml", "--plot", plot]
    words += shlex.split("--seeds 2 --agents 50 --ticks 16 --workers 1 --metric trades --json")
    result = json.loads(CliRunner().invoke(app, ["experiment", *map(str, words)]).stdout)
    assert [arm["changes"] for arm in result["arms"]] == [{"desk.kelly": 0}, {"desk.kelly": 0.5}]
    assert result["arms"][0]["values"]["trades"] == 0 < result["comparisons"][0]["difference"]
    assert "$bold$" in plot.read_text()
    assert "Against idle" in CliRunner().invoke(app, ["experiments", "show"]).stdout


def test_values_are_split_at_the_commas_outside_lists_and_quotes():
    assert _varied(['a=[x,y],[x], "p,q"', "b=,1", "b=2"]) == {
        "a": ["[x,y]", "[x]", '"p,q"'],
        "b": ["", "1", "2"],
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vary": {"desk.kelly": [0.1]}}, "two arms"),
        ({"vary": {"desk.kely": [0.1, 0.2]}}, "--vary: unknown setting.*desk.kelly"),
        ({"vary": {"debate.protocol": ["vote", "voet"]}}, "voet"),
        ({"vary": {f"key{n}": range(10) for n in range(9)}}, "1,000,000,000 arms"),
        ({"overrides": {"llm.replay": "last"}}, "repeats one run"),
        ({"seeds": 0}, "number of seeds"),
        ({"metrics": ["luck"]}, "No metric"),
        ({"until": "2026-01-01"}, "for packs"),
        ({"workers": 0}, "--workers"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_stored(options, cause):
    with pytest.raises(InputError, match=cause):
        small(**options)
    assert list_experiments() == []


def test_a_worker_with_other_code_refuses():
    with pytest.raises(InputError, match="other code"):
        play(Job("another hash", "", b""))
