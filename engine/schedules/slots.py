"""Runs a schedule's latest slot, and accounts for those before it."""

import logging
import time
from itertools import takewhile

from sqlalchemy import insert, update
from sqlmodel import col

from swarmdesk.core.database import database
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.recipe import Recipe
from swarmdesk.engine.runner import Progress, execute, new_run_id
from swarmdesk.engine.schedules.book import find_schedule, unrecorded_from
from swarmdesk.engine.schedules.tables import ScheduleRow, SlotRow
from swarmdesk.engine.schedules.timing import slots_from
from swarmdesk.engine.settings import Settings

log = logging.getLogger("swarmdesk")


def run_due(name: str, serving_since: Time, progress: Progress) -> None:
    """The slot is recorded before its run starts, so that no crash can make it run twice."""
    schedule, now = find_schedule(name), time.time()
    due = list(takewhile(lambda slot: slot <= now, slots_from(schedule, unrecorded_from(schedule))))
    if not due:
        return
    run_id, seed = new_run_id(), schedule.next_seed
    _claim(schedule, due, run_id, serving_since)
    log.info("%s: slot %s starts run %s with seed %d.", name, iso(due[-1]), run_id, seed)
    try:
        settings = Settings.model_validate(schedule.settings)
        recipe = Recipe(world="simulated", source=schedule.scenario, seed=seed, settings=settings)
        summary = execute(recipe, progress, run_id=run_id)
    except KeyboardInterrupt:
        log.info("%s: run %s was interrupted.", name, run_id)
    except Exception as error:  # one run's failure must not end the service
        log.exception("%s: run %s failed.", name, run_id)
        with database().begin() as connection:
            failed = update(SlotRow).filter_by(schedule=name, due=due[-1])
            connection.execute(failed.values(status="failed", error=str(error)))
    else:
        log.info("%s: run %s is done, with %d lessons.", name, run_id, summary.lessons)


def give_up_stale_slots() -> None:
    """Slots whose service ended before their run began. Call this with the service's lock held."""
    with database().begin() as connection:
        connection.execute(update(SlotRow).filter_by(status="running").values(status="missed"))


def _claim(schedule: ScheduleRow, due: list[Time], run_id: str, serving_since: Time) -> None:
    slots: list[dict[str, object]] = [
        {"due": slot, "run_id": None, "status": "missed" if slot < serving_since else "skipped"}
        for slot in due[:-1]
    ]
    slots.append({"due": due[-1], "run_id": run_id, "status": "running"})
    with database().begin() as connection:
        connection.execute(insert(SlotRow).values(schedule=schedule.name), slots)
        advance = update(ScheduleRow).where(col(ScheduleRow.name) == schedule.name)
        connection.execute(advance.values(next_seed=schedule.next_seed + 1))
