import html
import json
import re
from itertools import count

import pytest
from builders import T0
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401
from scripted import Say, serving, valid
from typer.testing import CliRunner
from visiting import assert_links_lead_somewhere, report_pages

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.engine.config.layers import combine, override_layer
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.packs.poll import poll
from swarmdesk.engine.runs.retention import prune_run
from swarmdesk.engine.runs.runner import execute
from swarmdesk.engine.store import reader
from swarmdesk.report import document
from swarmdesk.report.dashboard import routes
from swarmdesk.report.views.record import open_record
from swarmdesk.report.views.runs import trade_lines

WHAT_IF = """
[world]
question = "Will the tram be approved?"
price = 0.45
entities = [{name = "The Mayor", stance = 0.8}, {name = "The Traders", stance = -0.7}]
relations = [{source = "The Mayor", kind = "opponent", target = "The Traders"}]
claims = [{account = "The Mayor", text = "We have the votes.", stance = 0.8, tick = 1}]
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a report, and returns its pages by path. The first page comes first."""
    monkeypatch.setattr(document, "CHARTED", 2)
    monkeypatch.setattr(document, "MAPPED", 1)

    return lambda run, other=None: report_pages(run, tmp_path / "r.html", other)


def first(pages):
    return html.unescape(next(iter(pages.values())))


def test_every_trade_keeps_its_debates_however_little_room_there_is(played, write, monkeypatch):
    monkeypatch.setattr(document, "DECISIONS", 3)
    run = played.simulated
    pages = write(run.run_id)
    traded = {fill.decision_id for fill in open_record(run.run_id).fills}
    assert len(traded) > 3
    for number in traded:
        page = html.unescape(pages[f"/runs/{run.run_id}/decisions/{number}"])
        assert engine.explain(run.run_id, number).ruling in page
    held = sum("/decisions/" in path for path in pages)
    assert f"the debates of {held} of {run.decisions} decisions" in first(pages)
    assert f"It draws 2 of {run.markets} markets" in first(pages)
    assert_links_lead_somewhere(pages)


def test_a_large_run_keeps_its_best_and_worst_trades_and_says_what_is_left_out(
    played, write, monkeypatch
):
    for limit in ("TRADED", "DECISIONS", "MARKETS", "LESSONS"):
        monkeypatch.setattr(document, limit, 2)
    monkeypatch.setattr("swarmdesk.report.pages.GRADED", 10)
    run = played.simulated
    pages = write(run.run_id)
    ranked = sorted(trade_lines(open_record(run.run_id)), key=lambda trade: trade.pnl)
    assert {f"/runs/{run.run_id}/decisions/{ranked[end].decision_id}" for end in (0, -1)} < {*pages}
    for words in (
        "and has pages for 2:",
        "the latest 10 decisions",
        f"first {run.decisions - 10} ",
    ):
        assert words in first(pages)
    assert_links_lead_somewhere(pages)


def test_a_market_without_a_chart_lists_a_few_decisions_and_all_that_have_a_page(
    played, write, monkeypatch
):
    monkeypatch.setattr(document, "CHARTED", 0)
    monkeypatch.setattr(document, "DECISIONS", 3)
    monkeypatch.setattr("swarmdesk.report.pages.UNCHARTED_ROWS", 1)
    run_id = played.simulated.run_id
    pages, listed = write(run_id), 0
    for market_id, rows in open_record(run_id).meetings.items():
        ids = [row.decision_id for row in rows]
        shown = re.findall(r">Decision (\d+)<", pages[f"/runs/{run_id}/markets/{market_id}"])
        paged = {each for each in ids if f"/runs/{run_id}/decisions/{each}" in pages}
        assert set(map(int, shown)) == {ids[0], *paged}
        listed += len(shown)
    assert 3 < listed < played.simulated.decisions


def test_markup_in_a_pack_stays_text_on_every_page(played, write):
    pages = write(played.marked.run_id)
    assert sum("&lt;img src=x" in page for page in pages.values()) > 10
    assert not [path for path, page in pages.items() if "<img" in page or "<b>$x$" in page]
    assert "Recorded world" in first(pages)
    assert_links_lead_somewhere(pages)


