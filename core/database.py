"""The connection to the database: SQLite in the home, or PostgreSQL by URL."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlmodel import create_engine

from swarmdesk.core import folders
from swarmdesk.core.errors import InputError
from swarmdesk.core.schema import migrate

URL_VARIABLE = "SWARMDESK_DATABASE_URL"
BUSY_SECONDS, CONNECT_SECONDS = 60, 10

_snapshot: ContextVar[Callable[[], Connection] | None] = ContextVar("snapshot", default=None)


def database() -> Engine:
    return _open(database_url())


@contextmanager
def snapshot() -> Iterator[None]:
    """Within it, `reading` sees the database as it was at the first read, whoever writes."""
    with ExitStack() as stack:
        opener = _snapshot.get() or cache(lambda: stack.enter_context(_read_transaction()))
        stack.callback(_snapshot.reset, _snapshot.set(opener))
        yield


@contextmanager
def reading() -> Iterator[Connection]:
    if opener := _snapshot.get():
        yield opener()
    else:
        with database().connect() as connection:
            yield connection


@contextmanager
def _read_transaction() -> Iterator[Connection]:
    with database().connect() as connection:
        connection.detach()  # or many snapshots would leave the pool nothing for their other work
        repeatable = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        connection.exec_driver_sql("BEGIN" if connection.dialect.name == "sqlite" else repeatable)
        yield connection


def database_url() -> URL:
    """As text, it hides its password."""
    if not (given := os.environ.get(URL_VARIABLE)):
        return URL.create("sqlite", database=str(folders.home() / "swarmdesk.db"))
    try:
        if (url := make_url(given)).get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        pass
    raise InputError(f"{URL_VARIABLE} must look like postgresql://user:password@host:5432/name.")


@cache
def _open(url: URL) -> Engine:
    engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgres(url)
    try:
        # SQLite does not wait its turn to switch a new file to WAL.
        with FileLock(folders.home() / "schema.lock"):
            migrate(engine)
    except BaseException:
        engine.dispose()
        raise
    return engine


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS})
    event.listen(engine, "connect", _configure)
    return engine


def _postgres(url: URL) -> Engine:
    try:
        # The ping lets a service outlive a restart of the server.
        return create_engine(
            url, pool_pre_ping=True, connect_args={"connect_timeout": CONNECT_SECONDS}
        )
    except ImportError as error:
        raise InputError("PostgreSQL needs the extra: pip install '.[postgres]'.") from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")  # readers go on while a run writes
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute("PRAGMA foreign_keys=ON")
