"""`serve` and `schedule run-due`."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson
from swarmdesk.cli.output import show
from swarmdesk.cli.schedules import print_slots

OnFailure = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="A shell command to run when a slot fails.")
]
Timeout = Annotated[
    str, typer.Option(metavar="SPAN", help="Fail a slot whose run makes no tick for this long.")
]

log = logging.getLogger("swarmdesk")


def serve(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = 8765,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="SWARMDESK_TOKEN", help="The dashboard's password.")
    ] = None,
    on_failure: OnFailure = None,
    timeout: Timeout = "1h",
) -> None:
    """Run the schedules and the dashboard until stopped."""
    _date_the_log()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread: the handler may interrupt a wait that holds the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    engine.serve(stop, on_failure=on_failure, beside=_dashboard(host, port, token), timeout=timeout)


def run_due(on_failure: OnFailure = None, timeout: Timeout = "1h", as_json: AsJson = False) -> None:
    """Run what is due and exit: for cron, and for laptops that sleep. Exit 1 if a slot fails."""
    _date_the_log()
    slots = engine.run_due(on_failure=on_failure, timeout=timeout)
    show(slots, as_json, lambda _: print_slots(slots, "No slot was run."))
    if any(slot.status == "failed" for slot in slots):
        raise typer.Exit(1)


@contextmanager
def _dashboard(host: str, port: int, token: str | None) -> Iterator[None]:
    from swarmdesk.report.dashboard import serving

    with serving(host, port, token) as address:
        log.info("The dashboard is at %s", address)
        yield


def _date_the_log() -> None:
    formatter = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    for handler in log.handlers:
        handler.setFormatter(formatter)
