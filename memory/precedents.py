"""What similar markets say of this one.

Nobody knows ahead how wide a pattern is, so every way to cut the tree of topics into groups, and
each group into cells by its numbers, is a rival account of the outcomes. Recall averages over all
of them by how well they foretold those outcomes, which takes one pass up the tree.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np

from swarmdesk.core.compiled import kernel
from swarmdesk.core.embeddings import Vectors
from swarmdesk.memory import inference
from swarmdesk.memory.corrections import GRID, Floats, Rows
from swarmdesk.memory.inference import Trials
from swarmdesk.memory.lessons import Observation
from swarmdesk.memory.patterns import CITED, EDGE, PRICE, Pattern, Recalled, Trial, mean_record
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import (
    CELLS,
    DIVISIONS,
    FIRST_CELLS,
    TILT,
    Place,
    cells_of,
    tilt,
)
from swarmdesk.memory.topics import Topics

WIDTHS = {PRICE: 1.0, EDGE: 0.5}  # the likely size of a real correction
# The prior chance that a topic's two halves differ, by the gap between them, and at the root.
GAPS, SPLITS, FIRST_SPLIT = (0.6, 1.0), (0.2, 0.85), 0.7
REAL = 0.4  # that a given cell is off, in a world where some are
# Below this chance of being real a pattern is muted further: it would add little to a forecast,
# and yet be enough to trade on.
CONVINCING = 0.7
# The prior of each of `DIVISIONS`, for all questions together and for a narrower topic.
DIVISION_PRIORS = {
    "text": ((1, 0, 0, 0, 0), (1, 0, 0, 0, 0)),
    "numbers": ((0.2, 0.4, 0.2, 0.1, 0.1),) * 2,
    "both": ((0.2, 0.4, 0.2, 0.1, 0.1), (0.9, 0.025, 0.025, 0.025, 0.025)),
}
CANDIDATES = 64  # the newest lessons of a topic, from which the nearest are cited
SAME_CELL = 0.02  # what sharing a cell adds to a lesson's cosine
DIVISION_OF = np.repeat(np.arange(len(DIVISIONS)), [len(cells) for cells in DIVISIONS])


@dataclass(frozen=True, slots=True)
class _Case:
    lesson_id: str
    question: Vectors
    opening: list[int]  # its cells when first seen
    cells: Rows  # those that the market passed through
    ratios: Floats  # a row for each of them
    records: Floats


class Precedents:
    """One role's lessons about the price, or about the desk's edge."""

    def __init__(self, role: str, cue: str) -> None:
        self.role, self.cue = role, cue
        self.cases: list[_Case] = []
        self.topics: Topics | None = None
        self.settings: MemorySettings | None = None
        self._clear(0)

    def add(self, trial: Trial, question: Vectors) -> None:
        """A market weighs as one, however many times and in however many cells it was seen."""
        seen_in = defaultdict(list)
        for seen, place in zip(trial.observations, trial.places, strict=True):
            tilted = Observation(seen.cue, seen.base, seen.push * self._tilt(place))
            for cell in cells_of(place, seen.days_left):
                seen_in[cell].append(tilted if cell == TILT else seen)
        cells = sorted(seen_in)
        cues = [[(seen.base, seen.push) for seen in seen_in[cell]] for cell in cells]
        share = trial.weight / len(trial.observations)
        # A tilt changes sides with the price, so its record is kept on the first sighting.
        records = [
            mean_record(seen_in[cell][: 1 if cell == TILT else None], trial.outcome)
            for cell in cells
        ]
        self.cases.append(
            _Case(
                trial.lesson_id,
                question,
                cells_of(trial.places[0], trial.observations[0].days_left),
                np.array(cells),
                inference.likelihoods(cues, trial.outcome, share),
                np.array(records),
            )
        )

    def recall(self, place: Place, topics: Topics, settings: MemorySettings) -> Recalled:
        self._catch_up(topics, settings)
        pushes = np.array([1.0] * len(DIVISIONS))
        pushes[TILT] = self._tilt(place.situation.log_odds)
        mass, row = _mix(self.trials.sizes, self.shares, self.records, place.rows, place.belonging)
        found = inference.estimate(mass, pushes, CONVINCING if self.cue == PRICE else 0.0)

        cited, shift = self.by_leaf[place.leaf][: -CITED - 1 : -1], 0.0
        if self.cue == PRICE:
            cited, shift = self._nearest(place, settings), found.mean
        markets, right, expected = self.records[row].tolist()
        return Recalled(
            self.role,
            self.cue,
            self._name(row, topics),
            markets,
            found,
            tuple(case.lesson_id for case in cited),
            round(right),
            round(expected, 1),
            shift,
            _moves(cited, place, mass, pushes) if self.cue == PRICE else (),
        )

    def patterns(self, topics: Topics, settings: MemorySettings) -> Iterator[Pattern]:
        """The cells of the likeliest account. No two of them overlap in topic and numbers."""
        self._catch_up(topics, settings)
        leaves, nodes = len(topics.paths), [len(topics.centres) - 1]
        off = [self.shares.reshape(-1, len(CELLS))[path].sum(axis=0) for path in topics.paths]
        while nodes:
            node = nodes.pop()
            if node >= leaves and self.best_apart[node]:
                nodes += topics.children[node - leaves]
                continue
            within = [leaf for leaf, path in enumerate(topics.paths) if node in path]
            cases = [(leaf, case) for leaf in within for case in self.by_leaf[leaf][::-1]]
            for cell in np.flatnonzero(self.divisions[node].argmax() == DIVISION_OF).tolist():
                row = node * len(CELLS) + cell
                if found := [(leaf, case) for leaf, case in cases if cell in case.cells]:
                    # Any account in which these markets are off adds to the pattern's chance.
                    chance = np.mean([off[leaf][case.opening].sum() for leaf, case in found])
                    ids = [case.lesson_id for _, case in found[:CITED]]
                    yield Pattern.of(
                        self.role,
                        self.cue,
                        self._name(row, topics),
                        self.trials.sizes[row],
                        float(chance),
                        self.records[row],
                        ids,
                    )

    def _tilt(self, log_odds: float) -> float:
        return tilt(log_odds) if self.cue == PRICE else abs(tilt(log_odds))

    def _name(self, row: int, topics: Topics) -> str:
        node, cell = divmod(row, len(CELLS))
        whole = node == len(topics.centres) - 1
        return ("all questions" if whole else f"questions like “{topics.examples[node]}”") + CELLS[
            cell
        ]

    def _nearest(self, place: Place, settings: MemorySettings) -> list[_Case]:
        cases = self.by_leaf[place.leaf][: -CANDIDATES - 1 : -1]
        if not cases:
            return []
        if place.leaf not in self.candidates:
            questions = np.array([case.question for case in cases])
            self.candidates[place.leaf] = questions, np.array([case.opening for case in cases])
        questions, cells = self.candidates[place.leaf]
        by_text, by_cells = settings.similarity != "numbers", settings.similarity != "text"
        cosines = questions.dot(place.situation.question)
        return [cases[row] for row in _closest(cosines, cells, place.cells, by_text, by_cells)]

    def _clear(self, nodes: int) -> None:
        self.trials = Trials(WIDTHS[self.cue], nodes * len(CELLS))
        self.records = np.zeros((nodes * len(CELLS), 3))
        self.by_leaf: defaultdict[int, list[_Case]] = defaultdict(list)
        self.candidates: dict[int, tuple[Vectors, Rows]] = {}  # by leaf: its newest, as arrays
        self.entered = 0

    def _catch_up(self, topics: Topics, settings: MemorySettings) -> None:
        if topics is not self.topics:
            self.topics = topics
            self._clear(len(topics.centres))
        new = self.cases[self.entered :]
        if new:
            leaves = topics.leaves_of(np.array([case.question for case in new])).tolist()
            for case, leaf in zip(new, leaves, strict=True):
                rows = topics.paths[leaf][:, None] * len(CELLS) + case.cells
                self.trials.update(rows, case.ratios)
                self.records[rows] += case.records
                self.by_leaf[leaf].append(case)
                self.candidates.pop(leaf, None)
            self.entered = len(self.cases)
        if new or settings is not self.settings:
            self.settings = settings
            self._weigh_accounts(topics, settings)

    def _weigh_accounts(self, topics: Topics, settings: MemorySettings) -> None:
        """Sets `shares`: for each cell of each node, the chance that it is a group and is off."""
        evidence = self.trials.evidence.reshape(-1, len(CELLS))
        of_all, of_topic = DIVISION_PRIORS[settings.similarity]
        priors = np.array([of_topic] * (len(evidence) - 1) + [of_all])
        divided = np.add.reduceat(inference.against_chance(evidence, REAL), FIRST_CELLS, axis=1)
        divided += np.log(np.maximum(priors, 1e-300))
        unsplit = np.logaddexp.reduce(divided, axis=1)
        self.divisions = np.exp(divided - unsplit[:, None])

        total, splits = unsplit.copy(), np.zeros(len(evidence))
        best, self.best_apart = unsplit.copy(), np.zeros(len(evidence), np.bool_)
        branches = list(enumerate(topics.children, len(topics.paths)))
        split_priors = [*np.interp(topics.gaps, GAPS, SPLITS)[:-1].tolist(), FIRST_SPLIT]
        for (node, (left, right)), prior in zip(branches, split_priors, strict=False):
            apart, together = (
                log(prior) + total[left] + total[right],
                log(1 - prior) + unsplit[node],
            )
            total[node] = np.logaddexp(apart, together)
            best[node] = max(together, log(prior) + best[left] + best[right])
            self.best_apart[node] = best[node] > together
            splits[node] = np.exp(apart - total[node])
        reached = np.ones(len(evidence))
        if self.cue == PRICE:  # the market may simply be right; an edge is always in some doubt
            reached[-1] = inference.chance_of(total[-1], settings.openness)
        for node, (left, right) in reversed(branches):
            reached[left] = reached[right] = reached[node] * splits[node]
        groups = (reached * (1 - splits))[:, None] * self.divisions[:, DIVISION_OF]
        self.shares: Floats = (groups * inference.chance_of(evidence, REAL)).ravel()


@kernel
def _mix(
    sizes: Floats, shares: Floats, records: Floats, rows: Rows, belonging: Floats
) -> tuple[Floats, int]:
    """By division, the mass on the grid. Also the row, of those with markets, that adds most."""
    mass, chief, most = np.zeros((rows.shape[1], len(GRID))), rows[0, 0], 0.0
    for level in range(len(rows)):
        for division in range(len(mass)):
            row = rows[level, division]
            share = shares[row] * belonging[level, division]
            for point in range(len(GRID)):
                mass[division, point] += sizes[row, point] * share
            if share > most and records[row, 0] > 0:
                chief, most = row, share
    return mass, chief


@kernel
def _closest(
    cosines: Floats, cells: Rows, wanted: Rows, by_text: bool, by_cells: bool
) -> list[int]:
    """Ties go to the earlier row."""
    nearness = np.empty(len(cosines))
    for row in range(len(cosines)):
        shared = 0
        for division in range(len(wanted)):
            shared += cells[row, division] == wanted[division]
        nearness[row] = cosines[row] * by_text + SAME_CELL * shared * by_cells
    rows = []
    for _ in range(min(CITED, len(nearness))):
        rows.append(int(nearness.argmax()))
        nearness[rows[-1]] = -np.inf
    return rows


def _moves(cited: list[_Case], place: Place, mass: Floats, pushes: Floats) -> tuple[float, ...]:
    return tuple([_move(mass, pushes, place.cells, case.cells, case.ratios) for case in cited])


@kernel
def _move(mass: Floats, pushes: Floats, cells: Rows, visited: Rows, ratios: Floats) -> float:
    """A market says nothing of a cell that it did not visit."""
    found = np.ones((len(cells), len(GRID)))
    for wanted in range(len(cells)):
        for held in range(len(visited)):
            for point in range(len(GRID) if cells[wanted] == visited[held] else 0):
                found[wanted, point] = ratios[held, point]
    return inference.influence(mass, pushes, found, CONVINCING)
