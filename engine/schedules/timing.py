"""When a schedule's slots fall due."""

import re
from collections.abc import Iterator
from datetime import UTC
from itertools import count
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, HOUR, Time, from_datetime, to_datetime
from swarmdesk.engine.schedules.tables import ScheduleRow

UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY}
LONGEST = 3_650 * DAY
WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def trigger_of(schedule: ScheduleRow) -> BaseTrigger:
    """An interval's first slot is due at once."""
    if (schedule.every is None) == (schedule.cron is None):
        raise InputError("A schedule needs either --every, such as 1h, or --cron, and not both.")
    zone = _zone(schedule.timezone)
    if schedule.cron is not None:
        return _cron(schedule.cron, zone)
    start = to_datetime(schedule.created_at)
    return IntervalTrigger(seconds=_seconds(schedule.every or ""), start_date=start, timezone=UTC)


def slots_from(schedule: ScheduleRow, start: Time) -> Iterator[Time]:
    trigger = trigger_of(schedule)
    hourly = schedule.cron is not None and schedule.cron.split()[1].startswith("*")
    while (due := trigger.get_next_fire_time(None, to_datetime(start))) is not None:
        if schedule.every is not None:  # counting is far faster, after months of being down
            yield from count(from_datetime(due), _seconds(schedule.every))
        if hourly or not due.fold:  # when clocks go back, a time of day comes twice
            yield from_datetime(due)
        start = max(start, from_datetime(due)) + 1


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"--timezone takes a name such as Europe/Paris, not {name!r}.") from error


def _seconds(every: str) -> int:
    match = re.fullmatch(r"(\d{1,10}(?:\.\d+)?) ?([smhd])", every.strip().lower())
    seconds = round(float(match[1]) * UNITS[match[2]]) if match else 0
    if not 1 <= seconds <= LONGEST:
        raise InputError(
            f"--every takes a number and s, m, h or d, from 1s to {LONGEST // DAY}d, not {every!r}."
        )
    return seconds


def _cron(expression: str, zone: ZoneInfo) -> BaseTrigger:
    """As cron reads it. APScheduler counts weekdays from Monday, and wants both kinds of day."""
    try:
        if len(parts := expression.lower().split()) != 5:
            raise ValueError("it needs five fields: minute, hour, day, month and weekday")
        minute, hour, day, month, weekday = parts
        days = {"day": day, "day_of_week": _weekdays(weekday)}
        either = not day.startswith("*") and not weekday.startswith("*")
        choices = [{name: value} for name, value in days.items()] if either else [days]
        return OrTrigger(
            [
                CronTrigger(minute=minute, hour=hour, month=month, timezone=zone, **choice)
                for choice in choices
            ]
        )
    except ValueError as error:
        raise InputError(f"--cron {expression!r}: {error}.") from error


def _weekdays(field: str) -> str:
    numbered = field.replace("*", "0-6").replace("-sun", "-7")
    for number, name in enumerate(WEEKDAYS):
        numbered = numbered.replace(name, str(number))
    days: list[int] = []
    for part in numbered.split(","):
        match = re.fullmatch(r"([0-7])(?:-([0-7]))?(?:/([1-7]))?", part)
        if not match or match[1] > (match[2] or "7"):
            raise ValueError(f"{field!r} is no list of weekdays, from 0 or sun to 7")
        last = match[2] or (7 if match[3] else match[1])
        days += range(int(match[1]), int(last) + 1, int(match[3] or 1))
    return ",".join(WEEKDAYS[day % 7] for day in days)
