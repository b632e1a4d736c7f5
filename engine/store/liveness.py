"""Whether a run's process is alive. It holds a file lock, which even `kill -9` lets go of."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from swarmdesk.core import folders


@contextmanager
def alive(run_id: str) -> Iterator[None]:
    try:
        with FileLock(_path(run_id)):
            yield
    finally:
        _path(run_id).unlink(missing_ok=True)


def is_alive(run_id: str) -> bool:
    if not _path(run_id).exists():
        return False
    try:
        with FileLock(_path(run_id), blocking=False):
            return False
    except Timeout:
        return True


def _path(run_id: str) -> Path:
    return folders.home() / "locks" / f"{run_id}.lock"
