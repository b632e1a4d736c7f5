"""The rows of a large table, a batch at a time, so that Polars never holds much of it."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from swarmdesk.core import parquet
from swarmdesk.core.tables import (
    BATCH,
    NO_ROW,
    Header,
    is_parquet,
    open_table,
    parquet_names,
    places_of,
)

MAX_FILE_BYTES = 2**32
CHUNK_BYTES = 2**23
PARQUET_ROWS = 2**19

Batch = tuple[NDArray[Any], pl.DataFrame]  # each row's line, and the wanted columns that there are


def open_batches(
    path: Path, required: Sequence[str], optional: Sequence[str]
) -> tuple[str, Iterator[Batch]]:
    """The separator, and the rows that `read_table` would find."""
    if is_parquet(path):
        return ",", _typed(path, parquet_names(path, required, optional))
    _, header, records = open_table(path, required, optional, MAX_FILE_BYTES)
    places = places_of(path, header, (*required, *optional))

    def batches() -> Iterator[Batch]:
        stopped = (
            (yield from _regular(path, header, places)) if header.line and path.is_file() else 0
        )
        if stopped is None:
            return
        # Polars cannot say which row is at fault, and reads some faulty ones in silence.
        rest = (record for record in records if record[0] >= stopped)
        while batch := list(islice(rest, BATCH)):
            cells = {name: [row[at] or None for _, row in batch] for name, at in places.items()}
            frame = pl.DataFrame(cells, dict.fromkeys(places, pl.String))
            yield np.array([line for line, _ in batch]), frame

    return header.separator, batches()


def _typed(path: Path, names: Mapping[str, str]) -> Iterator[Batch]:
    for number, frame in enumerate(parquet.batches(path, names, PARQUET_ROWS)):
        yield np.arange(len(frame)) + number * PARQUET_ROWS + 1, frame


def _regular(
    path: Path, header: Header, places: Mapping[str, int]
) -> Generator[Batch, None, int | None]:
    """As far as each row is one well-formed line. Returns the line at which it gave up, if any."""
    line = header.line + 1
    with path.open("rb") as file:
        if _bare_return(b"".join(file.readline(CHUNK_BYTES) for _ in range(header.line))):
            return line
        while chunk := file.read(CHUNK_BYTES) + file.readline():
            if (frame := _parsed(chunk, header)) is None:
                return line
            lines, line = np.arange(line, line + len(frame)), line + len(frame)
            first = frame.to_series().str.strip_chars().fill_null("")
            if (first.str.contains(NO_ROW) | (first == header.names[0].strip())).any():
                kept = frame.select(_is_a_row(header)).to_series()
                lines, frame = lines[kept.to_numpy()], frame.filter(kept)
            yield lines, frame.select(pl.nth(at).alias(name) for name, at in places.items())
    return None


def _parsed(chunk: bytes, header: Header) -> pl.DataFrame | None:
    if not header.separator.isascii() or header.separator == " " or _bare_return(chunk):
        return None
    # Polars takes the width from the first line, which in a chunk may be blank or short.
    names = header.separator.join(f"c{at}" for at in range(len(header.names)))
    try:
        if b'"' in chunk and not _well_quoted(chunk.decode(), header.separator):
            return None
        source = names.encode() + b"\n" + chunk
        return pl.read_csv(source, separator=header.separator, infer_schema=False)
    except (UnicodeDecodeError, pl.exceptions.PolarsError):
        return None


def _bare_return(text: bytes) -> bool:
    return b"\r" in text and re.search(rb"\r(?!\n)", text) is not None


def _well_quoted(text: str, separator: str) -> bool:
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
    return bool(pl.Series([text]).str.contains(rf"^{cell}(?:(?:{mark}|\r?\n){cell})*$").item())


def _is_a_row(header: Header) -> pl.Expr:
    """Neither blank, nor the header again."""
    cells = [pl.nth(at).fill_null("").str.strip_chars() for at in range(len(header.names))]
    named = (cell == name.strip() for cell, name in zip(cells, header.names, strict=True))
    return ~(pl.concat_str(cells).str.contains(NO_ROW) | pl.all_horizontal(named))
