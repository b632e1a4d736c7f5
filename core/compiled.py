"""Compiled kernels: how they are built, how they draw, and how they share the cores."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from swarmdesk.core import folders

Function = TypeVar("Function", bound=Callable[..., object])
Result = TypeVar("Result")
Array = NDArray[Any]
Record = Any  # one row of a structured array

BLOCK = 1_024  # agents per task: their state then stays in a core's cache between kernels

# numba notices edits to a kernel's own file only. `draw` is the one callee that kernels share
# across files, so the folder is named after this file's content.
numba.config.CACHE_DIR = str(
    folders.cache() / "kernels" / f"{zlib.crc32(Path(__file__).read_bytes()):08x}"
)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It frees the interpreter for other threads."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate arrays.

    Reference counting is off: each count is an atomic write that the threads would fight over.
    """
    compile_inline = numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, _nrt=False
    )
    return cast(Function, compile_inline(function))


@helper
def draw(key: int, agent: int, turn: int) -> float:
    """A uniform number in [0, 1) that depends on these three alone (SplitMix64's mixer)."""
    bits = np.uint64(key) + np.uint64(agent * 4_096 + turn) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(32))) / 4_294_967_296


def in_blocks(work: Callable[[int, int], Result], count: int) -> list[Result]:
    """`work(start, stop)` for each block, in order. The blocks are the same on any thread count."""
    starts = range(0, count, BLOCK)
    threads = min(numba.config.NUMBA_NUM_THREADS, len(starts))

    def block(start: int) -> Result:
        return work(start, min(start + BLOCK, count))

    if threads <= 1:
        return [block(start) for start in starts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(block, starts))


def as_records(rows: Sequence[Mapping[str, object]]) -> Array:
    """The numbers of some settings as a structured array, which is cheap to pass to a kernel."""
    names = [name for name, value in rows[0].items() if isinstance(value, int | float)]
    dtype = np.dtype([(name, np.float64) for name in names])
    return np.array([tuple(row[name] for name in names) for row in rows], dtype)
