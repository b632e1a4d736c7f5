"""A pack given as pandas or Polars frames, saved so that its runs can be resumed and forked."""

import hashlib
import re
import sys
from collections.abc import Mapping
from difflib import get_close_matches
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from swarmdesk.core import folders
from swarmdesk.core.errors import InputError
from swarmdesk.core.parquet import EXACT
from swarmdesk.core.tables import column_key
from swarmdesk.engine.packs.layout import MARKETS, PRICES, TABLES, TRADES, Layout
from swarmdesk.engine.packs.reader import read_pack

LAYOUTS = {layout.name: layout for layout in TABLES}


def saved_frames(frames: Mapping[str, object]) -> Path:
    """The folder of Parquet files that holds them. Equal frames share one."""
    _check_names(frames)
    packs = folders.home() / "packs"
    try:
        packs.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".draft-", dir=packs) as drafts:
            draft, total = Path(drafts, "pack"), hashlib.sha256()
            draft.mkdir()
            for name in sorted(name for name in frames if frames[name] is not None):
                path = draft / LAYOUTS[name].parquet
                saved = BytesIO()  # Polars has errors of its own for a full disk
                _as_polars(frames[name], LAYOUTS[name]).rechunk().write_parquet(saved)
                path.write_bytes(saved.getbuffer())
                total.update(name.encode() + hashlib.sha256(saved.getbuffer()).digest())
            folder = packs / total.hexdigest()[:20]
            if not folder.exists():
                _check_rows(draft)
                _move(draft, folder)
    except OSError as error:
        raise InputError(f"Cannot write to {packs}: {error.strerror or error}.") from error
    return folder


def _check_names(frames: Mapping[str, object]) -> None:
    for name in frames:
        if name not in LAYOUTS:
            near = get_close_matches(str(name).lower(), LAYOUTS, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"It has {', '.join(LAYOUTS)}."
            raise InputError(f"A pack has no frame {name!r}. {advice}")
    given = {name for name, frame in frames.items() if frame is not None}
    if MARKETS.name not in given or not given & {PRICES.name, TRADES.name}:
        raise InputError("A pack needs the frame 'markets', and 'prices' or 'trades'.")


def _check_rows(draft: Path) -> None:
    try:
        read_pack(draft)
    except InputError as error:
        message = re.sub(rf"{re.escape(str(draft))}.(\w+)\.parquet", r"The frame '\1'", str(error))
        message = re.sub(r"', row (\d+)", r"', row \1 (counting from 1)", message, count=1)
        raise InputError(message.replace(MARKETS.file, "the frame 'markets'")) from None


def _move(draft: Path, folder: Path) -> None:
    try:
        draft.rename(folder)
    except OSError:
        if not folder.exists():  # else another process has just saved the same frames
            raise


def _as_polars(frame: Any, layout: Layout) -> pl.DataFrame:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    pandas = sys.modules.get("pandas")  # whoever has such a frame has imported it
    if isinstance(frame, pl.DataFrame):
        columns, convert = [(cells.name, cells) for cells in frame], _from_polars
    elif pandas and isinstance(frame, pandas.DataFrame):
        columns, convert = _with_index(frame), _from_pandas
    else:
        raise InputError(f"The frame {layout.name!r} is a {type(frame).__name__}, not a DataFrame.")
    known, saved = set(map(column_key, layout.columns)), dict[str, pl.Series]()
    for name, cells in columns:
        if column_key(name) not in known:  # its name may yet help an error
            saved[name] = pl.repeat(None, len(frame), dtype=pl.Boolean, eager=True)
        elif name in saved:
            raise InputError(f"The frame {layout.name!r} has two columns named {name}.")
        else:
            saved[name] = convert(cells)
    return pl.DataFrame(saved)


def _with_index(frame: Any) -> list[tuple[str, Any]]:
    """A level of the index is a column, unless there is one of its name. Dates are the time."""
    columns = [(str(name), cells) for name, cells in frame.items()]
    taken = {column_key(name) for name, _ in columns}
    for place, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(place)
        name = "time" if name is None and level.dtype.kind == "M" else name
        if name is not None and column_key(str(name)) not in taken:
            columns.append((str(name), level.to_series()))
    return columns


def _from_polars(cells: Any) -> pl.Series:
    if cells.dtype == pl.Object:
        return pl.Series([None if cell is None else _text(cell) for cell in cells], dtype=pl.String)
    return pl.Series(cells)


def _from_pandas(cells: Any) -> pl.Series:
    """Through NumPy: `pl.from_pandas` needs pyarrow for text."""
    if getattr(cells.dtype, "tz", None):
        cells = cells.dt.tz_convert(None)
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biufM":
        values = cells.to_numpy()
        return pl.Series(values.astype("M8[ms]") if values.dtype == "M8[s]" else values)
    codes, distinct = cells.factorize()  # an empty cell has the code -1, which is the last
    return pl.Series([*map(_text, distinct), None], dtype=pl.String).gather(codes)


def _text(cell: object) -> str:
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= EXACT
    return (f"{cell:.0f}" if whole else str(cell)).encode(errors="replace").decode()
