"""The report and the dashboard in Chromium. Any console error or outside request fails a test."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect
from visiting import FIELDS, crawl, pack_of

from swarmdesk import engine
from swarmdesk.report.document import write_report

pytestmark = pytest.mark.further
BOX = """element => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x, y, width, height];
}"""
OVERFLOWING = """[...document.querySelectorAll("main *:not(svg *), main text")].filter(element => {
  const range = document.createRange();
  range.selectNodeContents(element);
  const { left, right } = range.getBoundingClientRect();
  const drawn = element.querySelector("svg") || element.tagName == "svg";
  return !drawn && (left < 0 || right > innerWidth);
}).map(element => element.outerHTML.slice(0, 120))"""


@pytest.fixture(params=["report", "dashboard"])
def open_run(request, page, dashboard, tmp_path):
    def visit(run):
        if request.param == "report":
            page.goto(write_report(run.run_id, tmp_path / "report.html").path.as_uri())
        else:
            page.goto(dashboard)
            page.get_by_role("link", name=run.run_id).click()
        expect(page.locator("h1")).to_contain_text(re.compile("forecast|strategy"))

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


def backtest_of(questions, strategy):
    """Each market rises from 20¢ to 60¢ over nine days, and then ends YES."""
    ids = [f"m{number}" for number in range(len(questions))]
    markets = pl.DataFrame({"market_id": ids, "question": questions})
    markets = markets.with_columns(resolved_at=pl.lit(day(10)), outcome=pl.lit("yes"))
    rows = [(each, day(number), 0.15 + number / 20) for each in ids for number in range(1, 10)]
    prices = pl.DataFrame(rows, ["market_id", "time", "price"], orient="row")
    pack = {"markets": markets, "prices": prices}
    return engine.backtest(pack, strategy=strategy, overrides={"run.baselines": False})


def day(number):
    return f"2025-06-{number:02}T00:00:00Z"


def test_a_filter_ignores_accents_and_dashes_and_survives_back(page, open_run):
    questions = ["Will Arsenal win the 2025–26 Champions League?", "Will Chloé Zhao win?", "Bodø’s"]
    open_run(backtest_of(questions, "fade"))
    open_tab(page, "Markets")
    rows, typed = page.locator("tbody tr:visible a"), ("2025-26 Champions", "Chloe ZHAO", "bodo's")
    for words, question in zip(typed, questions, strict=True):
        page.get_by_role("searchbox").fill(words)
        expect(rows).to_have_text([question])
    rows.click()
    expect(page.locator("h1")).to_have_text(questions[-1])
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value(typed[-1])
    expect(rows).to_have_text(questions[-1:])
    expect(page.locator("output")).to_have_text("1 found")


def test_marks_lie_at_their_trades_dates_and_prices_at_both_widths(page, open_run):
    def trade(ctx):  # a lone mark of its kind is written otherwise than several
        one, several = ctx.open_markets if ctx.open_markets else (None, None)
        if ctx.now.day == 7:
            ctx.buy(one, "yes", dollars=9)
        if ctx.now.day in (2, 4, 8):
            ctx.buy(several, "no" if ctx.now.day == 8 else "yes", dollars=9)

    run = backtest_of(["One trade?", "Several?"], trade)
    open_run(run)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        for (market,), fills in engine.run_table(run.run_id, "fills").group_by("market_id"):
            chart = page.locator("article", has=page.locator(f"h3 a[href$={market}]"))
            # The line of the price gives the scale: it runs from 20¢ on day 1 to 60¢ on day 9.
            left, top, across, up = chart.locator(".plot path.stroke-ink[clip-path]").evaluate(BOX)
            assert chart.locator(".mark").count() == len(fills)
            for fill in fills.iter_rows(named=True):
                x, y, wide, high = chart.locator(
                    f".plot [href$='/{fill['decision_id']}']"
                ).evaluate(BOX)
                paid = fill["price"] if fill["token"] == "yes" else 1 - fill["price"]
                assert x + wide / 2 == pytest.approx(
                    left + across * (fill["time"].day - 1) / 8, abs=2
                )
                assert y + high / 2 == pytest.approx(top + up * (0.6 - paid) / 0.4, abs=2)
                assert wide >= 9


def test_long_names_stay_on_a_phone_s_page(page, dashboard):
    texts = dict.fromkeys(FIELDS, "山田太郎" * 10 + "W" * 90)
    run = engine.backtest(pack_of(texts), agents=40, name="n" * 100)
    engine.fork_run(at=2, overrides={"strategy.name": "fade"})
    page.set_viewport_size({"width": 390, "height": 800})
    for path in crawl(f"/runs/{run.run_id}", each=1):
        page.goto(dashboard + path[1:])
        assert page.evaluate(OVERFLOWING) == [], path


def test_a_comparison_is_reached_from_the_runs_and_from_a_fork(played, page, dashboard):
    fork = engine.fork_run(played.marked.run_id, at=1, overrides={"debate.protocol": "vote"})
    page.goto(dashboard)
    page.get_by_role("row", name=played.marked.run_id).get_by_role("link", name="Compare").click()
    page.get_by_role("table", name="Related runs").get_by_role("link", name=fork.run_id).click()
    expect(page.locator(".changes")).to_contain_text("From bull-bear to vote")
    page.get_by_role("link", name=fork.run_id).click()
    page.get_by_role("link", name="Compare it with another run").click()
    page.get_by_role("link", name=played.simulated.run_id).click()
    expect(page.locator(".finding")).to_contain_text("cover different times")


def test_lessons_are_searched_by_meaning(played, page, dashboard):
    page.goto(f"{dashboard}lessons")
    page.get_by_label("Role").select_option("manager")
    page.get_by_role("searchbox").fill("a river crossing is finished")
    page.get_by_role("searchbox").press("Enter")
    expect(page.get_by_role("heading", name="Nearest first")).to_be_visible()
    expect(page.locator(".lesson h3").first).to_have_text(f"Will the bridge open? {played.markup}")
    assert set(page.locator(".lesson .who").all_text_contents()) == {"RResearch manager"}
