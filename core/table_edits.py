"""Adds to a table that may be the user's own, keeping its other columns, titles and spellings."""

import csv
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import (
    MAX_FILE_BYTES,
    Header,
    OpenTable,
    as_saved,
    as_typed,
    column_key,
    open_table,
)

SIZE_CHECK_EVERY = 10_000  # rows


class TableFull(InputError):
    """The table would be too large to read back."""


def appendable(path: Path, required: Sequence[str], columns: Sequence[str]) -> bool:
    """Whether rows can go at the end of this file as it stands, and change no other file."""
    if not os.access(path, os.W_OK) or path.is_symlink() or path.stat().st_nlink > 1:
        return False
    _, header, records = open_table(path, required, columns)
    with path.open("rb") as file:
        file.seek(-2, os.SEEK_END)
        end = file.read()
    _, first = next(records, (0, header.names))
    return (
        set(map(column_key, columns)) <= set(map(column_key, header.names))
        and len(first) == len(header.names)  # spare cells are in every row or in none
        and end.endswith(b"\n")
        and end != b"\r\n"
    )


def extend_table(
    path: Path,
    draft: Path,
    required: Sequence[str],
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    edits: Mapping[str, Mapping[str, object]] | None = None,
    *,
    rows_only: bool = False,
) -> None:
    """Write the table at `path`, if any, and then the rows to `draft`. Nothing is held in memory.

    `edits` sets cells of the rows that are there, each found by its cell in the first column.
    With `rows_only`, the draft is what to append to a table that is `appendable`.
    """
    fresh = OpenTable([], Header(1, ",", []), iter(()))
    titles, header, records = open_table(path, required, columns) if path.exists() else fresh
    had = len(header.names)
    keys = [column_key(name) for name in header.names]
    names = [*header.names, *(name for name in columns if column_key(name) not in keys)]
    places = {name: list(map(column_key, names)).index(column_key(name)) for name in columns}
    room = MAX_FILE_BYTES - (path.stat().st_size if rows_only else 0)
    with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=header.separator, lineterminator="\n")
        if not rows_only:
            file.writelines(titles)
            writer.writerow(names)
        for _, cells in () if rows_only else records:
            cells[had:] = [""] * (len(names) - had)
            changes = edits.get(as_typed(cells[places[columns[0]]]), {}) if edits else {}
            for name, value in changes.items():
                cells[places[name]] = as_saved(value)
            writer.writerow(cells)
        for count, row in enumerate(rows, 1):
            cells = [""] * len(names)
            for place, value in zip(places.values(), row, strict=True):
                cells[place] = as_saved(value)
            writer.writerow(cells)
            if count % SIZE_CHECK_EVERY == 0 and file.tell() > room:
                break
        if file.tell() > room:
            raise TableFull(
                f"{path} would be over the limit of {MAX_FILE_BYTES // 2**20:,} MB for a table."
            )
