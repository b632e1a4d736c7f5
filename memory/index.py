"""The Chroma index of lessons. SQL is the record, and the index is brought level with it on use.

It holds a vector per point, not per lesson: a schedule repeats itself thousands of times, and
copies of one vector would crowd everything else out of a nearest-neighbour graph.
"""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

import numpy as np
from sqlalchemy import func
from sqlmodel import Session, col, select

from swarmdesk.core import files, folders
from swarmdesk.core.database import database
from swarmdesk.core.embeddings import Vectors, embed, model_name
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.memory import chroma
from swarmdesk.memory.journals import batches
from swarmdesk.memory.tables import LessonRow

if TYPE_CHECKING:
    from chromadb import Collection
    from chromadb.api import ClientAPI

Result = TypeVar("Result")
Points = dict[str, tuple[str, str]]  # the question and the gist of each
Status = Literal["level", "behind", "damaged", "unreachable"]

GIST_WEIGHT = 0.6  # against the question's 1: the subject matters more than the kind of lesson
BACKLOG = 1_500  # points. A search adds so many in about a second
SEARCHABLE = col(LessonRow.point).is_not(None)

log = logging.getLogger("swarmdesk")


@dataclass(frozen=True)
class IndexState:
    location: str
    model: str
    status: Status
    points: int  # the distinct lessons in the database
    indexed: int
    advice: str  # empty when all is well


class _Stamp(NamedTuple):
    """The state of the lessons' table. The index keeps that of its last levelling."""

    last: int  # the newest row's number
    points: int
    mark: str  # changes with any lesson written or forgotten


def is_far_behind() -> bool:
    """Whether catching up would hold up a search. It does not load Chroma, which takes 100 MB."""
    try:
        levelled_to = int(_bookmark().read_text())
    except (OSError, ValueError):
        levelled_to = 0
    new = select(func.count(col(LessonRow.point).distinct()))
    with Session(database()) as session:
        return session.exec(new.where(col(LessonRow.number) > levelled_to)).one() > BACKLOG


def sync_index(progress: Progress | None = None) -> None:
    """After a write. The lessons are safe in SQL, so a server that is down is no failure."""
    try:
        with_index(lambda collection: None, progress)
    except InputError as error:
        log.warning("The lessons are stored, and the next search will index them. %s", error)


def rebuild_index(progress: Progress | None = None) -> None:
    chroma.drop()
    with_index(lambda collection: None, progress)


def with_index(work: Callable[["Collection"], Result], progress: Progress | None = None) -> Result:
    report = progress or silent

    def if_level(collection: "Collection") -> list[Result] | Points:
        if _is_level(collection, _stamp()):
            return [work(collection)]
        return _points(after=_levelled_to(collection))

    def level_first(collection: "Collection") -> Result:
        _level(collection, report)
        return work(collection)

    if isinstance(found := chroma.with_collection(if_level), list):
        return found[0]
    # Embedding may take minutes, and must not hold the lock that others wait for.
    for texts in batches(sorted({text for pair in found.values() for text in pair})):
        embed(texts, lambda done, total: report("Embedding lessons", done, total))
    return chroma.with_collection(level_first)


def nearest(
    collection: "Collection", query: Vectors, among: Sequence[str] | None, count: int
) -> list[tuple[str, float]]:
    """Points and their cosines with the query, nearest first."""
    vector = query.astype(np.float32)
    found: list[tuple[str, float]] = []
    for ids in [None] if among is None else batches(among):
        reply = collection.query(vector, ids=ids, n_results=count, include=["distances"])
        found += zip(reply["ids"][0], (reply["distances"] or [[]])[0], strict=True)
    if not found and collection.count():
        raise ValueError("its vectors are missing")
    scored = [(point, round(1 - distance, 4)) for point, distance in found]
    return sorted(scored, key=lambda pair: (-pair[1], pair[0]))[:count]


