"""A pack's prices, stored once by content however many backtests use them."""

import hashlib
import json
from io import BytesIO

import numpy as np
import zstandard
from sqlalchemy import Connection, delete, select
from sqlmodel import col

from swarmdesk.core.bulk import insert_absent
from swarmdesk.core.database import reading
from swarmdesk.engine.store.tables import PriceRow, RunRow
from swarmdesk.market.quotes import COLUMNS, Column, Quotes

PART = 1_000_000  # rows of a column in one row of the table


def name_of(quotes: Quotes) -> str:
    total = hashlib.sha256(json.dumps(list(quotes.ids)).encode())
    for name, column in _columns(quotes).items():
        total.update(name.encode())
        total.update(json.dumps(column.tolist()).encode() if name == "book" else column.data)
    return total.hexdigest()


def keep(connection: Connection, quotes: Quotes) -> str:
    """Returns their name."""
    digest = name_of(quotes)
    if not connection.scalar(select(col(PriceRow.digest)).filter_by(digest=digest).limit(1)):
        for name, column in {"ids": np.array(quotes.ids, object), **_columns(quotes)}.items():
            for start in range(0, len(column), PART):
                part = {"digest": digest, "name": name, "start": start}
                insert_absent(connection, PriceRow, part | {"data": _pack(column[start:][:PART])})
    return digest


def read(digest: str) -> Quotes:
    query = select(col(PriceRow.data)).filter_by(digest=digest).order_by(col(PriceRow.start))
    columns = {}
    with reading() as connection:
        for name in ("ids", *COLUMNS):
            if parts := list(map(_unpack, connection.scalars(query.filter_by(name=name)))):
                columns[name] = np.concatenate(parts)
    return Quotes(columns.pop("ids").tolist(), **columns)


def drop_unused(connection: Connection) -> None:
    connection.execute(
        delete(PriceRow).where(col(PriceRow.digest).not_in(select(col(RunRow.prices))))
    )


def _columns(quotes: Quotes) -> dict[str, Column]:
    found = {name: getattr(quotes, name) for name in COLUMNS}
    return {name: np.ascontiguousarray(each) for name, each in found.items() if each is not None}


def _pack(column: Column) -> bytes:
    """Texts as JSON, and numbers as a .npy file."""
    file = BytesIO()
    if column.dtype == object:
        file.write(json.dumps(column.tolist()).encode())
    else:
        np.save(file, column)
    return zstandard.compress(file.getbuffer(), 1)


def _unpack(stored: bytes) -> Column:
    data = zstandard.decompress(stored)
    return np.array(json.loads(data), object) if data[:1] == b"[" else np.load(BytesIO(data))
