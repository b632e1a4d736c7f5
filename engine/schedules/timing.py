"""When a schedule's slots fall due."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC
from itertools import count
from zoneinfo import ZoneInfo

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, HOUR, Time, from_datetime, to_datetime, zone_named
from swarmdesk.engine.schedules.tables import ScheduleRow

UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY}
LONGEST = 3_650 * DAY
WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def trigger_of(schedule: ScheduleRow) -> BaseTrigger:
    """An interval's first slot is due at once."""
    if (schedule.every is None) == (schedule.cron is None):
        raise InputError("A schedule needs either --every, such as 1h, or --cron, and not both.")
    zone = zone_named(schedule.timezone)
    if schedule.cron is not None:
        return _cron(schedule.cron, zone)
    start = to_datetime(schedule.created_at)
    return IntervalTrigger(seconds=seconds_in(schedule.every or ""), start_date=start, timezone=UTC)


def slots_from(schedule: ScheduleRow, start: Time) -> Iterator[Time]:
    trigger = trigger_of(schedule)
    hourly = schedule.cron is not None and schedule.cron.split()[1].startswith("*")
    while (due := trigger.get_next_fire_time(None, to_datetime(start))) is not None:
        if schedule.every is not None:  # counting is far faster, after months of being down
            yield from count(from_datetime(due), seconds_in(schedule.every))
        if hourly or not due.fold:  # when clocks go back, a time of day comes twice
            yield from_datetime(due)
        start = max(start, from_datetime(due)) + 1


def seconds_in(every: str, flag: str = "--every") -> int:
    match = re.fullmatch(r"(\d{1,10}(?:\.\d+)?) ?([smhd])", every.strip().lower())
    seconds = round(float(match[1]) * UNITS[match[2]]) if match else 0
    if not 1 <= seconds <= LONGEST:
        raise InputError(
            f"{flag} takes a number and s, m, h or d, from 1s to {LONGEST // DAY}d, not {every!r}."
        )
    return seconds


def _cron(expression: str, zone: ZoneInfo) -> BaseTrigger:
    """As cron reads it, which APScheduler does not: it is given plain lists of numbers."""
    try:
        if len(parts := expression.lower().split()) != 5:
            raise ValueError("it needs five fields: minute, hour, day, month and weekday")
        minute, hour, day, month, weekday = parts
        clock = {
            "minute": _listed(minute, "minutes", 0, 59),
            "hour": _listed(hour, "hours", 0, 23),
            "month": _listed(month, "months", 1, 12, MONTHS),
        }
        weekdays = _listed(weekday.replace("-sun", "-7"), "weekdays", 0, 7, WEEKDAYS).split(",")
        days = {
            "day": ",".join(
                each if each == "last" else _listed(each, "days", 1, 31) for each in day.split(",")
            ),
            "day_of_week": ",".join(WEEKDAYS[int(each) % 7] for each in weekdays),
        }
        either = not day.startswith("*") and not weekday.startswith("*")
        choices = [{name: value} for name, value in days.items()] if either else [days]
        return OrTrigger([CronTrigger(timezone=zone, **clock, **choice) for choice in choices])
    except ValueError as error:
        raise InputError(f"--cron {expression!r}: {error}.") from error


def _listed(field: str, what: str, low: int, high: int, names: Sequence[str] = ()) -> str:
    """Every value of a field such as `jan-dec/3` or `0,30-59/10`."""
    numbered = field.replace("*", f"{low}-{high}")
    for number, name in enumerate(names, low):
        numbered = numbered.replace(name, str(number))
    values: list[int] = []
    for part in numbered.split(","):
        match = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?(?:/(\d{1,4}))?", part)
        first, last = (int(match[1]), int(match[2] or high)) if match else (high, low)
        if not match or not low <= first <= last <= high:
            raise ValueError(f"{field!r} is no list of {what}, from {low} to {high}")
        if not 1 <= (step := int(match[3] or 1)) <= high - low + 1:
            raise ValueError(f"a step of {step} does not fit in the {what}; try --every")
        values += range(first, last + 1, step) if match[2] or match[3] else [first]
    return ",".join(map(str, values))