def index_state() -> IndexState:
    """Changes nothing: even opening a Chroma folder writes to it, so a copy is examined."""
    stamp, url = _stamp(), chroma.server()

    def state(status: Status, indexed: int, advice: str) -> IndexState:
        location = url or str(chroma.folder())
        return IndexState(location, model_name(), status, stamp.points, indexed, advice)

    def examine(client: "ClientAPI | None") -> IndexState:
        indexed, level = 0, not stamp.points
        for collection in client.list_collections() if client else ():
            if collection.name == chroma.collection_name():
                indexed, level = collection.count(), _is_level(collection, stamp)
                for vector in np.array(
                    collection.get(limit=1, include=["embeddings"])["embeddings"]
                ):
                    nearest(collection, vector[None], None, 1)
        if level:
            return state("level", indexed, "")
        return state(
            "behind", indexed, "The next search catches up, as does `swarmdesk lessons reindex`."
        )

    if url:
        try:
            with chroma.connected(url) as client:
                return examine(client)
        except InputError as error:
            return state("unreachable", 0, str(error))
    if not chroma.folder().exists():
        return examine(None)
    damaged = state("damaged", 0, "No lesson is lost: run `swarmdesk lessons reindex`.")
    with TemporaryDirectory() as scratch:
        try:
            with chroma.lock():
                copy = Path(shutil.copytree(chroma.folder(), Path(scratch, "index")))
            if (copy / chroma.IN_USE).exists():
                return damaged
            with chroma.opened(copy) as client:
                return examine(client)
        except BaseException as error:
            if not chroma.is_damage(error):
                raise
            return damaged


def _is_level(collection: "Collection", stamp: _Stamp) -> bool:
    marked = not stamp.points or collection.metadata.get("mark") == stamp.mark
    return marked and collection.count() == stamp.points


def _levelled_to(collection: "Collection") -> int:
    return int(collection.metadata.get("last", 0))


def _level(collection: "Collection", report: Progress) -> None:
    """Adds the new rows' points. Only if the counts then disagree is every point compared."""
    stamp, levelled_to = _stamp(), _levelled_to(collection)
    new = _points(after=levelled_to)
    for ids in batches(list(new)):
        for point in collection.get(ids, include=[])["ids"]:
            del new[point]
    _add(collection, new, report)
    if collection.count() != stamp.points or stamp.last < levelled_to or _diverged(collection):
        held = set()
        for offsets in batches(range(collection.count())):
            held.update(collection.get(limit=len(offsets), offset=offsets[0], include=[])["ids"])
        points = _points(after=0)
        for ids in batches(sorted(held - points.keys())):
            collection.delete(ids)
        _add(collection, {point: points[point] for point in sorted(points.keys() - held)}, report)
    notes = {"last": stamp.last, "mark": stamp.mark, "newest": _identity(stamp.last)}
    collection.modify(metadata={"model": model_name(), **notes})
    files.write_text(_bookmark(), str(stamp.last))


def _bookmark() -> Path:
    """Only a hint: a search goes by what the collection itself says."""
    return folders.home() / "index.last"


def _diverged(collection: "Collection") -> bool:
    """Whether the database is another than the one last seen, as after restoring a backup."""
    return bool(collection.metadata.get("newest", "") != _identity(_levelled_to(collection)))


def _add(collection: "Collection", points: Points, report: Progress) -> None:
    done = 0
    for ids in batches(list(points)):
        report("Indexing lessons", done, len(points))
        questions, gists = zip(*(points[point] for point in ids), strict=True)
        vectors = embed(questions) + GIST_WEIGHT * embed(gists)
        collection.upsert(ids, vectors.astype(np.float32))
        done += len(ids)


def _stamp() -> _Stamp:
    point = col(LessonRow.point)
    with Session(database()) as session:
        last = session.exec(select(func.max(col(LessonRow.number)))).one() or 0
        counts = select(func.count(point), func.count(point.distinct())).where(SEARCHABLE)
        lessons, points = session.exec(counts).one()
    return _Stamp(last, points, f"{last} {lessons} {_identity(last)}")


def _identity(number: int) -> str:
    with Session(database()) as session:
        row = session.get(LessonRow, number)
        return f"{row.run_id} {row.lesson_id}" if row else ""


def _points(after: int) -> Points:
    query = select(LessonRow.point, LessonRow.question, LessonRow.gist)
    query = query.where(SEARCHABLE, col(LessonRow.number) > after).order_by(col(LessonRow.number))
    with Session(database()) as session:
        return {str(point): (question, gist) for point, question, gist in session.exec(query)}
