"""Compiled kernels on disk end in a checksum, since numba would run a damaged one."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from numba.core.caching import IndexDataCacheFile

from swarmdesk.core import files
from swarmdesk.core.errors import InputError

SEAL_BYTES = 4

log = logging.getLogger("swarmdesk")
_sealed: list["_SealedFiles"] = []


def seal(kernel: Any) -> None:
    """numba has no hook for this. It reads with pickle, which ignores what follows its data."""
    if cache := getattr(kernel, "_cache", None):  # none under NUMBA_DISABLE_JIT
        cache._cache_file.__class__ = _SealedFiles
        _sealed.append(cache._cache_file)


def damaged_kernels() -> list[Path]:
    """Of the kernels that have been imported."""
    return [path for each in _sealed for path in each.damaged()]


class _SealedFiles(IndexDataCacheFile):  # type: ignore[misc]
    def damaged(self) -> Iterator[Path]:
        for path in Path(self._cache_path).glob(f"{Path(self._index_name).stem}*.nb[ic]"):
            content = path.read_bytes()
            if content[-SEAL_BYTES:] != _seal_of(content[:-SEAL_BYTES]):
                yield path

    def load(self, key: object) -> object:
        for path in list(self.damaged()):
            log.warning("The compiled kernel %s is damaged, and is made again.", path.name)
            path.unlink(missing_ok=True)
        return super().load(key)

    def save(self, key: object, data: object) -> None:
        try:
            super().save(key, data)
        except InputError as error:
            log.warning("%s The next run will compile it again.", error)
            Path(self._index_path).unlink(missing_ok=True)  # it may name another kernel's file

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[BytesIO]:
        yield (content := BytesIO())
        with files.replacing(Path(filepath)) as draft:
            draft.write_bytes(content.getvalue() + _seal_of(content.getvalue()))


def _seal_of(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(SEAL_BYTES)
