"""Topics, found from the wording alone: a tree of ever narrower groups of questions."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isqrt

import numpy as np

from swarmdesk.core.embeddings import Vectors
from swarmdesk.core.odds import clip
from swarmdesk.memory.cases import Floats, Rows

MAX_LEAVES = 32
MAX_QUESTIONS = 1_000  # the tree is drawn from a sample, since clustering is quadratic
# A question belongs to a topic by how near it is, as a share of how near the members are.
STRANGER, MEMBER = 0.4, 0.7


@dataclass(frozen=True)
class Topics:
    """Nodes are numbered with the leaves first and each parent after its children."""

    children: list[tuple[int, int]]  # of each node that is not a leaf
    gaps: list[float]  # between each such pair: 0 for the same subject, 1 or more for unrelated
    paths: list[Rows]  # from the root to each leaf
    centres: Vectors  # each node's mean question
    cohesion: Floats  # the mean cosine between a node's questions
    examples: list[str]  # each node's most typical question
    sizes: list[int]  # how many questions each has

    def place_of(self, question: Vectors) -> tuple[int, list[float]]:
        """Its leaf, and from 0 to 1 how far it belongs to each node on the way there: the nearest
        topic may still be far from a new kind of question."""
        cosines, cohesion = self.centres.dot(question).tolist(), self.cohesion.tolist()
        leaf = max(range(len(self.paths)), key=lambda leaf: cosines[leaf] - cohesion[leaf] / 2)
        nearness = (cosines[node] / max(cohesion[node], 1e-6) for node in self.paths[leaf].tolist())
        return leaf, [clip((near - STRANGER) / (MEMBER - STRANGER), 0.0, 1.0) for near in nearness]

    def distinctness(self) -> Floats:
        """Of each node but the root: a large group that stands well apart is the likelier topic."""
        widths = [0.0] * len(self.paths) + self.gaps
        found = np.zeros(len(widths) - 1)
        for pair, gap in zip(self.children, self.gaps, strict=True):
            for node in pair:
                found[node] = (max(0.0, gap - widths[node]) + 0.02) * self.sizes[node]
        return found

    def leaves_of(self, questions: Vectors) -> Rows:
        leaves = slice(len(self.paths))
        return np.asarray(
            (questions @ self.centres[leaves].T - self.cohesion[leaves] / 2).argmax(-1)
        )


def find_topics(questions: Mapping[str, Vectors], split: bool = True) -> Topics:
    texts = list(questions)[:: -(len(questions) // -MAX_QUESTIONS)]
    vectors = np.array([questions[text] for text in texts])
    members = _groups(vectors, min(MAX_LEAVES, isqrt(len(texts))) if split else 1)
    leaves = len(members)
    merges = _merges(np.array([_centre(vectors[rows]) for rows in members]))
    children = [(int(left), int(right)) for left, right in merges[:, :2]]
    for left, right in children:
        members.append(members[left] + members[right])
    routes = {len(members) - 1: [len(members) - 1]}
    for node, pair in reversed(list(enumerate(children, leaves))):
        routes |= {child: [*routes[node], child] for child in pair}
    centres = np.array([_centre(vectors[rows]) for rows in members])
    examples = [
        texts[rows[int((vectors[rows] @ centre).argmax())]]
        for rows, centre in zip(members, centres, strict=True)
    ]
    paths = [np.array(routes[leaf]) for leaf in range(leaves)]
    return Topics(
        children,
        merges[:, 2].round(6).tolist(),
        paths,
        centres,
        (centres * centres).sum(axis=1),
        examples,
        [len(rows) for rows in members],
    )


def _centre(vectors: Vectors) -> Vectors:
    """In half precision, like an embedding, so that dot products with it are exact."""
    return np.asarray(vectors.mean(axis=0).astype(np.float16), np.float64)


def _groups(vectors: Vectors, count: int) -> list[list[int]]:
    from scipy.cluster.hierarchy import fcluster, linkage

    if count < 2:
        return [list(range(len(vectors)))]
    labels = fcluster(linkage(_distances(vectors), "ward"), count, "maxclust")
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]


def _merges(centres: Vectors) -> Floats:
    """By the angles between groups, once what all questions have in common is taken out."""
    from scipy.cluster.hierarchy import linkage

    if len(centres) < 2:
        return np.zeros((0, 4))
    return np.asarray(linkage(centres - centres.mean(axis=0), "average", "cosine"))


def _distances(vectors: Vectors) -> Floats:
    products = vectors @ vectors.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return np.asarray(np.sqrt(squares[np.triu_indices(len(vectors), 1)].clip(0)))
