"""The Chroma index of lessons. SQL is the record, and the index is brought level with it on use.

It holds a vector per point, not per lesson: a schedule repeats itself thousands of times, and
copies of one vector would crowd everything else out of a nearest-neighbour graph.
"""

import logging
import shutil
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from filelock import FileLock
from sqlmodel import Session, col, select

from swarmdesk.core import folders
from swarmdesk.core.database import database
from swarmdesk.core.embeddings import Vectors, embed, model_name
from swarmdesk.core.streams import fingerprint
from swarmdesk.memory.tables import LessonRow

if TYPE_CHECKING:
    from chromadb import Collection

Result = TypeVar("Result")

BATCH = 5_000  # Chroma takes 5,461 at most
GIST_WEIGHT = 0.6  # against the question's 1: the subject matters more than the kind of lesson

log = logging.getLogger("swarmdesk")


def sync_index() -> None:
    _with_index(lambda collection: None)


def nearest(query: Vectors, among: Sequence[str] | None, count: int) -> list[tuple[str, float]]:
    """Points and their cosines with the query, nearest first."""
    vector = query.astype(np.float32)
    groups = [None] if among is None else _batches(among)

    def ask(collection: "Collection") -> list[tuple[str, float]]:
        found: list[tuple[str, float]] = []
        for ids in groups:
            reply = collection.query(vector, ids=ids, n_results=count, include=["distances"])
            found += zip(reply["ids"][0], (reply["distances"] or [[]])[0], strict=True)
        return found

    scored = [(point, round(1 - distance, 4)) for point, distance in _with_index(ask)]
    return sorted(scored, key=lambda pair: (-pair[1], pair[0]))[:count]


def _with_index(work: Callable[["Collection"], Result]) -> Result:
    """The embedded store bears one process at a time, and may not survive that one's death."""
    from chromadb.api.shared_system_client import SharedSystemClient

    texts = {text for pair in _points().values() for text in pair}
    embed(sorted(texts))  # before the lock, which others wait for
    folder = folders.home() / "index"
    in_use = folder / "in-use"
    with FileLock(folders.home() / "index.lock"):
        if not in_use.exists():
            try:
                return _open_and(work, folder, in_use)
            except Exception:  # damage shows as many types; anything else will be raised again
                SharedSystemClient.clear_system_cache()
        log.warning("The lesson index was damaged. Rebuilding it from the database.")
        shutil.rmtree(folder)
        return _open_and(work, folder, in_use)


def _open_and(work: Callable[["Collection"], Result], folder: Path, in_use: Path) -> Result:
    import chromadb

    folder.mkdir(exist_ok=True)
    in_use.touch()
    settings = chromadb.config.Settings(anonymized_telemetry=False)
    with chromadb.PersistentClient(folder, settings) as client:  # type: ignore[attr-defined]
        collection = client.get_or_create_collection(
            f"lessons-{fingerprint(model_name())}",  # so that two models' vectors never mix
            configuration={"hnsw": {"space": "cosine", "ef_search": 400}},
            metadata={"model": model_name()},
            embedding_function=None,
        )
        _level(collection)
        result = work(collection)
    in_use.unlink()
    return result


def _level(collection: "Collection") -> None:
    points, held = _points(), set()
    for offset in range(0, collection.count(), BATCH):
        held.update(collection.get(limit=BATCH, offset=offset, include=[])["ids"])
    for ids in _batches(sorted(held - points.keys())):
        collection.delete(ids)
    for ids in _batches(sorted(points.keys() - held)):
        questions, gists = zip(*(points[point] for point in ids), strict=True)
        vectors = embed(questions) + GIST_WEIGHT * embed(gists)
        collection.add(ids, vectors.astype(np.float32))


def _points() -> dict[str, tuple[str, str]]:
    query = select(LessonRow.point, LessonRow.question, LessonRow.gist).distinct()
    with Session(database()) as session:
        rows = session.exec(query.where(~col(LessonRow.control)))
        return {point: (question, gist) for point, question, gist in rows}


def _batches(ids: Sequence[str]) -> list[list[str]]:
    rest = iter(ids)
    return list(iter(lambda: list(islice(rest, BATCH)), []))
