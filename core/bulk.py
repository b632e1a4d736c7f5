"""Inserts many rows at once. SQLAlchemy's own way takes several times as long as the database."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any

from sqlalchemy import Connection, Dialect
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import SQLModel

Converters = list[tuple[int, Callable[[Any], Any]]]  # by the column's place


def insert_records(
    connection: Connection, model: type[SQLModel], records: Sequence[Any], **shared: object
) -> None:
    """The records are dicts with the same keys, or dataclasses or named tuples of one type; these
    name the columns. Every row also gets the `shared` values."""
    if not records:
        return
    as_dicts = isinstance(records[0], dict)
    names = tuple(records[0] if as_dicts else records[0].__match_args__)
    values_of, ending = (itemgetter if as_dicts else attrgetter)(*names), tuple(shared.values())
    statement, converters = _prepare(connection.dialect, model, (*names, *shared))
    rows = [values_of(record) + ending for record in records]
    if converters:
        columns: list[Any] = list(zip(*rows, strict=True))
        for place, convert in converters:
            columns[place] = map(convert, columns[place])
        rows = list(zip(*columns, strict=True))
    connection.exec_driver_sql(statement, rows)


@cache
def _prepare(
    dialect: Dialect, model: type[SQLModel], names: tuple[str, ...]
) -> tuple[str, Converters]:
    table = model.metadata.tables[str(model.__tablename__)]
    quote = dialect.identifier_preparer.quote
    marks = ", ".join(["?" if dialect.paramstyle == "qmark" else "%s"] * len(names))
    statement = f"INSERT INTO {quote(table.name)} ({', '.join(map(quote, names))}) VALUES ({marks})"
    found = (table.c[name].type.dialect_impl(dialect).bind_processor(dialect) for name in names)
    return statement, [(place, convert) for place, convert in enumerate(found) if convert]


def insert_absent(connection: Connection, model: type[SQLModel], row: dict[str, Any]) -> None:
    """Unless a row has its key, which another process may just have written."""
    dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
    connection.execute(dialect.insert(model).values(row).on_conflict_do_nothing())
