"""Looking after journals: notes, rewording, files, forgetting and the index."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from pydantic import BaseModel
from sqlmodel import col

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.engine.lessons.rulebook import REWRITTEN, write_rules
from swarmdesk.engine.lessons.search import Filters, get_lesson, list_lessons, narrow
from swarmdesk.engine.lessons.views import LessonView
from swarmdesk.memory import index, journals, notes, transfer
from swarmdesk.memory.index import IndexState
from swarmdesk.memory.tables import LessonRow


class Tally(BaseModel, frozen=True):
    """What a command did to how many lessons."""

    lessons: int
    skipped: int = 0  # in an import, those that their journal held already


def add_lesson(text: str, *, situation: str, journal: str, shift: float = 0) -> LessonView:
    """Write a note, which later runs on that journal cite in situations like its own.

    `shift` is the points that it adds to a price of 50¢, until outcomes say otherwise.
    """
    note = notes.write_note(text, situation, journal, shift)
    transfer.store_lessons([note])
    return get_lesson(note.lesson_id)


def edit_lesson(lesson_id: str, text: str) -> LessonView:
    """Reword a case or a note. Its numbers stay, and so do its old words for earlier runs."""
    if get_lesson(lesson_id).kind == "rule":
        raise InputError("A rule is the model's weight in words. To overrule it, add a note.")
    lesson, text = journals.get_lesson(lesson_id), notes.checked(text, "The lesson")
    gist = text if lesson.occasion == "note" else lesson.gist
    journals.reword(replace(lesson, lesson=text, gist=gist))
    return get_lesson(lesson.lesson_id)


def export_lessons(path: str | Path, **filters: Unpack[Filters]) -> Tally:
    """Write cases and notes to a `.csv`, `.json` or `.md` file, or else as JSON Lines.

    Markdown is for reading, and starts with the rules. The others can be imported.
    """
    where = narrow(filters)
    if where.kind == "rule":
        raise InputError("Rules are worked out from the cases. Export those, or write a .md file.")
    lessons = journals.list_lessons(where, None)[::-1]
    readable = Path(path).suffix.lower() == ".md"
    rules = [each.lesson for each in list_lessons(**filters | {"kind": "rule"})] if readable else []
    transfer.write_lessons(lessons, Path(path), rules)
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
        for name in sorted({lesson.journal for lesson in lessons})[:REWRITTEN]:
            write_rules(name)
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
