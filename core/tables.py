"""The one reader and writer of CSV files. It reads Parquet and JSON as if they were such."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from swarmdesk.core import files, host
from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError
from swarmdesk.core.json_rows import SUFFIXES, json_rows

MAX_FILE_BYTES = 2**30
MAX_CELL_CHARACTERS = 1_000_000
HEADER_WITHIN = 30  # lines that are not blank
MAX_FIELDS = 1_000  # of JSON objects
BATCH = 20_000  # rows
SEPARATORS = ",;\t"
NO_ROW = r"^[\s`-]*$"  # nothing, a rule, or the fence of a table that was copied from a chat

# Leading apostrophes count, so that a text's own is never taken for the one that we add.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NEGATIVE = re.compile(r"-\d+(\.\d+)?([eE][+-]?\d+)?")
_UNDECODED = re.compile("[\udc80-\udcff]")
_TOO_LONG = f"A cell is over the limit of {MAX_CELL_CHARACTERS:,} characters"

Record = tuple[int, list[str]]  # the line on which it starts, and its cells


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


class OpenTable(NamedTuple):
    titles: list[str]  # the lines above the header
    header: Header
    records: Iterator[Record]  # read as they are asked for, and at least as wide as the header


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def open_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), limit: int = MAX_FILE_BYTES
) -> OpenTable:
    if is_parquet(path):
        names = parquet_names(path, required, optional)
        return OpenTable([], Header(0, ",", list(names)), _parquet_rows(path, names))
    return _opened(path, limit, lambda top: _header(path, top, required, optional))


def _opened(path: Path, limit: int, find_header: Callable[[list[str]], Header]) -> OpenTable:
    lines = _lines(path, limit)
    top = _top(lines)
    if path.suffix.lower() in SUFFIXES and "".join(top).lstrip().startswith(("{", "[")):
        return _from_json(json_rows(path, chain(top, lines)))
    header = find_header(top)
    body = chain(top[header.line :], lines)
    single = len(header.names) == 1
    records = (
        _single_column(path, [*top, *lines], header.line) if single else _rows(path, body, header)
    )
    return OpenTable(top[: header.line - 1], header, records)


def _from_json(objects: Iterator[dict[str, str]]) -> OpenTable:
    first = list(islice(objects, BATCH))
    names = list(dict.fromkeys(chain.from_iterable(first)))[:MAX_FIELDS]
    rows = ([each.get(name, "") for name in names] for each in chain(first, objects))
    return OpenTable([], Header(0, ",", names), enumerate(rows, 1))


def read_whole(
    path: Path, likeness: Callable[[list[str]], tuple[int, int]], rows: int | None, limit: int
) -> tuple[Header, Table]:
    """Every column, of the first `rows` or all. The header is the line that is most like one."""
    if is_parquet(path):
        from swarmdesk.core import parquet

        header = Header(0, ",", parquet.column_names(path, flat=True))
        records = _parquet_rows(path, {name: name for name in header.names})
    else:
        _, header, records = _opened(path, limit, lambda top: _likeliest(path, top, likeness))
    kept = list(islice(records, rows))
    cells: dict[str, Sequence[str]] = {
        name.strip(): [as_typed(row[place]) for _, row in kept]
        for place, name in enumerate(header.names)
        if name.strip()
    }
    return header, Table(path, header.separator, [line for line, _ in kept], cells)


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The named columns, without the spaces around their cells. A table may have no rows."""
    _, header, rows = open_table(path, required, optional)
    return _table(path, header, list(rows), (*required, *optional))


def read_batches(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Table]:
    """For a table too large to hold. A value with two meanings is settled within its batch."""
    _, header, rows = open_table(path, required, optional)
    while batch := list(islice(rows, BATCH)):
        yield _table(path, header, batch, (*required, *optional))


def places_of(path: Path, header: Header, wanted: Sequence[str]) -> dict[str, int]:
    """Where the header has each of the wanted columns that it has."""
    keys = [column_key(name) for name in header.names]
    for column in wanted:
        if keys.count(column_key(column)) > 1:
            raise InputError(f"{_at(path, header)}: Two columns are named {column}.")
    return {
        column: keys.index(column_key(column)) for column in wanted if column_key(column) in keys
    }


def parquet_names(path: Path, required: Sequence[str], optional: Sequence[str]) -> dict[str, str]:
    """The file's own name for each of the wanted columns that it has."""
    from swarmdesk.core import parquet

    header = Header(0, ",", parquet.column_names(path))
    places = places_of(path, header, (*required, *optional))
    if not places.keys() >= set(required):
        raise _no_column(path, header, required, optional, f"It needs {', '.join(required)}.")
    return {column: header.names[place] for column, place in places.items()}


def _parquet_rows(path: Path, names: dict[str, str]) -> Iterator[Record]:
    from swarmdesk.core import parquet  # Polars is slow to import, and small CSV files need none

    rows = (
        row
        for batch in parquet.batches(path, names, 10 * BATCH)
        for row in zip(*(parquet.as_text(cells).fill_null("") for cells in batch), strict=True)
    )
    return ((number, list(row)) for number, row in enumerate(rows, 1) if "".join(row).strip())


def _table(path: Path, header: Header, records: Sequence[Record], wanted: Sequence[str]) -> Table:
    columns: dict[str, Sequence[str]] = {column: [""] * len(records) for column in wanted}
    for column, place in places_of(path, header, wanted).items():
        columns[column] = [as_typed(row[place]) for _, row in records]
    return Table(path, header.separator, [line for line, _ in records], columns)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with files.replacing(path) as draft:
        draft_table(draft, columns, rows)


