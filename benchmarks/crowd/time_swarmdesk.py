"""Times swarmdesk: `time_swarmdesk.py AGENTS WARM_UP ROUNDS [KEY=VALUE ...]`."""

import sys
import time
from importlib.metadata import version

import numba
from measurement import FEED, Measurement, emit, peak_bytes

from swarmdesk import engine
from swarmdesk.cli.options import overrides
from swarmdesk.core.collector import collect_seldom
from swarmdesk.engine.runs.runner import COMMIT_SECONDS


def measure(agents: int, warm_up: int, rounds: int, sets: list[str]) -> Measurement:
    """Whole ticks of the default scenario, after those in which the feeds fill."""
    counts: list[engine.Summary] = []
    clocks: list[tuple[float, float]] = []

    def mark(stage: str, done: int, total: int) -> None:
        if stage == "Ticks" and done == warm_up - 1:
            time.sleep(COMMIT_SECONDS)  # so that no warm-up tick is still waiting for its commit
        if stage == "Ticks" and done == warm_up:
            counts.append(engine.get_run())  # before the clocks start: it is no part of a tick
        if stage == "Ticks" and done in (warm_up, total):
            clocks.append((time.perf_counter(), time.process_time()))

    settings = overrides(["crowd.activity=1", f"feeds.size={FEED}", *sets])
    after = engine.simulate(
        agents=agents,
        ticks=warm_up + rounds,
        overrides=settings,
        progress=mark,
    )
    (before,) = counts
    if before.ticks != warm_up:
        raise RuntimeError(f"{before.ticks} of {warm_up} warm-up ticks had been committed")
    (started, cpu_started), (ended, cpu_ended) = clocks
    libraries = [f"{name} {version(name)}" for name in ("swarmdesk", "numpy", "numba")]
    return Measurement(
        system=f"swarmdesk, {settings.get('venue.kind', 'pool')}",
        versions=", ".join([*libraries, f"Python {sys.version.split()[0]}"]),
        threads=numba.config.NUMBA_NUM_THREADS,
        agents=after.agents,
        rounds=after.ticks - before.ticks,
        agent_rounds=after.agent_rounds - before.agent_rounds,
        posts_read=after.posts_read - before.posts_read,
        seconds=ended - started,
        cpu_seconds=cpu_ended - cpu_started,
        peak_bytes=peak_bytes(),
    )


if __name__ == "__main__":
    collect_seldom()  # as `swarmdesk simulate` does
    try:
        emit([measure(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])])
    except engine.InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
