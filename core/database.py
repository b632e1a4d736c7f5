"""The connection to a home's database."""

import sqlite3
from functools import cache
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Engine, event
from sqlmodel import SQLModel, create_engine

from swarmdesk.core import folders

BUSY_SECONDS = 60


def database() -> Engine:
    """The current home's database, holding every table that has been imported."""
    return _open(folders.home(), frozenset(SQLModel.metadata.tables))


@cache
def _open(home: Path, tables: frozenset[str]) -> Engine:
    engine = create_engine(
        f"sqlite:///{home / 'swarmdesk.db'}", connect_args={"timeout": BUSY_SECONDS}
    )
    event.listen(engine, "connect", _configure)
    # Two first commands may start together, and only one may create the tables.
    with FileLock(home / "schema.lock"):
        SQLModel.metadata.create_all(engine, [SQLModel.metadata.tables[name] for name in tables])
    return engine


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")  # readers go on while a run writes
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute("PRAGMA foreign_keys=ON")
