"""Parquet files, whose typed cells mean what they would as the text of a CSV file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from swarmdesk.core.errors import InputError

EXACT = 2**53  # past it, a float is not the whole number that was meant


def column_names(path: Path, flat: bool = False) -> list[str]:
    with _reading(path):
        kinds = pl.scan_parquet(path, glob=False).collect_schema()
    return [name for name, kind in kinds.items() if not flat or _is_flat(kind)]


def _is_flat(kind: pl.DataType) -> bool:
    return not kind.is_nested() and kind not in (pl.Duration, pl.Time)


def batches(path: Path, names: Mapping[str, str], size: int) -> Iterator[pl.DataFrame]:
    """`names` gives the file's name for each of ours. There is a batch even with no rows."""
    with _reading(path):
        scan = pl.scan_parquet(path, glob=False)
        wanted = scan.select(pl.col(theirs).alias(ours) for ours, theirs in names.items())
        for name, kind in wanted.collect_schema().items():
            if not _is_flat(kind):
                raise InputError(f"{path}, column {name}: {kind} is not text, a number or a date.")
        for start in range(0, scan.select(pl.len()).collect().item() or 1, size):
            batch = wanted.slice(start, size).collect()
            yield batch.with_columns(pl.col(pl.Binary).cast(pl.String))


def as_text(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime):
        if not cells.dtype.time_zone:
            return cells.dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
        return cells.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    if cells.dtype.is_float():
        # One empty cell makes pandas read a column of ids as floats.
        number = pl.first().fill_nan(None)
        whole = pl.when((number == number.floor()) & (number.abs() <= EXACT)).then(number)
        text = pl.coalesce(whole.cast(pl.Int64).cast(pl.String), number.cast(pl.String))
        return cells.to_frame().select(text).to_series()
    return cells.cast(pl.String).str.replace_all("\r\n?", "\n")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {path} as Parquet: {cause}.") from error
