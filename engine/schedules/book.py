"""Adding, changing and looking up schedules."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import delete, update
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, select

from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.configuration import Layer, combine, scenario_layers, user_layers
from swarmdesk.engine.recipe import Recipe, build_world
from swarmdesk.engine.schedules.tables import ScheduleRow
from swarmdesk.engine.schedules.timing import slots_from
from swarmdesk.engine.settings import MAX_TICKS
from swarmdesk.memory import journals

KEEP = 100
MAX_KEEP = 10**9


class Schedule(BaseModel, frozen=True):
    name: str
    kind: Literal["fresh", "long-lived", "live"]
    every: str | None
    cron: str | None
    timezone: str
    source: str  # the scenario, or the pack that a live schedule records
    journal: str | None
    advance: int | None
    keep: int
    paused: bool
    next_seed: int
    next_slot: str | None  # in the past, if it is waiting for `serve`
    run_id: str | None  # the long-lived run


def add_schedule(
    name: str,
    *,
    every: str | None = None,
    cron: str | None = None,
    timezone: str = "UTC",
    scenario: str | Path = "default",
    advance: int | None = None,
    keep: int = KEEP,
    seed: int = 0,
    agents: int | None = None,
    ticks: int | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
) -> Schedule:
    """Each slot simulates with the next seed or, given `advance`, adds ticks to one run."""
    if advance is not None and (ticks is not None or not 1 <= advance <= MAX_TICKS):
        raise InputError(f"--advance takes 1 to {MAX_TICKS:,} ticks a slot, in place of --ticks.")
    layers = [*scenario_layers(scenario), *user_layers(configs, overrides, agents, ticks)]
    settings = combine([own_journal(name), *layers])
    world = build_world(Recipe(world="simulated", source=name, seed=seed, settings=settings))
    journals.check_journal(settings.memory.journal or name, world.kind)
    row = ScheduleRow(
        name=name, every=every, cron=cron, timezone=timezone, keep=keep, next_seed=seed,
        source=str(scenario), settings=settings.model_dump(mode="json"), advance=advance,
    )  # fmt: skip
    return store_schedule(row)


def own_journal(name: str) -> Layer:
    journals.check_name(name, "schedule")
    return Layer("the schedule's name", {"memory.journal": name})


def store_schedule(row: ScheduleRow) -> Schedule:
    row.created_at = row.due_from = int(time.time())
    if not 0 <= row.keep <= MAX_KEEP:
        raise InputError(f"--keep takes a number of slots, or 0 for all, not {row.keep}.")
    if next(slots_from(row, row.created_at), None) is None:
        raise InputError(f"--cron {row.cron!r} never falls due.")
    try:
        with Session(database(), expire_on_commit=False) as session, session.begin():
            session.add(row)
    except IntegrityError as error:
        raise InputError(f"A schedule named {row.name!r} exists already.") from error
    return view_schedule(row)


def list_schedules() -> list[Schedule]:
    return [view_schedule(row) for row in all_schedules()]


def pause_schedule(name: str) -> Schedule:
    """A slot that is running goes on to its end."""
    change_schedule(find_schedule(name).name, paused=True)
    return view_schedule(find_schedule(name))


def resume_schedule(name: str) -> Schedule:
    """No slot falls due during a pause."""
    row = find_schedule(name)
    if row.paused:
        change_schedule(name, paused=False, due_from=max(row.due_from, int(time.time())))
    return view_schedule(find_schedule(name))


def remove_schedule(name: str) -> Schedule:
    """Its history goes with it. Its runs and its journal stay."""
    row = find_schedule(name)
    with database().begin() as connection:
        connection.execute(delete(ScheduleRow).filter_by(name=name))
    return view_schedule(row)


def change_schedule(name: str, **values: object) -> None:
    with database().begin() as connection:
        connection.execute(update(ScheduleRow).filter_by(name=name).values(values))


def all_schedules() -> list[ScheduleRow]:
    with Session(database()) as session:
        return list(session.exec(select(ScheduleRow).order_by(col(ScheduleRow.name))))


def schedule_by_name(name: str) -> ScheduleRow | None:
    with Session(database()) as session:
        return session.get(ScheduleRow, name)


def find_schedule(name: str) -> ScheduleRow:
    if row := schedule_by_name(name):
        return row
    raise InputError(f"No schedule {name!r}. See `swarmdesk schedule list`.")


def view_schedule(row: ScheduleRow) -> Schedule:
    due = None if row.paused else next(slots_from(row, row.due_from), None)
    return Schedule(
        **row.model_dump(include=set(Schedule.model_fields)),
        kind="live" if row.watch else "long-lived" if row.advance else "fresh",
        journal=row.settings["memory"]["journal"],
        next_slot=None if due is None else iso(due),
    )
