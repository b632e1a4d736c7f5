"""Named locks among all who share a database. Even `kill -9` lets go of them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout
from sqlalchemy import func, select

from swarmdesk.core import folders
from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import key

PATIENCE = 1.0  # seconds; `is_held` takes a lock for an instant


class Held(InputError):
    """Another process has the lock."""


@contextmanager
def holding(name: str, refusal: str) -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with _attempt(name) as got:
            if got:
                yield
                return
        time.sleep(0.05)
    raise Held(refusal)


def is_held(name: str) -> bool:
    with _attempt(name) as got:
        return not got


def forget(name: str) -> None:
    """Clear away the file of a lock that has served."""
    (folders.home() / "locks" / f"{name}.lock").unlink(missing_ok=True)


@contextmanager
def _attempt(name: str) -> Iterator[bool]:
    if database().dialect.name == "postgresql":  # its users may be on other machines
        number = key(0, "lock", name) >> 1
        with database().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.detach()  # so that closing ends the session, and with it the lock
            got = connection.scalar(select(func.pg_try_advisory_lock(number)))
            yield bool(got)
        return
    lock = FileLock(folders.home() / "locks" / f"{name}.lock", blocking=False)
    with suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()
