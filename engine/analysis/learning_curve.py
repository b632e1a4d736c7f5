"""How a run fared as its markets resolved, beside the same desk with memory off."""

from bisect import bisect_right
from collections import defaultdict

import numpy as np
from pydantic import BaseModel

from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Floats
from swarmdesk.engine.store import reader
from swarmdesk.market.money import units

MILESTONES = 20


class Standing(BaseModel, frozen=True):
    """From the start of a run to a milestone."""

    skill: float | None
    pnl: float


class Milestone(BaseModel, frozen=True):
    time: str
    markets: int  # resolved and scored by then
    desk: Standing
    control: Standing


class LearningCurve(BaseModel, frozen=True):
    """The control had the same seed, and so the same markets, news and outcomes."""

    control_run_id: str
    milestones: list[Milestone]


def learning_curve(history: History) -> LearningCurve | None:
    """None without a control. A fork has none: its parent's had other settings."""
    run = history.run
    control = reader.run_by_id(run.recipe["control"]) if run.recipe.get("control") else None
    if run.parent or not control or control.pruned or not history.results:
        return None
    clock, other = list(history.equity), History(control)
    times = sorted({clock[(len(clock) * n - 1) // MILESTONES] for n in range(1, MILESTONES + 1)})
    ends = sorted(history.resolutions[each].known_at for each in history.results)
    standings = zip(times, _standings(history, times), _standings(other, times), strict=True)
    milestones = [
        Milestone(time=iso(time), markets=bisect_right(ends, time), desk=desk, control=without)
        for time, desk, without in standings
    ]
    return LearningCurve(control_run_id=control.run_id, milestones=milestones)


def _standings(history: History, times: list[Time]) -> list[Standing]:
    stated = defaultdict[str, list[tuple[float, float]]](list)
    for forecast in history.forecasts:
        stated[forecast.market_id].append((forecast.probability, forecast.price))
    errors: Floats = np.zeros((len(times) + 1, 2))
    for market_id, result in history.results.items():
        place = np.searchsorted(times, history.resolutions[market_id].known_at)
        errors[place] += ((np.array(stated[market_id]) - result.outcome) ** 2).mean(axis=0)
    return [
        Standing(
            skill=1 - ours / theirs if theirs else None,
            pnl=units(history.equity[time] - history.bankroll),
        )
        for time, (ours, theirs) in zip(times, errors.cumsum(axis=0).tolist(), strict=False)
    ]
