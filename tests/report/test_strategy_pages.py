import re

import pytest
from builders import work_next_slot
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.report.dashboard.app import create_app
from swarmdesk.report.document import write_report
from swarmdesk.report.views.thinning import POINTS, extremes

SOURCE = """
def mine(ctx, stake=5):
    for market in ctx.markets:
        if not market.position:
            ctx.buy(market, "no", dollars=stake)
"""
ALONE = {"run.baselines": False}


def said(*words):
    return " ".join(CliRunner().invoke(app, words, catch_exceptions=False).stdout.split())


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "f.py").write_text(SOURCE)
    return {"strategy": f"{tmp_path}/f.py:mine", "overrides": ALONE}


def test_the_terminal_names_the_strategy_and_says_what_held_it_back(mine, tmp_path):
    engine.backtest("sample", params={"stake": 1e6}, name="rich", **mine)
    engine.backtest("sample", params={"stake": 5}, name="poor", **mine)
    (tmp_path / "f.py").write_text("")
    shown = said("runs", "show", "rich")
    for words in ("(rich)", "f.py:mine(stake=1000000.0)", "has changed", "not enough cash ("):
        assert words in shown
    explained, compared = said("explain", "poor"), said("runs", "compare", "rich", "poor")
    assert "by f.py:mine(stake=5)" in explained
    assert "poor" in said("runs", "list")
    assert not re.search(r"\bdesk|[Ll]esson|agents|baseline|[Ss]kill", shown + explained + compared)
    with pytest.raises(engine.InputError, match=r"is of the strategy f\.py:mine"):
        engine.diagnose("poor")
    with pytest.raises(engine.InputError, match="no crowd"):
        engine.interview("poor", 1, "Why?")


@pytest.mark.parametrize("world", ["recorded", "simulated"])
@pytest.mark.further
def test_every_page_and_route_serves_a_strategys_run(world, mine, tmp_path):
    if world == "recorded":
        run = engine.backtest("sample", until="2026-05-10", **mine).run_id
    else:
        run = engine.simulate(agents=30, ticks=6, **mine).run_id
    market = engine.explain(run).market_id
    write_report(run, tmp_path / "report.html")
    client = TestClient(create_app("127.0.0.1", None), base_url="http://localhost")
    shared = ("", "/markets", f"/markets/{market}", "/trades", "/decisions/1", f"/compare/{run}")
    for page in ("/", "/positions", *(f"/runs/{run}{each}" for each in shared)):
        reply = client.get(page)
        assert reply.status_code == 200, page
        text = re.sub(r"<[^>]+>", " ", reply.text.partition("<main")[2])
        assert not re.search(r"\b[Dd]esk\b|debate|baseline", text), page
        assert world == "simulated" or "rowd" not in text, page
    for route in (*shared, "/equity", "/positions", "/posts", "/influence"):
        assert client.get(f"/api/runs/{run}{route}").status_code == 200, route
    assert client.get(f"/api/runs/{run}/diagnosis").is_client_error


def test_a_live_schedule_of_a_strategy_is_reported(polymarket, mine, tmp_path):
    polymarket.add(1, endDate="2099-01-01T00:00:00Z")
    polymarket.books[token(1)] = book([(0.39, 900)], [(0.41, 900)])
    engine.add_schedule("real", every="1h", watch=["bridge-1"], strategy=mine["strategy"])
    for _ in range(2):
        work_next_slot("real")
    shown = said("schedule", "report", "real")
    assert "Strategy f.py:mine" in shown
    assert not re.search("lessons|Skill", shown)
    write_report("last", tmp_path / "report.html")
    client = TestClient(create_app("127.0.0.1", None), base_url="http://localhost")
    for page in ("/schedules/real", "/runs/last", "/runs/last/decisions/1"):
        assert "f.py:mine" in client.get(page).text, page


def test_a_thinned_series_keeps_its_ends_and_its_spikes():
    values = [0.5] * 100_000
    values[777], values[50_001] = 0.9, 0.1
    kept = extremes(values)
    assert {0, 777, 50_001, 99_999} <= set(kept)
    assert len(kept) <= POINTS + 2
