"""Journals in SQL: the record of every lesson. Even forgetting only adds to it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    bindparam,
    cast,
    delete,
    false,
    func,
    select,
    update,
)
from sqlmodel import col

from swarmdesk.core.bulk import insert_absent, insert_records
from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.memory.cases import Filed
from swarmdesk.memory.lessons import ANY_WORLD, Kind, Lesson, LessonWorld, Outcome, Role, WorldKind
from swarmdesk.memory.tables import JournalRow, LessonRow, RuleRow

Item = TypeVar("Item")
Conditions = list[ColumnElement[bool]]

BATCH = 5_000  # Chroma takes 5,461 at most, and SQLite 32,766
KEPT = col(LessonRow.forgotten) == 0
TEACHERS = ("manager", "bull", "bear")  # the roles whose lessons may hold the model's rows
NAME = re.compile(r"\w[\w .-]{0,99}")

_LESSON = TypeAdapter(Lesson)
_HELD = select(col(LessonRow.lesson_id)).where(KEPT, col(LessonRow.lesson_id).in_(bindparam("ids")))
_LENGTHEN = (
    update(JournalRow)
    .where(col(JournalRow.name) == bindparam("journal"))
    .values(length=JournalRow.length + bindparam("by"))
    .returning(col(JournalRow.length))
)


@dataclass(frozen=True)
class LessonFilter:
    role: Role | None = None
    as_of: Time | None = None
    run_id: str | None = None
    journal: str | None = None
    market_id: str | None = None
    since: Time | None = None
    outcome: Outcome | None = None
    kind: Kind | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        conditions = [
            getattr(LessonRow, name) == value
            for name in ("role", "run_id", "journal", "market_id", "outcome")
            if (value := getattr(self, name)) is not None
        ]
        if self.kind is not None:  # rules have a table of their own
            is_note = col(LessonRow.world) == ANY_WORLD
            conditions.append({"note": is_note, "case": ~is_note, "rule": false()}[self.kind])
        if self.since is not None:
            conditions.append(col(LessonRow.known_at) >= self.since)
        if self.as_of is not None:
            conditions.append(col(LessonRow.known_at) <= self.as_of)
        return conditions


def check_name(name: str, what: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError(
            f"{name[:120]!r} cannot name a {what}: use up to 100 letters, digits, spaces, "
            "dots, dashes and underscores, starting with a letter or a digit."
        )


def journal_world(name: str) -> str | None:
    """The kind of world that the journal holds, if it exists."""
    with database().connect() as connection:
        return _world(connection, name)


def check_journal(name: str, world: WorldKind) -> None:
    check_name(name, "journal")
    _check_world(name, journal_world(name) or world, world)


def open_journal(connection: Connection, name: str, world: LessonWorld) -> None:
    """One that a note began takes the kind of world of its first run."""
    insert_absent(connection, JournalRow, {"name": name, "world": world, "length": 0})
    undecided = update(JournalRow).filter_by(name=name, world=ANY_WORLD)
    connection.execute(undecided.values(world=world))
    _check_world(name, _world(connection, name), world)


def append(connection: Connection, lessons: Sequence[Lesson]) -> int:
    """Returns how many were new: a market teaches a journal once, even when two runs overlap."""
    written = 0
    for batch in batches(lessons):
        for name in sorted({lesson.journal for lesson in batch}):
            new = {each.lesson_id: each for each in batch if each.journal == name}
            start = _lengthen(connection, name, len(new)) - len(new)
            for lesson_id in connection.scalars(_HELD, {"ids": list(new)}).all():
                del new[lesson_id]
            rows = [_row(lesson, place) for place, lesson in enumerate(new.values(), start + 1)]
            insert_records(connection, LessonRow, rows)
            written += len(rows)
    return written


def forget(*conditions: ColumnElement[bool]) -> int:
    """The rows stay, for the runs that began with them and may yet be resumed or forked."""
    names = select(col(LessonRow.journal)).where(KEPT, *conditions).distinct()
    forgotten = 0
    with database().connect() as connection:
        journals = sorted(connection.scalars(names))
    with database().begin() as connection:
        for name in journals:
            chosen = update(LessonRow).where(KEPT, col(LessonRow.journal) == name, *conditions)
            marked = chosen.values(forgotten=_lengthen(connection, name, 1), point=None)
            forgotten += connection.execute(marked).rowcount
            connection.execute(delete(RuleRow).filter_by(journal=name))
    return forgotten


def length(name: str) -> int:
    """A pin: `read_journal` can always go back to the journal as it stands now."""
    with database().connect() as connection:
        return connection.scalar(select(col(JournalRow.length)).filter_by(name=name)) or 0


def read_journal(name: str, pin: int) -> list[Lesson]:
    """As it stood at that length, in the order of writing."""
    return _read(select(LessonRow).where(*as_it_stood(name, pin)).order_by(col(LessonRow.place)))


def as_it_stood(name: str, pin: int) -> Conditions:
    kept_then = KEPT | (col(LessonRow.forgotten) > pin)
    return [col(LessonRow.journal) == name, col(LessonRow.place) <= pin, kept_then]


def notes(conditions: Conditions) -> list[Lesson]:
    query = select(LessonRow).filter_by(world=ANY_WORLD).where(*conditions)
    return _read(query.order_by(col(LessonRow.known_at), col(LessonRow.lesson_id)))


def resolved_markets(conditions: Conditions) -> list[Filed]:
    """In the order of writing, and without their numbers."""
    query = select(*(getattr(LessonRow, each) for each in Filed._fields[:-1]))
    query = query.filter_by(role="manager", occasion="resolution").where(*conditions)
    with database().connect() as connection:
        return [Filed(*row) for row in connection.execute(query.order_by(col(LessonRow.number)))]


def with_numbers(conditions: Conditions, markets: Sequence[Filed]) -> list[Filed]:
    role, market = col(LessonRow.role), col(LessonRow.market_key)
    query = select(col(LessonRow.journal), market, role, cast(col(LessonRow.numbers), Text))
    query = query.where(role.in_(TEACHERS), *conditions)
    numbers = defaultdict[tuple[str, str], list[str]](list)
    with database().connect() as connection:
        for keys in batches([each.market_key for each in markets]):
            for journal, key, teacher, text in connection.execute(query.where(market.in_(keys))):
                held = numbers[journal, key]
                held.insert(0 if teacher == "manager" else len(held), text)
    return [each._replace(numbers=numbers[each.journal, each.market_key]) for each in markets]


def shown(where: LessonFilter) -> Conditions:
    """A control run's lessons show only where it, or its journal, is named."""
    named = where.run_id or where.journal
    return [KEPT, *where.conditions(), *([] if named else [~col(LessonRow.control)])]


