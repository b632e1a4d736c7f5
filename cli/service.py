"""`serve` and `schedule run-due`."""

import logging
import signal
import threading
import time
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson
from swarmdesk.cli.output import show
from swarmdesk.cli.schedules import print_slots

OnFailure = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="A shell command to run when a slot fails.")
]

log = logging.getLogger("swarmdesk")


def serve(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = 8765,
    on_failure: OnFailure = None,
) -> None:
    """Run the schedules and the dashboard until stopped."""
    _date_the_log()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread: the handler may interrupt a wait that holds the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    engine.serve(stop, on_failure=on_failure)


def run_due(on_failure: OnFailure = None, as_json: AsJson = False) -> None:
    """Run what is due and exit: for cron, and for laptops that sleep. Exit 1 if a slot fails."""
    _date_the_log()
    slots = engine.run_due(on_failure=on_failure)
    show(slots, as_json, lambda _: print_slots(slots, "No slot was run."))
    if any(slot.status == "failed" for slot in slots):
        raise typer.Exit(1)


def _date_the_log() -> None:
    formatter = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    for handler in log.handlers:
        handler.setFormatter(formatter)
