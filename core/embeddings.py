"""Sentence embeddings, made once per model and text and kept on disk."""

import logging
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from swarmdesk.core import folders
from swarmdesk.core.encoders import DEFAULT_MODEL, MODEL_VARIABLE, encoder

Vectors = NDArray[np.float64]

CACHE = "embeddings.db"
# The model reads a few hundred words, so the rest of a long text only costs tokenizing.
MAX_CHARACTERS = 2_000
AT_HAND = 4_096  # vectors kept in memory, so that a tick need not open the cache on disk

log = logging.getLogger("swarmdesk")
_at_hand: dict[tuple[str, str], bytes] = {}  # by model and text


def model_name() -> str:
    return os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL


def embed(
    texts: Sequence[str], on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Vectors:
    """A unit vector per text.

    The values are half-precision numbers held as doubles. That makes their dot products exact,
    so similarities do not depend on how many threads add them up.
    """
    name = model_name()
    clipped = [text[:MAX_CHARACTERS].encode(errors="replace").decode() for text in texts]
    known = {text: vector for text in clipped if (vector := _at_hand.get((name, text)))}
    if others := [text for text in dict.fromkeys(clipped) if text not in known]:
        known |= _from_disk(name, others, on_progress)
        if len(_at_hand) > AT_HAND:
            _at_hand.clear()
        _at_hand.update({(name, text): known[text] for text in others[:AT_HAND]})
    return np.array([np.frombuffer(known[text], np.float16) for text in clipped], np.float64)


def cache_damage() -> str:
    """What is wrong with the cache on disk, if anything."""
    try:
        with closing(_open_cache()) as disk:
            return str(disk.execute("PRAGMA quick_check(1)").fetchone()[0]).removeprefix("ok")
    except sqlite3.DatabaseError as error:
        return str(error)


def _from_disk(
    name: str, texts: Sequence[str], on_progress: Callable[[int, int], None]
) -> dict[str, bytes]:
    try:
        return _look_up_or_encode(name, texts, on_progress)
    except sqlite3.OperationalError as error:  # full, locked or read-only: not damaged
        raise OSError(f"Cannot use {folders.cache() / CACHE}: {error}.") from error
    except sqlite3.DatabaseError as error:
        log.warning("The cache of embeddings is damaged (%s), and is made again.", error)
        (folders.cache() / CACHE).unlink(missing_ok=True)
        return _look_up_or_encode(name, texts, on_progress)


def _look_up_or_encode(
    name: str, texts: Sequence[str], on_progress: Callable[[int, int], None]
) -> dict[str, bytes]:
    with closing(_open_cache()) as disk:
        known = _read(disk, name, texts)
        missing = [text for text in texts if text not in known]
        done = 0
        for batch in encoder(name)(missing) if missing else ():
            with disk:
                disk.executemany(
                    "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)",
                    [(name, text, vector) for text, vector in batch.items()],
                )
            known |= batch
            done += len(batch)
            on_progress(done, len(missing))
    return known


def _open_cache() -> sqlite3.Connection:
    disk = sqlite3.connect(folders.cache() / CACHE, timeout=60)
    try:
        disk.execute(
            "CREATE TABLE IF NOT EXISTS vectors"
            " (model TEXT, text TEXT, vector BLOB, PRIMARY KEY (model, text))"
        )
    except sqlite3.Error:
        disk.close()
        raise
    return disk


def _read(disk: sqlite3.Connection, name: str, texts: Sequence[str]) -> dict[str, bytes]:
    query = "SELECT text, vector FROM vectors WHERE model = ? AND text = ?"
    return dict(row for text in texts for row in disk.execute(query, (name, text)))
