"""The JSON API. Its routes are public, and may only be added to."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from starlette.convertors import PathConvertor, register_url_convertor

from swarmdesk import engine
from swarmdesk.engine.store.reader import check_whole
from swarmdesk.memory.lessons import Role
from swarmdesk.report.views import feeds, influence, markets, runs
from swarmdesk.report.views.record import Record, open_record

LARGEST = 2**31 - 1  # of a number that goes into a query


class _Text(PathConvertor):
    regex = r"[\s\S]*"  # an id may hold slashes, and even a line break


register_url_convertor("text", _Text())


def _whole_record(run: str) -> Record:
    record = open_record(run)
    check_whole(record.run)
    return record


OfRun = Annotated[Record, Depends(open_record)]
OfWholeRun = Annotated[Record, Depends(_whole_record)]
Limit = Annotated[int, Query(ge=1, le=1_000)]
Filters = Annotated[feeds.Asked, Depends()]
Before = Annotated[int | None, Query(ge=0, le=LARGEST)]
DecisionId = Annotated[int, Path(ge=1, le=LARGEST)]
Words = Annotated[str, Query(max_length=2_000)]

router = APIRouter()


@router.get("/health", responses={503: {"model": engine.Health}})
def health(response: Response) -> engine.Health:
    """Whether the service is well."""
    found = engine.service_health()
    response.status_code = 200 if found.status == "ok" else 503
    return found


@router.get("/api/runs")
def list_runs(
    limit: Limit = 100, offset: Annotated[int, Query(ge=0, le=LARGEST)] = 0
) -> list[runs.RunLine]:
    """Runs and their progress, newest first."""
    return runs.run_lines(limit, offset)


@router.get("/api/runs/{run}")
def get_run(record: OfRun) -> engine.Summary:
    """A run's summary."""
    return record.summary


@router.get("/api/runs/{run}/equity")
def get_equity(record: OfWholeRun) -> list[runs.EquityPoint]:
    """Equity and drawdown at every tick."""
    return runs.equity_curve(record)


@router.get("/api/runs/{run}/markets")
def list_markets(record: OfWholeRun) -> list[markets.MarketLine]:
    """Markets, by how far each moved the profit."""
    return [*markets.market_lines(record).values()]


@router.get("/api/runs/{run}/markets/{market_id:text}")
def get_market(record: OfWholeRun, market_id: str) -> markets.Timeline:
    """A market's prices, beliefs, decisions and main posts."""
    return markets.timeline(record, markets.find_market(record, market_id))


@router.get("/api/runs/{run}/trades")
def list_trades(record: OfWholeRun) -> list[runs.TradeLine]:
    """The desk's fills, oldest first."""
    return runs.trade_lines(record)


@router.get("/api/runs/{run}/positions")
def list_positions(record: OfWholeRun) -> list[runs.PositionLine]:
    """The shares that the desk holds."""
    return runs.open_positions(record)


@router.get("/api/runs/{run}/decisions/{decision_id}")
def get_decision(run: str, decision_id: DecisionId) -> engine.Explanation:
    """A decision's evidence, lessons, debates, order and outcome."""
    return engine.explain(run, decision_id)


@router.get("/api/runs/{run}/posts")
def list_posts(
    record: OfWholeRun, asked: Filters, limit: Limit = 100, before: Before = None
) -> feeds.Feed:
    """A page of the stored posts, newest first."""
    return feeds.read_feed(record.threads, asked.filter(), limit, before)


@router.get("/api/runs/{run}/influence")
def get_influence(record: OfWholeRun) -> influence.InfluenceView:
    """Whose posts moved whom, and how one rumour spread."""
    return influence.influence(record)


@router.get("/api/runs/{run}/diagnosis")
def get_diagnosis(run: str) -> engine.Diagnosis:
    """The step at which decisions most often fail."""
    return engine.diagnose(run)


@router.get("/api/runs/{run}/compare/{other}")
def compare_runs(run: str, other: str) -> engine.Comparison:
    """Two runs, side by side."""
    return engine.compare_runs(run, other)


@router.get("/api/experiments")
def list_experiments() -> list[engine.Experiment]:
    """Experiments, newest first."""
    return engine.list_experiments()


@router.get("/api/experiments/{experiment_id}")
def get_experiment(experiment_id: str) -> engine.Experiment:
    """An experiment's arms and their differences."""
    return engine.get_experiment(experiment_id)


@router.get("/api/lessons")
def find_lessons(
    q: Words = "",
    role: Role | None = None,
    run: str | None = None,
    journal: str | None = None,
    as_of: datetime | None = None,
    limit: Limit = 20,
) -> list[engine.LessonView]:
    """The lessons nearest to `q` or, without it, the newest."""
    if q.strip():
        return engine.search_lessons(
            q, role=role, run=run, journal=journal, as_of=as_of, limit=limit
        )
    return engine.list_lessons(role=role, run=run, journal=journal, as_of=as_of, limit=limit)


@router.get("/api/lessons/{lesson_id}")
def get_lesson(lesson_id: str) -> engine.LessonView:
    """One lesson."""
    return engine.get_lesson(lesson_id)


@router.get("/api/schedules")
def list_schedules() -> list[engine.Schedule]:
    """Every schedule, with its next slot."""
    return engine.list_schedules()


@router.get("/api/schedules/{name}")
def get_schedule(name: str) -> engine.ScheduleReport:
    """How a schedule has done, and whether it is getting better."""
    return engine.schedule_report(name)


@router.get("/api/schedules/{name}/history")
def get_history(name: str) -> list[engine.Slot]:
    """A schedule's slots, oldest first."""
    return engine.schedule_history(name)
