"""Compiled kernels: how they are built, how they draw, and how they share the cores."""

import os
import zlib
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from inspect import getfile
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from swarmdesk.core import folders, kernel_cache

Function = TypeVar("Function", bound=Callable[..., object])
Result = TypeVar("Result")
Array = NDArray[Any]
Record = Any  # one row of a structured array

# numba checks a signed index for being negative, which costs a tight loop a fifth of its time.
at = np.uint64

BLOCK = 4_096  # agents per task, at most: enough to hide the cost of a call from Python
LARGE_BLOCK = 32_768  # for kernels that do little per agent


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It frees the interpreter for other threads."""
    return _compile(function, True)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so counts no references: each count is an atomic write
    that the threads would fight over."""
    return _compile(function, False)


def _compile(function: Function, allocates: bool) -> Function:
    usual, numba.config.CACHE_DIR = (
        numba.config.CACHE_DIR,
        _cache_of(Path(getfile(function)).parent),
    )
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=allocates)(function)
    numba.config.CACHE_DIR = usual
    kernel_cache.seal(compiled)
    return cast(Function, compiled)


def has_kernels(folder: Path) -> bool:
    """Whether this version of the folder's source has been compiled before."""
    return any(Path(_cache_of(folder)).rglob("*.nbc"))


@cache
def _cache_of(folder: Path) -> str:
    """numba misses edits to a callee in another file, so a cache is named after its sources."""
    sources = sorted([*folder.glob("*.py"), Path(__file__), Path(__file__).with_name("vectors.py")])
    checksum = zlib.crc32(b"".join(path.read_bytes() for path in sources))
    return str(folders.cache() / "kernels" / f"{checksum:08x}")


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It may not make arrays."""
    compile_inline = numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, _nrt=False
    )
    return cast(Function, compile_inline(function))


@helper
def bits(key: int, agent: int, turn: int) -> int:
    """63 random bits that depend on these three alone (SplitMix64's mixer)."""
    state = np.uint64(key) + np.uint64(agent * 4_096 + turn) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(state >> np.uint64(1)))


@helper
def draw(key: int, agent: int, turn: int) -> float:
    """A uniform number in [0, 1)."""
    return (bits(key, agent, turn) >> 31) / 4_294_967_296


@helper
def stirred(luck: int) -> int:
    """The next 63 bits of a short chain, at a third of the cost of `bits`."""
    state = np.uint64(luck) * np.uint64(0xD1342543DE82EF95)
    return int(np.int64((state ^ (state >> np.uint64(32))) >> np.uint64(1)))


def in_blocks(work: Callable[[int, int], Result], count: int, size: int = BLOCK) -> list[Result]:
    """`work(start, stop)` for each block, in order. The blocks are the same on any thread count."""
    blocks = _tapering(count, size)
    waiting, results = iter(blocks), {}

    def take_blocks() -> None:
        for block in waiting:
            results[block] = work(*block)

    others = min(numba.config.NUMBA_NUM_THREADS, len(blocks)) - 1
    helping = [begun for _ in range(others) if (begun := _hand_over(take_blocks))]
    try:
        take_blocks()  # this thread works too, since waking another takes time
    finally:
        deque(waiting, maxlen=0)  # after an error or Ctrl-C, no further block is begun
        for each in helping:
            if not each.cancel():  # one that has not begun may be queued behind this very call
                each.result()
    return [results[block] for block in blocks]


def _tapering(count: int, size: int) -> list[tuple[int, int]]:
    """They shrink toward the end, so that the threads finish together."""
    if count <= size:
        return [(0, count)] if count else []
    stops = [0]
    while left := count - stops[-1]:
        stops.append(stops[-1] + min(max(left * 2 // 5, size // 8, 1), size, left))
    return list(pairwise(stops))


def aside(work: Callable[[], Result]) -> Callable[[], Result]:
    """Starts the work on another core, if there is one. Call what it returns for the result."""
    if numba.config.NUMBA_NUM_THREADS > 1 and (begun := _hand_over(work)):
        return begun.result
    return work


def _hand_over(work: Callable[[], Result]) -> Future[Result] | None:
    """None once the main thread has ended: a run may outlive it, but the pool does not."""
    try:
        return _workers(os.getpid()).submit(work)
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise
        return None


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool per process: a fork inherits the pool, but not its threads."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "kernels")


def as_records(rows: Sequence[Mapping[str, object]]) -> Array:
    """The numbers of some settings as a structured array, which is cheap to pass to a kernel."""
    names = [name for name, value in rows[0].items() if isinstance(value, int | float)]
    dtype = np.dtype([(name, np.float64) for name in names])
    return np.array([tuple(row[name] for name in names) for row in rows], dtype)


def joined(parts: Sequence[Array]) -> Array:
    """As bytes: NumPy would copy structured arrays a field at a time."""
    return np.concatenate([np.frombuffer(part, np.uint8) for part in parts]).view(parts[0].dtype)
