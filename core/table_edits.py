"""Adds to a table that may be the user's own, keeping its other columns, titles and spellings."""

import csv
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


def extend_table(
    path: Path,
    draft: Path,
    required: Sequence[str],
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    edits: Mapping[str, Mapping[str, object]] | None = None,
) -> None:
    """Write the table at `path`, if any, and then the rows to `draft`. Nothing is held in memory.

    `edits` sets cells of the rows that are there, each found by its cell in the first column.
    """
    fresh = OpenTable([], Header(1, ",", []), iter(()))
    titles, header, records = open_table(path, required, columns) if path.exists() else fresh
    had = len(header.names)
    keys = [column_key(name) for name in header.names]
    names = [*header.names, *(name for name in columns if column_key(name) not in keys)]
    places = {name: list(map(column_key, names)).index(column_key(name)) for name in columns}
    with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(titles)
        writer = csv.writer(file, delimiter=header.separator, lineterminator="\n")
        writer.writerow(names)
        for _, cells in records:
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
            if count % SIZE_CHECK_EVERY == 0 and file.tell() > MAX_FILE_BYTES:
                break
        if file.tell() > MAX_FILE_BYTES:
            raise TableFull(
                f"{path} would be over the limit of {MAX_FILE_BYTES // 2**20:,} MB for a table."
            )
