"""What similar markets say of this one.

Nobody knows ahead how wide a pattern is, so every way to cut the tree of topics into groups, and
each group into cells by its numbers, is a rival account of the outcomes. Recall averages over all
of them by how well they foretold those outcomes, which takes one pass up the tree.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from swarmdesk.core.embeddings import Vectors
from swarmdesk.memory import inference
from swarmdesk.memory.inference import GRID, Floats, Rows, Trials
from swarmdesk.memory.patterns import CITED, Pattern, Recalled, Trial, record_of
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import (
    CELLS,
    DIVISIONS,
    FIRST_CELLS,
    TILT,
    WHOLE,
    Situation,
    cells_of,
    tilt,
)
from swarmdesk.memory.topics import Topics

PRICE, EDGE = "price", "edge"
WIDTHS = {PRICE: 1.0, EDGE: 0.5}  # the likely size of a real correction
SPLIT = 0.6  # the prior chance that a topic's two halves differ
REAL = 0.4  # that a given cell is off, in a world where some are
# The prior of each of `DIVISIONS`, for all questions together and for a narrower topic.
DIVISION_PRIORS = {
    "text": ((1, 0, 0, 0, 0), (1, 0, 0, 0, 0)),
    "numbers": ((0.2, 0.4, 0.2, 0.1, 0.1),) * 2,
    "both": ((0.2, 0.4, 0.2, 0.1, 0.1), (0.8, 0.05, 0.05, 0.05, 0.05)),
}
CANDIDATES = 64  # the newest lessons of a topic, from which the nearest are cited
DIVISION_OF = np.repeat(np.arange(len(DIVISIONS)), [len(cells) for cells in DIVISIONS])


@dataclass(frozen=True, slots=True)
class _Case:
    lesson_id: str
    question: Vectors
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
        plain = trial.observations
        tilted = [
            replace(seen, push=seen.push * self._tilt(place))
            for seen, place in zip(plain, trial.places, strict=True)
        ]
        ratios, records = np.zeros((len(CELLS), len(GRID))), np.zeros((len(CELLS), 3))
        plain_ratios = inference.log_ratios(plain, trial.outcome)
        for seen, place, row in zip(plain, trial.places, plain_ratios, strict=True):
            cells = cells_of(place, seen.days_left)
            ratios[cells] += row
            records[cells] += record_of(seen, trial.outcome)
        ratios[TILT] = inference.log_ratios(tilted, trial.outcome).sum(axis=0)
        records[TILT] = record_of(tilted[0], trial.outcome)
        visited = np.flatnonzero(records[:, 0])
        self.cases.append(
            _Case(
                trial.lesson_id, question, visited, np.exp(ratios[visited] * trial.weight),
                records[visited] / records[visited, :1],
            )
        )  # fmt: skip

    def recall(self, situation: Situation, topics: Topics, settings: MemorySettings) -> Recalled:
        self._catch_up(topics, settings)
        leaf = int(topics.leaves_of(situation.question))
        path = topics.paths[leaf]
        cells = np.array(cells_of(situation.log_odds, situation.days_left))
        rows = path[:, None] * len(CELLS) + cells
        shares = self.shares[rows]
        if settings.similarity != "numbers":
            belonging = np.repeat(
                topics.belonging(situation.question, path)[:, None], len(cells), 1
            )
            belonging[0, WHOLE + 1 :] = max(belonging[0, WHOLE], self.breadth)
            shares = shares * belonging
        mass = self.trials.sizes[rows] * shares[..., None]
        values = np.tile(GRID, (*rows.shape, 1))
        values[:, TILT] *= self._tilt(situation.log_odds)
        found = inference.estimate(mass, values)

        cited = self._nearest(leaf, situation, cells)
        moves: tuple[float, ...] = ()
        if cited and self.cue == PRICE:
            ratios = np.ones((len(cited), len(CELLS), len(GRID)))
            for layer, case in zip(ratios, cited, strict=True):
                layer[case.cells] = case.ratios
            moves = inference.influences(mass, values, ratios[:, None, cells])
        row = int(rows.flat[(shares * (self.records[rows, 0] > 0)).argmax()])
        markets, right, expected = self.records[row].tolist()
        return Recalled(
            self.role, self.cue, self._name(row, topics), markets, found,
            tuple(case.lesson_id for case in cited), round(right), round(expected, 1),
            found.mean if self.cue == PRICE else 0.0, moves,
        )  # fmt: skip

    def patterns(self, topics: Topics, settings: MemorySettings) -> Iterator[Pattern]:
        """The cells of the likeliest account. No two of them overlap in topic and numbers."""
        self._catch_up(topics, settings)
        leaves, nodes = len(topics.paths), [len(topics.centres) - 1]
        shares = self.shares.reshape(-1, len(CELLS))
        while nodes:
            node = nodes.pop()
            if node >= leaves and self.splits[node] > 0.5:
                nodes += topics.children[node - leaves]
                continue
            within = [leaf for leaf, path in enumerate(topics.paths) if node in path]
            cases = [case for leaf in within for case in self.by_leaf[leaf][::-1]]
            for cell in np.flatnonzero(self.divisions[node].argmax() == DIVISION_OF).tolist():
                row = node * len(CELLS) + cell
                # Wider and narrower accounts that say the same of these markets add to its chance.
                chance = np.mean([shares[topics.paths[leaf], cell].sum() for leaf in within])
                ids = [case.lesson_id for case in cases if cell in case.cells][:CITED]
                if ids:
                    yield Pattern.of(
                        self.role, self.cue, self._name(row, topics), self.trials.sizes[row],
                        float(chance), self.records[row], ids,
                    )  # fmt: skip

    def _tilt(self, log_odds: float) -> float:
        return tilt(log_odds) if self.cue == PRICE else abs(tilt(log_odds))

    def _name(self, row: int, topics: Topics) -> str:
        node, cell = divmod(row, len(CELLS))
        whole = node == len(topics.centres) - 1
        return ("all questions" if whole else f"questions like “{topics.examples[node]}”") + CELLS[
            cell
        ]

    def _nearest(self, leaf: int, situation: Situation, cells: Rows) -> list[_Case]:
        cases = self.by_leaf[leaf][: -CANDIDATES - 1 : -1]
        if not cases:
            return []
        nearness = np.zeros(len(cases))
        if self.settings and self.settings.similarity != "numbers":
            nearness += np.array([case.question for case in cases]) @ situation.question
        if self.settings and self.settings.similarity != "text":
            nearness += 0.1 * self.visits[leaf][: -CANDIDATES - 1 : -1, cells].mean(axis=1)
        return [cases[place] for place in np.argsort(-nearness, kind="stable")[:CITED].tolist()]

    def _clear(self, nodes: int) -> None:
        self.trials = Trials(WIDTHS[self.cue], nodes * len(CELLS))
        self.records = np.zeros((nodes * len(CELLS), 3))
        self.by_leaf: defaultdict[int, list[_Case]] = defaultdict(list)
        self.visits: dict[int, Floats] = {}  # by leaf: the cells of its newest cases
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
            for leaf in set(leaves):
                newest = self.by_leaf[leaf][-CANDIDATES:]
                self.visits[leaf] = np.zeros((len(newest), len(CELLS)))
                for visits, case in zip(self.visits[leaf], newest, strict=True):
                    visits[case.cells] = 1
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

        total, self.splits = unsplit.copy(), np.zeros(len(evidence))
        branches = list(enumerate(topics.children, len(topics.paths)))
        for node, (left, right) in branches:
            apart = np.log(SPLIT) + total[left] + total[right]
            total[node] = np.logaddexp(apart, np.log(1 - SPLIT) + unsplit[node])
            self.splits[node] = np.exp(apart - total[node])
        reached = np.ones(len(evidence))
        if self.cue == PRICE:  # the market may simply be right; an edge is always in some doubt
            reached[-1] = inference.chance_of(total[-1], settings.openness)
        for node, (left, right) in reversed(branches):
            reached[left] = reached[right] = reached[node] * self.splits[node]
        groups = (reached * (1 - self.splits))[:, None] * self.divisions[:, DIVISION_OF]
        self.shares: Floats = (groups * inference.chance_of(evidence, REAL)).ravel()
        # A pattern in the numbers carries to a new topic as far as the lessons span several.
        self.breadth = float(np.clip(2 - 4 * topics.cohesion[-1], 0, 1))
