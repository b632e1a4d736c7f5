"""Times are whole seconds since the epoch inside, and UTC ISO 8601 outside."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from swarmdesk.core.errors import InputError

Time = int
HOUR = 3_600
DAY = 86_400

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def from_datetime(moment: datetime) -> Time:
    """A time without a zone is UTC. Fractions round up, so that nothing is known early."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return -((_EPOCH - aware) // timedelta(seconds=1))


def to_datetime(time: Time) -> datetime:
    return _EPOCH + timedelta(seconds=time)


def iso(time: Time) -> str:
    return to_datetime(time).isoformat().replace("+00:00", "Z")


def span(seconds: float) -> str:
    """A length of time in words."""
    count, unit = (round(seconds / DAY), "day")
    if seconds < 2 * DAY:
        count, unit = (round(seconds / HOUR), "hour")
    return f"{count} {unit}{'' if count == 1 else 's'}"


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"--timezone takes a name such as Europe/Paris, not {name!r}.") from error
