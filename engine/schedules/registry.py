"""Looking up and changing schedules."""

import time
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from swarmdesk.core.database import database, reading
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.schedules.tables import ScheduleRow
from swarmdesk.engine.schedules.timing import slots_from


class Schedule(BaseModel, frozen=True):
    """A stored schedule."""

    name: str
    kind: Literal["fresh", "long-lived", "live"]
    every: str | None
    cron: str | None
    timezone: str
    source: str  # the scenario, or the pack that a live schedule records
    journal: str | None
    advance: int | None
    watch: list[str] | None
    keep: int
    paused: bool
    next_seed: int
    next_slot: str | None  # in the past, if it is waiting for `serve`
    run_id: str | None  # the long-lived run


def list_schedules() -> list[Schedule]:
    """Every schedule."""
    return [view_schedule(row) for row in all_schedules()]


def pause_schedule(name: str) -> Schedule:
    """Pause a schedule. A slot that is running goes on to its end."""
    change_schedule(find_schedule(name).name, paused=True)
    return view_schedule(find_schedule(name))


def resume_schedule(name: str) -> Schedule:
    """Undo a pause. No slot falls due during one."""
    row = find_schedule(name)
    if row.paused:
        change_schedule(name, paused=False, due_from=max(row.due_from, int(time.time())))
    return view_schedule(find_schedule(name))


def remove_schedule(name: str) -> Schedule:
    """Remove a schedule and its history. Its runs and its journal stay."""
    row = find_schedule(name)
    with database().begin() as connection:
        connection.execute(delete(ScheduleRow).filter_by(name=name))
    return view_schedule(row)


def change_schedule(name: str, **values: object) -> None:
    with database().begin() as connection:
        connection.execute(update(ScheduleRow).filter_by(name=name).values(values))


def all_schedules() -> list[ScheduleRow]:
    with reading() as connection, Session(connection) as session:
        return list(session.exec(select(ScheduleRow).order_by(col(ScheduleRow.name))))


def schedule_by_name(name: str) -> ScheduleRow | None:
    with reading() as connection, Session(connection) as session:
        return session.get(ScheduleRow, name)


def find_schedule(name: str) -> ScheduleRow:
    if row := schedule_by_name(name):
        return row
    raise InputError(f"No schedule {name!r}. See `swarmdesk schedule list`.")


def is_what_if(row: ScheduleRow) -> bool:
    return row.settings["world"]["question"] is not None


def view_schedule(row: ScheduleRow) -> Schedule:
    due = None if row.paused else next(slots_from(row, row.due_from), None)
    return Schedule(
        **row.model_dump(include=set(Schedule.model_fields)),
        kind="live" if row.watch else "long-lived" if row.advance else "fresh",
        journal=row.settings["memory"]["journal"],
        next_slot=None if due is None else iso(due),
    )
