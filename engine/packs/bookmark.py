"""Where the last poll left a live pack, so that the next poll and tick need not read it all.

It only saves time. All of it follows from the CSV files, which are read whenever it is missing,
damaged or older than they are.
"""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from swarmdesk.core import files
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.market.trades import Trade

BOOKMARK = ".bookmark.json"

Stamps = dict[str, tuple[int, int, int, int]]  # by file name


class Bookmark(BaseModel, frozen=True, extra="forbid", defer_build=True):
    stamps: Stamps
    polls: list[Time]
    followed: set[str]  # markets that a poll has quoted
    listed: dict[str, Time]  # by market, the poll that found its first price
    endings: dict[str, Time]  # the part of seen.csv that is about closes and outcomes
    latest: Time  # no price or row of seen.csv is dated later
    waiting: Time | None  # the earliest post or signal that is dated after the last poll
    found: Pack  # what the last poll brings to its tick
    trades: list[Trade] = []  # likewise


def stamps_of(folder: Path) -> Stamps:
    """The change time is there because a copy or an editor can put the modification time back."""
    files = {
        path.name: path.stat() for form in ("*.csv", "*.parquet") for path in folder.glob(form)
    }
    return {
        name: (each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns)
        for name, each in files.items()
    }


def changed(old: Stamps, new: Stamps) -> set[str]:
    return {name for name, _ in old.items() ^ new.items()}


def read_bookmark(folder: Path) -> Bookmark | None:
    try:
        return Bookmark.model_validate_json((folder / BOOKMARK).read_bytes())
    except (OSError, ValidationError):
        return None


def write_bookmark(folder: Path, bookmark: Bookmark) -> None:
    with suppress(InputError):  # without it, the next poll reads the pack
        files.write_text(folder / BOOKMARK, bookmark.model_dump_json())
