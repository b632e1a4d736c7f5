"""Checks of the arguments that several API functions take."""

from datetime import datetime

from swarmdesk.core.cells import parse_time
from swarmdesk.core.errors import InputError as InputError  # the API exports it from here
from swarmdesk.core.times import Time, from_datetime

MAX_SEED = 2**62


def optional_time(moment: str | datetime | None, flag: str) -> Time | None:
    if isinstance(moment, str):
        return parse_time(moment, flag)
    return None if moment is None else from_datetime(moment)


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"A seed lies between 0 and {MAX_SEED}, not {seed}.")
