"""A pack split in time: the arm that was best before the split, and what it did afterwards."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from scipy import stats

from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.scoring import Floats
from swarmdesk.engine.analysis.significance import reading
from swarmdesk.engine.experiments.inference import ALPHA, OverEvents, by_event
from swarmdesk.engine.experiments.metrics import METRICS, optional, values_of
from swarmdesk.engine.experiments.plan import Plan
from swarmdesk.engine.experiments.results import Holdout, HoldoutArm, HoldoutResult
from swarmdesk.engine.experiments.tallies import Tally
from swarmdesk.engine.experiments.trials import Trial
from swarmdesk.engine.worlds.recorded import RecordedWorld
from swarmdesk.engine.worlds.world import World

IN_SAMPLE = 0.7  # of the quotes that can be traded, each market weighing the same
SPLIT_METRICS = ("pnl", "skill", "brier", "market_brier", "trades", "fees")


def split_time(world: World, score_from: Time | None) -> Time | None:
    """The last tick in sample. By quotes, since a pack's outcomes may trail long after them."""
    if not isinstance(world, RecordedWorld) or world.prices is None:
        return None
    clock, prices = world.clock, world.prices
    first = bisect_left(clock, score_from or 0)
    low, high = prices.known_by(clock[first] - world.planned_step), prices.known_by(clock[-1])
    if first >= len(clock) - 1 or low >= high:
        return None
    markets = prices.market[low:high]
    weights = np.cumsum(1 / np.bincount(markets)[markets])
    time = prices.time.item(low + int(weights.searchsorted(IN_SAMPLE * weights[-1])))
    return clock[min(max(first, bisect_right(clock, time) - 1), len(clock) - 2)]


def hold_out(plan: Plan, trials: Sequence[Sequence[Trial]], split: Time) -> Holdout:
    early = by_event([[trial.early for trial in row] for row in trials])
    late = by_event([[trial.late for trial in row] for row in trials])
    scores = [
        name
        for name in ("skill", "brier")
        if name in plan.metrics and not np.isnan(METRICS[name].of(early.sum(axis=1))).all()
    ]
    metric = scores[0] if scores and "pnl" not in plan.metrics else "pnl"
    merit = METRICS[metric].of(early.sum(axis=1)) * (-1 if metric == "brier" else 1)
    best, tries = int(np.nanargmax(merit)), len(plan.arms)
    tied = bool((merit == merit[best]).all())
    return Holdout(
        split_at=iso(split),
        metric=metric,
        tries=tries,
        method="Bonferroni",
        arms=[
            HoldoutArm(name=arm.name, in_sample=_values(before), out_of_sample=_values(after))
            for arm, before, after in zip(plan.arms, early, late, strict=True)
        ],
        best=None if tied else plan.arms[best].name,
        in_sample=None if tied else _result(early[best], metric, ALPHA / tries),
        # It was chosen before any of this was known, so this is a single test.
        out_of_sample=None if tied else _result(late[best], metric, ALPHA),
    )


def _values(tallies: Floats) -> dict[str, float | None]:
    values = values_of(tallies.sum(axis=0))
    return {name: values[name] for name in SPLIT_METRICS}


def _result(tallies: Floats, metric: str, alpha: float) -> HoldoutResult:
    value, interval, events = OverEvents(tallies[None]).estimate(METRICS[metric], 0, None, alpha)
    if value is None or interval is None:
        value = optional(METRICS[metric].of(tallies.sum(axis=0)))
        return HoldoutResult(value=value, interval=None, events=events, verdict="few")
    if metric == "pnl":  # to a bootstrap, long shots that happened never to come in have no risk
        reach = stats.norm.isf(alpha / 2) * np.sqrt(Tally(*tallies.sum(axis=0)).variance)
        interval = min(interval[0], float(value - reach)), interval[1]
    # A Brier score has no zero to beat, so it is judged by the skill.
    verdict = _result(tallies, "skill", alpha).verdict if metric == "brier" else None
    return HoldoutResult(
        value=value, interval=interval, events=events, verdict=verdict or reading(interval, events)
    )
