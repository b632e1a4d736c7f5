"""Slots run in a second process, so that a crash or a leak there cannot harm the service."""

import json
import logging
import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

from sqlalchemy.exc import OperationalError

from swarmdesk.core.errors import InputError
from swarmdesk.engine.schedules.registry import schedule_by_name
from swarmdesk.engine.schedules.slots import unfinished_slot
from swarmdesk.engine.schedules.tables import SlotRow
from swarmdesk.engine.store import reader

# A new process costs seconds, and an old one holds a model and an index in memory.
MOST_SLOTS, IDLE_SECONDS = 20, 120
GRACE_SECONDS, SHUTDOWN_SECONDS = 5, 3
LOOK_SECONDS = 2  # between looks at a slot's progress

log = logging.getLogger("swarmdesk")


class Stopped(Exception):
    """The service is ending, and the slot is left for the next one."""


@dataclass
class Worker:
    timeout: int  # seconds for which a run may commit no tick
    process: subprocess.Popen[str] | None = None
    slots: int = 0
    idle_since: float | None = None
    stopped: threading.Event = field(default_factory=threading.Event)
    lock: threading.RLock = field(default_factory=threading.RLock)

    def work(self, slot: SlotRow) -> str:
        """Run a claimed slot. Returns why it failed, or nothing."""
        process = self._ready()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(f"{json.dumps(slot.schedule)}\n")
            process.stdin.flush()
            if not self._answers(process.stdout, slot):
                with self.lock:
                    self._retire()
                return f"It was stopped after {self.timeout:,} s without a tick. See --timeout."
            return str(json.loads(process.stdout.readline()))
        except (OSError, ValueError):
            # A shutdown signals every process at once, and the worker may be the first to go.
            if self.stopped.wait(SHUTDOWN_SECONDS):
                raise Stopped from None
            status = process.wait()
            cause = ", perhaps for lack of memory" if status == -signal.SIGKILL else ""
            return f"Its process ended with status {status}{cause}."
        finally:
            self.idle_since = time.monotonic()

    def retire_if_idle(self) -> None:
        with self.lock:
            if self.idle_since and time.monotonic() - self.idle_since > IDLE_SECONDS:
                self._retire()

    def close(self) -> None:
        with self.lock:
            self.stopped.set()
            self._retire()

    def _answers(self, replies: IO[str], slot: SlotRow) -> bool:
        """False if it hangs. A long run is not cut short while its ticks go on."""
        ticks, since = 0, time.monotonic()
        while not select.select([replies], [], [], min(LOOK_SECONDS, self.timeout))[0]:
            if self.stopped.is_set():
                raise Stopped
            with suppress(OperationalError):
                if (run := reader.run_by_id(slot.run_id or "")) and run.ticks != ticks:
                    ticks, since = run.ticks, time.monotonic()
            if time.monotonic() - since > self.timeout:
                return False
        return True

    def _ready(self) -> subprocess.Popen[str]:
        with self.lock:
            if self.stopped.is_set():
                raise Stopped
            if self.process is None or self.process.poll() is not None or self.slots >= MOST_SLOTS:
                self._retire()
                # In its own session, Ctrl-C reaches the service alone, which then stops it.
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    start_new_session=True,
                )
            self.slots, self.idle_since = self.slots + 1, None
            return self.process

    def _retire(self) -> None:
        if self.process is not None:
            with suppress(BrokenPipeError), self.process:
                self.process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(GRACE_SECONDS)
                self.process.kill()
        self.process, self.slots = None, 0


def _serve_requests() -> None:
    # What a library or a user's analyst prints, even from C, must not pass for a reply.
    replies, sys.stdout = os.fdopen(os.dup(1), "w"), sys.stderr
    os.dup2(2, 1)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")
    logging.Formatter.converter = time.gmtime
    log.setLevel(logging.INFO)
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(json.loads(line))
        os._exit(1)  # the service is gone, and the next one must find the run free

    threading.Thread(target=listen, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            print(json.dumps(_attempt(requests.get())), file=replies, flush=True)
    os._exit(0)  # the listener still holds standard input, which an orderly exit would wait for


def _attempt(name: str) -> str:
    from swarmdesk.engine.schedules.work import work_slot  # the service never needs the kernels

    try:
        if (schedule := schedule_by_name(name)) and (slot := unfinished_slot(name)):
            work_slot(schedule, slot)
    except InputError as error:
        return str(error)
    except Exception as error:
        log.exception("%s: the run failed.", name)
        return f"{type(error).__name__}: {getattr(error, 'orig', error)}"
    return ""


if __name__ == "__main__":
    _serve_requests()
