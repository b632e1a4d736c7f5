import re
import socket
from pathlib import Path
from urllib.parse import quote, urlsplit

import httpx
import pytest
from visiting import visitor

from swarmdesk import engine
from swarmdesk.engine.runs.retention import prune_run
from swarmdesk.engine.schedules.registry import find_schedule
from swarmdesk.engine.schedules.slots import claim_slot
from swarmdesk.engine.store import reader
from swarmdesk.report.dashboard import server, serving

MANUAL = Path(__file__).parents[2] / "docs" / "operations.md"


@pytest.fixture
def client():
    return visitor()


def test_it_serves_on_a_free_port_and_gives_the_port_back():
    with serving("127.0.0.1", 0, None) as address:
        assert httpx.get(f"{address}health", trust_env=False).json()["status"] == "ok"
        port = urlsplit(address).port
        with (
            pytest.raises(engine.InputError, match=f"Cannot listen on port {port}"),
            serving("127.0.0.1", port, None),
        ):
            pass
    socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "desk.example"])
@pytest.mark.parametrize("token", [None, ""])
def test_another_address_is_refused_without_a_token(monkeypatch, host, token):
    monkeypatch.setattr(server, "_listen", lambda *_: pytest.fail("It opened a socket."))
    with pytest.raises(engine.InputError, match="needs a token"), serving(host, 0, token):
        pass


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8765", 200),
        ("127.0.0.1", 200),
        ("[::1]:8765", 200),
        ("desk.example", 400),
        ("localhost.desk.example:8765", 400),
    ],
)
def test_without_a_token_only_loopback_names_are_answered(client, host, status):
    assert client.get("/api/runs", headers={"host": host}).status_code == status


@pytest.mark.parametrize("route", ["/", "/health", "/api/runs", "/api/openapi.json", "/nothing"])
def test_a_token_guards_every_route(route):
    client, found = visitor(token="s3cret"), 404 if route == "/nothing" else 200
    assert client.get(route).status_code == 401
    assert client.get(route, headers={"authorization": "Bearer s3cre"}).status_code == 401
    assert client.get(route, headers={"authorization": "Basic ???"}).status_code == 401
    assert client.get(route, auth=("s3cret", "")).status_code == 401
    assert client.get(route, auth=("anyone", "s3cret")).status_code == found
    named = {"authorization": "Bearer s3cret", "host": "desk.example"}
    assert client.get(route, headers=named).status_code == found


def test_health_fails_when_the_service_does(client, monkeypatch):
    monkeypatch.setattr(engine, "service_health", lambda: engine.Health(status="no database"))
    response = client.get("/health")
    assert (response.status_code, response.json()["status"]) == (503, "no database")


def test_the_manual_lists_every_route_and_all_of_them_only_read(client):
    routes = client.get("/api/openapi.json").json()["paths"]
    assert set(re.findall(r"^\| `(/\S+)` ", MANUAL.read_text("utf-8"), re.M)) == routes.keys()
    assert {method for route in routes.values() for method in route} == {"get"}
    assert client.post("/api/runs").status_code == 405
    assert client.get("/docs").status_code == 404


@pytest.mark.parametrize("page", ["", "schedules", "positions", "experiments", "lessons?q=upset"])
def test_an_empty_home_says_what_to_do(client, page):
    response = client.get(f"/{page}")
    assert 'class="empty"' in response.text
    assert response.status_code == 200
    assert "default-src 'none'" in response.headers["content-security-policy"]


@pytest.mark.parametrize("name", ["simulated", "marked"])
def test_the_figures_of_the_api_agree_with_the_summary(played, client, name):
    run = getattr(played, name)

    def get(route):
        return client.get(f"/api/runs/{run.run_id}{route}").json()

    assert get("") == run.model_dump(mode="json")
    assert len(get("/trades")) == run.trades > 0
    assert sum(trade["pnl"] for trade in get("/trades")) == pytest.approx(run.pnl, abs=0.01)
    assert sum(market["pnl"] for market in get("/markets")) == pytest.approx(run.pnl, abs=0.01)
    assert sum(market["decisions"] for market in get("/markets")) == run.decisions
    assert get("/equity")[-1]["equity"] == pytest.approx(10_000 + run.pnl)
    deepest = max(point["drawdown"] for point in get("/equity"))
    assert deepest == pytest.approx(run.evaluation.desk.max_drawdown)
    unrealised = sum(each["value"] - each["cost"] for each in get("/positions"))
    profit = run.evaluation.profit
    assert unrealised == pytest.approx(profit.open + profit.stale)
    assert get("/diagnosis")["decisions"] == run.decisions
    assert get(f"/compare/{run.run_id}")["same_digest"]


