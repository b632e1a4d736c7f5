"""The dashboard's pages."""

from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from swarmdesk import engine
from swarmdesk.engine.store import reader
from swarmdesk.memory.lessons import Role
from swarmdesk.report.charts import results
from swarmdesk.report.comparisons import arm_page, comparison, experiment_page
from swarmdesk.report.dashboard import api
from swarmdesk.report.dashboard.api import Before, DecisionId, Filters, OfRun, OfWholeRun, Words
from swarmdesk.report.dashboard.freshness import unless_lessons_changed, unless_runs_changed
from swarmdesk.report.pages import RunPages, lesson_page
from swarmdesk.report.site import Site, asset
from swarmdesk.report.views import listing, markets
from swarmdesk.report.views.record import Record, open_record

ROWS = 50  # runs, posts or slots on a page
LESSONS = 24
SOURCES = 10  # the best and the worst
SLOTS = 12  # of each schedule in their list
RECENT = 5  # runs whose positions are shown, besides each schedule's latest
HELD = 200  # positions of each

router = APIRouter(default_response_class=HTMLResponse)
site = Site()


Fresh = Annotated[None, Depends(unless_runs_changed)]
FreshLessons = Depends(unless_lessons_changed)
Page = Annotated[int, Query(ge=1, le=1_000_000)]


def _pages(_: Fresh, record: OfRun) -> RunPages:
    return RunPages(site, record)


def _whole_pages(_: Fresh, record: OfWholeRun) -> RunPages:
    return RunPages(site, record)


Pages = Annotated[RunPages, Depends(_pages)]
WholePages = Annotated[RunPages, Depends(_whole_pages)]


@router.get("/")
def home(page: Page = 1) -> str:
    return _runs(listing.run_ids(), page, pages=None, beside=None)


@router.get("/runs/{run}")
@router.get("/runs/{run}/progress")
def overview(pages: Pages) -> str:
    return _shell("runs", pages.overview())


@router.get("/runs/{run}/markets")
def market_list(pages: WholePages) -> str:
    return _shell("runs", pages.market_list())


@router.get("/runs/{run}/markets/{market_id:text}")
def market(pages: WholePages, market_id: str, agent: int | None = None) -> str:
    return _shell("runs", pages.market(markets.find_market(pages.record, market_id), agent=agent))


@router.get("/runs/{run}/trades")
def trade_list(pages: WholePages) -> str:
    return _shell("runs", pages.trade_list())


@router.get("/runs/{run}/feeds")
def feeds(pages: WholePages, asked: Filters, before: Before = None) -> str:
    return _shell("runs", pages.feeds(ROWS, asked, before))


@router.get("/runs/{run}/lessons")
def lesson_list(pages: Pages) -> str:
    return _shell("runs", pages.lesson_list())


@router.get("/runs/{run}/decisions/{decision_id}")
def decision(pages: Pages, decision_id: DecisionId) -> str:
    return _shell("runs", pages.decision(engine.explain(pages.record.run.run_id, decision_id)))


@router.get("/runs/{run}/compare")
def choose_other(record: OfRun, page: Page = 1) -> str:
    run_id, relatives = record.run.run_id, listing.relatives(record.run)
    others = [each for each in listing.run_ids() if each not in (run_id, *relatives)]
    context = {"pages": RunPages(site, record), "relatives": listing.listed(relatives)}
    return _runs(others, page, beside=run_id, **context)


@router.get("/runs/{run}/compare/{other}")
def compare(pages: Pages, other: str) -> str:
    body = comparison(site, pages.record, open_record(other))
    return _shell("runs", site.render("compare", body=body))


@router.get("/experiments")
def experiments() -> str:
    return _page("experiments", experiments=engine.list_experiments())


@router.get("/experiments/{experiment_id}")
def experiment(experiment_id: str) -> str:
    return _shell("experiments", experiment_page(site, engine.get_experiment(experiment_id)))


@router.get("/experiments/{experiment_id}/arms/{place}")
def arm(experiment_id: str, place: int) -> str:
    return _shell("experiments", arm_page(site, engine.get_experiment(experiment_id), place))


@router.get("/positions")
def positions() -> str:
    scheduled = listing.latest_of_schedules().values()
    others = [each for each in listing.holding_ids() if each not in scheduled]
    holders = listing.holders([*scheduled, *others[:RECENT]])
    return _page("positions", holders=holders, older=len(others[RECENT:]), most=HELD)


@router.get("/schedules")
def schedules() -> str:
    listed = [
        (each, engine.schedule_history(each.name, latest=SLOTS)) for each in engine.list_schedules()
    ]
    return _page("schedules", schedules=listed)


@router.get("/schedules/{name}")
@router.get("/schedules/{name}/history")
def schedule(name: str) -> str:
    report, slots = engine.schedule_report(name), engine.schedule_history(name, latest=ROWS + 1)
    skills = [run.skill for run in report.runs if run.skill is not None]
    ids = {slot.run_id for slot in slots if slot.run_id}
    lines = {each.run.run_id: each.run for each in listing.listed(ids)}
    latest = listing.latest_of_schedules().get(name)
    body = site.render(
        "dashboard/schedule",
        report=report,
        chart=results.skills(skills) if len(skills) > 1 else None,
        holders=listing.holders([latest] if latest else []),
        latest=latest,
        most=HELD,
        slots=[(slot, lines.get(slot.run_id or "")) for slot in slots[::-1][:ROWS]],
        counted={run.run_id for run in report.runs},
        more=len(slots) > ROWS,
    )
    return _shell("schedules", body)


@router.get("/lessons", dependencies=[FreshLessons])
def lessons(q: Words = "", role: Role | Literal[""] = "") -> str:
    found = api.find_lessons(q, role or None, limit=LESSONS)
    provenances = listing.provenances({each.run_id for each in found})
    front: dict[str, object] = {"playbook": None, "sources": (), "notes": ()}
    if not (q.strip() or role) and (cases := engine.list_lessons(kind="case", limit=1)):
        journal, world, run_id = cases[0].journal, cases[0].world, cases[0].run_id
        sources = engine.list_sources(journal=journal)
        front = {
            "playbook": engine.summarise_lessons(journal=journal),
            "sources": sources
            if len(sources) <= SOURCES
            else sources[: SOURCES // 2] + sources[-SOURCES // 2 :],
            "taught_by": {"world": world, "provenance": listing.provenances([run_id]).get(run_id)},
            "notes": engine.list_lessons(kind="note", limit=LESSONS),
        }
    return _page(
        "lessons",
        lessons=found,
        q=q,
        role=role,
        roles=get_args(Role),
        provenances=provenances,
        **front,
    )


@router.get("/lessons/{lesson_id}", dependencies=[FreshLessons])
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


def _runs(ids: list[str], page: int, **context: object) -> str:
    runs, more = listing.listed(ids[(page - 1) * ROWS : page * ROWS]), len(ids) > page * ROWS
    return _page("runs", runs=runs, page=page, more=more, **context)


def _page(tab: str, **context: object) -> str:
    return _shell(tab, site.render(f"dashboard/{tab}", **context))


def _shell(tab: str, body: Markup) -> str:
    heading = body.partition("<h1")[2].partition(">")[2].partition("</h1>")[0]
    return site.render("dashboard/shell", tab=tab, body=body, title=heading.striptags())
