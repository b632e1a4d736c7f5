"""The daemon: one per home, running one slot at a time."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from filelock import FileLock, Timeout

from swarmdesk.core import folders
from swarmdesk.core.errors import InputError
from swarmdesk.engine.schedules.book import all_schedules
from swarmdesk.engine.schedules.health import health_server
from swarmdesk.engine.schedules.slots import give_up_stale_slots, run_due
from swarmdesk.engine.schedules.timing import trigger_of

POLL_SECONDS = 1

log = logging.getLogger("swarmdesk")


def serve(port: int = 8765, stop: threading.Event | None = None) -> None:
    """Run the schedules until `stop` is set or the process is interrupted."""
    stop, since = stop or threading.Event(), int(time.time())

    def check_stop(stage: str, done: int, total: int) -> None:
        if stop.is_set():
            raise KeyboardInterrupt

    def run_slot(name: str) -> None:
        if not stop.is_set():
            run_due(name, since, check_stop)

    # It warns of each overlap, which the history shows already.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(
        executors={"default": ThreadPoolExecutor(1)},
        job_defaults={"coalesce": True, "misfire_grace_time": None},
        timezone=UTC,
    )
    with _sole_service(), health_server(port) as address:
        give_up_stale_slots()
        scheduler.start()
        log.info("Serving %s on %s", folders.home(), address)
        try:
            while not stop.is_set():
                for schedule in all_schedules():
                    if not scheduler.get_job(schedule.name):
                        scheduler.add_job(
                            run_slot,
                            trigger_of(schedule),
                            [schedule.name],
                            id=schedule.name,
                            next_run_time=datetime.now(UTC),  # a slot may be waiting already
                        )
                stop.wait(POLL_SECONDS)
        finally:
            stop.set()
            scheduler.shutdown()


@contextmanager
def _sole_service() -> Iterator[None]:
    lock = FileLock(folders.home() / "serve.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another `swarmdesk serve` is running on {folders.home()}.") from error
    try:
        yield
    finally:
        lock.release()
