"""The one model behind every forecast: a Bayesian logistic regression, with the price as offset.

Each market's log-likelihood is taken to second order where the fit stood when it came in, so a
refit costs the same however many markets there are. Now and then all are taken in afresh.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from swarmdesk.memory import authors
from swarmdesk.memory.authors import Authors
from swarmdesk.memory.cases import Case, Floats, retire_old_calls
from swarmdesk.memory.design import MAX_CATEGORIES, Author, Columns, Design, groups_of, lay_out
from swarmdesk.memory.posterior import Effects, Slabs, Weights
from swarmdesk.memory.priors import Priors
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.topics import Topics, find_topics

HALF_LIFE = 3_000  # markets
NEWTON_STEPS = 3
LONGEST_STEP = 2.0  # in log-odds: at a long shot's price, a full step would overshoot
SHARED = 0.75
SWEEPS, REFINEMENTS = 3, 3
RECENT = 200  # markets, from which a cue's newest are cited
DECIMALS = 6  # so that a processor's last digit does not show in a forecast


class Model:
    def __init__(
        self,
        cases: Sequence[Case],
        settings: MemorySettings,
        priors: Priors,
        followed: Mapping[Author, float],
        topics: Topics | None = None,
    ) -> None:
        self.priors, self.openness, self.similarity = priors, settings.openness, settings.similarity
        retire_old_calls(cases)
        questions = {case.filed.question: case.question for case in cases}
        topics = topics or find_topics(questions, split=settings.similarity != "numbers")
        common = Counter(case.category for case in cases if case.category)
        categories = {name: n for n, (name, _) in enumerate(common.most_common(MAX_CATEGORIES))}
        self.columns = Columns(topics, categories if len(categories) > 1 else {}, followed)
        self.groups = groups_of(self.columns, settings.similarity)

        design, weights = lay_out(cases, self.columns), _faded(cases)
        self.authors = Authors()
        self.authors.add(cases, weights, design.first, np.zeros(len(design.case)))
        self.authors.judge(settings.openness)
        fitted, self.coefficients = design.offsets, np.zeros(0)
        for _ in range(NEWTON_STEPS):
            step = design.offsets + design.inputs @ self._coefficients() - fitted
            fitted = fitted + step.clip(-LONGEST_STEP, LONGEST_STEP)
            self.gram, self.shift, self.spread = _likelihood(design, weights, fitted)
            self._solve()
        self.records, self.authors = np.zeros((0, 3)), Authors()
        self.by_leaf: list[list[tuple[Case, float]]] = [[] for _ in topics.paths]
        self.by_cue: dict[str, list[tuple[Case, float]]] = {}
        self.markets = self.fitted_afresh = len(cases)
        self._keep_records(cases, design, weights)

    def add(self, cases: Sequence[Case]) -> None:
        design, weights = lay_out(cases, self.columns), _faded(cases)
        step = design.inputs @ self._coefficients()
        gram, shift, spread = _likelihood(design, weights, design.offsets + step)
        kept, new = 0.5 ** (len(cases) / HALF_LIFE), (0, len(shift) - len(self.shift))
        self.gram = kept * np.pad(self.gram, new) + gram
        self.shift = kept * np.pad(self.shift, new) + shift
        self.spread = kept * np.pad(self.spread, new) + spread
        self.markets += len(cases)
        self._keep_records(cases, design, weights)
        self._solve()

    def _coefficients(self) -> Floats:
        """By column. A cue that is new has its prior."""
        grouped = self.columns.grouped
        known = self.coefficients if len(self.coefficients) else np.zeros(grouped)
        new = self.columns.names()[len(known) - grouped :]
        means = [self.priors.of(cue).mean if cue in self.columns.cues else 0.0 for cue in new]
        return np.concatenate([known, means])

    def _prior(self) -> Slabs:
        mean, chance, width = np.array([*map(self.priors.of, self.columns.cues)]).reshape(-1, 3).T
        odds = [self.authors.prior[self.authors.places[each]] for each in self.columns.followed]
        return Slabs(
            np.r_[odds, logit(chance)],
            np.r_[np.zeros(len(odds)), mean / chance],
            np.r_[np.full(len(odds), authors.WIDTH), width] ** 2,
        )

    def _solve(self) -> None:
        """The groups and the other weights in turn, each given what the other explains."""
        cut, members = self.columns.grouped, self.groups.members
        across, told = members.T @ self.gram[:cut, cut:], self.gram.diagonal()[cut:]
        overlap = (self.spread[cut:] / np.maximum(told, 1e-12)).clip(0.02, 1)
        self.weights = Weights(self._prior(), self.gram[cut:, cut:], overlap)
        self.effects = Effects(
            members.T @ self.gram[:cut, :cut] @ members,
            self.groups.log_priors,
            self.groups.widths,
            self.priors.of_groups(self.openness),
        )
        mean, shift = self._coefficients()[cut:], members.T @ self.shift[:cut]
        for _ in range(SWEEPS):
            self.effects.refine(shift - across @ mean)
            self.weights.refine(self.shift[cut:] - self.effects.mean @ across, REFINEMENTS)
            mean = self.weights.mean
        self.coefficients = np.r_[members @ self.effects.mean, mean].round(DECIMALS)

    def _keep_records(self, cases: Sequence[Case], design: Design, weights: Floats) -> None:
        coefficients, cut = self._coefficients(), self.columns.grouped
        by_groups = design.inputs @ np.r_[coefficients[:cut], np.zeros(len(coefficients) - cut)]
        self.authors.add(cases, weights, design.first, by_groups)
        self.worth_following = self.authors.judge(self.openness)
        new = len(self.columns) - len(self.records)
        self.records = np.pad(self.records, ((0, new), (0, 0))) + _records(design)

        errors = design.outcomes - expit(design.offsets + design.inputs @ coefficients)
        pulls = weights[design.case] * design.share * errors
        totals = np.add.reduceat(pulls, design.first).tolist()
        for case, leaf, pull in zip(cases, design.leaves.tolist(), totals, strict=True):
            self.by_leaf[leaf].append((case, pull))
        for case, start in zip(cases[-RECENT:], design.first[-RECENT:].tolist(), strict=True):
            by_cue = case.inputs @ pulls[start : start + len(case.log_odds)]
            for cue, pull in zip(case.cues, by_cue.tolist(), strict=True):
                self.by_cue.setdefault(cue, []).append((case, pull))


def _faded(cases: Sequence[Case]) -> Floats:
    ages = np.arange(len(cases))[::-1]
    return np.asarray([case.weight for case in cases] * 0.5 ** (ages / HALF_LIFE))


def _likelihood(design: Design, weights: Floats, fitted: Floats) -> tuple[Floats, Floats, Floats]:
    """Its gram and shift. Also the variance of each column's score, given that the decisions on a
    market mostly share one surprise, and taking the worst case for the rest."""
    chance, inputs = expit(fitted), design.inputs
    variance, weight = chance * (1 - chance), weights[design.case] * design.share
    working = variance * (fitted - design.offsets) + design.outcomes - chance
    gram = (inputs.T @ (inputs * (weight * variance)[:, None]).tocsr()).toarray()
    rows = len(design.case)
    by_case = csr_array(
        (design.share * np.sqrt(variance), np.arange(rows), np.r_[design.first, rows])
    )
    spread = SHARED * (by_case @ inputs) ** 2 + (1 - SHARED) * (by_case @ abs(inputs)) ** 2
    return gram, (weight * working) @ inputs, weights @ spread


def _records(design: Design) -> Floats:
    """By column: the markets that it showed in, how many of them went its way, and how many the
    prices implied. Each counts as it stood when the column first showed."""
    entries, columns = design.inputs.tocoo(), design.inputs.shape[1]
    _, firsts = np.unique(design.case[entries.row] * columns + entries.col, return_index=True)
    row, column, sign = entries.row[firsts], entries.col[firsts], np.sign(entries.data[firsts])
    right = np.where(sign > 0, design.outcomes[row], 1 - design.outcomes[row])
    counts = (np.ones(len(row)), right, expit(sign * design.log_odds[row]))
    return np.stack([np.bincount(column, each, columns) for each in counts], axis=1)
