"""Finds lessons by the meaning of a query."""

from sqlmodel import Session, col, select

from swarmdesk.core.database import database
from swarmdesk.core.embeddings import embed
from swarmdesk.core.errors import InputError
from swarmdesk.memory import index, journals
from swarmdesk.memory.journals import LessonFilter
from swarmdesk.memory.lessons import Lesson
from swarmdesk.memory.tables import LessonRow

MAX_RESULTS = 1_000
CANDIDATES = 10  # per result: seven roles may each have a lesson from one market


def search(text: str, where: LessonFilter, limit: int) -> list[tuple[Lesson, float]]:
    """Nearest first, with the cosine. Another question goes before a second lesson from one."""
    if not text.strip():
        raise InputError("Give some text to search for.")
    if not 1 <= limit <= MAX_RESULTS:
        raise InputError(f"A search gives 1 to {MAX_RESULTS:,} lessons, not {limit}.")
    conditions = [*where.conditions(), ~col(LessonRow.control)]
    with Session(database()) as session:
        points = session.exec(select(LessonRow.point).where(*conditions).distinct()).all()
    if not points:
        return []
    among = points if where.conditions() else None
    found = [
        (lesson, score)
        for point, score in index.nearest(embed([text]), among, limit * CANDIDATES)
        for lesson in journals.newest(*conditions, col(LessonRow.point) == point, limit=1)
    ]
    firsts: dict[str, int] = {}
    for place, (lesson, _) in enumerate(found):
        firsts.setdefault(lesson.question, place)
    places = sorted(range(len(found)), key=lambda place: firsts[found[place][0].question] != place)
    return [found[place] for place in sorted(places[:limit])]
