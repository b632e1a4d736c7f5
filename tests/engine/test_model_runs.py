import json
import logging
import random
import re

import pytest
from builders import play, simulation
from scripted import Say, serving, valid
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.agents.models.errors import Halted
from swarmdesk.cli.explain import explain
from swarmdesk.cli.main import app
from swarmdesk.cli.summary import print_summary
from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import cents, logit, percent
from swarmdesk.engine.tick import tick
from swarmdesk.market.money import units

SMALL = {"world.opening_markets": 2, "debate.rounds": 0, "llm.roles": "manager"}
USAGE = {"prompt_tokens": 980, "completion_tokens": 20, "total_tokens": 1_000}
VOICES = {"llm.roles": "voices", "voices.agents": "3", "world.opening_markets": 2}


def simulate(overrides, ticks=5):
    return engine.simulate(agents=60, ticks=ticks, overrides=SMALL | overrides)


def fickle(request):
    """Never the same twice, and sometimes of no use: only a recording can repeat it."""
    luck = random.random()
    return (
        valid(request, probability=luck) if luck > 0.2 else Say("No.", 400 if luck < 0.1 else 200)
    )


@pytest.mark.further
def test_a_model_run_replays_and_forks_offline_to_the_same_digest():
    with serving(fickle) as server:
        settings = server.settings | {"llm.roles": "debate,risk,voices", "voices.agents": "1,2"}
        first = simulate(settings)
    assert first.llm.calls == len(server.requests) > 20
    replayed = simulate(settings | {"llm.replay": "last"})
    forked = engine.fork_run(first.run_id, at=2)
    for again in (replayed, forked):
        assert (again.digest, again.failed_turns) == (first.digest, first.failed_turns)
        assert (again.llm.calls, again.llm.dollars) == (0, 0)
    with pytest.raises(Halted, match="recorded no reply"):
        simulate(settings | {"llm.replay": first.run_id, "debate.rounds": 1})


@pytest.mark.parametrize(("cap", "limit"), [("calls", 4), ("tokens", 4_000), ("dollars", 0.004)])
def test_a_cap_stops_the_run_before_it_is_passed_and_a_resume_pays_for_nothing_twice(cap, limit):
    with serving() as server:
        priced = server.settings | {
            "llm.input_price": 1,
            "llm.output_price": 1,
            "llm.max_tokens": 100,
            "llm.brief_tokens": 500,
        }
        server.script = lambda request: Say(valid(request), extra={"usage": USAGE})
        whole = simulate(priced)
        server.requests.clear()
        with pytest.raises(Halted, match=f"resume with --set spending.{cap}"):
            simulate(priced | {f"spending.{cap}": limit})
        stopped = engine.get_run("last")
        assert stopped.status == "interrupted"
        assert 0 < getattr(stopped.llm, cap) <= limit
        assert stopped.llm.calls == len(server.requests) < whole.llm.calls
        resumed = engine.resume_run(overrides={f"spending.{cap}": 10**6})
    assert (resumed.status, resumed.digest) == ("done", whole.digest)
    assert resumed.llm.calls == len(server.requests) == whole.llm.calls
    assert resumed.llm.dollars == pytest.approx(1e-3 * whole.llm.calls)


@pytest.mark.further
def test_a_server_that_is_down_stops_the_run_and_another_can_finish_it():
    with serving() as gone:
        whole = simulate(gone.settings)
    with pytest.raises(Halted, match="no connection"):
        simulate(gone.settings | {"llm.retries": 0})
    with serving() as server:
        resumed = engine.resume_run(overrides={"llm.url": server.settings["llm.url"]})
    assert (resumed.digest, resumed.failed_turns) == (whole.digest, 0)


