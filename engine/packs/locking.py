"""A change to a pack's files happens whole or not at all, even under `kill -9`.

The new files are drafted in a folder of their own. Renaming that folder commits them, and whoever
opens the pack next moves in any that are still there. A draft is a whole file, or a tail: rows for
the end of one.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from swarmdesk.core import files
from swarmdesk.core.errors import InputError

LOCK, DRAFTS, COMMITTED = ".lock", ".drafts", ".committed"
TAIL = "@"  # in a tail's name, between its file's name and size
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
                    files.flush(draft)
                drafts.rename(folder / COMMITTED)
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
            _append_or_undo(folder)
            _move_in(folder)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    finally:
        if is_new:
            _remove_if_unused(folder)


def tail_draft(drafts: Path, path: Path) -> Path:
    return drafts / f"{path.name}{TAIL}{path.stat().st_size}"


def drafted(drafts: Path) -> set[str]:
    """The names of the files that these drafts will change."""
    return {draft.name.partition(TAIL)[0] for draft in drafts.iterdir()}


def discard(drafts: Path, *names: str) -> None:
    for draft in list(drafts.iterdir()):
        if draft.name.partition(TAIL)[0] in names:
            draft.unlink()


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


def _append_or_undo(folder: Path) -> None:
    """Tails alone need room once they are committed, so they go first, and all or none stay."""
    tails = {path: path.name.partition(TAIL) for path in (folder / COMMITTED).glob(f"*{TAIL}*")}
    try:
        for path, (name, _, size) in tails.items():
            _append(folder / name, int(size), path.read_bytes())
    except OSError:
        for name, _, size in tails.values():
            os.truncate(folder / name, int(size))
        shutil.rmtree((folder / COMMITTED).rename(folder / DRAFTS))
        raise
    for path in tails:
        path.unlink()


def _move_in(folder: Path) -> None:
    if not (folder / COMMITTED).exists():
        return
    try:
        for path in sorted((folder / COMMITTED).iterdir()):
            name, _, size = path.name.partition(TAIL)
            if size:
                _append(folder / name, int(size), path.read_bytes())
                path.unlink()
            else:
                path.replace(folder / name)
        (folder / COMMITTED).rmdir()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def _append(path: Path, size: int, tail: bytes) -> None:
    """Add what the file lacks of a tail that was drafted when it had `size` bytes."""
    if not path.exists():  # deleted since a crash, and rows without a header are no table
        return
    with path.open("r+b") as file:
        file.seek(size - 1)
        end, whole = file.read(), b"\n" + tail
        if end and whole.startswith(end):
            file.write(whole[len(end) :])
        else:  # Edited since a crash. The edit stays, and a row that is there twice counts once.
            file.seek(0)
            if last_line := file.read().rpartition(b"\n")[2]:
                rest = whole.partition(b"\n" + last_line)[2]  # if the crash cut it short
                file.write(rest.partition(b"\n")[0] + b"\n")
            file.write(tail)
        file.flush()
        os.fsync(file.fileno())
