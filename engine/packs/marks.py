"""How far each source of trades, comments or news has been read into a pack."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, Time

Item = TypeVar("Item")

MARKS = "sources.json"
LATE = 3_600  # seconds by which an item may reach the venue's list after newer ones
STRAYS = 20  # so many old items in a row end a list: a few, such as pinned ones, may be misplaced


class Mark(BaseModel, extra="forbid", defer_build=True):
    """The pack has all that is dated from `since` to before `until`, and these keys besides."""

    since: Time = 0
    until: Time = 0
    keys: dict[str, Time] = {}
    read_at: Time = 0
    version: dict[str, str] = {}  # a feed's, as the headers that ask whether it has changed

    def unseen(
        self, items: Iterable[tuple[str, Time, Item]], since: Time, now: Time
    ) -> Iterator[Item]:
        """Of a list, newest first, back to `since`. The mark moves on as they are taken."""
        floor = since if since < self.since else self.until
        had, known, old, newest = range(self.since, self.until), set(self.keys), 0, 0
        self.since, self.read_at = min(since, self.since), now
        for key, time, item in items:
            old, newest = (old + 1, max(newest, time)) if time < floor else (0, 0)
            if old >= STRAYS and time < newest:  # or the list may run the other way after all
                break
            if not (old or time in had or key in known):
                self.until = max(self.until, min(time, now) - LATE)
                if time >= self.until:
                    self.keys[key] = time
                    known.add(key)
                yield item


def read_marks(folder: Path) -> dict[str, Mark]:
    path = folder / MARKS
    try:
        return TypeAdapter(dict[str, Mark]).validate_json(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValidationError) as error:
        raise InputError(
            f"{path} is damaged. Delete it, and the latest trades, comments and news are read "
            "once more."
        ) from error


def draft_marks(drafts: Path, marks: Mapping[str, Mark]) -> None:
    latest = max(mark.read_at for mark in marks.values())
    for mark in marks.values():
        if 0 < mark.read_at < latest - DAY and mark.keys:  # most likely its market has closed
            mark.until = max(mark.until, min(max(mark.keys.values()), mark.read_at) + 1)
        mark.keys = {key: time for key, time in mark.keys.items() if time >= mark.until}
    (drafts / MARKS).write_bytes(TypeAdapter(dict[str, Mark]).dump_json(dict(marks)))
