"""The model's columns, and resolved markets laid out in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from swarmdesk.memory.cases import Case, Floats, Rows
from swarmdesk.memory.patterns import AUTHOR
from swarmdesk.memory.settings import Similarity
from swarmdesk.memory.similarity import (
    CELLS,
    MAX_TILT,
    PRICE_BOUNDS,
    TILT_UNIT,
    TILTED,
    TIME_BOUNDS,
    cells_of,
)
from swarmdesk.memory.topics import Topics

EVERYTHING = "all questions"
# The prior that a mispricing belongs to each family of groups, and its likely size in log-odds.
FAMILIES = {
    "topic": (0.65, 1.2),
    "category": (0.18, 0.8),
    "all": (0.04, 0.5),
    "tilt": (0.06, 0.5),
    "topic tilt": (0.02, 0.5),
    "cell": (0.05, 0.5),
}
LEFT_OUT = {"text": ("tilt", "topic tilt", "cell"), "numbers": ("topic", "category", "topic tilt")}
MAX_CATEGORIES = 40

Author = tuple[str, str]  # a world, and a name in it


@dataclass
class Columns:
    """First those of the groups: each leaf of the topics, its tilt, the cells and the categories.
    Then the followed authors, and the cues as they appear."""

    topics: Topics
    categories: Mapping[str, int]
    authors: Mapping[Author, float]  # what a call of theirs is thought to be worth
    cues: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.leaves = len(self.topics.paths)
        self.first_cell = 2 * self.leaves
        self.first_category = self.first_cell + len(CELLS)
        self.grouped = self.first_category + len(self.categories)
        self.followed = {author: place for place, author in enumerate(self.authors, self.grouped)}

    def __len__(self) -> int:
        return self.grouped + len(self.followed) + len(self.cues)

    def of_cue(self, cue: str) -> int:
        return self.cues.setdefault(cue, len(self))

    def names(self) -> list[str]:
        """Of those that are not the groups'."""
        return [*(AUTHOR + name for _, name in self.followed), *self.cues]


@dataclass
class Groups:
    """Each node of the topics, its tilt, then the cells and the categories."""

    names: list[str]
    members: Floats  # by column and group: 1 where the column is a part of it
    log_priors: Floats
    widths: Floats


def groups_of(columns: Columns, similarity: Similarity) -> Groups:
    topics, nodes = columns.topics, len(columns.topics.centres)
    tree = np.zeros((columns.leaves, nodes))
    for leaf, path in enumerate(topics.paths):
        tree[leaf, path] = 1
    members = np.zeros((columns.grouped, columns.grouped + 2 * (nodes - columns.leaves)))
    members[: columns.first_cell, : 2 * nodes] = np.kron(np.eye(2), tree)
    members[columns.first_cell :, 2 * nodes :] = np.eye(columns.grouped - columns.first_cell)

    named = [f"questions like “{example}”" for example in topics.examples[:-1]] + [EVERYTHING]
    names = [*named, *(name + TILTED for name in named), *(EVERYTHING + cell for cell in CELLS)]
    names += [f"questions in the category “{name}”" for name in columns.categories]
    standing = topics.distinctness()
    shares = [
        ("topic", standing),
        ("all", np.ones(1)),
        ("topic tilt", standing),
        ("tilt", np.ones(1)),
        ("cell", np.ones(len(CELLS))),
        ("category", np.ones(len(columns.categories))),
    ]
    left_out = LEFT_OUT.get(similarity, ())
    priors = np.concatenate(
        [FAMILIES[name][0] * (name not in left_out) * each / each.sum() for name, each in shares]
    )
    widths = np.concatenate([np.full(len(each), FAMILIES[name][1]) for name, each in shares])
    return Groups(names, members, np.log(np.maximum(priors / priors.sum(), 1e-300)), widths)


@dataclass
class Design:
    """A row for each sampled decision."""

    inputs: csr_array
    case: Rows
    first: Rows  # each case's first row
    leaves: Rows  # by case
    share: Floats  # of its case: together a market's rows weigh as one
    log_odds: Floats
    offsets: Floats
    outcomes: Floats


def lay_out(cases: Sequence[Case], columns: Columns) -> Design:
    sizes = np.array([len(case.log_odds) for case in cases])
    case, first = np.repeat(np.arange(len(cases)), sizes), np.cumsum(sizes) - sizes
    log_odds = np.concatenate([each.log_odds for each in cases])
    days_left = np.concatenate([each.days_left for each in cases])
    leaves = columns.topics.leaves_of(np.array([each.question for each in cases]))
    rows, ones = np.arange(len(case)), np.ones(len(case))

    steps = np.searchsorted(PRICE_BOUNDS, abs(log_odds), "right")
    price = len(PRICE_BOUNDS) + np.where(log_odds > 0, steps, -steps)
    cells = cells_of(price, np.searchsorted(TIME_BOUNDS, days_left, "right"))
    category = np.array([columns.categories.get(each.category, -1) for each in cases])[case]
    cued = np.array([columns.of_cue(cue) for each in cases for cue in each.cues], np.intp)
    cues = [len(each.cues) for each in cases]
    lengths = np.repeat(sizes, cues)
    starts = np.repeat(first, cues) - (np.cumsum(lengths) - lengths)
    parts = [
        (rows, leaves[case], ones),
        (rows, columns.leaves + leaves[case], (log_odds / TILT_UNIT).clip(-MAX_TILT, MAX_TILT)),
        *((rows, columns.first_cell + cell, ones) for cell in cells),
        (rows, columns.first_category + category, ones * (category >= 0)),
        (
            np.repeat(starts, lengths) + np.arange(lengths.sum()),
            np.repeat(cued, lengths),
            np.concatenate([each.inputs.ravel() for each in cases]),
        ),
        *_calls(cases, first, columns),
    ]
    row, column, value = map(np.concatenate, zip(*parts, strict=True))
    kept = value != 0
    return Design(
        csr_array((value[kept], (row[kept], column[kept])), shape=(len(case), len(columns))),
        case,
        first,
        leaves,
        1 / sizes[case],
        log_odds,
        np.concatenate([each.offsets for each in cases]),
        np.array([each.outcome for each in cases])[case],
    )


def _calls(cases: Sequence[Case], first: Rows, columns: Columns) -> list[tuple[Rows, Rows, Floats]]:
    """A followed author's call counts from when it was made, less the price's move since."""
    found = []
    for case, start in zip(cases, first.tolist(), strict=True) if columns.followed else ():
        for call in case.calls:
            author = case.filed.world_id, call.author
            if worth := columns.authors.get(author, 0.0) * call.wager * call.weighs:
                unpriced = (1 - (case.log_odds[call.row :] - call.log_odds) / worth).clip(0, 1)
                rows = start + call.row + np.arange(len(unpriced))
                column = np.full(len(rows), columns.followed[author])
                found.append((rows, column, call.wager * unpriced))
    return found
