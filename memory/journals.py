"""Journals in SQL: the record of every lesson. They are only ever appended to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, select
from sqlalchemy.dialects.sqlite import insert
from sqlmodel import col

from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.memory.lessons import Lesson, Role, WorldKind
from swarmdesk.memory.tables import JournalRow, LessonRow

NAME = re.compile(r"\w[\w .-]{0,99}")

_LESSON = TypeAdapter(Lesson)


@dataclass(frozen=True)
class LessonFilter:
    role: Role | None = None
    as_of: Time | None = None
    run_id: str | None = None
    journal: str | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        equal = {"role": self.role, "run_id": self.run_id, "journal": self.journal}
        conditions = [getattr(LessonRow, name) == value for name, value in equal.items() if value]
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


def open_journal(connection: Connection, name: str, world: WorldKind) -> None:
    connection.execute(insert(JournalRow).values(name=name, world=world).on_conflict_do_nothing())
    _check_world(name, _world(connection, name), world)


def append(connection: Connection, lessons: Sequence[Lesson]) -> None:
    """A market teaches a journal once, even when two runs of it overlap."""
    rows = [_LESSON.dump_python(lesson) | {"point": point_of(lesson)} for lesson in lessons]
    if rows:
        connection.execute(insert(LessonRow).on_conflict_do_nothing(), rows)


def point_of(lesson: Lesson) -> str:
    """Lessons of one role that say the same of the same question make one point."""
    return fingerprint(lesson.role, lesson.question, lesson.gist)


def read_journal(name: str) -> list[Lesson]:
    """In the order of writing."""
    return newest(col(LessonRow.journal) == name)[::-1]


def list_lessons(where: LessonFilter, limit: int | None) -> list[Lesson]:
    """Newest first. A control run's lessons show only where it, or its journal, is named."""
    named = where.run_id or where.journal
    return newest(*where.conditions(), *([] if named else [~col(LessonRow.control)]), limit=limit)


def get_lesson(prefix: str) -> Lesson:
    found = newest(col(LessonRow.lesson_id).startswith(prefix, autoescape=True), limit=5)
    if not found or not prefix:
        raise InputError(f"No lesson starts with {prefix!r}. See `swarmdesk lessons list`.")
    if len(found) > 1:
        raise InputError(f"{prefix!r} could be {' or '.join(each.lesson_id for each in found)}.")
    return found[0]


def get_lessons(ids: Sequence[str]) -> list[Lesson]:
    found = newest(col(LessonRow.lesson_id).in_(ids))
    return sorted(found, key=lambda lesson: ids.index(lesson.lesson_id))


def newest(*conditions: ColumnElement[bool], limit: int | None = None) -> list[Lesson]:
    query = select(LessonRow).where(*conditions).order_by(col(LessonRow.number).desc()).limit(limit)
    with database().connect() as connection:
        return [_LESSON.validate_python(row._asdict()) for row in connection.execute(query)]


def _world(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(col(JournalRow.world)).where(col(JournalRow.name) == name))


def _check_world(name: str, held: str | None, world: WorldKind) -> None:
    if held != world:
        raise InputError(
            f"The journal {name!r} holds lessons of {held} worlds, which must not steer a "
            f"{world} one. Name another in memory.journal."
        )
