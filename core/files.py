"""A file is replaced whole or not at all, even on a full disk or under `kill -9`."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmdesk.core.errors import InputError

DRAFT = ".draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft of the same name, which takes the file's place if nothing goes wrong."""
    with _naming(path):
        if path.exists() and not path.is_file():  # a pipe or a terminal has nothing to lose
            yield path
            return
        target = Path(os.path.realpath(path))  # a link goes on pointing at the file
        with _drafts(target.parent) as drafts:
            yield drafts / path.name
            _prepare(drafts / path.name, target)
            (drafts / path.name).replace(target)


@contextmanager
def replacing_in(folder: Path) -> Iterator[Path]:
    """Yields a folder for drafts. None replaces its file until all are on the disk."""
    with _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _drafts(folder) as drafts:
            yield drafts
            names = sorted(draft.name for draft in drafts.iterdir())
            for name in names:
                _prepare(drafts / name, folder / name)
            for name in names:
                (drafts / name).replace(folder / name)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8", errors="replace", newline="")


def append_line(path: Path, line: str) -> None:
    """For a log, which may end early but never in half a line."""
    with _naming(path):
        size = path.stat().st_size
        try:
            with path.open("a", encoding="utf-8", newline="") as file:
                file.write(f"{line}\n")
        except OSError:
            os.truncate(path, size)
            raise


def flush(path: Path) -> None:
    """Some file systems report a full disk only now."""
    with path.open("ab") as file:
        os.fsync(file.fileno())


@contextmanager
def _drafts(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory(prefix=DRAFT, dir=folder) as drafts:
        yield Path(drafts)


def _prepare(draft: Path, target: Path) -> None:
    flush(draft)
    if target.exists():
        if not os.access(target, os.W_OK):  # a rename would not ask
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        shutil.copymode(target, draft)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