@pytest.mark.usefixtures("short_pauses")
@pytest.mark.parametrize(
    "refusal",
    [Say("You exceeded your current quota.", 429), Say("Overloaded.", 503), Say("Pay.", 402)],
    ids=["quota", "outage", "credit"],
)
def test_turns_that_a_server_refused_are_asked_again_after_a_resume_and_no_others(refusal):
    answered = []

    def failing(request):
        if len(answered) == 3:
            return refusal
        answered.append(request)
        return valid(request)

    with serving() as server:
        whole = simulate(server.settings)
        server.script = failing
        with pytest.raises(Halted, match=refusal.text):
            simulate(server.settings)
        server.script = valid
        server.requests.clear()
        resumed = engine.resume_run()
    assert (resumed.digest, resumed.failed_turns) == (whole.digest, 0)
    assert len(server.requests) == whole.llm.calls - 3


def test_a_run_in_which_no_turn_succeeded_does_not_exit_0():
    with serving(lambda request: "I cannot help with that.") as server:
        sets = [f"--set={name}={value}" for name, value in (SMALL | server.settings).items()]
        result = CliRunner().invoke(app, ["simulate", "--agents=60", "--ticks=3", *sets])
    assert (result.exit_code, engine.get_run().status) == (1, "failed")
    assert "No turn of a model succeeded" in result.stderr


def test_the_estimate_comes_before_any_call_and_holds_for_a_server_at_its_costliest(caplog):
    caplog.set_level(logging.INFO, "swarmdesk")

    def costly(request):
        read, most = len(json.dumps(request.body["messages"])) // 2, request.body["max_tokens"]
        usage = {"prompt_tokens": read, "completion_tokens": most, "total_tokens": read + most}
        words = "word " * 2_000
        late = len(request.messages) == 5
        return Say(valid(request, text=words) if late else words, extra={"usage": usage})

    with serving(costly) as server:
        settings = server.settings | {"llm.roles": "debate,risk,portfolio", "debate.rounds": 1}
        with pytest.raises(Halted):
            simulate(settings | {"spending.calls": 0}, ticks=2)
        assert not server.requests
        done = simulate(settings, ticks=2)
    found = re.search(r"up to ([\d,]+) model calls, ([\d,]+) tokens", caplog.text)
    calls, tokens = (int(each.replace(",", "")) for each in found.groups())
    assert calls / 4 < done.llm.calls <= calls
    assert tokens / 10 < done.llm.tokens <= tokens


@pytest.mark.further
def test_a_key_reaches_its_server_and_nothing_else(home, tmp_path, monkeypatch, caplog):
    secret = "sk-test-0123456789"
    monkeypatch.setenv("MY_KEY", secret)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-meant-for-another-server")
    caplog.set_level(logging.DEBUG)

    def echo(request):
        said = f"Your key is {request.headers['authorization']}."
        return Say(said, 400) if len(server.requests) % 2 else valid(request, text=said)

    with serving(echo) as server:
        simulate(server.settings | {"llm.key_env": "MY_KEY"})
        assert server.requests[0].headers["authorization"] == f"Bearer {secret}"
        engine.export_run("last", tmp_path / "export")
        engine.write_settings("last", tmp_path / "settings.toml")
        assert "[key]" in engine.explain().model_dump_json()
        simulate(server.settings)
        assert "sk-" not in server.requests[-1].headers["authorization"]
    assert secret not in caplog.text
    for path in tmp_path.rglob("*"):
        assert not path.is_file() or secret.encode() not in path.read_bytes(), path


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"llm.key_env": "sk-secret"}, "never the key itself"),
        ({"llm.url": "http://me:secret@127.0.0.1/v1"}, "no password"),
        ({"llm.others": [{"name": "b", "api_key": "secret"}]}, "environment variable"),
        ({"llm.key_env": "NO_SUCH_VARIABLE"}, "set the variable NO_SUCH_VARIABLE"),
        ({"llm.url": "127.0.0.1:8080"}, "must look like"),
        ({"llm.url": "http://127.0.0.1/v1\t"}, "must look like"),
        ({"llm.name": "", "llm.url": "", "llm.roles": "", "llm.replay": "last"}, "runs fork"),
        ({"llm.roles": "bul"}, "'bull'"),
        ({"llm.name": ""}, "needs its name"),
        ({"voices.agents": "3"}, "go together"),
        ({"voices.agents": "60", "llm.roles": "voices"}, "0 to 59"),
        ({"debate.routing.protocol": "vote"}, "needs both"),
        ({"debate.protocol": "votes"}, "Did you mean 'vote'"),
        ({"llm.input_price": 3}, "both input_price and output_price"),
        ({"llm.others": [{"name": "scripted", "url": "http://127.0.0.1:1/v1"}]}, "rename one"),
        ({"debate.principles": "Be wise."}, "Only a model"),
    ],
)
def test_a_wrong_setting_is_refused_before_the_run_without_echoing_a_key(settings, message):
    with serving() as server, pytest.raises(InputError, match=message) as refusal:
        simulate(server.settings | settings)
    assert "secret" not in str(refusal.value)
    assert (engine.list_runs(), server.requests) == ([], [])


