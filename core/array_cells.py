"""The kinds of column in a large table.

Each reads the common spellings with Polars, in `quick`, and leaves null what it is not sure of.
`careful` reads those through `Table`, which alone knows every spelling and words the errors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import ClassVar

import numpy as np
import polars as pl

from swarmdesk.core.columns import LARGEST, Table
from swarmdesk.core.parquet import as_text

MILLION = 10**6

_ISO = (
    r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9]"
    r"(\.[0-9]{1,9})?(Z| UTC|[+-]([01][0-9]|2[0-3]):[0-5][0-9])?$"
)
_NO_ZONE = r"^.{19}(\.[0-9]+)?$"


@dataclass(frozen=True)
class Names:
    """Each cell is one of `names`, and is read as its place there."""

    names: Sequence[str]
    spelled: Callable[[Table, str], Sequence[str]]  # a column's cells as names, or an error
    dtype: ClassVar[type] = np.int32

    def quick(self, cells: pl.Series) -> pl.Series:
        text = cells if cells.dtype == pl.String else as_text(cells)
        # A leading apostrophe may be an escape.
        usable = [name for name in self.names if not name.startswith("'")]
        places = [at for at, name in enumerate(self.names) if not name.startswith("'")]
        codes = text.cast(pl.Enum(usable), strict=False).to_physical().cast(pl.UInt32)
        return pl.Series(places, dtype=pl.Int64).gather(codes)

    def careful(self, table: Table, column: str) -> Sequence[int | None]:
        places = {name: at for at, name in enumerate(self.names)}
        return [places.get(name) for name in self.spelled(table, column)]


@dataclass(frozen=True)
class Labels:
    """Any text, read as its place in `found`, which grows. Each is kept as it was written."""

    found: dict[str, int] = field(default_factory=dict)
    dtype: ClassVar[type] = np.int32

    def quick(self, cells: pl.Series) -> pl.Series:
        text = cells if cells.dtype == pl.String else as_text(cells)
        labels = text.drop_nulls().unique(maintain_order=True)
        places = pl.Series(self._places(labels.to_list()), dtype=pl.Int64)
        return text.replace_strict(labels, places, default=None, return_dtype=pl.Int64)

    def careful(self, table: Table, column: str) -> Sequence[int | None]:
        return self._places(table.cells[column])

    def _places(self, labels: Sequence[str]) -> list[int]:
        return [self.found.setdefault(label, len(self.found)) for label in labels]


@dataclass(frozen=True)
class Hashes:
    """Any text, as a number by which equal ones are found."""

    dtype: ClassVar[type] = np.int64

    def quick(self, cells: pl.Series) -> pl.Series:
        text = cells if cells.dtype == pl.String else as_text(cells)
        return (text.hash() // 2).cast(pl.Int64).set(text.fill_null("") == "", None)

    def careful(self, table: Table, column: str) -> Sequence[int | None]:
        return [None] * len(table)


@dataclass(frozen=True)
class Times:
    zone: tzinfo | None = None  # of those that name none
    dtype: ClassVar[type] = np.int64

    def quick(self, cells: pl.Series) -> pl.Series:
        if self.zone is None and cells.dtype in (pl.Datetime, pl.Date):
            seconds = -(-cells.dt.epoch("us") // MILLION)
            return seconds.set(~cells.dt.year().is_between(2, 9998), None)
        text = cells if cells.dtype == pl.String else as_text(cells)
        seconds = _iso(text)
        if self.zone is not None:
            seconds = seconds.zip_with(~text.str.contains(_NO_ZONE), _local(seconds, self.zone))
        if seconds.null_count():
            count = pl.first().cast(pl.Float64, strict=False)
            epoch = (
                pl.when(pl.first().str.contains(r"^[0-9]{9,10}(\.[0-9]{1,6})?$"))
                .then(count)
                .when(pl.first().str.contains(r"^[0-9]{13}$"))
                .then((count + 999) // 1000)
            )
            counted = text.to_frame().select(epoch.ceil().cast(pl.Int64)).to_series()
            seconds = seconds.fill_null(counted)
        return seconds

    def careful(self, table: Table, column: str) -> Sequence[int | None]:
        return table.times(column, self.zone)


@dataclass(frozen=True)
class Amounts:
    """From 0 to `high`, in millionths. `quick` takes any mark for a decimal one."""

    high: int = LARGEST

    @property
    def dtype(self) -> type:
        return np.int32 if self.high * MILLION < 2**31 else np.int64

    def quick(self, cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.Float32 or not (cells.dtype.is_numeric() or cells.dtype == pl.String):
            cells = as_text(cells)  # widened, a Float32 has digits that nobody wrote
        numbers = cells.cast(pl.Float64, strict=False)
        if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
            numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        # Halfway between two millionths, a float may round the other way than its text.
        scaled = numbers.to_numpy().clip(-1, self.high + 1) * MILLION
        rounded = scaled.round()
        sure = (scaled >= 0) & (scaled <= self.high * MILLION)
        sure &= abs(scaled - rounded) < 0.499 - scaled * 1e-15
        return pl.Series(np.where(sure, rounded, np.nan), nan_to_null=True).cast(pl.Int64)

    def careful(self, table: Table, column: str) -> Sequence[int | None]:
        amounts = table.numbers(column, 0, self.high)
        return [None if amount is None else round(amount * MILLION) for amount in amounts]


Kind = Names | Labels | Hashes | Times | Amounts


def _local(seconds: pl.Series, zone: tzinfo) -> pl.Series:
    """Times that were read as UTC, and are the zone's. Polars knows zones only by their names."""
    if (offset := zone.utcoffset(None)) is not None:
        return seconds - int(offset.total_seconds())
    clock = (seconds * 1000).cast(pl.Datetime("ms")).dt
    return clock.replace_time_zone(str(zone), ambiguous="latest", non_existent="null").dt.epoch("s")


def _iso(text: pl.Series) -> pl.Series:
    cell = pl.first()
    clock = cell.str.slice(0, 19).str.replace(" ", "T", literal=True)
    moment = clock.str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="ms", strict=False, cache=False)
    seconds = moment.dt.epoch("s")
    if (text.str.len_bytes() > 20).any():
        fraction = cell.str.contains(r"\.[0-9]{0,5}[1-9]")  # it rounds up
        zone = cell.str.slice(-6)
        hours, minutes = (zone.str.slice(at, 2).cast(pl.Int64, strict=False) for at in (1, 4))
        sign = zone.str.starts_with("+").cast(pl.Int64) - zone.str.starts_with("-").cast(pl.Int64)
        seconds += fraction.cast(pl.Int64) - (sign * (hours * 3600 + minutes * 60)).fill_null(0)
    sure = cell.str.contains(_ISO) & ~cell.str.starts_with("9999")
    return text.to_frame().select(pl.when(sure).then(seconds)).to_series()
