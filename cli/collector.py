"""When the garbage collector runs. A command may choose, since the process is its own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """Or a sixth of the time goes on sweeping a run's record, which stays in use."""
    gc.set_threshold(200_000)


@contextmanager
def without_collection() -> Iterator[None]:
    """A cold search is mostly imports, and looking among them for garbage finds none."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the exit would look
        gc.enable()
