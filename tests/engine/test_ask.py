import json
import subprocess
import sys
import time

import pytest
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401
from scripted import Say, serving
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.odds import logit, shifted
from swarmdesk.core.times import DAY, iso

FED = "Will the Fed cut rates in March?"
FOR, AGAINST = "The Fed will cut rates in March.", "The Fed will not cut rates in March."


def command(*words):
    return CliRunner().invoke(app, ["ask", *words])


@pytest.mark.parametrize("price", [0.0005, 0.4, 0.97])
def test_with_nothing_to_go_on_it_gives_the_price_and_stores_nothing(price, home):
    answer = engine.ask(FED, price, closes=iso(int(time.time()) + DAY))
    assert (answer.probability, answer.action, answer.stake) == (price, "hold", 0)
    assert not answer.moves and not answer.lessons and not list(home.glob("*"))


def test_posts_move_it_their_way():
    up, down = (engine.ask(FED, 0.4, posts=[text]).probability for text in (FOR, AGAINST))
    assert down < 0.4 < up
    assert engine.ask(FED, 0.4, posts=[FOR, AGAINST]).probability == pytest.approx(0.4, abs=0.005)


def test_stated_odds_count_as_that_number_and_earn_only_an_unproven_stake():
    answer = engine.ask(FED, 0.4, posts="futures imply a 70% chance")
    assert answer.probability == pytest.approx(shifted(0.4, 0.4 * (logit(0.7) - logit(0.4))), 1e-5)
    assert (answer.action, answer.proven) == ("buy_yes", False)
    assert 0 < answer.stake <= 50 and "unproven" in answer.reason
    assert sum(move.points for move in answer.moves) == pytest.approx(12.4, abs=0.05)
    assert engine.ask(FED, 0.9, posts="futures imply a 70% chance").probability < 0.9


def test_each_post_that_played_no_part_has_its_reason(tmp_path):
    now, path = int(time.time()), tmp_path / "posts.csv"
    rows = [(now - 9 * DAY, AGAINST), (now + DAY, "The Fed is sure to cut rates in March.")]
    path.write_text("time,text\n" + "".join(f"{iso(when)},{text}\n" for when, text in rows))
    pasted = [FOR, "Great pizza today", "The Fed meets in March.", FOR, " "]
    answer = engine.ask(FED, 0.4, posts=pasted, posts_file=path)
    reasons = ["not about", "no view", "repeats post 1", "empty", "5 days old", "future"]
    assert [each.number for each in answer.unused] == [2, 3, 4, 5, 6, 7]
    assert all(words in each.reason for words, each in zip(reasons, answer.unused, strict=True))
    assert answer.probability == engine.ask(FED, 0.4, posts=[FOR]).probability


def test_a_note_is_cited_and_moves_it():
    note = engine.add_lesson("They always wait.", situation="Fed rate cuts", journal="j", shift=-10)
    engine.edit_lesson(note.lesson_id, "They wait for the data.")
    answer = engine.ask(FED, 0.5, journal="j")
    assert answer.probability == pytest.approx(0.4, abs=0.001)
    assert [(each.kind, each.lesson) for each in answer.lessons] == [
        ("note", "They wait for the data.")
    ]


def test_a_live_market_is_read_by_its_slug(polymarket):
    polymarket.add(1, prices=[(int(time.time()) - 4 * DAY, 0.2, 10_800)])
    polymarket.books[token(1)] = book([(0.39, 500)], [(0.41, 500)])
    answer = engine.ask(market="bridge-1", posts=["I put the chance at 80%."])
    assert (answer.question, answer.price) == ("Will bridge 1 open in June?", 0.4)
    assert "risen from 20¢ to 40¢" in answer.evidence[0].sentence and answer.action == "buy_yes"
    with pytest.raises(engine.InputError, match="no market or event 'tunnel'"):
        engine.ask(market="tunnel")


def test_a_model_takes_its_seats_and_its_failure_is_the_commands():
    with serving() as server:
        answer = engine.ask(FED, 0.4, posts=[FOR], overrides=server.settings)
        *seats, weighing = answer.debate
        assert {turn.model for turn in seats} == {"scripted"}
        assert 0.5 < weighing.probability == answer.probability < 0.7  # the model said 70%
        server.script = lambda request: Say("No idea.")
        sets = [f"--set={key}={value}" for key, value in server.settings.items()]
        assert command(FED, "--price=0.4", "--post", FOR, *sets).exit_code == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"question": FED}, "question and its --price"),
        ({"question": FED, "price": 40}, "for 40¢, give 0.4"),
        ({"question": FED, "price": float("nan")}, "between 0 and 1"),
        ({"question": " ", "price": 0.4}, "question is empty"),
        ({"question": FED, "price": 0.4, "market": "x"}, "--market alone"),
        ({"question": FED, "price": 0.4, "closes": "2020-01-01"}, "has passed"),
        ({"question": FED, "price": 0.4, "journal": "none"}, "no journal 'none'"),
    ],
)
def test_bad_input_names_its_cause(given, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.ask(**given)


def test_the_command_leads_with_the_decision_and_loads_no_heavy_library():
    words = [FED, "--price", "0.4", "--post", "futures imply a 70% chance"]
    text = command(*words).stdout
    assert text.splitlines()[1].startswith("Buy $") and "log-odds" not in text
    keys = {"probability", "price", "action", "stake", "evidence", "turns", "lessons", "unused"}
    assert keys <= json.loads(command(*words, "--json").stdout).keys()
    script = (
        f"import sys; from swarmdesk import engine; engine.ask({FED!r}, 0.4);"
        "assert not {'numba', 'torch', 'chromadb'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-P", "-c", script], check=True)


def test_explain_gives_the_reason_first_and_its_points_add_up():
    run = engine.backtest("sample", agents=10, until="2026-05-20")
    told = engine.explain(run.run_id)
    whole = 100 * (told.probability - told.price)
    assert sum(move.points for move in told.moves) == pytest.approx(whole, abs=0.3)
    brief, full = (CliRunner().invoke(app, ["explain", *more]).stdout for more in ([], ["--full"]))
    assert brief.splitlines()[1].startswith("Buy $") and brief.splitlines()[2] == told.reason
    assert len(brief.splitlines()) <= 30 and "log-odds" not in brief.lower()
    assert "opening" in full and "opening" not in brief
