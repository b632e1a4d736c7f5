"""A large table as arrays of integers, with the values and errors that `read_table` would give."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from swarmdesk.core.array_cells import MILLION, Amounts, Kind
from swarmdesk.core.array_rows import open_batches
from swarmdesk.core.columns import Table
from swarmdesk.core.parquet import as_text
from swarmdesk.core.tables import as_typed

EMPTY = -1  # in an optional column

Array = NDArray[Any]


@dataclass
class _Column:
    """A column while it is read."""

    kind: Kind
    required: bool
    values: bytearray = field(default_factory=bytearray)  # grows in place, unlike an array
    odd: list[pl.DataFrame] = field(default_factory=list)  # rows and texts left to `Table`
    proven: set[str] = field(default_factory=set)  # the decimal marks that a cell has shown
    doubtful: dict[str, list[Array]] = field(default_factory=dict)  # by mark, rows like 1.234


def read_arrays(
    path: Path,
    required: Mapping[str, Kind],
    optional: Mapping[str, Kind],
    header: Sequence[str] = (),
) -> tuple[Array, dict[str, Array]]:
    """Each row's line, and the columns. An optional one that no row fills is left out.

    `header` names all the columns if the file must have them all, though cells may be empty.
    """
    named = (header, ()) if header else (list(required), list(optional))
    separator, batches = open_batches(path, *named)
    columns = {
        name: _Column(kind, name in required) for name, kind in {**required, **optional}.items()
    }
    numbers, count = bytearray(), 0
    with ThreadPoolExecutor(len(columns)) as pool:  # Polars and NumPy release the GIL
        for found, frame in batches:
            if len(frame):
                list(pool.map(_add, map(columns.__getitem__, frame.columns), frame, repeat(count)))
            numbers += found.astype(np.uint32).data
            count += len(frame)
    lines = np.frombuffer(numbers, np.uint32)
    arrays = {}
    for name, column in columns.items():
        values = _settled(column, name, path, separator, lines)
        if column.required or (values != EMPTY).any():
            arrays[name] = values
    return lines, arrays


def _add(column: _Column, cells: pl.Series, start: int) -> None:
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    quick = column.kind.quick(cells)
    values = quick.fill_null(EMPTY).to_numpy()
    column.values += values.astype(column.kind.dtype).data
    odd = quick.is_null() if column.required else quick.is_null() & cells.is_not_null()
    rows = odd.arg_true().to_numpy().astype(np.int64)
    if isinstance(column.kind, Amounts) and not cells.dtype.is_numeric():
        rows = np.union1d(rows, _witnesses(column, cells.cast(pl.String), values, start))
    if len(rows):
        texts = as_text(cells.gather(rows)).fill_null("")
        column.odd.append(pl.DataFrame({"row": rows + start, "text": texts}))


def _witnesses(column: _Column, cells: pl.Series, values: Array, start: int) -> Array:
    """Rows from which `Table` can settle 1.234: the first such, and the first to prove a mark."""
    rows = []
    possible = np.flatnonzero((values >= MILLION) & (values < 1000 * MILLION))
    for mark in ".,":
        like = rf"^\+?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$"
        if len(doubtful := possible[cells.gather(possible).str.contains(like).to_numpy()]):
            rows += [] if mark in column.doubtful else [doubtful[0]]
            column.doubtful.setdefault(mark, []).append(doubtful + start)
        if mark not in column.proven:
            marked = cells.str.contains(mark, literal=True).fill_null(False).to_numpy()
            marked = marked & (values != EMPTY)
            marked[doubtful] = False
            if marked.any():
                rows.append(marked.argmax())
                column.proven.add(mark)
    return np.array(rows, np.int64)


def _settled(column: _Column, name: str, path: Path, separator: str, lines: Array) -> Array:
    values: Array = np.frombuffer(column.values, column.kind.dtype)
    if not column.odd:
        return values
    odd = pl.concat(column.odd)
    first = odd.unique("text", keep="first", maintain_order=True)
    cells: dict[str, Sequence[str]] = {name: [as_typed(text) for text in first["text"]]}
    table = Table(path, separator, lines[first["row"].to_numpy()].tolist(), cells)
    read = column.kind.careful(table, name)
    if column.required:
        table.filled(name, read)
    meant = odd["text"].replace_strict(first["text"], pl.Series(read, dtype=pl.Int64))
    doubtful = [np.concatenate(rows) for rows in column.doubtful.values()]
    as_decimals = [values[rows] for rows in doubtful]
    values[odd["row"].to_numpy()] = meant.fill_null(EMPTY).to_numpy()
    for rows, decimals in zip(doubtful, as_decimals, strict=True):
        if values[rows[0]] != decimals[0]:  # the mark groups thousands
            values[rows] = decimals * 1000
    return values