def test_a_failed_meeting_is_counted_explained_and_never_scored(capsys):
    with serving(lambda request: "") as server:
        summary = simulate(server.settings | {"llm.reasks": 0, "llm.ask_without_evidence": True})
    assert summary.decisions == summary.trades == 0
    assert summary.failed_turns == summary.failed_decisions == len(server.requests) > 0
    explained = engine.explain("last", 2)
    assert (explained.probability, explained.action) == (None, None)
    assert explained.failure == "the reply was empty"
    print_summary(summary)
    failed, printed = summary.failed_decisions, capsys.readouterr().out
    assert f"{failed} of {failed} meetings failed" in printed.partition("No skill to measure")[0]
    assert "none" not in printed


def test_explain_shows_what_a_models_turns_did_and_its_own_view_as_evidence(capsys):
    def doubter(request):
        point = {"evidence_id": "E1", "ground": "old", "share": 0.75}
        return valid(request, cites=["E1"], rebuttals=[point])

    with serving(doubter) as server:
        simulate(server.settings | {"llm.roles": "bear,manager", "debate.rounds": 1}, ticks=2)
    told = engine.explain()
    counted = sum(item.shift * item.standing for item in told.evidence)
    assert told.evidence[-1].kind == "view"
    assert logit(told.probability) - logit(told.price) == pytest.approx(counted, abs=1e-3)
    explain(full=True)
    printed = " ".join(capsys.readouterr().out.split())
    assert "[scripted; cuts E1 by 75% (old)]" in printed
    assert "[scripted; 70%; cites E1]" in printed
    assert "With the own view of scripted at 50% of its face value" in printed


