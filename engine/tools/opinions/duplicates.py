"""Finds the posts that repeat an earlier one."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from swarmdesk.core.embeddings import Vectors

ALIKE = 0.75  # the cosine from which two texts' words are compared
SHARED = 0.7  # of the words that either has
CANDIDATES = 5
BLOCK = 256

_TRAPPINGS = re.compile(r"^(?:RT @\w+:?\s*)+|https?://\S+")


def originals(texts: Sequence[str], vectors: Vectors, sides: Sequence[Hashable]) -> list[int]:
    """For each text, the index of the first that it repeats, or else its own.

    One "not" makes another post of the same words, so only texts on one side are folded.
    """
    words = [
        tuple(re.findall(r"\w+|[<>≤≥]", _TRAPPINGS.sub(" ", text).casefold())) for text in texts
    ]
    firsts: dict[Hashable, int] = {}
    exact = [
        firsts.setdefault((words[index] or texts[index], sides[index]), index)
        for index in range(len(texts))
    ]
    distinct = list(firsts.values())
    points, near = vectors[distinct].astype(np.float32), {index: index for index in distinct}
    for start in range(0, len(distinct), BLOCK):
        cosines = points[start : start + BLOCK] @ points[: start + BLOCK].T
        for place, row in enumerate(cosines, start):
            alike, index = np.flatnonzero(row[:place] >= ALIKE), distinct[place]
            for other in alike[np.argsort(-row[alike], kind="stable")[:CANDIDATES]]:
                first = near[distinct[other]]
                if sides[first] == sides[index] and _overlap(words[first], words[index]) >= SHARED:
                    near[index] = first
                    break
    return [near[index] for index in exact]


def _overlap(some: Sequence[str], others: Sequence[str]) -> float:
    return len(set(some) & set(others)) / max(1, len({*some, *others}))
