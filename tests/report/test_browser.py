"""The report and the dashboard in Chromium. Any console error or outside request fails a test."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from swarmdesk import engine
from swarmdesk.report.dashboard import serving
from swarmdesk.report.document import write_report

pytestmark = pytest.mark.further
PATIENCE_MS = 60_000
QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
ADDRESS = re.compile(r"http://\S+/")
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: _stop(route, faults))
    yield page
    page.close()
    assert faults == []


def _stop(route, faults):
    faults.append(route.request.url)
    route.abort()


@pytest.fixture
def dashboard(page):
    with serving("127.0.0.1", 0, None) as address:
        yield address
        page.goto("about:blank")  # or its next refresh would fail


@pytest.fixture(params=["report", "dashboard"])
def open_run(request, page, dashboard, tmp_path):
    def visit(run):
        if request.param == "report":
            page.goto(write_report(run.run_id, tmp_path / "report.html").path.as_uri())
        else:
            page.goto(dashboard)
            page.get_by_role("link", name=run.run_id).click()
        expect(page.locator("h1")).to_contain_text("forecast")

    return visit


def press_tab_until(page, locator):
    for _ in range(150):
        page.keyboard.press("Tab")
        if locator.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
    return pytest.fail("The keyboard does not reach it.")


def open_tab(page, name):
    page.get_by_label("This run").get_by_role("link", name=name).click()
    expect(page.get_by_label("This run").locator("[aria-current]")).to_have_text(name)


def test_the_keyboard_walks_from_a_run_to_a_trade_its_debate_and_its_lesson(played, page, open_run):
    run = played.simulated
    open_run(run)
    taught = engine.list_lessons(run=run.run_id, role="portfolio")
    rows = page.get_by_role("table", name="Trades").get_by_role("row")
    questions = re.compile("|".join(re.escape(lesson.question) for lesson in taught))
    trade = rows.filter(has_text=questions).first.get_by_role("link")
    decision = engine.explain(run.run_id, int(trade.get_attribute("href").split("/")[-1]))
    press_tab_until(page, trade)

    expect(page.locator("h1")).to_have_text(decision.question)
    expect(page.locator(".turn")).to_have_count(len(decision.debate + decision.risk_debate) + 1)
    expect(page.locator(".turn").last).to_contain_text(decision.ruling)
    expect(page.locator("td", has_text=decision.evidence[0].sentence)).to_be_visible()
    press_tab_until(page, page.get_by_role("link", name="What was learned"))
    expect(page.get_by_role("heading", name="What was learned")).to_be_in_viewport()
    link = page.get_by_role("link", name="Read the lesson").first
    lesson = engine.get_lesson(link.get_attribute("href").split("/")[-1])
    press_tab_until(page, link)

    expect(page.locator("blockquote")).to_have_text(lesson.lesson)
    assert lesson.market_id == decision.market_id
    for _ in range(3):
        page.go_back()
    expect(trade).to_be_in_viewport()


def test_markup_shows_as_text_and_every_page_fits_a_phone(played, page, open_run):
    def check():
        expect(page.locator("main")).to_contain_text(played.markup)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.set_viewport_size({"width": 360, "height": 740})
    open_run(played.marked)
    check()
    for tab in ("Feeds", "Trades", "Lessons"):
        open_tab(page, tab)
        check()
    page.locator(".lesson a").first.click()
    expect(page.locator("blockquote")).to_be_visible()
    check()
    page.get_by_role("link", name="The decision that it looks back on").click()
    expect(page.locator(".turn").first).to_be_visible()
    check()
    page.locator("h1 a").click()
    expect(page.get_by_role("heading", name="Every decision")).to_be_visible()
    check()
    page.locator(".plot a").first.click()
    expect(page.locator(".steps")).to_contain_text("Buy YES")


def test_the_keyboard_reaches_a_feed_without_passing_every_post(played, page, open_run):
    open_run(played.marked)
    open_tab(page, "Feeds")
    press_tab_until(page, page.get_by_role("link", name="Reddit"))
    expect(page.get_by_role("region", name="Reddit")).to_be_focused()


def test_a_list_is_filtered_as_one_types(played, page, open_run):
    open_run(played.marked)
    open_tab(page, "Markets")
    page.get_by_role("searchbox").fill("FERRY run")
    expect(page.locator("tbody tr:visible")).to_have_text([re.compile("Will the ferry run")])
    expect(page.locator("output")).to_have_text("1 found")


def test_lessons_are_searched_by_meaning(played, page, dashboard):
    page.goto(f"{dashboard}lessons")
    page.get_by_label("Role").select_option("manager")
    page.get_by_role("searchbox").fill("a river crossing is finished")
    page.get_by_role("searchbox").press("Enter")
    expect(page.get_by_role("heading", name="Nearest first")).to_be_visible()
    expect(page.locator(".lesson h3").first).to_have_text(f"Will the bridge open? {played.markup}")
    assert set(page.locator(".lesson .who").all_text_contents()) == {"RResearch manager"}


def test_a_scheduled_run_is_watched_to_its_end(page):
    engine.add_schedule("watched", every="1d", agents=2_000, ticks=200)
    command = [Path(sys.executable).with_name("swarmdesk"), "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            address = next(found[0] for line in service.stderr if (found := ADDRESS.search(line)))
            page.goto(f"{address}schedules")
            page.get_by_role("link", name="watched").click()
            page.evaluate("window.neverReloaded = true")
            bar = page.get_by_label("Ticks done")
            earlier = bar.get_attribute("value")
            expect(bar).not_to_have_attribute("value", earlier)
            expect(page.get_by_role("table", name="History").locator(".tag")).to_have_text("Done")
            assert page.evaluate("window.neverReloaded")
            page.get_by_role("table", name="History").get_by_role("link").click()
            expect(page.locator("h1")).to_contain_text("The desk forecast")
        finally:
            page.goto("about:blank")
            service.terminate()
