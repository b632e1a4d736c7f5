"""Finds lessons by the meaning of a query."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import func
from sqlmodel import Session, col, select

from swarmdesk.core.database import database
from swarmdesk.core.embeddings import Vectors, embed
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.memory import index, journals
from swarmdesk.memory.journals import LessonFilter
from swarmdesk.memory.lessons import Lesson
from swarmdesk.memory.tables import LessonRow

if TYPE_CHECKING:
    from chromadb import Collection

MAX_RESULTS = 1_000
CANDIDATES = 10  # per result: seven roles may each have a lesson from one market
WIDE = 2_000  # points. So many are quick to name to the index, or to take from it and then filter


class Found(NamedTuple):
    lesson: Lesson  # the newest of those that say the same
    score: float  # the cosine with the query
    repeats: int  # how many do


class _Hit(NamedTuple):
    score: float
    number: int
    question: str
    repeats: int


def search(
    text: str, where: LessonFilter, limit: int, progress: Progress | None = None
) -> list[Found]:
    """Nearest first. Another question goes before a second lesson from one."""
    if not text.strip():
        raise InputError("Give some text to search for.")
    if not 1 <= limit <= MAX_RESULTS:
        raise InputError(f"A search gives 1 to {MAX_RESULTS:,} lessons, not {limit}.")
    points = _points(where, WIDE + 1)
    if not points:
        return []
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(embed, [text])
        import chromadb  # noqa: F401  (it takes as long to load as the model)
    vector = query.result()
    count = limit * CANDIDATES
    hits = index.with_index(lambda held: _hits(held, vector, where, points, count), progress)
    firsts = {hit.question: hit for hit in reversed(hits)}
    chosen = set(sorted(hits, key=lambda hit: firsts[hit.question] is not hit)[:limit])
    return [
        Found(lesson, hit.score, hit.repeats)
        for hit in hits
        if hit in chosen
        for lesson in journals.newest(col(LessonRow.number) == hit.number)
    ]


def _hits(
    collection: "Collection", query: Vectors, where: LessonFilter, points: list[str], count: int
) -> list[_Hit]:
    """`points` are those of the lessons that pass the filter, or more than `WIDE` of them."""
    if not where.conditions():
        return _kept(index.nearest(collection, query, None, count), where)
    if len(points) > WIDE:
        hits = _kept(index.nearest(collection, query, None, max(WIDE, count)), where)
        if len(hits) >= count:
            return hits[:count]
        points = _points(where, None)
    # A point that was written a moment ago may not be in the index yet.
    among = [
        point
        for batch in journals.batches(sorted(set(points)))
        for point in collection.get(batch, include=[])["ids"]
    ]
    return _kept(index.nearest(collection, query, among, count), where) if among else []


def _points(where: LessonFilter, limit: int | None) -> list[str]:
    """With repeats. Asked for distinct points, SQLite walks their index, which is far slower."""
    searchable = (journals.KEPT, ~col(LessonRow.control))
    query = select(LessonRow.point).where(*searchable, *where.conditions()).limit(limit)
    with Session(database()) as session:
        return [str(point) for point in session.exec(query)]


def _kept(scored: list[tuple[str, float]], where: LessonFilter) -> list[_Hit]:
    point, question = col(LessonRow.point), col(LessonRow.question)
    query = select(point, func.max(col(LessonRow.number)), question, func.count())
    query = query.where(point.in_([each for each, _ in scored]), *where.conditions())
    with Session(database()) as session:
        rows = {row[0]: row for row in session.exec(query.group_by(point, question))}
    return [
        _Hit(score, row[1] or 0, row[2], row[3])
        for each, score in scored
        if (row := rows.get(each))
    ]
