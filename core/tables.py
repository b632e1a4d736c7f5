"""The one reader and writer of CSV files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_CELL_CHARACTERS = 1_000_000
HEADER_WITHIN = 30  # lines that are not blank
SEPARATORS = ",;\t"

# Leading apostrophes count, so that a text's own is never taken for the one that we add.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NEGATIVE = re.compile(r"-\d+(\.\d+)?([eE][+-]?\d+)?")
_TOO_LONG = f"A cell is over the limit of {MAX_CELL_CHARACTERS:,} characters"

Record = tuple[int, list[str]]  # the line on which it starts, and its cells


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The named columns, without the spaces around their cells. A table may have no rows."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    lines = _lines(path)
    header = _header(path, lines, required, optional)
    keys = [_key(name) for name in header.names]
    if len(keys) == 1:
        records = list(_single_column(path, lines, header.line))
    else:
        records = _rows(path, lines, header)
    columns = {}
    for column in (*required, *optional):
        if keys.count(_key(column)) > 1:
            raise InputError(f"{path}, row {header.line}: Two columns are named {column}.")
        if _key(column) in keys:
            place = keys.index(_key(column))
            columns[column] = [_as_typed(row[place]) for _, row in records]
        else:
            columns[column] = [""] * len(records)
    return Table(path, header.separator, [line for line, _ in records], columns)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None is an empty cell. Text that a spreadsheet would run gets an apostrophe before it."""
    try:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(map(_as_saved, row) for row in rows)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _as_saved(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def _as_typed(cell: str) -> str:
    return (cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell).strip()


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for, so the read is bounded too.
            size = path.stat().st_size
            data = file.read(MAX_FILE_BYTES + 1) if size <= MAX_FILE_BYTES else b""
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a table.")
    try:
        return io.StringIO(data.decode("utf-8-sig"), newline=None).readlines()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{path}, row {line}: This is not UTF-8 text. Save the file as "CSV UTF-8".'
        ) from None


def _header(
    path: Path, lines: Sequence[str], required: Sequence[str], optional: Sequence[str]
) -> _Header:
    """The first line that names the required columns, under the separator that suits it best."""
    needed = {_key(column) for column in required}
    known = needed | {_key(column) for column in optional}

    def fit(header: _Header) -> tuple[int, int]:
        keys = {_key(name) for name in header.names}
        return len(keys & needed), len(keys & known)

    separators, seen = SEPARATORS, []
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in islice(filled, HEADER_WITHIN):
        if hint := re.match(r'(?i)"?sep=(.)', line):
            separators = hint[1] + SEPARATORS
            continue
        splits = [_Header(number, each, _split(line, each)) for each in separators]
        seen.append(max(splits, key=lambda header: (fit(header), len(header.names))))
        if fit(seen[-1])[0] == len(needed):
            return seen[-1]
    if not seen:
        raise InputError(f"{path} is empty. It needs a header with {', '.join(required)}.")
    header = max(seen, key=fit)
    keys = {_key(name): name.strip() for name in header.names}
    missing = next(column for column in required if _key(column) not in keys)
    spare = [key for key in keys if key not in known]
    nearest = get_close_matches(_key(missing), [key[:100] for key in spare[:1000]], 1, 0.5)
    advice = (
        f"The nearest is {shown(keys.get(nearest[0], nearest[0]))}: rename it if it is the one."
        if nearest
        else f"The header needs {', '.join(required)}, parted by commas, semicolons or tabs, "
        f"and reads {shown(lines[header.line - 1].strip())}."
    )
    raise InputError(f"{path}, row {header.line}: There is no column {missing}. {advice}")


def _split(line: str, separator: str) -> list[str]:
    with suppress(csv.Error, ValueError):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return []


def _rows(path: Path, lines: Sequence[str], header: _Header) -> list[Record]:
    """Rows at least as wide as the header."""
    width = len(header.names)
    records = list(_records(path, lines, header))
    # Spare empty cells are padding if every row has them. In one row, a text was cut in two.
    padded = max(width, min((len(row) for _, row in records), default=0))
    for line, row in records:
        if len(row) > padded or "".join(row[width:]).strip():
            raise InputError(
                f"{path}, row {line}: It has {len(row)} cells and the header has {width}. "
                f"Put double quotes around a cell that holds {header.separator!r}."
            )
        row.extend([""] * (width - len(row)))
    return records


def _records(path: Path, lines: Sequence[str], header: _Header) -> Iterator[Record]:
    # Strict, because an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(
        lines[header.line :], delimiter=header.separator, skipinitialspace=True, strict=True
    )
    line = header.line + 1
    try:
        for row in reader:
            # Files that were joined end to end repeat their header.
            if "".join(row).strip() and row != header.names:
                yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = 'A quote is not closed, or text follows it. Inside quotes, write " as "".'
        if "limit" in str(error):
            cause = f"{_TOO_LONG}, or a quote is not closed."
        raise InputError(f"{path}, row {line}: {cause}") from None


def _single_column(path: Path, lines: Sequence[str], start: int) -> Iterator[Record]:
    """Nothing parts one column, so a line is its own text unless it is a whole quoted cell."""
    while start < len(lines):
        text, taken = lines[start], 1
        if text.startswith('"'):
            reader = csv.reader((lines[at] for at in range(start, len(lines))), strict=True)
            with suppress(csv.Error):
                if len(row := next(reader)) == 1:
                    text, taken = row[0], reader.line_num
        if len(text) > MAX_CELL_CHARACTERS:
            raise InputError(f"{path}, row {start + 1}: {_TOO_LONG}.")
        if text.strip():
            yield start + 1, [text]
        start += taken
