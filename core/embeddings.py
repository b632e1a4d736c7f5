"""Sentence embeddings, made once per model and text and kept on disk."""

import logging
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from swarmdesk.core import folders, host
from swarmdesk.core.errors import InputError

Vectors = NDArray[np.float64]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MODEL_VARIABLE = "SWARMDESK_EMBEDDING_MODEL"
# The model reads a few hundred words, so the rest of a long text only costs tokenizing.
MAX_CHARACTERS = 2_000
BATCH = 16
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
    clipped = [text[:MAX_CHARACTERS] for text in texts]
    known = {text: vector for text in clipped if (vector := _at_hand.get((name, text)))}
    if others := [text for text in dict.fromkeys(clipped) if text not in known]:
        known |= _from_disk(name, others, on_progress)
        if len(_at_hand) > AT_HAND:
            _at_hand.clear()
        _at_hand.update({(name, text): known[text] for text in others[:AT_HAND]})
    return np.array([np.frombuffer(known[text], np.float16) for text in clipped], np.float64)


def cached(texts: Sequence[str]) -> dict[str, Vectors]:
    """The vectors of those texts that need no model."""
    with closing(_open_cache()) as disk:
        known = _read(disk, model_name(), texts)
    return {text: np.frombuffer(vector, np.float16).astype(float) for text, vector in known.items()}


def _from_disk(
    name: str, texts: Sequence[str], on_progress: Callable[[int, int], None]
) -> dict[str, bytes]:
    """What is not there yet is encoded and added."""
    with closing(_open_cache()) as disk:
        known = _read(disk, name, texts)
        missing = [text for text in texts if text not in known]
        done = 0
        for batch in _encode(name, missing) if missing else ():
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
    return sqlite3.connect(_cache_file(folders.cache()), timeout=60)


@cache
def _cache_file(folder: Path) -> Path:
    path = folder / "embeddings.db"
    with FileLock(folder / "embeddings.lock"), closing(sqlite3.connect(path, timeout=60)) as disk:
        disk.execute(
            "CREATE TABLE IF NOT EXISTS vectors"
            " (model TEXT, text TEXT, vector BLOB, PRIMARY KEY (model, text))"
        )
    return path


def _read(disk: sqlite3.Connection, name: str, texts: Sequence[str]) -> dict[str, bytes]:
    query = "SELECT text, vector FROM vectors WHERE model = ? AND text = ?"
    return dict(row for text in texts for row in disk.execute(query, (name, text)))


def _encode(name: str, texts: Sequence[str]) -> Iterator[dict[str, bytes]]:
    """Batches of one token length, each on one thread.

    Padding would make a text's last digits depend on the other texts in its batch, and so let
    the end of a pack reach back to its start.
    """
    import torch

    model = _load(name)
    tokens = model.tokenizer(list(texts), truncation=True, max_length=model.max_seq_length)
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens["input_ids"]):
        by_length[len(ids)].append(row)
    batches = [
        rows[start : start + BATCH]
        for rows in by_length.values()
        for start in range(0, len(rows), BATCH)
    ]

    def forward(rows: list[int]) -> dict[str, bytes]:
        rows = rows * 2 if len(rows) == 1 else rows  # a lone word takes another code path
        features = {field: torch.tensor([tokens[field][row] for row in rows]) for field in tokens}
        with torch.inference_mode():
            vectors = torch.nn.functional.normalize(model(features)["sentence_embedding"])
        halves = vectors.numpy().astype(np.float16)
        return {texts[row]: vector.tobytes() for row, vector in zip(rows, halves, strict=True)}

    with (
        host.torch_threads_restored(),
        ThreadPoolExecutor(os.cpu_count(), initializer=lambda: torch.set_num_threads(1)) as pool,
    ):
        yield from pool.map(forward, batches)


@cache
@host.loading_models()
def _load(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(name, device="cpu", local_files_only=True).eval()
    except (OSError, ValueError):
        log.warning("Downloading the embedding model %s from huggingface.co, once.", name)
    try:
        return SentenceTransformer(name, device="cpu").eval()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Could not load the embedding model {name}: {error}\n"
            f"To use a local copy, set {MODEL_VARIABLE} to its folder."
        ) from error
