"""A change to a pack's files happens whole or not at all, even under `kill -9`.

The new files are drafted in a folder of their own. Renaming that folder commits them, and whoever
opens the pack next moves in any that are still there.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from swarmdesk.core.errors import InputError

LOCK, DRAFTS, COMMITTED = ".lock", ".drafts", ".committed"
PATIENCE = 600  # seconds; the import of a large dump holds the lock throughout


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """A pack that nothing has extended has no lock, and reading leaves none behind."""
    if os.access(folder / LOCK, os.W_OK):
        with _locked(folder):
            yield
    else:
        yield


@contextmanager
def changing(folder: Path) -> Iterator[Path]:
    """Yields the folder for drafts. They replace the pack's files if nothing goes wrong."""
    drafts, is_new = folder / DRAFTS, not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            shutil.rmtree(drafts, ignore_errors=True)
            drafts.mkdir()
            try:
                yield drafts
                for draft in drafts.iterdir():
                    with draft.open("ab") as file:
                        os.fsync(file.fileno())
                drafts.rename(folder / COMMITTED)
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
            _move_in(folder)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    finally:
        if is_new:
            _remove_if_unused(folder)


def _remove_if_unused(folder: Path) -> None:
    with suppress(OSError):
        if all(path.name == LOCK for path in folder.iterdir()):
            (folder / LOCK).unlink(missing_ok=True)
            folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = _lock(folder.resolve(), os.getpid())
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another command is still changing the pack {folder}.") from None
    try:
        _move_in(folder)
        yield
    finally:
        lock.release()


@cache  # one object a folder, so that a thread can take the lock that it already holds
def _lock(folder: Path, process: int) -> BaseFileLock:
    return FileLock(folder / LOCK, timeout=PATIENCE)


def _move_in(folder: Path) -> None:
    if (folder / COMMITTED).exists():
        for path in sorted((folder / COMMITTED).iterdir()):
            path.replace(folder / path.name)
        (folder / COMMITTED).rmdir()
