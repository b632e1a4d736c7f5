"""Lessons that are found by name: an author's record, and the worth of a kind of evidence."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from swarmdesk.memory import inference
from swarmdesk.memory.corrections import Floats
from swarmdesk.memory.inference import Trials
from swarmdesk.memory.patterns import CITED, Pattern, Recalled, Trial, record_of

# What share of the names may be real, where any is. The names tell each other: among hundreds of
# authors who know nothing, one lucky streak proves little.
SHARES = np.array([[0.01], [0.03], [0.1], [0.2], [0.4]])
UNIT_PUSH = np.ones(1)


class Tallies:
    def __init__(self, pattern: str, width: float) -> None:
        self.pattern = pattern
        self.trials = Trials(width)
        self.rows: dict[tuple[str, str, str], int] = {}  # by role, cue and world
        self.records: list[Floats] = []
        self.newest: list[deque[tuple[str, Floats]]] = []
        self.chances: dict[float, Floats] = {}  # by openness, until the next lesson
        self.recalled: dict[tuple[int, float], Recalled] = {}  # likewise

    def add(self, role: str, cue: str, world_id: str, trial: Trial) -> None:
        row = self.rows.setdefault((role, cue, world_id), len(self.rows))
        if row == len(self.records):
            self.trials.make_room(row + 1)
            self.records.append(np.zeros(3))
            self.newest.append(deque(maxlen=CITED))
        cues = [(seen.base, seen.push) for seen in trial.observations]
        ratios = inference.likelihoods([cues], trial.outcome, trial.weight / len(cues))
        self.trials.update(np.array([[row]]), ratios)
        self.records[row] += record_of(trial.observations[0], trial.outcome)
        self.newest[row].appendleft((trial.lesson_id, ratios))
        self.chances, self.recalled = {}, {}

    def recall(self, role: str, cue: str, world_id: str, openness: float) -> Recalled | None:
        """Its `shares` are for one unit of push."""
        row = self.rows.get((role, cue, world_id))
        if row is None:
            return None
        if (row, openness) not in self.recalled:
            mass = self.trials.sizes[row : row + 1] * self._chances(openness)[row]
            lesson_ids, ratios = zip(*self.newest[row], strict=True)
            markets, right, expected = self.records[row].tolist()
            self.recalled[row, openness] = Recalled(
                role,
                cue,
                self.pattern,
                markets,
                inference.estimate(mass, UNIT_PUSH),
                lesson_ids,
                round(right),
                round(expected, 1),
                shares=tuple(inference.influence(mass, UNIT_PUSH, each, 0.0) for each in ratios),
            )
        return self.recalled[row, openness]

    def patterns(self, openness: float) -> Iterator[Pattern]:
        for (role, cue, _), row in self.rows.items():
            yield Pattern.of(
                role,
                cue,
                self.pattern,
                self.trials.sizes[row],
                float(self._chances(openness)[row]),
                self.records[row],
                [lesson_id for lesson_id, _ in self.newest[row]],
            )

    def _chances(self, openness: float) -> Floats:
        if openness not in self.chances:
            evidence = self.trials.evidence[: len(self.rows)]
            by_share = inference.against_chance(evidence, SHARES).sum(axis=1, keepdims=True)
            by_share += np.log(openness / len(SHARES))
            total = np.logaddexp(np.logaddexp.reduce(by_share), np.log1p(-openness))
            chances = np.exp(by_share - total) * inference.chance_of(evidence, SHARES)
            self.chances[openness] = chances.sum(axis=0)
        return self.chances[openness]
