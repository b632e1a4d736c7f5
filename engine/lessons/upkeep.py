"""Looking after journals: their summary, their files, forgetting and the index."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Unpack

from pydantic import BaseModel
from sqlmodel import col

from swarmdesk.agents.desk.settings import Weights
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.engine.lessons.search import Filters, narrow
from swarmdesk.memory import index, journals, summary, transfer
from swarmdesk.memory.index import IndexState
from swarmdesk.memory.lessons import WorldKind
from swarmdesk.memory.tables import LessonRow


class PatternView(BaseModel, frozen=True):
    """Lessons merged into one pattern, with its count and interval."""

    world: WorldKind
    role: str
    cue: str
    text: str
    markets: int
    right: int
    expected: float
    correction: float  # if the pattern is real: log-odds, or for evidence a change of weight
    interval: tuple[float, float]  # 95%, likewise
    chance: float  # that it is real
    lesson_ids: tuple[str, ...]


class LessonSummary(BaseModel, frozen=True):
    """The strongest patterns in a set of lessons."""

    lessons: int
    markets: int
    pending: int  # lessons of markets that resolved early, which do not count yet
    journals: list[str]
    patterns: list[PatternView]  # likeliest first


class Tally(BaseModel, frozen=True):
    """What a command did to how many lessons."""

    lessons: int
    skipped: int = 0  # in an import, those that their journal held already


def summarise_lessons(*, limit: int = 10, **filters: Unpack[Filters]) -> LessonSummary:
    """The strongest patterns. Lessons of different kinds of world are never pooled."""
    where = narrow(filters)
    if where.outcome is not None:
        raise InputError("Markets chosen by their outcome would all look mispriced.")
    lessons = journals.list_lessons(where, None)[::-1]
    patterns, pending = [], 0
    for world in sorted({lesson.world for lesson in lessons}):
        found = summary.find_patterns(
            [each for each in lessons if each.world == world], where.as_of, dict(Weights())
        )
        pending += found.pending
        patterns += [
            PatternView.model_validate(
                asdict(each) | {"world": world, "text": summary.describe(each)}
            )
            for each in found.patterns[:limit]
        ]
    return LessonSummary(
        lessons=len(lessons),
        markets=len({lesson.market_key for lesson in lessons}),
        pending=pending,
        journals=sorted({lesson.journal for lesson in lessons}),
        patterns=sorted(patterns, key=lambda pattern: -pattern.chance)[:limit],
    )


def export_lessons(path: str | Path, **filters: Unpack[Filters]) -> Tally:
    """Write lessons to a JSON Lines file."""
    lessons = journals.list_lessons(narrow(filters), None)[::-1]
    transfer.write_lessons(lessons, Path(path))
    return Tally(lessons=len(lessons))


def import_lessons(
    path: str | Path, *, journal: str | None = None, progress: Progress | None = None
) -> Tally:
    """Add the lessons of an exported file.

    Into that journal, or else into those that the file names. A bad line imports nothing.
    """
    lessons = transfer.read_lessons(Path(path), journal)
    if new := transfer.store_lessons(lessons):
        index.sync_index(progress)
    return Tally(lessons=new, skipped=len(lessons) - new)


def forget_lessons(
    lesson_ids: Sequence[str] = (), *, dry_run: bool = False, **filters: Unpack[Filters]
) -> Tally:
    """Hide lessons from searches and new runs. A run that began with them keeps them."""
    conditions = narrow(filters).conditions()
    if lesson_ids:
        whole = [journals.get_lesson(prefix).lesson_id for prefix in lesson_ids]
        conditions.append(col(LessonRow.lesson_id).in_(whole))
    if not conditions:
        raise InputError("Say which lessons to forget: their ids, or a filter such as --journal.")
    return Tally(lessons=journals.count(*conditions) if dry_run else journals.forget(*conditions))


def reindex_lessons(progress: Progress | None = None) -> IndexState:
    """Build the search index anew from the database, with the current embedding model."""
    index.rebuild_index(progress)
    return index.index_state()
