"""Adding schedules, and looking them up."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, func, select

from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.configuration import Layer, combine, scenario_layers, user_layers
from swarmdesk.engine.schedules.tables import ScheduleRow, SlotRow
from swarmdesk.engine.schedules.timing import slots_from
from swarmdesk.engine.store import reader
from swarmdesk.engine.worlds.simulated import simulated_world
from swarmdesk.memory import journals


class Schedule(BaseModel, frozen=True):
    name: str
    every: str | None
    cron: str | None
    scenario: str
    journal: str | None
    next_seed: int
    next_slot: str | None  # in the past, if it is waiting for `serve`


class Slot(BaseModel, frozen=True):
    slot: str  # the due time
    run_id: str | None
    status: str  # its run's, or `missed` or `skipped`
    error: str


def add_schedule(
    name: str,
    *,
    every: str | None = None,
    cron: str | None = None,
    scenario: str | Path = "default",
    seed: int = 0,
    agents: int | None = None,
    ticks: int | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
) -> Schedule:
    """Each slot takes the next seed. The journal has the schedule's name, unless one is set."""
    journals.check_name(name, "schedule")
    own_journal = Layer("the schedule's name", {"memory.journal": name})
    layers = user_layers(configs, overrides, agents, ticks)
    settings = combine([own_journal, *scenario_layers(scenario), *layers])
    journals.check_journal(settings.memory.journal or name, simulated_world(seed, settings).kind)
    row = ScheduleRow(
        name=name,
        every=every,
        cron=cron,
        scenario=str(scenario),
        settings=settings.model_dump(mode="json"),
        next_seed=seed,
        created_at=int(time.time()),
    )
    if next(slots_from(row, row.created_at), None) is None:
        raise InputError(f"--cron {cron!r} never falls due.")
    try:
        with Session(database(), expire_on_commit=False) as session, session.begin():
            session.add(row)
    except IntegrityError as error:
        raise InputError(f"A schedule named {name!r} exists already.") from error
    return _view(row)


def list_schedules() -> list[Schedule]:
    return [_view(row) for row in all_schedules()]


def schedule_history(name: str) -> list[Slot]:
    """Oldest first."""
    find_schedule(name)
    with Session(database()) as session:
        slots = session.exec(select(SlotRow).filter_by(schedule=name).order_by(col(SlotRow.due)))
        return [_slot(row) for row in slots]


def all_schedules() -> list[ScheduleRow]:
    with Session(database()) as session:
        return list(session.exec(select(ScheduleRow).order_by(col(ScheduleRow.name))))


def find_schedule(name: str) -> ScheduleRow:
    with Session(database()) as session:
        if row := session.get(ScheduleRow, name):
            return row
    raise InputError(f"No schedule {name!r}. See `swarmdesk schedule list`.")


def unrecorded_from(schedule: ScheduleRow) -> Time:
    """No slot from this time on is in the history yet."""
    with Session(database()) as session:
        query = select(func.max(SlotRow.due)).where(SlotRow.schedule == schedule.name)
        last = session.exec(query).one()
    return schedule.created_at if last is None else last + 1


def _view(row: ScheduleRow) -> Schedule:
    due = next(slots_from(row, unrecorded_from(row)), None)
    return Schedule(
        **row.model_dump(include=set(Schedule.model_fields)),
        journal=row.settings["memory"]["journal"],
        next_slot=None if due is None else iso(due),
    )


def _slot(row: SlotRow) -> Slot:
    run = reader.run_by_id(row.run_id) if row.run_id else None
    if run:
        return Slot(slot=iso(row.due), run_id=run.run_id, status=run.status, error=run.error)
    return Slot(slot=iso(row.due), run_id=None, status=row.status, error=row.error)