def draft_table(draft: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None is an empty cell. Text that a spreadsheet would run gets an apostrophe before it."""
    with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(as_saved, row) for row in rows)


def as_saved(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = value.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def as_typed(cell: str) -> str:
    cell = cell.replace("\0", "")  # padding from a fixed-width export, which PostgreSQL refuses
    return (cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell).strip()


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _lines(path: Path, limit: int) -> Iterator[str]:
    too_large = InputError(f"{path} is over the limit of {limit // 2**20:,} MB for a table.")
    try:
        # Bytes that are not UTF-8 get through as surrogates, so that their row can be named.
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            # A pipe has no size to ask for, so the read is bounded too.
            room = limit if path.stat().st_size <= limit else -1
            number = 0
            while room >= 0 and (line := file.readline(room + 1)):
                number, room = number + 1, room - len(line)
                if not line.isascii() and _UNDECODED.search(line):
                    cause = 'This is not UTF-8 text. Save the file as "CSV UTF-8".'
                    raise InputError(f"{path}, row {number}: {cause}")
                yield line
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if room < 0:
        raise too_large


def _top(lines: Iterator[str]) -> list[str]:
    """The lines among which the header is looked for."""
    top, filled = [], 0
    for line in lines:
        top.append(line)
        if (filled := filled + bool(line.strip())) == HEADER_WITHIN:
            break
    return top


def _header(
    path: Path, lines: Sequence[str], required: Sequence[str], optional: Sequence[str]
) -> Header:
    """The first line that names the required columns, under the separator that suits it best."""
    needed = {column_key(column) for column in required}
    known = needed | {column_key(column) for column in optional}

    def fit(header: Header) -> tuple[int, int]:
        keys = {column_key(name) for name in header.names}
        return len(keys & needed), len(keys & known)

    seen = []
    for splits in _splits(lines):
        seen.append(max(splits, key=lambda header: (fit(header), len(header.names))))
        if fit(seen[-1])[0] == len(needed):
            return seen[-1]
    if not seen:
        raise InputError(f"{path} is empty. It needs a header with {', '.join(required)}.")
    header = max(seen, key=fit)
    needs = (
        f"The header needs {', '.join(required)}, parted by commas, semicolons or tabs, "
        f"and reads {shown(lines[header.line - 1].strip())}."
    )
    raise _no_column(path, header, required, optional, needs)


def _likeliest(
    path: Path, lines: Sequence[str], likeness: Callable[[list[str]], tuple[int, int]]
) -> Header:
    seen = [
        max(splits, key=lambda header: (likeness(header.names), len(header.names)))
        for splits in _splits(lines)
    ]
    if not seen:
        raise InputError(f"{path} is empty: it is not a file that can be imported or read.")
    return max(seen, key=lambda header: likeness(header.names))


def _splits(lines: Sequence[str]) -> Iterator[list[Header]]:
    """Each line that could be the header, under each separator."""
    separators = SEPARATORS
    for number, line in enumerate(lines, 1):
        if hint := re.match(r'(?i)"?sep=(.)', line):
            separators = hint[1] + SEPARATORS
        elif line.strip():
            yield [Header(number, each, _split(line, each)) for each in separators]


def _no_column(
    path: Path, header: Header, required: Sequence[str], optional: Sequence[str], advice: str
) -> InputError:
    keys = {column_key(name): name.strip() for name in header.names}
    known = {column_key(column) for column in (*required, *optional)}
    missing = next(column for column in required if column_key(column) not in keys)
    spare = [key[:100] for key in keys if key not in known]
    for nearest in get_close_matches(column_key(missing), spare[:1000], 1, 0.5):
        advice = f"The nearest is {shown(keys.get(nearest, nearest))}: rename it if it is the one."
    return InputError(f"{_at(path, header)}: There is no column {missing}. {advice}")


def _at(path: Path, header: Header) -> str:
    return f"{path}, row {header.line}" if header.line else str(path)


def _split(line: str, separator: str) -> list[str]:
    with host.csv_field_limit(MAX_CELL_CHARACTERS), suppress(csv.Error, ValueError):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return []


def _rows(path: Path, lines: Iterable[str], header: Header) -> Iterator[Record]:
    width = len(header.names)
    narrowest, widest = math.inf, (width, 0)  # the widest with its line
    for line, row in _records(path, lines, header):
        size = len(row)
        narrowest = min(narrowest, size)
        if size > widest[0]:
            widest = size, line
        # Spare empty cells are padding if every row has them. In one row, a text was cut in two.
        filled = size > width and "".join(row[width:]).strip()
        if filled or widest[0] > max(width, narrowest):
            size, line = (size, line) if filled else widest
            raise InputError(
                f"{path}, row {line}: It has {size} cells and the header has {width}. "
                f"Put double quotes around a cell that holds {header.separator!r}."
            )
        yield line, row + [""] * (width - size) if size < width else row


def _records(path: Path, lines: Iterable[str], header: Header) -> Iterator[Record]:
    # Strict, because an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    line, blank = header.line + 1, re.compile(NO_ROW).match
    try:
        with host.csv_field_limit(MAX_CELL_CHARACTERS):
            for row in reader:
                # Files that were joined end to end repeat their header.
                if not blank("".join(row)) and row != header.names:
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
            with host.csv_field_limit(MAX_CELL_CHARACTERS), suppress(csv.Error):
                if len(row := next(reader)) == 1:
                    text, taken = row[0], reader.line_num
        if len(text) > MAX_CELL_CHARACTERS:
            raise InputError(f"{path}, row {start + 1}: {_TOO_LONG}.")
        if text.strip() not in ("", "```"):
            yield start + 1, [text]
        start += taken