@pytest.mark.further
def test_markets_that_ended_by_the_cutoff_are_scored_apart_and_a_missing_one_is_flagged(
    caplog, capsys
):
    def backtest(overrides):
        rarely = {"llm.roles": "manager", "debate.triggers.every_hours": 1e5}
        return engine.backtest("sample", agents=5, overrides=rarely | overrides)

    with serving() as server:
        unknown = backtest(server.settings | {"llm.ask_without_evidence": True})
    assert "may already know" in caplog.text
    assert unknown.llm.before_cutoff is None
    caplog.clear()
    ends = sorted(
        explained.outcome.resolved_at[:10]
        for number in range(1, unknown.decisions + 1)
        if (explained := engine.explain("last", number)).outcome
    )
    cutoff = ends[len(ends) // 2]
    known = {"llm.cutoff": cutoff, "llm.replay": "last", "llm.ask_without_evidence": True}
    summary = backtest(server.settings | known)
    use = summary.llm
    print_summary(summary)
    verdict = capsys.readouterr().out.partition("Skill")[0]
    assert f"may have known how {use.before_cutoff.scored} of the {summary.scored}" in verdict
    assert "may already know" not in caplog.text
    assert use.before_cutoff.scored == sum(end <= cutoff for end in ends)
    assert use.after_cutoff.scored == unknown.scored - use.before_cutoff.scored > 0


def test_a_voices_changed_belief_the_price_and_all_three_feeds_reach_its_prompt():
    with serving() as server:
        run = simulation(VOICES | server.settings | {"voices.agents": "0,1,2,3"})
        beliefs = set()
        for _ in range(6):
            server.requests.clear()
            record = tick(run)
            view = next(each for each in record.agents if each.agent == 3)
            data = next(r.data for r in server.requests if r.data["you"].startswith("user_3,"))
            shown = next(each for each in data["markets"] if each["id"] == view.market_id)
            quote = next(each for each in record.quotes if each.market_id == view.market_id)
            assert f"at {percent(view.belief)}," in shown["your_belief"]
            if not record.fills:  # the desk trades after the crowd has spoken
                assert shown["price"] == cents(units(quote.price))
            beliefs.add((view.market_id, shown["your_belief"], shown["price"]))
    assert len({market for market, _, _ in beliefs}) == 1
    assert len({belief for _, belief, _ in beliefs}) > 1 < len({price for _, _, price in beliefs})
    assert all(data["feeds"][feed] for feed in ("twitter", "reddit", "polymarket"))


def test_a_voice_posts_its_own_words_moves_the_crowd_and_spends_only_what_it_has():
    def played(**reply):
        with serving(lambda request: valid(request, **reply)) as server:
            run = simulation(VOICES | server.settings | {"run.ticks": 4, "crowd.agents": 30})
            run.desk.gateway.tape = str(reply)
            return run, play(run)

    quiet, calm = played(probability=0.01)
    _, loud = played(probability=0.99, text="It is certain.")
    texts = {post.text for record in loud for post in record.posts if post.author == "user_3"}
    assert texts == {"It is certain. I put the chance at 99%."}
    assert loud[-1].beliefs[0].mean > calm[-1].beliefs[0].mean
    bold, _ = played(probability=0.99, trade="buy_yes", share_of_cash=1)
    assert not quiet.crowd.minds[3]["shares"].any()
    assert bold.crowd.minds[3]["shares"].sum() > 0
    assert 0 <= bold.crowd.minds[3]["cash"] < quiet.crowd.minds[3]["cash"] / 2


@pytest.mark.further
def test_an_interview_answers_from_the_record_or_a_replay_or_through_a_model():
    sampled = engine.simulate(agents=60, ticks=8)
    told = engine.interview("last", "user_5", "Why?")
    assert (told.model, told.answer) == (None, told.record)
    assert percent(told.belief) in told.answer
    assert all(percent(move.after) in told.answer for move in told.moves)
    other = engine.interview("last", 5, "Why?", market=told.other_markets[0])
    assert engine.interview("last", 5, f"Tell me: {other.market}").market_id == other.market_id

    engine.simulate(agents=60, ticks=8, overrides={"crowd.sample": 0})
    assert engine.interview("last", 5, "Why?").record == told.record
    with serving(lambda request: valid(request, text="The news did it.")) as server:
        spoken = engine.interview(sampled.run_id, 5, "Why?", overrides=server.settings)
    assert (spoken.answer, spoken.model) == ("The news did it.", "scripted")
    assert server.requests[0].data == {"interviewer_asks": "Why?", "your_record": told.record}
    for agent in ("60", "nobody"):
        with pytest.raises(InputError, match="agents 0 to 59"):
            engine.interview("last", agent, "Why?")


@pytest.mark.further
def test_a_model_named_for_an_interview_speaks_and_gets_no_key_of_the_runs(monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-for-the-first-server")
    with serving() as first:
        simulate(first.settings | {"llm.key_env": "MY_KEY"}, ticks=2)
        simulate(first.settings | {"llm.key_env": "MY_KEY", "llm.replay": "last"}, ticks=2)
    with serving() as second:
        assert engine.interview("last", 5, "Why?", overrides=second.settings).model == "scripted"
    assert "sk-" not in second.requests[0].headers["authorization"]
