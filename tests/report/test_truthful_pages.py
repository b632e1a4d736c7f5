import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from builders import work_next_slot
from visiting import crawl, report_pages, shown, visitor, words

from swarmdesk import engine
from swarmdesk.engine.schedules import slots
from swarmdesk.engine.schedules.registry import find_schedule
from swarmdesk.engine.store import reader
from swarmdesk.report import document, pages
from swarmdesk.report.dashboard import routes
from swarmdesk.report.views.diagnosis import graded
from swarmdesk.report.views.record import Record

ALONE = {"run.baselines": False}
BUYER = """
def buy(ctx):
    for market in ctx.markets:
        ctx.buy(market, "yes", dollars=5)

def idle(ctx):
    pass
"""


@pytest.fixture
def strategy(tmp_path):
    (tmp_path / "f.py").write_text(BUYER)
    return lambda name, **overrides: {
        "strategy": f"{tmp_path}/f.py:{name}",
        "agents": 10,
        "ticks": 2,
        "overrides": ALONE | overrides,
    }


def test_traded_markets_alone_are_featured_and_resolved_ones_are_drawn_next(tmp_path, monkeypatch):
    def one_bet(ctx):
        for market in ctx.markets:
            if market.market_id == "p0010":
                ctx.buy(market, "yes", dollars=5)
            elif market.market_id >= "p0006":
                ctx.forecast(market, 0.5)

    run = engine.backtest("sample", until="2026-05-07", strategy=one_bet, overrides=ALONE).run_id
    base = f"/runs/{run}"
    markets = visitor().get(f"/api{base}/markets").json()
    traded = [each for each in markets if each["trades"]]
    resolved = [each for each in markets if each["payout"] is not None]
    assert (len(traded), len(resolved), len(markets)) == (1, 6, 21)
    monkeypatch.setattr(document, "CHARTED", len(traded + resolved))
    monkeypatch.setattr(pages.RunPages, "timeline_chart", lambda *_: "A chart")
    written = report_pages(run, tmp_path / "r.html")
    assert written[base].count("A chart") == len(traded)
    drawn = {path.split("/")[-1] for path, page in written.items() if "A chart" in page} - {run}
    assert drawn == {each["market_id"] for each in traded + resolved}


def test_a_page_is_of_one_moment_though_the_run_goes_on_while_it_is_made(monkeypatch):
    run = engine.simulate(agents=40, ticks=4).run_id
    path = f"/runs/{run}/markets"
    before, read = shown(path), Record.trades.func

    def overtaken(record):
        with ThreadPoolExecutor(1) as elsewhere:
            elsewhere.submit(engine.resume_run, overrides={"run.ticks": 12}).result()
        return read(record)

    with monkeypatch.context() as patch:
        patch.setattr(Record, "trades", property(overtaken))
        during = shown(path)
    clock = re.compile(r"\d\d:\d\d:\d\d")
    assert clock.sub("", during) == clock.sub("", before) != clock.sub("", shown(path))


def test_a_costly_page_is_made_again_only_when_what_it_shows_has_changed(played):
    run, client = played.marked.run_id, visitor()

    def changes(path, action):
        tag = client.get(path).headers["etag"]
        action()
        return client.get(path, headers={"if-none-match": tag}).status_code != 304

    def forget():
        engine.forget_lessons([engine.list_lessons(run=run)[0].lesson_id])

    assert not changes(f"/runs/{run}/lessons", lambda: engine.fork_run(run, at=9))
    assert changes(f"/runs/{run}/lessons", forget)
    assert not changes("/lessons", lambda: None)
    assert changes("/lessons", forget)
    assert changes("/runs/last/markets", lambda: engine.delete_run(run))


def test_seeds_are_folded_before_a_list_is_cut(strategy, monkeypatch):
    monkeypatch.setattr(routes, "ROWS", 2)
    monkeypatch.setattr(routes, "RECENT", 1)
    older, holder = (engine.simulate(**strategy("buy")).run_id for _ in range(2))
    what_if = engine.simulate(seeds=4, **strategy("idle", **{"world.question": "Will it?"})).run_id
    listed = [re.findall(r"\b[0-9a-f]{12}\b", shown(f"/?page={page}")) for page in (1, 2)]
    assert listed == [[what_if, holder], [older]]
    assert holder in shown("/positions")
    assert "1 older run holds shares too" in shown("/positions")


def test_a_schedule_has_its_positions_its_next_slot_and_a_reason_for_each_slot(strategy):
    engine.add_schedule("mine", every="1h", **strategy("buy"))
    assert "It has no run, and so no shares" in shown("/schedules/mine")
    for _ in range(2):
        work_next_slot("mine")
    deleted, kept = (slot.run_id for slot in engine.schedule_history("mine"))
    engine.delete_run(deleted)
    schedule = find_schedule("mine")
    slots.end_slot(slots.claim_slot(schedule, schedule.due_from + 7_300), "The disk is full.")

    page = shown("/schedules/mine")
    held = visitor().get(f"/api/runs/{kept}/positions").json()
    assert f"Worth ${sum(each['value'] for each in held):.2f}" in page
    assert re.search(f"Next slot: [^.]* {engine.list_schedules()[0].next_slot[11:16]}", page)
    for reason in ("It has no run. The disk is full.", "Nothing was serving", "has been deleted"):
        assert reason in page
    for path in ("/", "/positions", f"/runs/{kept}"):
        assert "schedule mine" in shown(path)


@pytest.mark.further
def test_a_forgotten_lesson_is_marked_and_no_link_leads_nowhere(tmp_path):
    run = engine.backtest("sample", agents=20, until="2026-05-20", overrides=ALONE)
    page = f"/runs/{run.run_id}/decisions/{run.decisions}"
    assert "/lessons/" in visitor().get(page).text
    engine.forget_lessons(run=run.run_id)
    assert "Forgotten since" in words(crawl(page, each=1)[page])
    assert "/lessons/" not in visitor().get(page).text
    assert "Its lessons have been forgotten" in shown(f"/runs/{run.run_id}/lessons")


def test_the_latest_decisions_get_the_same_grades_by_themselves(played):
    run = reader.find_run(played.simulated.run_id)
    whole, latest = graded(run, None), graded(run, 100)
    assert (len(latest.grades), latest.left_out) == (100, run.summary["decisions"] - 100)
    assert latest.grades == {number: whole.grades[number] for number in latest.grades}
