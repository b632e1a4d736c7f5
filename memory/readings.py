"""What one fit of the model says: of a market's groups, of a cue, of an author."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from swarmdesk.core.odds import clip
from swarmdesk.memory.cases import Floats
from swarmdesk.memory.design import Author
from swarmdesk.memory.model import DECIMALS, Model
from swarmdesk.memory.patterns import (
    AUTHOR,
    CITED,
    FAINT,
    GROUNDS,
    PRICE,
    Estimate,
    Recalled,
    rebuttal_cue,
)
from swarmdesk.memory.posterior import Slabs
from swarmdesk.memory.similarity import (
    MAX_TILT,
    TILT_UNIT,
    Situation,
    cells_of,
    price_range,
    time_range,
)

ANALYSTS = "analysts"  # they keep the authors' records, whichever side cites them
CANDIDATES = 64  # the newest lessons of a topic, from which the nearest are cited
SAME_RANGE = 0.02  # what sharing a price range adds to a lesson's cosine
REAL = 0.95  # the chance that a weight is not zero, at which its source is called reliable
REBUTTAL_RANGE = 0.25, 4.0  # a ground that was never raised again could not be learned from


class Placed(NamedTuple):
    """A market among the groups, by what does not change while it is open."""

    level: Floats
    tilted: Floats
    lesson_ids: tuple[str, ...]
    pulls: tuple[float, ...]


class Readings:
    """Each is worked out once, since a fit stands for many decisions."""

    def __init__(self, model: Model) -> None:
        self.model, effects = model, model.effects
        used = effects.chances.any(axis=1)
        chances, centres = effects.chances[used], effects.centres[used]
        self.means, self.chances = chances * centres, chances.sum(axis=0)
        self.squares = (chances * (centres**2 + effects.variances)).sum(axis=0)
        self.records = model.groups.members.T @ model.records[: model.columns.grouped]
        self.prominence = (abs(effects.mean) + 1e-12) * (self.records[:, 0] > 0)
        cues = {ground: model.columns.cues.get(rebuttal_cue(ground)) for ground in GROUNDS}
        self.rebuttal_weights = {
            ground: round(clip(1 + model.coefficients.item(column), *REBUTTAL_RANGE), 2)
            for ground, column in cues.items()
            if column
        }
        self.earned = model.weights.earned()
        # A reliable author's weight rests wholly on outcomes, however rare the prior says skill is.
        sure = np.flatnonzero(model.weights.posterior.chance[: len(model.columns.followed)] >= REAL)
        self.earned[sure] = np.eye(len(self.earned))[sure]
        self.placed: dict[tuple[bytes, str], Placed] = {}
        self.questions: dict[int, Floats] = {}  # by leaf: those of its candidates
        self.cues: dict[tuple[str, str], Recalled] = {}
        self.authors: dict[Author, Recalled] = {}

    def of_groups(self, situation: Situation) -> Recalled:
        """How far the prices of such markets have been off."""
        key = situation.question.tobytes(), situation.category
        placed = self.placed.get(key) or self.placed.setdefault(key, self._place(situation))
        tilt = clip(situation.log_odds / TILT_UNIT, -MAX_TILT, MAX_TILT)
        inputs = placed.level + tilt * placed.tilted
        nodes = len(self.model.columns.topics.centres)
        for cell in cells_of(price_range(situation.log_odds), time_range(situation.days_left)):
            inputs[2 * nodes + cell] = placed.tilted[2 * nodes - 1]
        (mean, variance), sizes = self.moments(inputs), abs(inputs)
        chance = min(1.0, float(self.chances.dot(sizes > 0)))
        chief = int((self.prominence * sizes).argmax())
        markets, right, expected = self.records[chief].tolist()
        mean *= abs(mean) >= FAINT
        # Effects that stand in for each other add their variances, but share one market's pull.
        leverage = min(variance, 1 / max(self.model.effects.gram.item(chief, chief), 1e-12))
        return Recalled(
            "manager",
            PRICE,
            self.model.groups.names[chief],
            markets,
            Estimate(mean + 0.0, round(sqrt(variance), 3), round(chance, 2)),
            placed.lesson_ids,
            round(right),
            round(expected, 1),
            mean + 0.0,
            tuple([round(leverage * pull, 4) for pull in placed.pulls]),
        )

    def moments(self, inputs: Floats) -> tuple[float, float]:
        """Of the groups' correction to a market that belongs so far to each."""
        means = self.means.dot(inputs)
        variance = float(self.squares.dot(inputs * inputs) - means.dot(means))
        return round(sum(means.tolist()), 4), max(0.0, variance)

    def of_cue(self, role: str, cue: str) -> Recalled | None:
        """Its `shares` are for one unit of push."""
        model = self.model
        if (role, cue) not in self.cues and (column := model.columns.cues.get(cue)):
            place, weights = column - model.columns.grouped, model.weights
            variance = weights.variance.item(place)
            correction = model.coefficients.item(column) - model.priors.of(cue).mean
            newest = model.by_cue.get(cue, [])[: -CITED - 1 : -1]
            pull = variance / weights.overlap.item(place)
            self.cues[role, cue] = _recalled(
                (role, cue, "this kind of evidence"),
                _estimate(correction, variance, weights.posterior.chance.item(place)),
                model.records[column],
                [(case.filed.lesson_id, pull * each) for case, each in newest],
            )
        return self.cues.get((role, cue))

    def of_author(self, author: Author) -> Recalled | None:
        records = self.model.authors
        if author not in self.authors and (place := records.places.get(author)) is not None:
            slab = self.slab_of(author)
            mean, variance = (each.item() for each in slab.moments())
            self.authors[author] = _recalled(
                (ANALYSTS, AUTHOR + author[1], "this author's calls"),
                _estimate(mean, variance, slab.chance.item()),
                records.sums[place, 2:],
                [(lesson_id, variance * pull) for lesson_id, pull in records.newest[place]],
            )
        return self.authors.get(author)

    def proven(self, inputs: Mapping[int, float]) -> tuple[float, float]:
        """For these inputs by column: the log-odds that rest on outcomes, and their variance."""
        weights = self.model.weights
        places = np.array(list(inputs), np.intp) - self.model.columns.grouped
        pushes = np.array(list(inputs.values()), float) @ self.earned[places]
        mean, variance = pushes @ weights.mean, pushes @ weights.covariance @ pushes
        return round(float(mean), DECIMALS), round(max(0.0, float(variance)), DECIMALS)

    def slab_of(self, author: Author) -> Slabs:
        model = self.model
        slabs, place = model.authors.posterior, model.authors.places[author]
        if column := model.columns.followed.get(author):
            slabs, place = model.weights.posterior, column - model.columns.grouped
        return Slabs(slabs.log_odds[[place]], slabs.centre[[place]], slabs.variance[[place]])

    def _place(self, situation: Situation) -> Placed:
        model, topics = self.model, self.model.columns.topics
        nodes, similarity = len(topics.centres), model.similarity
        leaf, nearness = topics.place_of(situation.question)
        level, tilted = np.zeros((2, len(model.groups.names)))
        path = topics.paths[leaf]
        level[path] = tilted[nodes + path] = 1.0 if similarity == "numbers" else nearness
        # A pattern in the numbers carries to a new topic as far as the lessons span several.
        breadth = clip(2 - 4 * topics.cohesion.item(-1), 0.0, 1.0)
        tilted[2 * nodes - 1] = max(tilted[2 * nodes - 1], breadth)
        if (category := model.columns.categories.get(situation.category)) is not None:
            level[category - len(model.columns.categories)] = 1

        cases = model.by_leaf[leaf][: -CANDIDATES - 1 : -1]
        closeness = np.zeros(len(cases))
        if cases and similarity != "numbers":
            if leaf not in self.questions:
                self.questions[leaf] = np.array([case.question for case, _ in cases])
            closeness += self.questions[leaf] @ situation.question
        if similarity != "text":
            wanted = price_range(situation.log_odds)
            same = [price_range(case.log_odds.item(0)) == wanted for case, _ in cases]
            closeness += SAME_RANGE * np.array(same)
        nearest = [cases[row] for row in np.argsort(-closeness, kind="stable")[:CITED].tolist()]
        ids = tuple(case.filed.lesson_id for case, _ in nearest)
        return Placed(level, tilted, ids, tuple(pull for _, pull in nearest))


def _estimate(mean: float, variance: float, chance: float) -> Estimate:
    return Estimate(round(mean, DECIMALS), round(sqrt(variance), 4), round(chance, 4))


def _recalled(
    names: tuple[str, str, str],
    estimate: Estimate,
    record: Floats,
    cited: Sequence[tuple[str, float]],
) -> Recalled:
    markets, right, expected = record.tolist()
    ids, shares = tuple(each for each, _ in cited), tuple(round(each, 4) for _, each in cited)
    return Recalled(*names, markets, estimate, ids, round(right), round(expected, 1), 0.0, shares)
