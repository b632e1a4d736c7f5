"""Which runs a list shows, and what it says of their seeds and schedules."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlmodel import col

from swarmdesk.core.database import reading
from swarmdesk.engine.analysis.outlook import companions
from swarmdesk.engine.config.recipe import Provenance
from swarmdesk.engine.schedules.tables import ScheduleRow, SlotRow
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.tables import EquityRow, RunRow
from swarmdesk.report.views.record import Record
from swarmdesk.report.views.runs import PositionLine, RunLine, open_positions, run_line


class Listed(NamedTuple):
    run: RunLine
    seeds: str
    schedule: str | None


class Holder(NamedTuple):
    listed: Listed
    positions: list[PositionLine]


def run_ids(*conditions: ColumnElement[bool]) -> list[str]:
    """Newest first. A what-if's other seeds go under the run that holds its range."""
    query = select(col(RunRow.run_id), col(RunRow.parent), col(RunRow.recipe)["companions"])
    with reading() as connection:
        rows = connection.execute(
            query.where(*conditions).order_by(col(RunRow.number).desc())
        ).all()
    folded = {each for _, parent, others in rows if not parent for each in others}
    return [run_id for run_id, _, _ in rows if run_id not in folded]


def relatives(run: RunRow) -> list[str]:
    """Its parent and its forks."""
    return run_ids((col(RunRow.parent) == run.run_id) | (col(RunRow.run_id) == run.parent))


def holding_ids() -> list[str]:
    """The runs whose equity is not all cash."""
    last = select(col(EquityRow.run)).filter_by(run=RunRow.number, time=RunRow.clock)
    return run_ids(last.where(col(EquityRow.equity) != EquityRow.cash).exists())


def listed(ids: Collection[str]) -> list[Listed]:
    schedules = schedules_of(ids)
    return [
        Listed(run_line(run), _on_seeds(run), schedules.get(run.run_id))
        for run in filter(None, map(reader.run_by_id, ids))
    ]


def holders(ids: Collection[str]) -> list[Holder]:
    return [
        Holder(each, positions)
        for each in listed(ids)
        if (positions := _positions(each.run.run_id, each.run.ticks, each.run.pruned))
    ]


def latest_of_schedules() -> dict[str, str]:
    """By schedule, the newest of its runs that is still stored."""
    newest = select(col(SlotRow.run_id)).filter_by(schedule=ScheduleRow.name)
    newest = newest.join(RunRow, col(RunRow.run_id) == SlotRow.run_id)
    run_id = newest.order_by(col(SlotRow.due).desc()).limit(1).scalar_subquery()
    with reading() as connection:
        rows = connection.execute(select(col(ScheduleRow.name), run_id).order_by("name"))
        return {name: latest for name, latest in rows if latest}


def schedules_of(ids: Collection[str]) -> dict[str, str]:
    query = select(col(SlotRow.run_id), col(SlotRow.schedule)).where(col(SlotRow.run_id).in_(ids))
    with reading() as connection:
        return {row.run_id: row.schedule for row in connection.execute(query.distinct())}


def provenances(ids: Collection[str]) -> dict[str, Provenance | None]:
    runs = filter(None, map(reader.run_by_id, ids))
    return {run.run_id: Record(run).provenance for run in runs}


def runs_by_digest(digests: Collection[str]) -> dict[str, str]:
    """The newest that has each."""
    query = select(col(RunRow.digest), col(RunRow.run_id)).where(col(RunRow.digest).in_(digests))
    with reading() as connection:
        return {
            row.digest: row.run_id for row in connection.execute(query.order_by(col(RunRow.number)))
        }


@lru_cache(maxsize=64)
def _positions(run_id: str, ticks: int, pruned: bool) -> list[PositionLine]:
    """It reads every price, so it is kept until the run changes."""
    return open_positions(Record(reader.find_run(run_id)))


def _on_seeds(run: RunRow) -> str:
    if others := len(companions(run)):
        return f"seeds {run.seed} to {run.seed + others}"
    return f"seed {run.seed}{' alone' if run.settings['world']['seeds'] > 1 else ''}"
