"""A market's story, checked against the run's export, with the price feed on and off."""

import re
import shutil
from types import SimpleNamespace

import polars as pl
import pytest
from playwright.sync_api import expect

from swarmdesk import engine
from swarmdesk.core.times import iso
from swarmdesk.report.document import write_report
from swarmdesk.report.views.markets import market_lines
from swarmdesk.report.views.record import open_record
from swarmdesk.report.views.story import market_story


@pytest.fixture(scope="module")
def _pair(tmp_path_factory):
    home = tmp_path_factory.mktemp("pair")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWARMDESK_HOME", str(home))
        on, off = (
            engine.simulate(
                agents=600,
                ticks=20,
                overrides={"feeds.price_feedback": each, "run.baselines": False},
            ).run_id
            for each in (True, False)
        )
    return SimpleNamespace(home=home, on=on, off=off)


@pytest.fixture
def pair(_pair, home):
    shutil.copytree(_pair.home, home, dirs_exist_ok=True)
    return _pair


def stories_of(run):
    record = open_record(run)
    return {each: market_story(record, each) for each in market_lines(record)}


def test_posts_cite_a_move_and_readers_follow_it_only_with_the_price_feed(pair):
    on, off = ([s.feedback for s in stories_of(run).values()] for run in (pair.on, pair.off))
    moves = [each.move for each in on if each and abs(each.move.after - each.move.before) > 0.05]
    assert len(moves) >= 4
    assert sum(bool(move.citations) for move in moves) > len(moves) / 2
    assert sum(move.pulled * (move.after - move.before) > 0 for move in moves) >= 0.75 * len(moves)
    for move in moves:
        for post in move.citations:
            assert post.time > move.time
            assert f"{100 * move.after:.0f}¢" in post.text or not 0.05 < move.after < 0.95
    off = list(filter(None, off))
    assert sum(each.posts for each in off) > 100
    assert {(each.citing, each.readings, each.move.pulled) for each in off} == {(0, 0, None)}


def test_a_story_agrees_with_the_export(pair):
    agents, posts = (engine.run_table(pair.on, name) for name in ("agents", "threads"))
    nudged = 0
    for market_id, story in stories_of(pair.on).items():
        own = posts.filter(market_id=market_id)
        assert len(story.news) == len(own.filter(platform="news"))
        crowd = own.filter(pl.col("author").str.starts_with("user_"), form="post")
        shown = [thread.posts[0].likes + thread.posts[0].reposts for thread in story.threads]
        assert max(shown, default=0) >= ((crowd["likes"] + crowd["reposts"]).max() or 0)
        rows = agents.filter(market_id=market_id, agent=story.reader.agent)
        assert [*story.reader.beliefs.values()] == rows["belief"].to_list()
        credited = {
            iso(int(time.timestamp())): (moved_by, moved)
            for time, moved_by, moved in rows["time", "moved_by", "moved"].iter_rows()
        }
        for nudge in story.reader.nudges:
            by = nudge.post.post_id if nudge.post else "price"
            assert credited[nudge.time] == (by, nudge.moved)
            nudged += 1
    assert nudged > 10


@pytest.mark.further
@pytest.mark.parametrize("served", [False, True])
def test_the_page_shows_what_the_price_feed_changes(pair, page, dashboard, tmp_path, served):
    def fact(name):
        return page.locator(".facts div", has_text=name).locator("dd")

    def heading(name):
        return page.locator("section", has=page.get_by_role("heading", name=name))

    told = {run: stories_of(run) for run in (pair.on, pair.off)}
    market = next(
        market_id
        for market_id, story in told[pair.on].items()
        if story.feedback and story.feedback.move.citations and story.rumour and story.news
    )
    for run, stories in told.items():
        story, path = stories[market], f"runs/{run}/markets/{market}"
        if served:
            page.goto(dashboard + path)
        else:
            page.goto(f"{write_report(run, tmp_path / f'{run}.html').path.as_uri()}#/{path}")
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            feedback = heading("What the price did to the crowd")
            if run == pair.on:
                expect(feedback.locator(".post").first).to_contain_text(re.compile(r"¢.*\d¢"))
                way = "YES" if story.feedback.move.after > story.feedback.move.before else "NO"
                expect(fact("Then each moved")).to_contain_text(f"points to {way}")
            else:
                expect(feedback).to_contain_text("No kept post cites it.")
                expect(fact("cite a price")).to_have_text(f"0 of {story.feedback.posts}")
                expect(fact("Price posts read")).to_have_text("0")
            expect(heading("spread furthest").locator(".thread")).to_have_count(3)
            expect(heading(re.compile("How a .* spread")).locator(".plot")).to_be_visible()
            expect(heading("One agent").locator("li")).to_have_count(len(story.reader.nudges))
            marks = page.locator(".plot").first.locator("text", has_text=re.compile(r"^[1-4ABC]$"))
            boxes = sorted((each.bounding_box() for each in marks.all()), key=lambda box: box["x"])
            assert len(boxes) > 3
            for box, following in zip(boxes, [*boxes[1:], {"x": width}], strict=True):
                assert 0 < box["x"] < box["x"] + box["width"] <= following["x"]
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if served:
        other = next(each for each in story.sampled if each != story.reader.agent)
        page.get_by_role("link", name=f"Agent {other}").click()
        expect(heading("One agent").locator(".lead")).to_contain_text(f"Agent {other},")
