"""How has a schedule done, and is it getting better?"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import (
    Floats,
    Sample,
    could_be_luck,
    errors_by_event,
    interval,
    resampled_sums,
    tabulate,
)
from swarmdesk.engine.analysis.significance import Reading, reading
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
    events: int = 0  # scored, in all its runs
    verdict: Reading | None = None  # on `skill`, by the rule of a run's summary


class _Unit(NamedTuple):
    """A run or an event: what the intervals resample."""

    ours: float  # squared errors, summed over its scored markets
    theirs: float
    events: int
    sample: Callable[[], Sample]  # read only if there is a gain to doubt


def schedule_report(name: str) -> ScheduleReport:
    """How a schedule has done, and whether it is getting better."""
    schedule, history = find_schedule(name), schedule_history(name)
    slots = {slot.run_id: slot.slot for slot in history if slot.run_id and slot.status == "done"}
    rows = [row for run_id in slots if (row := reader.run_by_id(run_id))]
    if schedule.watch:  # a run that took another's place has played all of its polls again
        rows = rows[-1:]
    runs = [ScheduledRun(slot=slots[row.run_id], **dict(summarise(row))) for row in rows]
    units_of = _events if schedule.long_lived else _whole_run
    units = [unit for row in rows for unit in units_of(row)]
    half = (len(units) + 1) // 2
    skill, earlier, later = _skill(units), _skill(units[:half]), _skill(units[half:])
    change = _change(units[:half], units[half:]) if earlier and later else None
    events = sum(unit.events for unit in units)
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
        units=len(units),
        events=events,
        skill=skill,
        verdict=skill and (reading(skill.interval, events) if skill.interval else "few"),
        earlier_skill=earlier,
        later_skill=later,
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


def _whole_run(run: RunRow) -> Iterator[_Unit]:
    @cache
    def sample() -> Sample:  # of a pruned run, the decisions that it has kept
        history = History(run)
        return tabulate(history.forecasts, history.results)

    summary = summarise(run)
    if summary.brier is not None and summary.market_brier:
        ours, theirs = summary.brier * summary.scored, summary.market_brier * summary.scored
        yield _Unit(ours, theirs, summary.scored_events, sample)


def _events(run: RunRow) -> Iterator[_Unit]:
    history, forecasts = History(run), defaultdict(list)
    for forecast in history.forecasts:  # in order of time, and so the events are too
        if result := history.results.get(forecast.market_id):
            forecasts[result.event].append(forecast)
    for of_event in forecasts.values():
        sample = cache(partial(tabulate, of_event, history.results))
        ours, theirs = errors_by_event(sample())[:, 0]
        if theirs:
            yield _Unit(ours, theirs, 1, sample)


def _skill(units: Sequence[_Unit]) -> Pooled | None:
    if not units:
        return None
    if len(units) < FEWEST:
        return Pooled(value=_pooled(units), interval=None)
    low, high = interval(_resampled(units))
    if low > 0 and _could_be_luck([unit.sample() for unit in units]):
        low = 0.0
    return Pooled(value=_pooled(units), interval=(low, high))


def _could_be_luck(samples: Sequence[Sample]) -> bool:
    firsts = np.cumsum([0, *(each.event.max(initial=0) + 1 for each in samples)])
    columns = [
        (
            each.weight * (each.probability - each.price),
            each.price,
            each.outcome,
            each.event + first,
        )
        for each, first in zip(samples, firsts, strict=False)
    ]
    stakes, price, outcome, event = map(np.concatenate, zip(*columns, strict=True))
    return not len(stakes) or could_be_luck(stakes, price, outcome, event)


def _change(earlier: Sequence[_Unit], later: Sequence[_Unit]) -> Pooled:
    bounds = None
    if len(later) >= FEWEST:  # reversed, since both draw on the same stream
        bounds = interval(_resampled(later) - _resampled(earlier)[::-1])
    return Pooled(value=_pooled(later) - _pooled(earlier), interval=bounds)


def _pooled(units: Sequence[_Unit]) -> float:
    return 1 - sum(unit.ours for unit in units) / sum(unit.theirs for unit in units)


def _resampled(units: Sequence[_Unit]) -> Floats:
    ours, theirs = resampled_sums(np.array([(unit.ours, unit.theirs) for unit in units]).T)
    return np.asarray(1 - ours / theirs)
