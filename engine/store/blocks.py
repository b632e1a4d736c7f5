"""A backtest's many small rows, stored a commit at a time as columns, in MessagePack and zstd.

Only backtests have blocks, since deleting a row means writing its whole block again.
"""

from bisect import bisect_left, bisect_right
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any

import zstandard
from msgspec import msgpack
from sqlalchemy import Connection, delete, inspect, select, update
from sqlmodel import SQLModel, col

from swarmdesk.core.bulk import insert_records
from swarmdesk.core.stored import as_builtin
from swarmdesk.engine.store import tables
from swarmdesk.engine.store.tables import BlockRow, RunRow

BLOCKED: tuple[type[SQLModel], ...] = (
    tables.DecisionRow,
    tables.TranscriptRow,
    tables.BeliefRow,
    tables.AgentRow,
    tables.PostRow,
)
LEVEL = 3


def holds(run: RunRow, table: type[SQLModel]) -> bool:
    return run.world == "recorded" and table in BLOCKED


def write(connection: Connection, table: type[SQLModel], run: RunRow, rows: Sequence[Any]) -> None:
    """The rows are dicts or objects, as for `insert_records`."""
    if not rows:
        return
    getter = itemgetter if isinstance(rows[0], dict) else attrgetter
    columns = {name: list(map(getter(name), rows)) for name in names_of(table)}
    block = {"kind": table.__tablename__, **_packed(columns)}
    insert_records(connection, BlockRow, [block], run=run.number)


def read(
    connection: Connection,
    table: type[SQLModel],
    run: RunRow,
    names: Sequence[str],
    equal: dict[str, object],
    ids: Sequence[int] | None = None,
) -> Iterator[Any]:
    """Named tuples, in the order of writing: all, or of the blocks that hold these decisions."""
    names, wanted_ids = tuple(names) or names_of(table), sorted(ids or ())
    query = select(col(BlockRow.number), col(BlockRow.first), col(BlockRow.last))
    query = query.filter_by(run=run.number, kind=table.__tablename__).order_by(col(BlockRow.number))
    for number, first, last in connection.execute(query).all():
        if ids is not None and bisect_left(wanted_ids, first) == bisect_right(wanted_ids, last):
            continue
        columns = _unpacked(connection, number)
        rows = map(_row_type(names)._make, zip(*(columns[name] for name in names), strict=True))
        if equal:
            wanted, found = tuple(equal.values()), zip(*map(columns.get, equal), strict=True)
            rows = (row for row, values in zip(rows, found, strict=True) if values == wanted)  # type: ignore[assignment]
        yield from rows


def drop(connection: Connection, table: type[SQLModel], run: RunRow) -> None:
    connection.execute(delete(BlockRow).filter_by(run=run.number, kind=table.__tablename__))


def drop_where(
    connection: Connection, table: type[SQLModel], run: RunRow, goes: Callable[[Any], bool]
) -> None:
    """`goes` is asked about each row. Those that stay keep their order."""
    query = select(col(BlockRow.number)).filter_by(run=run.number, kind=table.__tablename__)
    for number in connection.scalars(query).all():
        columns = _unpacked(connection, number)
        rows = list(map(_row_type(tuple(columns))._make, zip(*columns.values(), strict=True)))
        if not (kept := [row for row in rows if not goes(row)]):
            connection.execute(delete(BlockRow).filter_by(number=number))
        elif len(kept) < len(rows):
            block = _packed(dict(zip(columns, zip(*kept, strict=True), strict=True)))
            connection.execute(update(BlockRow).filter_by(number=number).values(block))


def _packed(columns: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    ids = columns.get("decision_id", [0])
    return {
        "rows": len(next(iter(columns.values()))),
        "first": min(ids),
        "last": max(ids),
        "data": zstandard.compress(msgpack.encode(columns, enc_hook=as_builtin), LEVEL),
    }


def _unpacked(connection: Connection, number: int | None) -> Any:
    data = connection.scalar(select(col(BlockRow.data)).filter_by(number=number))
    return msgpack.decode(zstandard.decompress(data or b""))


@cache
def names_of(table: type[SQLModel]) -> tuple[str, ...]:
    columns = inspect(table, raiseerr=True).local_table.columns
    return tuple(column.name for column in columns if column.name not in ("run", "number"))


@cache
def _row_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Row", names)
