import os
import subprocess
import sys
import threading

import numba
import numpy as np
import pytest

from swarmdesk.agents.crowd.influence import PANEL
from swarmdesk.core.compiled import BLOCK, aside, in_blocks
from swarmdesk.core.vectors import nearest


@pytest.fixture(params=[1, 2])
def threads(request, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", request.param)


def test_blocks_cover_the_range_in_order(threads):
    assert in_blocks(lambda *ends: ends, 10, 4) == [(0, 4), (4, 6), (6, 7), (7, 8), (8, 9), (9, 10)]


@pytest.mark.parametrize("agents", [PANEL, BLOCK, BLOCK + 1, 100_000])
def test_the_first_block_holds_the_whole_panel(agents):
    assert in_blocks(lambda _, stop: stop, agents)[0] >= PANEL


@pytest.mark.parametrize("failing", [0, 1, 7])
def test_an_error_in_any_block_reaches_the_caller(threads, failing):
    def work(start, stop):
        if start == failing:
            raise KeyError(start)

    with pytest.raises(KeyError, match=str(failing)):
        in_blocks(work, 8, 1)


def test_work_set_aside_can_use_blocks_while_every_worker_is_taken():
    workers = numba.config.NUMBA_NUM_THREADS
    all_busy = threading.Barrier(workers, timeout=30)

    def work():
        all_busy.wait()
        return sum(in_blocks(lambda start, stop: stop - start, 100, 10))

    results = [aside(work) for _ in range(workers)]
    assert [result() for result in results] == [100] * workers


OUTLIVES_THE_MAIN_THREAD = """
import threading
from swarmdesk.core.compiled import aside, in_blocks

def late():
    threading.main_thread().join()
    print(aside(lambda: sum(in_blocks(lambda start, stop: stop - start, 100, 10)))())

threading.Thread(target=late).start()
"""


def test_a_thread_that_outlives_the_main_one_does_the_work_itself():
    environment = {**os.environ, "NUMBA_NUM_THREADS": "2"}
    command = [sys.executable, "-c", OUTLIVES_THE_MAIN_THREAD]
    assert subprocess.check_output(command, env=environment, text=True, timeout=60) == "100\n"


def test_nearest_finds_the_closest_entry_and_the_first_of_a_tie():
    tables = np.zeros(200, [("entries", np.float32, 16)])
    tables["entries"] = np.random.default_rng(0).integers(0, 33, (200, 16)) / 32
    find_all = numba.njit(lambda tables: [nearest(table.entries, 0.5) for table in tables])
    assert find_all(tables) == np.abs(tables["entries"] - 0.5).argmin(axis=1).tolist()


KERNEL = """
from swarmdesk.core.compiled import kernel
from swarmdesk.core.kernel_cache import damaged_kernels

@kernel
def double(x):
    return 2 * x

print(len(damaged_kernels()), double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.mark.further
def test_a_damaged_kernel_is_found_and_compiled_again(tmp_path):
    def damaged_result_and_hits():
        environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.check_output([sys.executable, script], env=environment, text=True)

    (script := tmp_path / "double.py").write_text(KERNEL)
    assert damaged_result_and_hits() == "0 42 0\n"
    for pattern, damage in (
        ("*.nbi", lambda content: content[:20]),
        ("*.nbc", lambda content: content[:500] + bytes(500) + content[1000:]),
    ):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(damage(path.read_bytes()))
        assert damaged_result_and_hits() == "1 42 0\n"
    assert damaged_result_and_hits() == "0 42 1\n"
