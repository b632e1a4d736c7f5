"""An experiment as users read it."""

from typing import Literal

from pydantic import BaseModel

from swarmdesk.engine.analysis.significance import Reading
from swarmdesk.engine.config.recipe import Provenance

Interval = tuple[float, float]
# `same`: no run differed on the metric. `unknown`: there is too little for an interval.
Verdict = Literal["higher", "lower", "unclear", "same", "unknown"]


class RunResult(BaseModel, frozen=True):
    seed: int
    digest: str  # `simulate` or `backtest` gives the same for these settings and this seed
    values: dict[str, float | None]


class ArmResult(BaseModel, frozen=True):
    name: str
    changes: dict[str, object]  # its value of each setting in which the arms differ
    values: dict[str, float | None]  # of every metric
    intervals: dict[str, Interval | None]  # 95%, for the metrics compared; not corrected
    runs: list[RunResult]


class Comparison(BaseModel, frozen=True):
    arm: str
    baseline: str
    metric: str
    difference: float | None  # the arm less the baseline
    interval: Interval | None  # all of an experiment's hold together, 95% of the time
    pairs: int  # the seeds, or on a pack the events, behind it
    verdict: Verdict


class HoldoutArm(BaseModel, frozen=True):
    name: str
    in_sample: dict[str, float | None]  # by metric
    out_of_sample: dict[str, float | None]


class HoldoutResult(BaseModel, frozen=True):
    value: float | None
    interval: Interval | None
    events: int
    verdict: Reading  # against no profit, or against the market's price


class Holdout(BaseModel, frozen=True):
    split_at: str  # the last tick in sample
    metric: str  # by which the best is chosen
    tries: int
    method: str  # by which the in-sample interval allows for the tries
    arms: list[HoldoutArm]
    best: str | None  # in sample; None if all tie
    in_sample: HoldoutResult | None  # these two are the best arm's
    out_of_sample: HoldoutResult | None


class Experiment(BaseModel, frozen=True):
    """An experiment's arms, and their differences from the first."""

    experiment_id: str
    status: Literal["running", "interrupted", "done"]
    started_at: str
    world: str
    source: str
    seeds: list[int]
    metrics: list[str]
    unit: Literal["seed", "event"]  # what the intervals treat as independent
    runs_done: int
    runs_planned: int
    arm_names: list[str]  # the first is the baseline
    arms: list[ArmResult] = []  # these two are empty until it is done
    comparisons: list[Comparison] = []
    holdout: Holdout | None = None  # on a pack
    provenance: Provenance | None = None  # of that pack


def figure(metric: str, value: float | None, signed: bool = False) -> str:
    """A metric's value in its usual form."""
    if value is None:
        return "–"
    sign = "-" if value < 0 else "+" if value and (signed or metric == "skill") else ""
    forms = {
        "skill": "{:.2%}",
        "completeness": "{:.1%}",
        "pnl": "${:,.0f}",
        "fees": "${:,.2f}",
        "trades": "{:,.1f}",
    }
    text = forms.get(metric, "{:.4f}").format(abs(value))
    return sign + (text.removesuffix(".0") if metric == "trades" else text)


def figure_within(
    metric: str, value: float | None, interval: Interval | None, signed: bool = False
) -> str:
    text = figure(metric, value, signed)
    if interval is None:
        return text
    return f"{text} ({' to '.join(figure(metric, end, signed) for end in interval)})"