def list_lessons(where: LessonFilter, limit: int | None) -> list[Lesson]:
    """Newest first."""
    return newest(*shown(where), limit=limit)


def distinct(column: str, conditions: Conditions) -> list[str]:
    with database().connect() as connection:
        return sorted(
            connection.scalars(select(getattr(LessonRow, column)).where(*conditions).distinct())
        )


def count(*conditions: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(LessonRow).where(KEPT, *conditions)
    with database().connect() as connection:
        return connection.scalar(query) or 0


def get_lesson(prefix: str) -> Lesson:
    found = newest(col(LessonRow.lesson_id).startswith(prefix, autoescape=True), limit=5)
    if not found or not prefix:
        raise InputError(f"No lesson starts with {prefix!r}. See `swarmdesk lessons list`.")
    if len(found) > 1:
        raise InputError(f"{prefix!r} could be {' or '.join(each.lesson_id for each in found)}.")
    return found[0]


def get_lessons(ids: Sequence[str], pin: int = 0) -> list[Lesson]:
    """Those that a decision cited, as a run with that pin saw them, even if they have been
    reworded or forgotten since."""
    query = select(LessonRow).where(col(LessonRow.lesson_id).in_(ids))
    gone_by_then = ~KEPT & (col(LessonRow.forgotten) <= pin)
    ranked = _read(query.order_by(gone_by_then.desc(), col(LessonRow.number).desc()))
    found = {lesson.lesson_id: lesson for lesson in ranked}
    return [found[lesson_id] for lesson_id in ids if lesson_id in found]


def written_by(run_id: str) -> list[Lesson]:
    """Oldest first, in the run's own words, less those that were forgotten."""
    kept = select(col(LessonRow.lesson_id)).filter_by(run_id=run_id).where(KEPT)
    query = select(LessonRow).filter_by(run_id=run_id).where(col(LessonRow.lesson_id).in_(kept))
    firsts: dict[str, Lesson] = {}
    for lesson in _read(query.order_by(col(LessonRow.number))):
        firsts.setdefault(lesson.lesson_id, lesson)
    return list(firsts.values())


def reword(lesson: Lesson) -> None:
    """The old words stay, as if forgotten, for the runs that began with them."""
    with database().begin() as connection:
        old = update(LessonRow).filter_by(lesson_id=lesson.lesson_id).where(KEPT)
        place = _lengthen(connection, lesson.journal, 1)
        connection.execute(old.values(forgotten=place, point=None))
        insert_records(connection, LessonRow, [_row(lesson, place)])


def newest(*conditions: ColumnElement[bool], limit: int | None = None) -> list[Lesson]:
    query = select(LessonRow).where(KEPT, *conditions)
    return _read(query.order_by(col(LessonRow.number).desc()).limit(limit))


def batches(items: Sequence[Item]) -> list[list[Item]]:
    return [list(items[start : start + BATCH]) for start in range(0, len(items), BATCH)]


def _read(query: Select[Any]) -> list[Lesson]:
    with database().connect() as connection:
        return [revive(Lesson, row._asdict()) for row in connection.execute(query)]


def _row(lesson: Lesson, place: int) -> dict[str, Any]:
    # Lessons of one role that say the same of the same question make one point.
    point = None if lesson.control else fingerprint(lesson.role, lesson.question, lesson.gist)
    derived = {"place": place, "forgotten": 0, "outcome": lesson.outcome, "point": point}
    return dict(_LESSON.dump_python(lesson), **derived)


def _lengthen(connection: Connection, name: str, by: int) -> int:
    """This locks the journal until the commit, so that no lesson can turn up behind a pin."""
    return int(connection.execute(_LENGTHEN, {"journal": name, "by": by}).scalar_one())


def _world(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(col(JournalRow.world)).where(col(JournalRow.name) == name))


def _check_world(name: str, held: str | None, world: LessonWorld) -> None:
    if held != world and ANY_WORLD not in (held, world):
        raise InputError(
            f"The journal {name!r} holds lessons of {held} worlds, which must not steer a "
            f"{world} one. Name another in memory.journal."
        )


def learned_in(run_id: str, journal: str, world_id: str, pin: int) -> list[Lesson]:
    """A run's lessons, forgotten ones too, and those of its world that another run wrote first."""
    shared = (col(LessonRow.world_id) == world_id) & (col(LessonRow.place) > pin)
    query = select(LessonRow).filter_by(journal=journal)
    query = query.where((col(LessonRow.run_id) == run_id) | shared)
    return _read(query.order_by(col(LessonRow.number)))
