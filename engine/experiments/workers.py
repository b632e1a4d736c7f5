"""Where trials are played: in this process, in local ones, or on a Dask cluster."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, NamedTuple, TypeVar

import loky  # type: ignore[import-untyped]
import psutil

from swarmdesk.core.errors import InputError
from swarmdesk.engine.experiments.trials import Job, Trial, play
from swarmdesk.engine.worlds.recorded import RecordedWorld

MAX_WORKERS = 256
CONNECT_SECONDS = 10
WORKER_SECONDS = 60
ONE_THREAD = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

Sent = TypeVar("Sent")


class _SentOnce(Generic[Sent]):
    """Sends a world the first time, and from then on gives what names it."""

    def __init__(self, send: Callable[[RecordedWorld], Sent]) -> None:
        self.send = send
        self.sent: dict[int, tuple[RecordedWorld, Sent]] = {}  # held, so that its id stays its own

    def __call__(self, world: RecordedWorld | None) -> Sent | None:
        if world and id(world) not in self.sent:
            self.sent[id(world)] = world, self.send(world)
        return self.sent[id(world)][1] if world else None


class Workers(NamedTuple):
    submit: Callable[[Job], Future[Trial]]
    size: int


def check_workers(count: int | None, scheduler: str | None) -> None:
    if count is not None and scheduler is not None:
        raise InputError("--workers counts local processes: leave it out with --scheduler.")
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise InputError(f"--workers lies between 1 and {MAX_WORKERS}, not {count}.")


def hire(
    count: int | None, scheduler: str | None, jobs: int, crowd: bool = True
) -> AbstractContextManager[Workers]:
    """Leaving the context stops whatever is still being played."""
    if scheduler is not None:
        return _cluster(scheduler)
    count = min(count or loky.cpu_count(), jobs)
    return _processes(count, crowd) if count > 1 else _this_process()


@contextmanager
def _this_process() -> Iterator[Workers]:
    def submit(job: Job) -> Future[Trial]:
        future: Future[Trial] = Future()
        future.set_result(play(job))
        return future

    yield Workers(submit, 1)


@contextmanager
def _processes(count: int, crowd: bool) -> Iterator[Workers]:
    if crowd:
        from swarmdesk.agents.crowd.warm_up import compiling_kernels

        with compiling_kernels():  # once, and not in every worker
            pass
    folder = TemporaryDirectory(prefix="swarmdesk-", ignore_cleanup_errors=True)

    def save(world: RecordedWorld) -> Path:
        with (path := Path(folder.name, str(id(world)))).open("wb") as file:
            pickle.dump(world, file, protocol=5)
        return path

    def submit(job: Job) -> Future[Trial]:
        future: Future[Trial] = pool.submit(_play_saved, job._replace(world=None), saved(job.world))
        return future

    saved = _SentOnce(save)
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    pool = loky.ProcessPoolExecutor(
        count, initializer=_end_with, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        yield Workers(submit, count)
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was killed, perhaps for want of memory. Try fewer --workers."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
        folder.cleanup()


def _play_saved(job: Job, path: Path | None) -> Trial:
    return _play_in(job, _load(path) if path else None)


def _play_in(job: Job, world: RecordedWorld | None) -> Trial:
    return play(job._replace(world=world))


@lru_cache(maxsize=1)
def _load(path: Path) -> RecordedWorld:
    with path.open("rb") as file:
        world: RecordedWorld = pickle.load(file)
    return world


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
        # As a task, which unlike scattered data outlives the worker that holds it.
        sent = _SentOnce(lambda world: client.submit(pickle.loads, pickle.dumps(world), pure=False))

        def submit(job: Job) -> Future[Trial]:
            future: Future[Trial] = executor.submit(
                _play_in, job._replace(world=None), sent(job.world)
            )
            return future

        try:
            yield Workers(submit, len(client.nthreads()))
        except KilledWorker as error:
            raise InputError(f"One run killed several workers in turn: {error}") from error
        finally:
            executor.shutdown(wait=False)
