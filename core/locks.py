"""Named locks among all who share a database. Even `kill -9` lets go of them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import OperationalError

from swarmdesk.core import folders
from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import key

PATIENCE = 1.0  # seconds; `is_held` takes a lock for an instant


class Held(InputError):
    """Another process has the lock."""


@contextmanager
def holding(name: str, refusal: str) -> Iterator[Callable[[], None]]:
    """Yields a function that takes the lock again if PostgreSQL has forgotten it, in a restart.

    It raises `Held` if another process was first, and the database's error while that is away.
    """
    holds: Callable[[], bool] = _not_ours
    one_thread = threading.Lock()

    def keep() -> None:
        nonlocal holds
        with one_thread:
            deadline = time.monotonic() + PATIENCE
            while not holds():
                holds = _not_ours
                attempt.close()
                if time.monotonic() > deadline:
                    raise Held(refusal)
                if not (holds := attempt.enter_context(_attempt(name)))():
                    time.sleep(0.05)

    with ExitStack() as attempt:
        keep()
        yield keep


def is_held(name: str) -> bool:
    with _attempt(name) as holds:
        return not holds()


def forget(name: str) -> None:
    """Clear away the file of a lock that has served."""
    (folders.home() / "locks" / f"{name}.lock").unlink(missing_ok=True)


@contextmanager
def _attempt(name: str) -> Iterator[Callable[[], bool]]:
    """Yields a function that says whether the lock is ours."""
    if database().dialect.name == "postgresql":  # its users may be on other machines
        number = key(0, "lock", name) >> 1
        with database().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.detach()  # so that closing ends the session, and with it the lock
            got = connection.scalar(select(func.pg_try_advisory_lock(number)))
            yield lambda: bool(got) and _is_alive(connection)
        return
    path = folders.home() / "locks" / f"{name}.lock"
    lock = FileLock(path, blocking=False, thread_local=False)  # the service's jobs ask too
    with suppress(Timeout):
        lock.acquire()
    try:
        yield lambda: lock.is_locked
    finally:
        lock.release()


def _is_alive(connection: Connection) -> bool:
    with suppress(OperationalError):
        return not connection.invalidated and bool(connection.scalar(select(1)))
    return False


def _not_ours() -> bool:
    return False
