"""Which of a user's columns is which of ours."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone, tzinfo
from difflib import get_close_matches
from pathlib import Path

from swarmdesk.core import cells
from swarmdesk.core.cells import shown
from swarmdesk.core.columns import Table
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import MAX_FILE_BYTES, Header, column_key, places_of, read_whole
from swarmdesk.core.times import DAY, HOUR, Time, zone_named
from swarmdesk.engine.packs.saved import roles
from swarmdesk.engine.packs.saved.roles import Role, filled, parsed, place_of

SAMPLE = 200  # rows by which a column is judged
WIDEST_OFFSET = 14 * HOUR
NAMES_SHOWN = 30

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[A-Za-z.]{1,4}){0,2}( ?[+-][\d:]+)?")
_ELSEWHERE = timezone(timedelta(hours=1))


@dataclass(frozen=True)
class Choices:
    """What `--column` and `--timezone` settle."""

    columns: Mapping[str, str] = field(default_factory=dict)  # theirs by ours; empty for none
    zone: tzinfo | None = None

    @staticmethod
    def of(columns: Mapping[str, str] | None, zone: str | None, ours: Collection[str]) -> "Choices":
        names = {column_key(name): name for name in ours}
        for name in columns or ():
            if column_key(name) not in names:
                near = get_close_matches(name, ours, 1)
                advice = f"Did you mean {near[0]}?" if near else f"It is one of {', '.join(ours)}."
                raise InputError(f"--column takes OURS=THEIRS, and {name!r} is not ours. {advice}")
        given = {names[column_key(name)]: theirs for name, theirs in (columns or {}).items()}
        return Choices(given, None if zone is None else zone_named(zone))


@dataclass(frozen=True)
class ColumnsRead:
    """Which of a file's columns was taken for what."""

    file: str
    holds: str
    taken: dict[str, str]  # theirs by ours
    ignored: list[str]

    def __str__(self) -> str:
        pairs = (
            ours if ours == theirs else f"{theirs} as {ours}" for ours, theirs in self.taken.items()
        )
        rest = f" Ignored: {listed(self.ignored)}." if self.ignored else ""
        return f"{self.file} holds {self.holds}. Taken: {', '.join(pairs)}.{rest}"


