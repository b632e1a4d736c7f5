"""From trials to paired differences, with intervals that hold together (Bonferroni)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import stats

from swarmdesk.core.streams import stream
from swarmdesk.engine.analysis.scoring import Floats
from swarmdesk.engine.config.changes import differences
from swarmdesk.engine.experiments.metrics import METRICS, Metric, optional, totals_of, values_of
from swarmdesk.engine.experiments.plan import Plan
from swarmdesk.engine.experiments.results import (
    ArmResult,
    Comparison,
    Interval,
    RunResult,
    Verdict,
)
from swarmdesk.engine.experiments.tallies import Tally
from swarmdesk.engine.experiments.trials import Trial

ALPHA = 0.05
RESAMPLES = 10_000
BATCH = 250


class Estimate(NamedTuple):
    value: float | None
    interval: Interval | None
    pairs: int


@dataclass
class OverSeeds:
    """Each seed is a world of its own: Student's t on the paired differences."""

    totals: Floats  # by arm, seed and field

    def estimate(self, metric: Metric, arm: int, baseline: int | None, alpha: float) -> Estimate:
        values = _contrast(metric.of(self.totals), arm, baseline)
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return Estimate(float(values[0]) if len(values) else None, None, len(values))
        mean = float(values.mean())
        reach = float(stats.t.isf(alpha / 2, len(values) - 1) * stats.sem(values))
        return Estimate(mean, (mean - reach, mean + reach), len(values))


@dataclass
class OverEvents:
    """A pack's outcomes are the same under every seed, so only its events are independent."""

    tallies: Floats  # by arm, event and field, averaged over seeds

    def estimate(self, metric: Metric, arm: int, baseline: int | None, alpha: float) -> Estimate:
        value = optional(_contrast(metric.of(self.tallies.sum(axis=1)), arm, baseline))
        top, bottom = metric.parts(self.tallies[[arm, arm if baseline is None else baseline]])
        count = int(np.count_nonzero((top if bottom is None else bottom).any(axis=0)))
        if value is None or count < 2:
            return Estimate(value, None, count)
        resampled = _contrast(metric.of(self._resampled), arm, baseline)
        # Percentiles follow a skew but are too narrow on few events, and t the other way round.
        low, high = np.nanquantile(resampled, [alpha / 2, 1 - alpha / 2])
        spread = np.nanstd(resampled) * np.sqrt(count / (count - 1))
        reach = stats.t.isf(alpha / 2, count - 1) * spread
        ends = float(min(low, value - reach)), float(max(high, value + reach))
        return Estimate(value, ends, count)

    @cached_property
    def _resampled(self) -> Floats:
        """Totals by arm, resample and field. Every arm gets the same resamples."""
        events = self.tallies.shape[1]

        def totals(drawn: Floats, axis: int) -> Floats:
            uses = [np.bincount(row, minlength=events) for row in np.atleast_2d(drawn)]
            # Not `@`: BLAS would make the last digits depend on the number of threads.
            found = np.einsum("re,aef->afr", np.array(uses, float), self.tallies)
            return np.asarray(found if drawn.ndim > 1 else found[..., 0])

        found = stats.bootstrap(
            (np.arange(events),),
            totals,
            vectorized=True,
            method="percentile",
            n_resamples=RESAMPLES,
            batch=BATCH,
            rng=stream(0, "experiment.bootstrap"),
        )
        return np.moveaxis(np.asarray(found.bootstrap_distribution), 1, 2)


def analyse(
    plan: Plan, trials: Sequence[Sequence[Trial]]
) -> tuple[list[ArmResult], list[Comparison]]:
    """`trials` go by arm, then by seed."""
    totals = np.array([[totals_of(trial) for trial in row] for row in trials])
    events = [[trial.events for trial in row] for row in trials]
    sample = OverSeeds(totals) if plan.simulated else OverEvents(by_event(events))
    arms = []
    for number, (arm, changes) in enumerate(zip(plan.arms, _changes(plan), strict=True)):
        found = {name: sample.estimate(each, number, None, ALPHA) for name, each in METRICS.items()}
        runs = zip(plan.seeds, trials[number], totals[number], strict=True)
        arms.append(
            ArmResult(
                name=arm.name,
                changes=changes,
                values={name: estimate.value for name, estimate in found.items()},
                intervals={name: found[name].interval for name in plan.metrics},
                runs=[
                    RunResult(seed=seed, digest=trial.digest, values=values_of(total))
                    for seed, trial, total in runs
                ],
            )
        )
    alpha = ALPHA / ((len(arms) - 1) * len(plan.metrics))
    comparisons = [
        _comparison(arms[number], arms[0], name, sample.estimate(METRICS[name], number, 0, alpha))
        for number in range(1, len(arms))
        for name in plan.metrics
    ]
    return arms, comparisons


def _comparison(arm: ArmResult, baseline: ArmResult, metric: str, found: Estimate) -> Comparison:
    ours, theirs = ([run.values[metric] for run in each.runs] for each in (arm, baseline))
    verdict: Verdict = "unknown"
    if found.value is not None and ours == theirs:
        verdict = "same"
    elif found.interval:
        low, high = found.interval
        verdict = "higher" if low > 0 else "lower" if high < 0 else "unclear"
    return Comparison(
        arm=arm.name,
        baseline=baseline.name,
        metric=metric,
        difference=found.value,
        interval=found.interval,
        pairs=found.pairs,
        verdict=verdict,
    )


def _contrast(by_arm: Floats, arm: int, baseline: int | None) -> Floats:
    return np.asarray(by_arm[arm] - (0 if baseline is None else by_arm[baseline]))


def by_event(runs: Sequence[Sequence[Mapping[str, Tally]]]) -> Floats:
    """From tallies by arm and seed, to their means by arm, event and field."""
    events = sorted({event for row in runs for run in row for event in run}) or [""]
    return np.array(
        [np.mean([[run.get(event, Tally()) for event in events] for run in row], 0) for row in runs]
    )


def _changes(plan: Plan) -> list[dict[str, object]]:
    first = plan.arms[0].recipe.settings
    found = [list(differences(first, arm.recipe.settings)) for arm in plan.arms]
    baseline = {key: before for changes in found for key, before, _ in changes}
    return [baseline | {key: after for key, _, after in changes} for changes in found]
