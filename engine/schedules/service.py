"""Runs the schedules: for good, or once for cron. One process does so per home."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from datetime import UTC, datetime
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy.exc import OperationalError

from swarmdesk.core import folders, host, locks
from swarmdesk.engine.schedules import slots
from swarmdesk.engine.schedules.registry import all_schedules, schedule_by_name
from swarmdesk.engine.schedules.slots import Slot
from swarmdesk.engine.schedules.tables import SlotRow
from swarmdesk.engine.schedules.timing import seconds_in, slots_from, trigger_of
from swarmdesk.engine.schedules.worker import Stopped, Worker

POLL_SECONDS = 0.5
ON_FAILURE_SECONDS = 60
TIMEOUT = "1h"

log = logging.getLogger("swarmdesk")


@host.log_level("apscheduler", logging.ERROR)  # it warns of overlaps, which the history shows
def serve(
    stop: threading.Event | None = None,
    *,
    on_failure: str | None = None,
    beside: AbstractContextManager[object] | None = None,
    timeout: str = TIMEOUT,
) -> None:
    """Run the schedules until `stop` is set. `beside` is entered once the home is ours.

    A slot fails if its run commits no tick for `timeout`.
    """
    stop, worker = stop or threading.Event(), Worker(seconds_in(timeout, "--timeout"))
    scheduler = BackgroundScheduler(
        executors={"default": ThreadPoolExecutor(1)},
        job_defaults={"coalesce": True, "misfire_grace_time": None},
        timezone=UTC,
    )
    with _sole_service() as keep_lock, beside or nullcontext():
        job = partial(_attend, worker=worker, on_failure=on_failure, keep_lock=keep_lock)
        scheduler.start()
        log.info("Running the schedules of %s.", folders.home())
        try:
            while not stop.is_set():
                with suppress(OperationalError):  # the jobs report a database that is away
                    keep_lock()
                    _keep_jobs_current(scheduler, job)
                worker.retire_if_idle()
                stop.wait(POLL_SECONDS)
        finally:
            worker.close()
            scheduler.shutdown()
            log.info("Stopped.")


def run_due(*, on_failure: str | None = None, timeout: str = TIMEOUT) -> list[Slot]:
    """Finish interrupted slots and run those that are due, as `serve` would. Returns them."""
    worker = Worker(seconds_in(timeout, "--timeout"))
    try:
        with _sole_service() as keep_lock, closing(worker):
            ran = (_attend(each.name, worker, on_failure, keep_lock) for each in all_schedules())
            return [slot for each in ran for slot in each]
    except locks.Held:
        log.warning("Another process is running the schedules, so this one has nothing to do.")
        return []


def _sole_service() -> AbstractContextManager[Callable[[], None]]:
    refusal = (
        f"Another `swarmdesk serve` or `schedule run-due` is already running on {folders.home()}."
    )
    return locks.holding(slots.SERVICE_LOCK, refusal)


def _keep_jobs_current(scheduler: BackgroundScheduler, job: partial[list[Slot]]) -> None:
    wanted = {f"{each.name}@{each.created_at}": each for each in all_schedules() if not each.paused}
    jobs = {each.id: each for each in scheduler.get_jobs()}
    for gone in jobs.keys() - wanted.keys():
        scheduler.remove_job(gone)
    now = datetime.now(UTC)
    for key, schedule in wanted.items():
        if key not in jobs:
            trigger = trigger_of(schedule)
            scheduler.add_job(job, trigger, [schedule.name], id=key, next_run_time=now)
        elif next(slots_from(schedule, schedule.due_from)) < now.timestamp():
            jobs[key].modify(next_run_time=now)  # it fell due during a run, or a laptop's sleep


def _attend(
    name: str, worker: Worker, on_failure: str | None, keep_lock: Callable[[], None]
) -> list[Slot]:
    ran = []
    try:
        keep_lock()
        if _active(name, worker) and (slot := slots.unfinished_slot(name)):
            ran.append(_run_slot(slot, worker, on_failure))
        schedule = schedule_by_name(name)
        if (
            schedule
            and not worker.stopped.is_set()
            and (slot := slots.claim_slot(schedule, int(time.time())))
        ):
            ran.append(_run_slot(slot, worker, on_failure))
    except Stopped:
        log.info("%s: a restart will finish what was interrupted.", name)
    except locks.Held:
        log.warning("%s: another process has taken over the schedules.", name)
    return ran


def _active(name: str, worker: Worker) -> bool:
    schedule = schedule_by_name(name)
    return schedule is not None and not schedule.paused and not worker.stopped.is_set()


def _run_slot(row: SlotRow, worker: Worker, on_failure: str | None) -> Slot:
    title = f"{row.schedule}: slot {slots.view_slot(row).slot}"
    log.info("%s %s run %s.", title, "resumes" if row.started_at else "starts", row.run_id)
    slots.change_slot(row, started_at=int(time.time()))
    error = worker.work(row)
    try:
        slots.end_slot(row, error)
    finally:  # a full disk must still raise the alarm
        if error:
            log.error("%s failed. %s", title, error)
            if on_failure:
                _raise_the_alarm(on_failure, slots.view_slot(row), error)
    if not error:
        log.info("%s is done.", title)
    return slots.view_slot(row)


def _raise_the_alarm(command: str, slot: Slot, error: str) -> None:
    """The details go in variables, so that no text of a market or a server is read as a command."""
    details = {
        "SWARMDESK_SCHEDULE": slot.schedule,
        "SWARMDESK_SLOT": slot.slot,
        "SWARMDESK_RUN": slot.run_id or "",
        "SWARMDESK_ERROR": error.replace("\0", " ")[:4_000],
    }
    try:
        subprocess.run(
            command,
            shell=True,
            env=os.environ | details,
            stdin=subprocess.DEVNULL,
            stdout=2,
            timeout=ON_FAILURE_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as failure:
        log.error("--on-failure: %s", failure)