@dataclass
class Sheet:
    """A table, or its first rows, while its columns are being taken."""

    header: Header
    table: Table  # under their names
    choices: Choices
    taken: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    subject: str = ""  # such as "comment", where a row also describes the post above it

    @property
    def path(self) -> Path:
        return self.table.path

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.header.names if name.strip()]

    def afresh(self) -> "Sheet":
        return Sheet(self.header, self.table, self.choices)

    def sample(self, name: str) -> list[str]:
        return filled(self.table.cells[name][:SAMPLE])

    def note(self, text: str) -> None:
        if (note := f"{self.path}: {text}") not in self.notes:
            self.notes.append(note)

    def read_as(self, holds: str) -> ColumnsRead:
        places_of(self.path, self.header, list(self.taken.values()))  # none may be there twice
        ignored = [name for name in self.names if name not in self.taken.values()]
        return ColumnsRead(str(self.path), holds, dict(self.taken), ignored)

    def given(self, ours: str) -> str | None:
        """The column that `--column` names, or "" for none. None if it names none of this file."""
        if not (theirs := self.choices.columns.get(ours)):
            return theirs
        named = (name for name in self.table.cells if column_key(name) == column_key(theirs))
        return next(named, None)

    def candidates(self, role: Role) -> list[str]:
        """The likeliest first. An empty column comes last."""
        ranked = {}
        for name in self.table.cells:
            if (place := place_of(name, role)) is not None:
                subject = parsed(name).subject
                whose = 0 if subject == self.subject else 2 if subject else 1
                ranked[name] = not self.sample(name), whose, place
        return sorted(ranked, key=ranked.__getitem__)

    def take(self, ours: str, role: Role, *, proven: bool = False) -> str:
        """Returns their name for it, or nothing. Our own name is enough, unless `proven`."""
        if (name := self.given(ours)) is None:
            spare = [each for each in self.candidates(role) if each not in self.taken.values()]
            fitting = (
                each
                for each in spare
                if (column_key(each) == column_key(ours) and not proven)
                or role.fits(self.sample(each))
            )
            name = next(fitting, "")
        if name:
            self.taken[ours] = name
        return name

    def take_time(self, role: Role) -> str:
        """Scrapers often write a time twice, and only one of the two says its zone."""
        names = [self.given("time") or ""] if self.given("time") is not None else None
        names = names or [name for name in self.candidates(role) if self.sample(name)]
        if not (names := names or self.candidates(role)[:1]) or not names[0]:
            return ""
        clocks = [name for name in names if any(map(_CLOCK.fullmatch, self.sample(name)))]
        others = self.candidates(role) if clocks else names
        times = {
            name: read for name in others if (read := self._times(name)) and name not in clocks
        }
        best = self._best_time(times) if times else names[0]
        if clocks and times and (self.given("time") or not self._has_clock(best)):
            self.taken["date"], best = self.given("date") or best, clocks[0]
        elif date := self.given("date"):
            self.taken["date"] = date
        self.taken["time"] = best
        if not self._sureness(best) and not self.take("timezone", roles.ZONE):
            self._say_zone(best)
        return best

    def zone(self, name: str) -> tzinfo | None:
        """Of the cells that name none: the zone in the column's name, or else the user's."""
        return _zone_in(name) or self.choices.zone

    def times(self, table: Table, ours: str) -> list[Time | None]:
        """`table` has the columns that were taken, under their names."""
        if not (name := self.taken.get(ours)):
            return [None] * len(table)
        texts: Iterable[str] = table.cells[name]
        if ours == "time" and "date" in self.taken:
            texts = (
                f"{day.removesuffix(' 00:00:00')} {clock}" if _CLOCK.fullmatch(clock) else clock
                for day, clock in zip(table.cells[self.taken["date"]], texts, strict=True)
            )
        if ours == "time" and "timezone" in self.taken:
            pairs = zip(texts, table.cells[self.taken["timezone"]], strict=True)
            texts = (f"{text} {_as_offset(zone)}" if ":" in text else text for text, zone in pairs)
        whole = Table(table.path, table.separator, table.lines, {name: list(texts)})
        return whole.times(name, self.zone(name))

    def _times(self, name: str, zone: tzinfo | None = None) -> dict[int, Time]:
        """By row, of the first few. Nothing if most cannot be read."""
        found, texts = {}, self.table.cells[name][:SAMPLE]
        for row, text in enumerate(texts):
            with suppress(InputError):
                found[row] = min(cells.time_readings(text, zone or self.zone(name)).values())
        return found if 2 * len(found) > len(filled(texts)) else {}

    def _has_clock(self, name: str) -> bool:
        return any(time % DAY for time in self._times(name, UTC).values())

    def _sureness(self, name: str) -> int:
        """Its zone is known from its cells (2), from its name (1), or not at all (0)."""
        first = next(iter(self.sample(name)), "")
        text = f"2000-01-01 {first}" if _CLOCK.fullmatch(first) else first
        with suppress(InputError):
            if cells.time_readings(text, UTC) != cells.time_readings(text, _ELSEWHERE):
                return int(_zone_in(name) is not None)
        return 2

    def _best_time(self, times: Mapping[str, dict[int, Time]]) -> str:
        def extent(name: str) -> int:
            return max(times[name].values()) - min(times[name].values())

        def apart(one: str, other: str) -> int:
            rows = times[one].keys() & times[other].keys()
            return max((abs(times[one][row] - times[other][row]) for row in rows), default=0)

        best, *others = times
        for other in others:
            downloaded = extent(best) < HOUR and extent(other) > DAY and apart(best, other) > DAY
            finer = self._has_clock(other) and not self._has_clock(best)
            surer = self._sureness(other) > self._sureness(best) and self._has_clock(other)
            same = apart(best, other) <= WIDEST_OFFSET + DAY * finer
            if downloaded or (same and (finer or surer)):
                best = other
        for other in times:
            alike = self._sureness(other) == self._sureness(best) and self._has_clock(other)
            if apart(best, other) >= (HOUR if alike else WIDEST_OFFSET + DAY):
                self.note(f"{best} and {other} disagree. --column time={other} takes the other.")
        return best

    def _say_zone(self, name: str) -> None:
        if self.choices.zone:
            return
        if _zone_word(name):
            raise InputError(
                f"{self.path}, column {name}: Its name does not say which time zone it is in. Give "
                "one, such as --timezone America/Chicago, or name another with --column time=NAME."
            )
        if "date" in self.taken or self._has_clock(name):
            self.note(f"{name} names no time zone, and was read as UTC. --timezone NAME sets one.")


def open_sheet(
    path: Path, choices: Choices, rows: int | None = None, limit: int = MAX_FILE_BYTES
) -> Sheet:
    named = {column_key(name) for name in choices.columns.values() if name}

    def likeness(header: Sequence[str]) -> tuple[int, int]:
        keys = set(map(column_key, header))
        return len(keys & named) + roles.known_names(header), "text" in keys

    return Sheet(*read_whole(path, likeness, rows, limit), choices)


def as_id(cell: str) -> str:
    """One empty cell makes pandas write a column of ids as 701.0."""
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdigit() else cell


def check_choices(choices: Choices, sheets: Sequence[Sheet]) -> None:
    """A `--column` that applied to no file would be ignored in silence."""
    for ours, theirs in choices.columns.items():
        if not theirs or any(each.given(ours) and ours in each.taken for each in sheets):
            continue
        cause = f"no table has a column {shown(theirs)}"
        if having := [each.path for each in sheets if each.given(ours)]:
            cause = f"{having[0]} is read as a table that has no {ours}"
        elif len(sheets) == 1:
            cause = f"{sheets[0].path} has no such column, only {listed(sheets[0].names)}"
        raise InputError(f"--column {ours}={theirs}: {cause}.")


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(name[:60] for name in names[:NAMES_SHOWN]) + more


def _as_offset(zone: str) -> str:
    """pandas and spreadsheets take +0530 for the number 530."""
    return f"{int(zone):+05d}" if re.fullmatch(r"-?\d{3,4}|0", zone) else zone


def _zone_in(name: str) -> tzinfo | None:
    return cells.zone_spelled(name) or cells.ZONES.get(_zone_word(name))


def _zone_word(name: str) -> str:
    words = parsed(name).words
    return next((word for word in words if word == "local" or cells.is_zone(word)), "")
