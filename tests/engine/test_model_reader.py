"""The model that reads stance, and the template of every model's instructions."""

import json

import pytest
from builders import T0, one_market, read_csv
from scripted import Say, serving, valid
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.errors import InputError
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.feeds.posts import Post

QUESTION = "Will the Fed cut rates in July?"
NEWS = [f"Factory {number} sends its workers home" for number in range(25)]
PLAIN = "I put the chance at 20%."
SMALL = {"world.opening_markets": 2, "debate.rounds": 0, "llm.roles": "manager"}


def reader(request):
    return json.dumps(dict.fromkeys(request.data["posts"], "more"))


@pytest.fixture
def pack(tmp_path):
    posts = [Post(T0, "news", "wire", text, market_id="m") for text in (*NEWS, PLAIN)]
    write_pack(one_market([0.5, 0.5], QUESTION, posts=tuple(posts)), tmp_path / "pack")
    return tmp_path / "pack"


def test_the_reader_gets_unsure_posts_in_batches_once_and_its_reading_moves_the_desk(pack):
    def forecast(settings):
        summary = engine.backtest(pack, agents=5, overrides=settings)
        return summary, engine.explain("last", 1).probability

    _, plain = forecast({})
    with serving(reader) as server:
        settings = server.settings | {"llm.roles": "reader"}
        first, moved = forecast(settings)
        again, _ = forecast(settings)
    batches = [list(request.data["posts"].values()) for request in server.requests]
    assert sorted(map(len, batches)) == [5, 10, 10]
    assert sorted(text for batch in batches for text in batch) == sorted(NEWS)
    assert moved > plain
    assert (first.llm.calls, again.llm.calls, again.digest) == (3, 0, first.digest)
    assert engine.fork_run(again.run_id, at=1).digest == first.digest


def test_a_batch_that_fails_keeps_the_built_in_reading_and_is_counted_but_not_cached(pack):
    def choosy(request):
        return Say("No.", 400) if len(request.data["posts"]) == 5 else reader(request)

    with serving(choosy) as server:
        settings = server.settings | {"llm.roles": "reader"}
        assert engine.backtest(pack, agents=5, overrides=settings).failed_turns == 1
        server.script = reader
        again = engine.backtest(pack, agents=5, overrides=settings)
    assert (again.failed_turns, again.llm.calls) == (0, 1)


def test_opinion_takes_the_reader_too(pack, tmp_path):
    with serving(reader) as server:
        settings = server.settings | {"llm.roles": "reader"}
        engine.opinion(
            pack, QUESTION, out=tmp_path / "read.csv", min_relevance=0, overrides=settings
        )
        with pytest.raises(InputError, match=r"llm\.roles=reader"):
            engine.opinion(pack, QUESTION, overrides=server.settings)
    labels = {row["text"]: row["label"] for row in read_csv(tmp_path / "read.csv")}
    assert labels == dict.fromkeys(NEWS, "for") | {PLAIN: "against"}


def test_an_edited_template_is_sent_and_stays_with_its_run(tmp_path):
    mine = tmp_path / "mine.jinja"
    mine.write_text(CliRunner().invoke(app, ["prompt"]).stdout + "Be terse, {{ role }}.")
    with serving() as server:
        usual = engine.simulate(agents=60, ticks=3, overrides=SMALL | server.settings)
        server.requests.clear()
        chosen = SMALL | server.settings | {"llm.prompt": str(mine)}
        edited = engine.simulate(agents=60, ticks=3, overrides=chosen)
    mine.unlink()
    assert {"Be terse, manager." in each.instructions for each in server.requests} == {True}
    assert "Be terse, {{ role }}." in engine.get_prompt(edited.run_id)
    assert engine.get_prompt(usual.run_id) == engine.get_prompt()
    assert engine.fork_run(edited.run_id, at=1).digest == edited.digest


@pytest.mark.further
def test_an_experiment_compares_two_templates(tmp_path):
    for name in ("bold", "timid"):
        (tmp_path / name).write_text(f"Be {name}.")

    def obedient(request):
        return valid(request, probability=0.9 if "Be bold." in request.instructions else 0.5)

    with serving(obedient) as server:
        result = engine.experiment(
            vary={"llm.prompt": [str(tmp_path / "bold"), str(tmp_path / "timid")]},
            seeds=2,
            agents=60,
            ticks=14,
            workers=1,
            overrides=SMALL | server.settings,
        )
    assert [name[-4:] for name in result.arm_names] == ["bold", "imid"]
    assert result.arms[0].values != result.arms[1].values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hello\n{% if role %}", "line 2"),
        ("{{ rolle }}", "'rolle' is undefined"),
        ("{{ role.__class__.__mro__ }}", "unsafe"),
        ("{% if task == 'stake' %}Size it.{% endif %}", "no words for one of the tasks"),
        ("x" * 100_001, "over the limit"),
        (None, "cannot read"),
    ],
    ids=["syntax", "name", "escape", "gap", "size", "missing"],
)
def test_a_template_that_cannot_work_is_refused_before_the_run(text, cause, tmp_path):
    if text:
        (tmp_path / "mine.jinja").write_text(text)
    with serving() as server, pytest.raises(InputError, match=cause):
        engine.simulate(overrides=server.settings | {"llm.prompt": str(tmp_path / "mine.jinja")})
    assert engine.list_runs() == []
