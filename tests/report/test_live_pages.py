"""The dashboard, left open in Chromium."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from builders import work_next_slot
from playwright.sync_api import expect
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.report.dashboard import serving
from swarmdesk.report.wording import signed_money, signed_percent

pytestmark = pytest.mark.further
ADDRESS = re.compile(r"http://\S+/")
SMALL = {"agents": 40, "ticks": 16, "overrides": {"run.baselines": False}}


def printed(*words):
    return json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)


def text_of(page):
    return " ".join(page.locator("main").inner_text().split())


def refreshed(page):
    """Its text once one refresh has been asked for and taken on, as the second begins."""
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.resource_type == "fetch")
    return text_of(page)


def dollars(text):
    return float(text.replace("−", "-").replace("$", "").replace(",", ""))


def test_a_running_schedule_s_page_always_adds_up_and_then_agrees_with_the_terminal(page):
    engine.add_schedule("watched", every="1s", agents=500, ticks=40)
    command = [Path(sys.executable).with_name("swarmdesk"), "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            address = next(found[0] for line in service.stderr if (found := ADDRESS.search(line)))
            page.goto(f"{address}schedules")
            page.get_by_role("link", name="watched").click()
            page.evaluate("window.neverReloaded = true")
            totals = {}
            while len(totals) < 2:
                page.wait_for_event("request")
                text = text_of(page)
                if total := re.search(r"Over (\d+) finished runs? Profit (\S+)", text):
                    rows = re.findall(r" Done [^$]*?(\S?\$\S+)", text.partition("History")[2])
                    assert len(rows) == int(total[1])
                    assert sum(map(dollars, rows)) == pytest.approx(dollars(total[2]), abs=0.03)
                    totals[total[1]] = total[2]
            engine.pause_schedule("watched")
            while engine.schedule_history("watched")[-1].status == "running":
                page.wait_for_timeout(100)
            text, report = refreshed(page), printed("schedule", "report", "watched")
            assert f"Profit {signed_money(report['pnl'])} Lessons {report['lessons']}" in text
            assert f"Skill {signed_percent(report['skill']['value'])}" in text
            for run in report["runs"]:
                row = f"{run['run_id']} Done {signed_percent(run['skill'])} "
                assert re.search(
                    f"{re.escape(row)}[^$]*{re.escape(signed_money(run['pnl']))}", text
                )
            assert "Next slot: Paused" in text
            assert page.evaluate("window.neverReloaded")
        finally:
            page.goto("about:blank")
            service.terminate()


def test_a_run_opened_in_mid_run_follows_it_as_a_whole(page, dashboard):
    reached, go_on = Event(), Event()

    def wait(stage, done, total):
        if (stage, done) == ("Ticks", 1):
            reached.set()
            go_on.wait(60)

    with ThreadPoolExecutor(1) as elsewhere:
        elsewhere.submit(engine.simulate, progress=wait, **SMALL)
        assert reached.wait(60)
        page.goto(f"{dashboard}runs/last")
        early, text = printed("runs", "show", "last"), text_of(page)
        go_on.set()
    assert "running, at 1 of 16 ticks" in text
    assert f"{early['markets']} markets · {early['decisions']} decisions" in text
    text, run = refreshed(page), printed("runs", "show", "last")
    assert f"{run['markets']} markets · {run['decisions']} decisions" in text
    assert f"Realised {signed_money(run['evaluation']['profit']['realised'])}" in text
    assert "running" not in text


def test_positions_an_experiment_and_a_removed_schedule_do_not_go_stale(page, dashboard, faults):
    page.goto(f"{dashboard}positions")
    assert "Nothing is held" in text_of(page)
    engine.add_schedule("kept", every="1h", **SMALL)
    work_next_slot("kept")
    assert "schedule kept Worth $" in refreshed(page)

    page.get_by_role("link", name="kept").click()
    expect(page.locator("h1")).to_have_text("kept")
    engine.remove_schedule("kept")
    assert "No schedule 'kept'" in refreshed(page)

    def open_it(stage, done, total):
        if engine.list_experiments() and "experiments" not in page.url:
            page.goto(f"{dashboard}experiments/last")
            assert "0 of 2 runs are done" in text_of(page)

    arms = {"vary": {"debate.rounds": [0, 2]}, "seeds": 1, "workers": 1}
    engine.experiment("default", agents=20, ticks=2, progress=open_it, **arms)
    assert "runs are done" not in refreshed(page)
    page.get_by_role("link", name="Compare with the baseline").click()
    expect(page.locator(".changes")).to_contain_text("From 0 to 2")
    faults[:] = [each for each in faults if "404" not in each]


def test_a_page_says_why_it_is_stale_and_keeps_what_was_typed(played, page, faults):
    stale, run = page.locator("#stale"), played.simulated
    with serving("127.0.0.1", 0, None) as address:
        page.goto(f"{address}runs/{run.run_id}/lessons")
        page.get_by_role("searchbox").fill("research manager")
        found = page.locator(".lesson:visible").count()
        page.locator("h1").dblclick(position={"x": 10, "y": 10})
        engine.forget_lessons([engine.list_lessons(run=run.run_id, role="manager")[0].lesson_id])
        expect(stale).to_contain_text(re.compile(r"as of \d\d:\d\d:\d\d UTC.*text is selected"))
        expect(stale).to_be_in_viewport()
        assert page.evaluate("String(getSelection())").strip() == "Lessons"

        page.get_by_role("searchbox").click()
        expect(page.locator("output")).to_have_text(f"{found - 1} found")
        expect(page.get_by_role("searchbox")).to_be_focused()
        expect(stale).to_be_hidden()

        held = []
        page.route(page.url, lambda route: held.append(route), times=1)
        expect(stale).to_be_visible()
        held[0].continue_()
        expect(stale).to_be_hidden()
    expect(stale).to_contain_text("The service is not answering")
    page.goto("about:blank")
    faults[:] = [each for each in faults if "ERR_CONNECTION" not in each]
