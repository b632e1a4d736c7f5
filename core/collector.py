"""When the garbage collector runs."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """Or a sixth of the time goes on sweeping a run's record, which stays in use.

    It holds for the whole process, so it is for commands to call.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # or the exit would look for garbage among all that was imported


@contextmanager
def without_collection() -> Iterator[None]:
    """Imports and pickling make many objects and no garbage, and looking for some is slow."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