@pytest.mark.further
def test_a_fork_is_shown_beside_its_parent(played, write):
    fork = engine.fork_run(played.marked.run_id, at=1, overrides={"debate.protocol": "vote"})
    pages = write(fork.run_id)
    assert "Beside its parent" in first(pages)
    assert "From bull-bear to vote" in first(pages)
    assert_links_lead_somewhere(pages)

    both = write(played.marked.run_id, fork.run_id)
    assert "Two runs, side by side" in first(both)
    assert {f"/runs/{run.run_id}/trades" for run in (played.marked, fork)} <= both.keys()


def test_a_model_s_words_and_its_failures_are_both_shown(played, write):
    calls = count()

    def fails_at_first(request):
        return valid(request, text=played.markup) if next(calls) else Say("No.", 400)

    with serving(fails_at_first) as server:
        seated = server.settings | {"llm.roles": "manager", "world.opening_markets": 2}
        run = engine.simulate(agents=20, ticks=2, overrides=seated)
    pages = write(run.run_id)
    assert "1 turn failed. 1 meeting came to no decision" in first(pages)
    debates = [page for path, page in pages.items() if "/decisions/" in path]
    (failed,) = (page for page in debates if "This turn failed" in page)
    assert "<progress" not in failed  # no evidence was ruled on
    assert sum("scripted · " in page and "&lt;img" in page for page in debates) == run.decisions
    assert_links_lead_somewhere(pages)


def test_a_pruned_run_keeps_its_verdict_and_the_decisions_of_its_lessons(played, write):
    run = played.marked.run_id
    prune_run(reader.find_run(run))
    pages = write(run)
    assert "was pruned" in first(pages)
    assert "Hold cash" in first(pages)
    cited = {lesson.decision_id for lesson in engine.list_lessons(run=run)}
    held = {int(path.split("/")[-1]) for path in pages if "/decisions/" in path}
    assert cited <= held
    assert len(held) < played.marked.decisions
    assert_links_lead_somewhere(pages)


def test_a_what_if_has_a_range_no_score_and_one_row_among_the_runs(tmp_path, write):
    (tmp_path / "tram.toml").write_text(WHAT_IF)
    run = engine.simulate(tmp_path / "tram.toml", agents=100, ticks=5, seeds=2)
    page = first(write(run.run_id))
    assert "A what-if, not a forecast" in page
    assert "played 2 times" in page
    assert "<li><p>We have the votes.</p>\n<small>The Mayor · " in page.partition("up close")[2]
    assert "Did it" not in page
    assert "What it learned" not in page

    listed, other = routes.home(), run.what_if.run_ids[1]
    assert (run.run_id in listed, other in listed, "seeds 0 to 1" in listed) == (True, False, True)
    assert "plays 2, and the last of its runs holds their range" in first(write(other))
    engine.delete_run(run.run_id)
    assert "seed 1 alone" in routes.home()


def test_a_live_run_with_uneven_ticks_says_that_it_is_on_paper(polymarket, tmp_path, write):
    polymarket.add(1, endDate="2025-07-01T00:00:00Z")
    polymarket.books[token(1)] = book([(0.39, 100)], [(0.41, 100)])
    for seconds in (0, 60, 120, 90_000):
        poll(tmp_path / "pack", ["1"], T0 + seconds)
    settings = combine([override_layer({"crowd.agents": 20})])
    execute(Recipe(world="live", source=str(tmp_path / "pack"), seed=0, settings=settings), None)
    page = first(write("last"))
    assert "read from Polymarket, and every fill is on paper" in page
    assert "What the crowd believed" in page
    assert str(tmp_path) not in page


def test_a_run_of_one_tick_has_a_report(write):
    page = first(write(engine.simulate("default", agents=5, ticks=1).run_id))
    assert "No forecast could be scored." in page


def test_the_command_says_what_it_wrote(played, tmp_path):
    out = tmp_path / "r.html"
    result = CliRunner().invoke(app, ["report", played.marked.run_id, "--out", out, "--json"])
    assert json.loads(result.stdout) == {
        "path": str(out),
        "bytes": out.stat().st_size,
        "left_out": [],
    }


@pytest.mark.parametrize(
    ("run", "out", "other", "cause"),
    [
        ("last", ".", None, "is a folder"),
        ("last", "missing/r.html", None, "there is no folder"),
        ("zz", "r.html", None, "No run starts with 'zz'"),
        ("last", "r.html", "last", "Give two runs"),
    ],
)
def test_a_bad_request_names_its_cause(played, tmp_path, run, out, other, cause):
    with pytest.raises(engine.InputError, match=cause):
        document.write_report(run, tmp_path / out, other)
    assert not (tmp_path / "r.html").exists()
