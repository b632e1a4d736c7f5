"""How has a schedule done, and is it getting better?"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel

from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import (
    Floats,
    errors_by_event,
    interval,
    resampled_sums,
    tabulate,
)
from swarmdesk.engine.analysis.summary import summarise
from swarmdesk.engine.analysis.telling import is_desk, strategy_label
from swarmdesk.engine.schedules.registry import Schedule, find_schedule, is_what_if, view_schedule
from swarmdesk.engine.schedules.slots import schedule_history
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.tables import RunRow

FEWEST = 5  # runs or events, for an interval over them


class ScheduledRun(BaseModel, frozen=True):
    slot: str  # its latest
    run_id: str
    seed: int
    ticks: int
    pnl: float
    scored: int
    skill: float | None
    lessons: int


class Pooled(BaseModel, frozen=True):
    value: float
    interval: tuple[float, float] | None


class ScheduleReport(BaseModel, frozen=True):
    """A schedule's pooled skill, and its trend."""

    schedule: Schedule
    slots: dict[str, int]  # by status
    runs: list[ScheduledRun]  # oldest first
    pnl: float
    lessons: int
    unit: Literal["runs", "events"]  # what the intervals resample
    units: int
    skill: Pooled | None
    earlier_skill: Pooled | None  # over the first half of the units
    later_skill: Pooled | None
    change: Pooled | None  # later less earlier
    trend: Literal["better", "worse", "no clear change", "too early to tell", "never scored"]
    strategy: str | None = None  # of its latest run, unless that is the desk


def schedule_report(name: str) -> ScheduleReport:
    """How a schedule has done, and whether it is getting better."""
    schedule, history = find_schedule(name), schedule_history(name)
    slots = {slot.run_id: slot.slot for slot in history if slot.run_id and slot.status == "done"}
    rows = [row for run_id in slots if (row := reader.run_by_id(run_id))]
    if schedule.watch:  # a run that took another's place has played all of its polls again
        rows = rows[-1:]
    runs = [ScheduledRun(slot=slots[row.run_id], **dict(summarise(row))) for row in rows]
    errors_of = _errors_by_event if schedule.long_lived else _errors_of_run
    errors = np.array([pair for row in rows for pair in errors_of(row)]).reshape(-1, 2).T
    earlier, later = np.array_split(errors, 2, axis=1)
    change = _change(earlier, later)
    low, high = change.interval if change and change.interval else (None, 0.0)
    latest = summarise(rows[-1]) if rows else None
    return ScheduleReport(
        strategy=strategy_label(latest) if latest and not is_desk(latest) else None,
        schedule=view_schedule(schedule),
        slots=Counter(slot.status for slot in history),
        runs=runs,
        pnl=round(sum(run.pnl for run in runs), 6),
        lessons=sum(run.lessons for run in runs),
        unit="events" if schedule.long_lived else "runs",
        units=errors.shape[1],
        skill=_skill(errors),
        earlier_skill=_skill(earlier),
        later_skill=_skill(later),
        change=change,
        trend="never scored"
        if is_what_if(schedule)
        else "too early to tell"
        if low is None
        else "better"
        if low > 0
        else "worse"
        if high < 0
        else "no clear change",
    )


def _errors_of_run(run: RunRow) -> Iterator[tuple[float, float]]:
    """The desk's squared errors and the market's, summed over the scored markets."""
    summary = summarise(run)
    if summary.brier is not None and summary.market_brier:
        yield summary.brier * summary.scored, summary.market_brier * summary.scored


def _errors_by_event(run: RunRow) -> Iterator[tuple[float, float]]:
    history, forecasts = History(run), defaultdict(list)
    for forecast in history.forecasts:  # in order of time, and so the events are too
        if result := history.results.get(forecast.market_id):
            forecasts[result.event].append(forecast)
    for of_event in forecasts.values():
        ours, theirs = errors_by_event(tabulate(of_event, history.results))[:, 0]
        if theirs:
            yield ours, theirs


def _skill(errors: Floats) -> Pooled | None:
    if not errors.size:
        return None
    ours, theirs = errors.sum(axis=1)
    enough = errors.shape[1] >= FEWEST
    return Pooled(value=1 - ours / theirs, interval=interval(_skills(errors)) if enough else None)


def _change(earlier: Floats, later: Floats) -> Pooled | None:
    before, after = _skill(earlier), _skill(later)
    if not before or not after:
        return None
    bounds = None
    if before.interval and after.interval:  # reversed, since both draw on the same stream
        bounds = interval(_skills(later) - _skills(earlier)[::-1])
    return Pooled(value=after.value - before.value, interval=bounds)


def _skills(errors: Floats) -> Floats:
    ours, theirs = resampled_sums(errors)
    return np.asarray(1 - ours / theirs)
