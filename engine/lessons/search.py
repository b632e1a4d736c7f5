"""Lessons as users see them."""

from datetime import datetime
from typing import TypedDict, Unpack, cast, get_args

from pydantic import BaseModel
from sqlmodel import col

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.core.times import iso
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.memory import journals
from swarmdesk.memory.lessons import Lesson, Numbers, Outcome, Role, WorldKind
from swarmdesk.memory.search import search
from swarmdesk.memory.tables import LessonRow


class Filters(TypedDict, total=False):
    role: str | None
    market: str | None  # its id
    outcome: str | None
    since: str | datetime | None
    as_of: str | datetime | None
    run: str | None
    journal: str | None


class LessonView(BaseModel, frozen=True):
    """One lesson: its situation, text and numbers."""

    lesson_id: str
    situation: str
    lesson: str
    role: Role
    market_id: str
    question: str
    outcome: Outcome
    known_at: str
    counts_from: str  # its numbers are pending until then
    world: WorldKind
    journal: str
    run_id: str
    decision_id: int
    numbers: Numbers
    score: float | None = None  # in a search, the cosine with the query
    repeats: int = 1  # in a search, how many lessons say the same of the same question


def search_lessons(
    text: str, *, limit: int = 5, progress: Progress | None = None, **filters: Unpack[Filters]
) -> list[LessonView]:
    """The lessons nearest in meaning, from every journal unless narrowed."""
    return [view_lesson(*found) for found in search(text, narrow(filters), limit, progress)]


def list_lessons(*, limit: int | None = None, **filters: Unpack[Filters]) -> list[LessonView]:
    """Lessons, newest first."""
    return [view_lesson(lesson) for lesson in journals.list_lessons(narrow(filters), limit)]


def get_lesson(lesson_id: str) -> LessonView:
    """A lesson, by id or by a unique prefix of one."""
    return view_lesson(journals.get_lesson(lesson_id))


def view_lesson(lesson: Lesson, score: float | None = None, repeats: int = 1) -> LessonView:
    given = {
        "known_at": iso(lesson.known_at),
        "counts_from": iso(lesson.counts_from),
        "score": score,
        "repeats": repeats,
    }
    rest = {name: getattr(lesson, name) for name in LessonView.model_fields if name not in given}
    return LessonView.model_validate(rest | given)


def narrow(filters: Filters) -> journals.LessonFilter:
    if unknown := sorted(set(filters) - set(Filters.__annotations__)):
        raise TypeError(f"Lessons have no filter {unknown[0]!r}.")
    role, outcome = filters.get("role"), filters.get("outcome")
    for name, value, choices in (("role", role, Role), ("outcome", outcome, Outcome)):
        if value is not None and value not in get_args(choices):
            raise InputError(f"No {name} {value!r}. Choose from {', '.join(get_args(choices))}.")
    journal, run = filters.get("journal"), filters.get("run")
    if journal is not None and journals.journal_world(journal) is None:
        raise InputError(
            f"No journal {journal!r}. A run starts one with --set memory.journal=NAME."
        )
    since = optional_time(filters.get("since"), "--since")
    as_of = optional_time(filters.get("as_of"), "--as-of")
    if since is not None and as_of is not None and since > as_of:
        raise InputError("--since is after --as-of.")
    return journals.LessonFilter(
        role=cast(Role | None, role),
        as_of=as_of,
        run_id=None if run is None else _run_id(run),
        journal=journal,
        market_id=filters.get("market"),
        since=since,
        outcome=cast(Outcome | None, outcome),
    )


def why_none(**filters: Unpack[Filters]) -> str:
    """What to tell a user who was shown no lesson."""
    journal = filters.get("journal")
    if journal is not None and not journals.count(col(LessonRow.journal) == journal):
        return f"The journal {journal!r} is empty. A run writes lessons as its markets resolve."
    if not journals.count():
        return "No lessons yet: every journal is empty. A run writes them as its markets resolve."
    if journals.count(*narrow(filters).conditions()):
        return "No lessons but those of control runs, which only `lessons list --run RUN` shows."
    return "No lessons pass those filters."


def _run_id(run: str) -> str:
    """A lesson outlives its run, and an imported one's run was never here."""
    if journals.newest(col(LessonRow.run_id) == run, limit=1):
        return run
    from swarmdesk.engine.store.reader import find_run  # slow to import, and a search must be quick

    return find_run(run).run_id
