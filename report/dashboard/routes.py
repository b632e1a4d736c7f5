"""The dashboard's pages."""

from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from swarmdesk import engine
from swarmdesk.engine.store import reader
from swarmdesk.feeds.posts import Platform
from swarmdesk.memory.lessons import Role
from swarmdesk.report.charts import results
from swarmdesk.report.dashboard import api
from swarmdesk.report.dashboard.api import Before, DecisionId, OfRun, OfWholeRun, Words
from swarmdesk.report.pages import RunPages, comparison, experiment_page, lesson_page
from swarmdesk.report.site import Site, asset
from swarmdesk.report.views import markets, runs
from swarmdesk.report.views.record import Record, open_record

ROWS = 50  # runs, posts or slots on a page
LESSONS = 24
SOURCES = 10  # the best and the worst
SLOTS = 12  # of each schedule in their list
RECENT = 5  # runs whose positions are shown, besides those that a schedule keeps going

router = APIRouter(default_response_class=HTMLResponse)
site = Site()


def _pages(record: OfRun) -> RunPages:
    return RunPages(site, record)


def _whole_pages(record: OfWholeRun) -> RunPages:
    return RunPages(site, record)


Pages = Annotated[RunPages, Depends(_pages)]
WholePages = Annotated[RunPages, Depends(_whole_pages)]


@router.get("/")
def home(page: Annotated[int, Query(ge=1, le=1_000_000)] = 1) -> str:
    rows = reader.all_runs(ROWS + 1, (page - 1) * ROWS)
    return _page("runs", runs=runs.seeds_folded(rows[:ROWS]), page=page, more=len(rows) > ROWS)


@router.get("/runs/{run}")
def overview(pages: Pages) -> str:
    return _shell("runs", pages.overview())


@router.get("/runs/{run}/progress")
def progress(record: OfRun) -> str:
    """The part of a run's page that is fetched again while it runs."""
    return site.render("run/progress", progress=runs.run_line(record.run))


@router.get("/runs/{run}/markets")
def market_list(pages: WholePages) -> str:
    return _shell("runs", pages.market_list())


@router.get("/runs/{run}/markets/{market_id:path}")
def market(pages: WholePages, market_id: str) -> str:
    return _shell("runs", pages.market(markets.find_market(pages.record, market_id)))


@router.get("/runs/{run}/trades")
def trade_list(pages: WholePages) -> str:
    return _shell("runs", pages.trade_list())


@router.get("/runs/{run}/feeds")
def feeds(pages: WholePages, platform: Platform | None = None, before: Before = None) -> str:
    return _shell("runs", pages.feeds(ROWS, platform, before))


@router.get("/runs/{run}/lessons")
def lesson_list(pages: Pages) -> str:
    return _shell("runs", pages.lesson_list())


@router.get("/runs/{run}/decisions/{decision_id}")
def decision(pages: Pages, decision_id: DecisionId) -> str:
    return _shell("runs", pages.decision(engine.explain(pages.record.run.run_id, decision_id)))


@router.get("/runs/{run}/compare/{other}")
def compare(record: OfRun, other: str) -> str:
    body = comparison(site, record, open_record(other))
    return _shell("runs", site.render("compare", body=body))


@router.get("/experiments")
def experiments() -> str:
    return _page("experiments", experiments=engine.list_experiments())


@router.get("/experiments/{experiment_id}")
def experiment(experiment_id: str) -> str:
    return _shell("experiments", experiment_page(site, engine.get_experiment(experiment_id)))


@router.get("/positions")
def positions() -> str:
    kept_going = [each.run_id for each in engine.list_schedules() if each.run_id]
    recent = [line.run_id for line, _ in runs.seeds_folded(reader.all_runs(ROWS))[:RECENT]]
    rows = filter(None, map(reader.run_by_id, dict.fromkeys(kept_going + recent)))
    books = [RunPages(site, Record(row)) for row in rows]
    held = [(pages, lines) for pages in books if (lines := runs.open_positions(pages.record))]
    return _page("positions", held=held, recent=RECENT)


@router.get("/schedules")
def schedules() -> str:
    listed = [
        (each, engine.schedule_history(each.name, latest=SLOTS)) for each in engine.list_schedules()
    ]
    return _page("schedules", schedules=listed)


@router.get("/schedules/{name}")
def schedule(name: str) -> str:
    report = engine.schedule_report(name)
    skills = [run.skill for run in report.runs if run.skill is not None]
    body = site.render(
        "dashboard/schedule",
        report=report,
        chart=results.skills(skills) if len(skills) > 1 else None,
        history=_history(name),
    )
    return _shell("schedules", body)


@router.get("/schedules/{name}/history")
def history(name: str) -> str:
    """The part of a schedule's page that is fetched again."""
    return _history(name)


@router.get("/lessons")
def lessons(q: Words = "", role: Role | Literal[""] = "") -> str:
    found = api.find_lessons(q, role or None, limit=LESSONS)
    front: dict[str, object] = {"playbook": None, "sources": (), "notes": ()}
    if found and not q.strip() and not role:
        journal = found[0].journal  # the last that was written to
        sources = engine.list_sources(journal=journal)
        front = {
            "playbook": engine.summarise_lessons(journal=journal),
            "sources": sources
            if len(sources) <= SOURCES
            else sources[: SOURCES // 2] + sources[-SOURCES // 2 :],
            "notes": engine.list_lessons(kind="note", limit=LESSONS),
        }
    return _page("lessons", lessons=found, q=q, role=role, roles=get_args(Role), **front)


@router.get("/lessons/{lesson_id}")
def lesson(lesson_id: str) -> str:
    found = engine.get_lesson(lesson_id)
    run = reader.run_by_id(found.run_id)
    return _shell("lessons", lesson_page(site, found, RunPages(site, Record(run)) if run else None))


@router.get("/style.css")
def style() -> Response:
    return Response(asset("style.css"), media_type="text/css")


@router.get("/script.js")
def script() -> Response:
    return Response(asset("pages.js") + asset("dashboard.js"), media_type="text/javascript")


def problem(status: int, detail: str) -> Response:
    body = site.render("dashboard/problem", detail=detail)
    return HTMLResponse(_shell("", body), status)


def _history(name: str) -> Markup:
    slots = engine.schedule_history(name, latest=ROWS + 1)[::-1]
    rows = (reader.run_by_id(slot.run_id) if slot.run_id else None for slot in slots[:ROWS])
    shown = [(slot, row and runs.run_line(row)) for slot, row in zip(slots, rows, strict=False)]
    return site.render("dashboard/history", name=name, slots=shown, more=len(slots) > ROWS)


def _page(tab: str, **context: object) -> str:
    return _shell(tab, site.render(f"dashboard/{tab}", **context))


def _shell(tab: str, body: Markup) -> str:
    heading = body.partition("<h1")[2].partition(">")[2].partition("</h1>")[0]
    return site.render("dashboard/shell", tab=tab, body=body, title=heading.striptags())
