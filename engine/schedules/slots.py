"""The record of slots. Each is claimed, with its run's id, before any work: none can run twice."""

import secrets
import time
from collections import deque
from itertools import takewhile

from pydantic import BaseModel
from sqlalchemy import ColumnElement, insert, update
from sqlmodel import Session, col, select

from swarmdesk.core import locks
from swarmdesk.core.database import database, reading
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.schedules.registry import find_schedule
from swarmdesk.engine.schedules.tables import ScheduleRow, SlotRow
from swarmdesk.engine.schedules.timing import slots_from
from swarmdesk.engine.store import reader

SERVICE_LOCK = "service"
MOST_MISSED = 10_000  # rows for one spell of being down


class Slot(BaseModel, frozen=True):
    """One due time of a schedule, and what became of it."""

    schedule: str
    slot: str  # the due time
    run_id: str | None
    status: str  # its run's, or `missed` or `skipped`
    error: str


def schedule_history(name: str, *, latest: int | None = None) -> list[Slot]:
    """A schedule's slots, oldest first: all, or only the `latest` so many."""
    schedule = find_schedule(name)
    slots = slot_rows(col(SlotRow.schedule) == name, latest=latest)
    # A failed run may have been finished by hand since.
    doubtful = (slot.run_id for slot in slots if slot.run_id and slot.status != "done")
    runs = {} if schedule.long_lived else {each: reader.run_by_id(each) for each in doubtful}
    served = locks.is_held(SERVICE_LOCK)
    for slot in slots:
        if (run := runs.get(slot.run_id or "")) and run.status == "done":
            slot.status, slot.error = run.status, ""
        elif slot.status == "running" and not (served and _attended(schedule, slot)):
            slot.status = "interrupted"
    return [view_slot(slot) for slot in slots]


def _attended(schedule: ScheduleRow, slot: SlotRow) -> bool:
    """While a schedule is paused, a service leaves its interrupted slot alone."""
    run = reader.run_by_id(slot.run_id or "")
    return not (schedule.paused and run and run.status == "interrupted")


def view_slot(row: SlotRow) -> Slot:
    return Slot(slot=iso(row.due), **row.model_dump(include=set(Slot.model_fields)))


def slot_rows(
    *conditions: ColumnElement[bool], latest: int | None = None, skip: int = 0
) -> list[SlotRow]:
    """Oldest first, without the newest `skip`."""
    query = select(SlotRow).where(*conditions).order_by(col(SlotRow.due).desc()).limit(latest)
    with reading() as connection, Session(connection) as session:
        return list(session.exec(query.offset(skip)))[::-1]


def unfinished_slot(name: str) -> SlotRow | None:
    slots = slot_rows(col(SlotRow.schedule) == name, col(SlotRow.status) == "running")
    return slots[0] if slots else None


def claim_slot(schedule: ScheduleRow, now: Time) -> SlotRow | None:
    """Of the slots that are due, claim the latest, and account for the others."""
    pending = takewhile(lambda slot: slot <= now, slots_from(schedule, schedule.due_from))
    numbered = deque(enumerate(pending), maxlen=MOST_MISSED + 1)
    if not numbered:
        return None
    *passed, due = (slot for _, slot in numbered)
    rows = _passed_over(schedule.name, passed)
    if unlisted := numbered[0][0]:
        rows[0].error = f"{unlisted:,} more were missed before it"
    slot, changes = _next_slot(schedule, due)
    with database().begin() as connection:
        # It matches nothing if the schedule has been paused or removed since it was read.
        unchanged = update(ScheduleRow).filter_by(
            name=schedule.name, due_from=schedule.due_from, paused=False
        )
        if not connection.execute(unchanged.values(due_from=due + 1, **changes)).rowcount:
            return None
        connection.execute(insert(SlotRow), [row.model_dump() for row in (*rows, slot)])
    return slot


def change_slot(slot: SlotRow, **values: object) -> None:
    slot.sqlmodel_update(values)
    with database().begin() as connection:
        key = {"schedule": slot.schedule, "due": slot.due}
        connection.execute(update(SlotRow).filter_by(**key).values(values))


def end_slot(slot: SlotRow, error: str) -> None:
    """One that is done keeps what its worker noted, such as a source that was down."""
    run = reader.run_by_id(slot.run_id or "")
    stored = slot_rows(col(SlotRow.schedule) == slot.schedule, col(SlotRow.due) == slot.due)
    change_slot(
        slot,
        status="failed" if error else "done",
        error=error or "".join(each.error for each in stored),
        ended_at=int(time.time()),
        run_id=run and run.run_id,
        ticks=run and run.ticks,
    )


def _passed_over(name: str, passed: list[Time]) -> list[SlotRow]:
    """A slot was skipped if another was running then, and otherwise missed."""
    worked = slot_rows(col(SlotRow.ended_at) >= passed[0]) if passed else []
    busy = [range(slot.started_at or 0, (slot.ended_at or 0) + 1) for slot in worked]
    return [
        SlotRow(
            schedule=name,
            due=due,
            status="skipped" if any(due in spell for spell in busy) else "missed",
        )
        for due in passed
    ]


def _next_slot(schedule: ScheduleRow, due: Time) -> tuple[SlotRow, dict[str, object]]:
    """The slot, and what claiming it changes in the schedule."""
    run = reader.run_by_id(schedule.run_id) if schedule.run_id else None
    slot = SlotRow(
        schedule=schedule.name,
        due=due,
        status="running",
        run_id=run.run_id if run else secrets.token_hex(6),
        seed=run.seed if run else schedule.next_seed,
        ticks=schedule.advance and schedule.advance + (run.ticks if run else 0),
    )
    run_id = slot.run_id if schedule.long_lived else None
    return slot, {"next_seed": schedule.next_seed + (run is None), "run_id": run_id}
