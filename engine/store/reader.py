"""Reads runs back."""

from dataclasses import fields
from itertools import starmap
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, func, inspect
from sqlalchemy import select as select_columns
from sqlmodel import Session, SQLModel, col, select

from swarmdesk.core import locks
from swarmdesk.core.database import database, reading
from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.engine.config.recipe import COLUMNS, Recipe
from swarmdesk.engine.store import blocks, prices
from swarmdesk.engine.store.tables import BlockRow, QuoteRow, RunRow
from swarmdesk.market.markets import Quote
from swarmdesk.market.quotes import Quotes

Item = TypeVar("Item")


def all_runs(limit: int | None = None, offset: int = 0) -> list[RunRow]:
    """Newest first."""
    return _runs(limit=limit, offset=offset)


def find_run(name: str) -> RunRow:
    """By name, by id, by a unique prefix of one, or as `last`."""
    if named := _runs(col(RunRow.name) == name, limit=1):
        return named[0]
    if name == "last":
        found = _runs(limit=1)
        if not found:
            raise InputError("There are no runs yet. Start one with `swarmdesk simulate`.")
        return found[0]
    found = _runs(col(RunRow.run_id).startswith(name, autoescape=True), limit=5) if name else []
    if not found:
        raise InputError(f"No run starts with {name!r}. See `swarmdesk runs list`.")
    if len(found) > 1:
        raise InputError(f"{name!r} could be {' or '.join(run.run_id for run in found)}.")
    return found[0]


def run_by_id(run_id: str) -> RunRow | None:
    return next(iter(_runs(col(RunRow.run_id) == run_id)), None)


def rows(table: type[SQLModel], run: RunRow, *names: str, **equal: object) -> list[Any]:
    """The run's rows in the order of the table's key: the named columns, or else all."""
    source = inspect(table, raiseerr=True).local_table
    columns = [source.columns[name] for name in names] or [source]
    query = select_columns(*columns).filter_by(run=run.number, **equal)
    with reading() as connection:
        found = list(connection.execute(query.order_by(*source.primary_key)).all())
        if blocks.holds(run, table):
            found += blocks.read(connection, table, run, names, equal)
        return found


def items(kind: type[Item], table: type[SQLModel], run: RunRow, **equal: object) -> list[Item]:
    """Rows as the dataclass that they were written from."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return list(starmap(kind, rows(table, run, *names, **equal)))


def unfinished_runs(journal: str) -> set[str]:
    query = select(RunRow.run_id).where(RunRow.status != "done", RunRow.journal == journal)
    with reading() as connection, Session(connection) as session:
        return set(session.exec(query))


def check_whole(run: RunRow) -> None:
    if run.pruned:
        raise InputError(
            f"Run {run.run_id} was pruned to its summary, its lessons and the decisions that they "
            f"cite. `swarmdesk runs fork {run.run_id} --at 0` plays it again."
        )


def _runs(
    *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0
) -> list[RunRow]:
    query = select(RunRow).where(*conditions).order_by(col(RunRow.number).desc()).limit(limit)
    with reading() as connection, Session(connection) as session:
        runs = list(session.exec(query.offset(offset)))
    for run in runs:
        if run.status == "running" and not locks.is_held(run.run_id) and not _has_ended(run):
            run.status = "interrupted"
    return runs


def _has_ended(run: RunRow) -> bool:
    """Since it was read: so this looks past any snapshot."""
    with database().connect() as connection:
        return connection.scalar(select(RunRow.status).filter_by(number=run.number)) != "running"


def recipe_of(run: RunRow) -> Recipe:
    return revive(Recipe, run.recipe | {name: getattr(run, name) for name in COLUMNS})


def count(table: type[SQLModel], run: RunRow) -> int:
    with reading() as connection:
        query = select_columns(func.count()).select_from(table).filter_by(run=run.number)
        blocked = select_columns(func.sum(BlockRow.rows))
        blocked = blocked.filter_by(run=run.number, kind=table.__tablename__)
        return (connection.scalar(query) or 0) + (connection.scalar(blocked) or 0)


def quotes(run: RunRow) -> Quotes:
    """All that its ticks have met."""
    if not run.prices:
        return Quotes.of(items(Quote, QuoteRow, run))
    stored = prices.read(run.prices)
    return stored[: 0 if run.clock is None else stored.known_by(run.clock)]
