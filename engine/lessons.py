"""Lessons as users see them."""

from datetime import datetime
from typing import cast, get_args

from pydantic import BaseModel

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.arguments import optional_time
from swarmdesk.engine.store.reader import find_run
from swarmdesk.memory import journals
from swarmdesk.memory.lessons import Lesson, Numbers, Role, WorldKind
from swarmdesk.memory.search import search


class LessonView(BaseModel, frozen=True):
    lesson_id: str
    situation: str
    lesson: str
    role: Role
    market_id: str
    question: str
    known_at: str
    counts_from: str  # its numbers are pending until then
    world: WorldKind
    journal: str
    run_id: str
    decision_id: int
    numbers: Numbers
    score: float | None = None  # in a search, the cosine with the query


def search_lessons(
    text: str,
    *,
    role: str | None = None,
    as_of: str | datetime | None = None,
    run: str | None = None,
    journal: str | None = None,
    limit: int = 5,
) -> list[LessonView]:
    """Nearest first, from every journal unless narrowed."""
    found = search(text, _narrow(role, as_of, run, journal), limit)
    return [view_lesson(lesson, score) for lesson, score in found]


def list_lessons(
    *,
    role: str | None = None,
    as_of: str | datetime | None = None,
    run: str | None = None,
    journal: str | None = None,
    limit: int | None = None,
) -> list[LessonView]:
    """Newest first."""
    found = journals.list_lessons(_narrow(role, as_of, run, journal), limit)
    return [view_lesson(lesson) for lesson in found]


def get_lesson(lesson_id: str) -> LessonView:
    """By id, or by a unique prefix of one."""
    return view_lesson(journals.get_lesson(lesson_id))


def view_lesson(lesson: Lesson, score: float | None = None) -> LessonView:
    values = {name: getattr(lesson, name) for name in LessonView.model_fields if name != "score"}
    times = {"known_at": iso(lesson.known_at), "counts_from": iso(lesson.counts_from)}
    return LessonView.model_validate(values | times | {"score": score})


def _narrow(
    role: str | None, as_of: str | datetime | None, run: str | None, journal: str | None
) -> journals.LessonFilter:
    if role is not None and role not in get_args(Role):
        raise InputError(f"No role {role!r}. The roles are {', '.join(get_args(Role))}.")
    if journal is not None and journals.journal_world(journal) is None:
        raise InputError(
            f"No journal {journal!r}. A run starts one with --set memory.journal=NAME."
        )
    return journals.LessonFilter(
        role=cast(Role | None, role),
        as_of=optional_time(as_of, "--as-of"),
        run_id=None if run is None else find_run(run).run_id,
        journal=journal,
    )
