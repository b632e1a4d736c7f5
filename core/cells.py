"""Numbers and times as people and spreadsheets spell them.

A spelling with two meanings gives two readings, and the caller settles which is meant.
"""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, Time, from_datetime, to_datetime, zone_named

DAY_FIRST, MONTH_FIRST = "day first", "month first"
POINT, COMMA = "a decimal point", "a decimal comma"
PLAIN = ""  # the key of a reading that is the same under every convention

_US = {"et": "New_York", "ct": "Chicago", "mt": "Denver", "pt": "Los_Angeles"}
_US |= {"eastern": "New_York", "pacific": "Los_Angeles"}
_HOURS = {"utc": 0, "gmt": 0, "est": -5, "edt": -4, "mdt": -6, "pdt": -7, "pst": -8}
_HOURS |= {"cet": 1, "cest": 2, "eet": 2, "eest": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9}
_HOURS |= {"msk": 3, "wib": 7, "aest": 10, "aedt": 11}
ZONES: dict[str, tzinfo] = {
    **{name: ZoneInfo(f"America/{city}") for name, city in _US.items()},
    **{name: timezone(timedelta(hours=hours)) for name, hours in _HOURS.items()},
}
_SEVERAL_ZONES = ("cst", "cdt", "mst", "ist", "bst", "ast", "central", "mountain")
_OFFSET = re.compile(r"(?i)(?:UTC|GMT) ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?(?!\d)")
_REGION = re.compile(r"\b[A-Z][A-Za-z]+(?:/[A-Z][A-Za-z_-]+)+")

_FIRST, _LAST = from_datetime(datetime.min), from_datetime(datetime(9999, 12, 31, 23, 59, 59))
_LONGEST = 100  # characters in a number or a time
_SPREADSHEET_EPOCH = 25_569  # 1970-01-01 as a spreadsheet's day number
_PER_SECOND = {
    9: 1,
    10: 1,
    11: 1,
    12: 10**3,
    13: 10**3,
    14: 10**3,
    16: 10**6,
    19: 10**9,
}  # by digits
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
_ZONE_NAME = re.compile(r":\d\d(?: ?[APap][Mm])? (?!UTC|GMT|[AP]M)([A-Z]{1,4}T)\b")
_TIME_HINT = "Write it like 2026-01-31 or 2026-01-31T14:00:00Z."


def shown(text: str) -> str:
    """A cell as a message quotes it."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def is_zone(word: str) -> bool:
    return word in ZONES or word in _SEVERAL_ZONES


def zone_spelled(text: str) -> tzinfo | None:
    """One that a heading or a cell spells out, such as UTC+8 or America/New_York."""
    if offset := _OFFSET.search(text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    with suppress(InputError):
        return zone_named(region[0]) if (region := _REGION.search(text)) else None
    return None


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


def time_readings(text: str, zone: tzinfo | None = None) -> dict[str, Time]:
    """What the text means under each order of day and month that fits it.

    A time is in `zone` unless it says otherwise, and in UTC without one.
    """
    body = " ".join(text.replace("·", " ").split())
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+?\d+", body):
        raise InputError(f"{shown(text)} is a time that a spreadsheet has rounded. {_TIME_HINT}")
    clock, _, last = body.replace("[", " ").rpartition(" ")
    if "/" in last and len(body) <= _LONGEST and (region := zone_spelled(last)):
        body, zone = clock, region
    readings: dict[str, Time] = {}
    if len(body) <= _LONGEST and (parts := _YEAR_LAST.fullmatch(body)):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        if len(parts[4]) == 2:
            year += 1900 if year >= 69 else 2000
        orders = {DAY_FIRST: (second, first), MONTH_FIRST: (first, second)}
        for style, (month, day) in orders.items():
            with suppress(ValueError, ArithmeticError):
                time = _in(zone, _on(date(year, month, day), parts[5], zone))
                readings[PLAIN if month == day else style] = time
    elif len(body) <= _LONGEST:
        with suppress(ValueError, ArithmeticError):
            readings[PLAIN] = _in(zone, _plain_time(body, zone))
    if not readings:
        if zone is None and len(body) <= _LONGEST and (name := _ZONE_NAME.search(body)):
            raise InputError(
                f"{shown(text)} is not a time in a known zone: {name[1]} may mean several. Write "
                "its offset, or import it with --timezone, such as America/Chicago."
            )
        raise InputError(f"{shown(text)} is not a time. {_TIME_HINT}")
    # "Never" is often written as the last instant of 9999, which rounds up off the calendar.
    return {style: min(max(time, _FIRST), _LAST) for style, time in readings.items()}


def _in(zone: tzinfo | None, moment: datetime) -> Time:
    """Of a time that comes twice as the clocks go back, the later: nothing is known early."""
    placed = moment if moment.tzinfo else moment.replace(tzinfo=zone or UTC)
    if isinstance(placed.tzinfo, ZoneInfo):
        return max(from_datetime(placed), from_datetime(placed.replace(fold=1)))
    return from_datetime(placed)


def _plain_time(text: str, zone: tzinfo | None) -> datetime:
    if compact := _COMPACT.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}")
    if count := _COUNT.fullmatch(text):
        return _counted(len(count[1]), Decimal(f"{count[1]}.{count[2] or 0}"))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if parts := _YEAR_FIRST.fullmatch(text.upper()):
        return _on(date(int(parts[1]), int(parts[3]), int(parts[4])), parts[5], zone)
    if not _MONTH.search(text):
        raise ValueError(text)
    return _in_words(text, zone)


def _counted(digits: int, count: Decimal) -> datetime:
    """The number of digits gives the unit. A year or a row number must not pass for 1970."""
    if digits == 5:
        return to_datetime(round((count - _SPREADSHEET_EPOCH) * DAY)).replace(tzinfo=None)
    if not (per_second := _PER_SECOND.get(digits)):
        raise ValueError(count)
    return to_datetime(min(math.ceil(count / per_second), _LAST))


def _on(day: date, clock: str | None, zone: tzinfo | None) -> datetime:
    if clock and not re.match(r"\d\d?(:\d\d| ?[ap]\.?m)|UTC$", clock, re.IGNORECASE):
        raise ValueError(clock)
    text = f"{day} {clock or '00:00'}"
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return _in_words(text, zone)


def _in_words(text: str, zone: tzinfo | None) -> datetime:
    from dateutil import parser  # slow to import, and ISO times never need it

    def named(name: str | None, seconds: int | None) -> tzinfo | int | None:
        """dateutil would ignore a name that it does not know, or ask the machine."""
        if not name or seconds is not None:
            return seconds
        if not (found := ZONES.get(name.casefold(), zone)):
            raise ValueError(name)
        return found

    # dateutil reads GMT+2 as POSIX does, two hours behind; people mean two hours ahead.
    text = re.sub(r"(?i)(?:UTC|GMT) ?(?=[+-]\d)| \([A-Z][a-z]+ [\w ]+\)$", "", text)
    # It also fills gaps from a default, so only a whole date is the same under two of them.
    one, other = (
        parser.parse(text, default=default, tzinfos=named)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if one != other:
        raise ValueError(text)
    return one
