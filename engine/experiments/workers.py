"""Where trials are played: in this process, in local ones, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import NamedTuple

import loky  # type: ignore[import-untyped]
import psutil

from swarmdesk.agents.crowd.warm_up import compiling_kernels
from swarmdesk.core.errors import InputError
from swarmdesk.engine.experiments.trials import Job, Trial, play

MAX_WORKERS = 256
CONNECT_SECONDS = 10
WORKER_SECONDS = 60
ONE_THREAD = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Workers(NamedTuple):
    submit: Callable[[Job], Future[Trial]]
    size: int


def check_workers(count: int | None, scheduler: str | None) -> None:
    if count is not None and scheduler is not None:
        raise InputError("--workers counts local processes: leave it out with --scheduler.")
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise InputError(f"--workers lies between 1 and {MAX_WORKERS}, not {count}.")


def hire(count: int | None, scheduler: str | None, jobs: int) -> AbstractContextManager[Workers]:
    """Leaving the context stops whatever is still being played."""
    if scheduler is not None:
        return _cluster(scheduler)
    count = min(count or loky.cpu_count(), jobs)
    return _processes(count) if count > 1 else _this_process()


@contextmanager
def _this_process() -> Iterator[Workers]:
    def submit(job: Job) -> Future[Trial]:
        future: Future[Trial] = Future()
        future.set_result(play(job))
        return future

    yield Workers(submit, 1)


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    with compiling_kernels():  # once, and not in every worker
        pass
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    pool = loky.ProcessPoolExecutor(
        count, initializer=_end_with, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        yield Workers(partial(pool.submit, play), count)
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was killed, perhaps for want of memory. Try fewer --workers."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _end_with(caller: int) -> None:
    """Ctrl-C is the caller's to handle, and a caller that is killed must leave no worker behind."""

    def watch() -> None:
        try:
            psutil.Process(caller).wait()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'swarmdesk[cluster]'.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {address} has no worker.") from error
        # The scheduler itself hands a dead worker's trial to another.
        executor = client.get_executor(pure=False)
        try:
            yield Workers(partial(executor.submit, play), len(client.nthreads()))
        except KilledWorker as error:
            raise InputError(f"One run killed several workers in turn: {error}") from error
        finally:
            executor.shutdown(wait=False)
