"""Numbers and times as people and spreadsheets spell them.

A spelling with two meanings gives two readings, and the caller settles which is meant.
"""

import math
import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, Time, from_datetime

DAY_FIRST, MONTH_FIRST = "day first", "month first"
POINT, COMMA = "a decimal point", "a decimal comma"
PLAIN = ""  # the key of a reading that is the same under every convention

_FIRST, _LAST = from_datetime(datetime.min), from_datetime(datetime(9999, 12, 31, 23, 59, 59))
_LONGEST = 100  # characters in a number or a time
_SPREADSHEET_EPOCH = 25_569  # 1970-01-01 as a spreadsheet's day number
_NUMBER = {
    style: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+|(?=[{mark}]\d))([{mark}]\d*)?"
        r"([eE][+-]?\d{1,3})?"
    )
    for style, mark, group in ((POINT, ".", ","), (COMMA, ",", "."))
}
_DIGITS = {
    POINT: str.maketrans("", "", ", '’"),
    COMMA: str.maketrans(",", ".", ". '’"),
}
_COUNT = re.compile(r"(\d{1,19})(?:[.,](\d{1,20}))?")
_COMPACT = re.compile(r"((?:19|2\d)\d{6})(\d{4}|\d{6})?")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]) ?(\d\d?)\2 ?(\d\d?)\.?(?:[T, ]+(.*))?")
# 24-01-05 is left out: its year may be at either end.
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|(?<!-)\d\d)\.?(?:[T, ]+(.*))?")
_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_TIME_HINT = "Write it like 2026-01-31 or 2026-01-31T14:00:00Z."


def shown(text: str) -> str:
    """A cell as a message quotes it."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def number_readings(text: str) -> dict[str, Decimal]:
    """What the text means under each decimal mark that fits it."""
    body = " ".join(text.replace("−", "-").split())
    hundredths = body.endswith(("%", "¢"))
    body = (body[:-1] if hundredths else body.removeprefix("$").removesuffix("$")).strip()
    readings = {
        style: Decimal(body.translate(_DIGITS[style])).scaleb(-2 * hundredths)
        for style, pattern in _NUMBER.items()
        if len(body) <= _LONGEST and pattern.fullmatch(body)
    }
    if not readings:
        raise InputError(f"{shown(text)} is not a number.")
    if len(readings) == 2 and readings[POINT] == readings[COMMA]:
        return {PLAIN: readings[POINT]}
    return readings


def parse_time(text: str, what: str) -> Time:
    """One time on its own, such as a flag's. `what` names it in the error."""
    try:
        time, *others = time_readings(text).values()
        if others:
            raise InputError(ambiguous_time(text))
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    return time


def ambiguous_time(text: str) -> str:
    return f"{shown(text)} is ambiguous: the day or the month may come first. {_TIME_HINT}"


def time_readings(text: str) -> dict[str, Time]:
    """What the text means under each order of day and month that fits it."""
    body = " ".join(text.split())
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+?\d+", body):
        raise InputError(f"{shown(text)} is a time that a spreadsheet has rounded. {_TIME_HINT}")
    readings: dict[str, Time] = {}
    if len(body) <= _LONGEST and (parts := _YEAR_LAST.fullmatch(body)):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        if len(parts[4]) == 2:
            year += 1900 if year >= 69 else 2000
        orders = {DAY_FIRST: (second, first), MONTH_FIRST: (first, second)}
        for style, (month, day) in orders.items():
            with suppress(ValueError, ArithmeticError):
                time = _on(date(year, month, day), parts[5])
                readings[PLAIN if month == day else style] = time
    elif len(body) <= _LONGEST:
        with suppress(ValueError, ArithmeticError):
            readings[PLAIN] = _plain_time(body)
    if not readings:
        raise InputError(f"{shown(text)} is not a time. {_TIME_HINT}")
    # "Never" is often written as the last instant of 9999, which rounds up off the calendar.
    return {style: min(max(time, _FIRST), _LAST) for style, time in readings.items()}


def _plain_time(text: str) -> Time:
    if compact := _COMPACT.fullmatch(text):
        with suppress(ValueError):
            return from_datetime(datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}"))
    if count := _COUNT.fullmatch(text):
        return _counted(len(count[1]), Decimal(f"{count[1]}.{count[2] or 0}"))
    with suppress(ValueError):
        return from_datetime(datetime.fromisoformat(text))
    if parts := _YEAR_FIRST.fullmatch(text.upper()):
        return _on(date(int(parts[1]), int(parts[3]), int(parts[4])), parts[5])
    if not _MONTH.search(text):
        raise ValueError(text)
    return _in_words(text)


def _counted(digits: int, count: Decimal) -> Time:
    """The number of digits gives the unit. A year or a row number must not pass for 1970."""
    if digits == 5:
        return round((count - _SPREADSHEET_EPOCH) * DAY)
    if 9 <= digits <= 11:
        return math.ceil(count)
    if 12 <= digits <= 14:
        return math.ceil(count / 1000)
    raise ValueError(count)


def _on(day: date, clock: str | None) -> Time:
    if clock and not re.match(r"\d\d?(:\d\d| ?[ap]\.?m)|UTC$", clock, re.IGNORECASE):
        raise ValueError(clock)
    text = f"{day} {clock or '00:00'}"
    with suppress(ValueError):
        return from_datetime(datetime.fromisoformat(text))
    return _in_words(text)


def _in_words(text: str) -> Time:
    from dateutil import parser  # slow to import, and ISO times never need it

    # dateutil reads GMT+2 as POSIX does, two hours behind; people mean two hours ahead.
    text = re.sub(r"(?i)(?:UTC|GMT) ?(?=[+-]\d)", "", text)
    # It also fills gaps from a default, so only a whole date is the same under two of them.
    one, other = (
        parser.parse(text, default=default, tzinfos=_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if one != other:
        raise ValueError(text)
    return from_datetime(one)


def _offset(name: str | None, seconds: int | None) -> int:
    """Names such as CST mean several zones, and dateutil would ignore them or ask the machine."""
    if name and seconds is None:
        raise ValueError(name)
    return seconds or 0