def test_pages_of_posts_join_up(played, client):
    route = f"/api/runs/{played.simulated.run_id}/posts?platform=news"
    whole, paged, query = client.get(f"{route}&limit=1000").json(), [], ""
    while query is not None:
        page = client.get(f"{route}&limit=7{query}").json()
        paged += page["posts"]
        query = page["before"] and f"&before={page['before']}"
    assert paged == whole["posts"]
    assert len(paged) > 7
    assert {post["platform"] for post in paged} == {"news"}


def test_any_market_id_can_be_asked_for(played, client):
    route = f"/runs/{played.marked.run_id}/markets/{quote(played.bridge, safe='')}"
    assert client.get(f"/api{route}").json()["market"]["market_id"] == played.bridge
    assert "Will the bridge open? &lt;img" in client.get(route).text


@pytest.mark.parametrize(
    ("route", "status", "cause"),
    [
        ("/runs/zz", 404, "No run starts with"),
        ("/runs/last/markets/zz", 404, "has no market"),
        ("/runs/last/decisions/99999", 404, "has decisions 1 to"),
        ("/runs/last/decisions/" + "9" * 30, 422, "decision_id"),
        ("/lessons?role=king", 422, "role"),
        ("/lessons/zz", 404, "No lesson starts with"),
        ("/schedules/zz", 404, "No schedule"),
        ("/experiments/zz", 404, "No experiment"),
    ],
)
def test_a_bad_request_names_its_cause(played, client, route, status, cause):
    page, answer = client.get(route), client.get(f"/api{route}")
    assert (page.status_code, answer.status_code) == (status, status)
    assert cause in page.text
    assert cause in answer.json()["detail"]


def test_a_pruned_run_says_so_in_place_of_showing_no_trades(played, client):
    prune_run(reader.find_run("last"))
    for route in ("/runs/last/trades", "/api/runs/last/trades", "/api/runs/last/markets"):
        assert (client.get(route).status_code, "was pruned" in client.get(route).text) == (
            404,
            True,
        )


def test_a_long_history_shows_its_latest_slots(client):
    engine.add_schedule("often", every="1m")
    schedule = find_schedule("often")
    claim_slot(schedule, schedule.due_from + 100 * 60)
    assert engine.schedule_history("often", latest=3) == engine.schedule_history("often")[-3:]
    assert client.get("/schedules").text.count('<i class="missed"') == 11
    page = client.get("/schedules/often").text
    assert (page.count(">Missed<"), "These are the latest 50" in page) == (49, True)


def test_a_lesson_outlives_its_run(played, client):
    (lesson,) = client.get(f"/api/lessons?run={played.marked.run_id}&limit=1").json()
    assert "/decisions/" in client.get(f"/lessons/{lesson['lesson_id']}").text
    engine.delete_run(played.marked.run_id)
    page = client.get(f"/lessons/{lesson['lesson_id']}").text
    assert "is no longer stored" in page
    assert "/runs/" not in page


@pytest.mark.further
def test_a_run_can_be_read_at_every_stage_and_after_it_is_cut_short(client):
    seen = []

    def look(stage, done, total):
        if stage == "Ticks":
            (line,) = client.get("/api/runs").json()
            seen.append((line["status"], line["ticks"]))
            assert "this page follows it" in client.get("/runs/last").text
            for page in ("markets", "trades", "feeds", "lessons", "progress"):
                assert client.get(f"/runs/last/{page}").status_code == 200
            if done == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.simulate("default", agents=20, ticks=5, progress=look)
    assert seen[-2:] == [("running", 1), ("running", 2)]
    assert "This shows 2 of 5 ticks" in client.get("/runs/last").text
    assert "interrupted, at 2 of 5 ticks" in client.get("/runs/last/trades").text
