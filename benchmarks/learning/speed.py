"""A decision with learning, a run's start on a large journal, and a cold search in one.

python benchmarks/learning/speed.py decision [--ticks 400]
python benchmarks/learning/speed.py start [--lessons 100000]
python benchmarks/learning/speed.py search FOLDER    (a home to build there, or to use again)
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any, get_args
from unittest.mock import patch

from trials import wordings

from swarmdesk import engine
from swarmdesk.agents.desk.desk import Desk
from swarmdesk.agents.desk.learning.history import MAX_SAMPLES
from swarmdesk.agents.desk.strategy import Session
from swarmdesk.core.odds import expit
from swarmdesk.core.streams import stream
from swarmdesk.engine.config.layers import combine, override_layer, scenario_layers
from swarmdesk.engine.packs.generated import Recipe, generate_pack
from swarmdesk.engine.state import new_run
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.simulated import simulated_world
from swarmdesk.memory import index, transfer
from swarmdesk.memory.lessons import Lesson, Numbers, Observation, Role, Samples
from swarmdesk.memory.similarity import PRICE_RANGES

ROLES: tuple[Role, ...] = get_args(Role)
GISTS = [
    f"{price}, {result}; {theme}"
    for price, result, theme in product(
        PRICE_RANGES, ("won", "lost"), ("overpriced", "underpriced", "no case", "stayed out")
    )
]
CUES = [f"{kind}/synthetic" for kind in ("momentum", "sentiment", "news", "report", "post")]
JOURNAL = "large"
REPEATS = 3


def questions() -> list[str]:
    recipes = [Recipe(800, 8, 1, wording=each) for each in wordings("development").values()]
    return sorted(
        {market.question for each in recipes for market in generate_pack(0, each).markets}
    )


def invent(count: int, roles: tuple[Role, ...] = ROLES) -> list[Lesson]:
    """With all the roles, no two of 100,000 have the same role, question and gist."""
    return list(islice(_lessons(questions(), roles), count))


def _lessons(texts: list[str], roles: tuple[Role, ...]) -> Iterator[Lesson]:
    luck, ids = stream(0, "benchmark.lessons"), tuple(range(MAX_SAMPLES // 2))
    for number, (gist, place) in enumerate(cycle(product(GISTS, luck.permutation(len(texts))))):
        base, name = float(luck.normal()), f"m{number}"
        outline = (expit(base), expit(base), float(luck.random() < expit(base)))
        inputs = {cue: tuple(luck.normal(size=len(ids)).round(4).tolist()) for cue in CUES}
        days = tuple(float(len(ids) - each) for each in ids)
        samples = Samples(ids, (round(base, 4),) * len(ids), days, (0.0,) * len(ids), inputs, "")
        call = Observation(f"author:{luck.integers(200)}", base, 1.0, decision_id=0)
        for role in roles:
            rows = ((call,), samples) if role == "manager" else ((), None)
            yield Lesson(
                lesson_id=f"{name}{role}",
                journal=JOURNAL,
                run_id="none",
                world="simulated",
                world_id="world",
                market_key=name,
                market_id=name,
                event=name,
                question=texts[place],
                role=role,
                occasion="resolution",
                known_at=number,
                counts_from=number,
                situation=texts[place],
                lesson=gist,
                gist=gist,
                decision_id=1,
                numbers=Numbers(*outline, *rows),
            )


def decision_cost(ticks: int, mode: str) -> tuple[int, float]:
    """The decisions of a run, and the seconds of each, with its share of lessons and fits."""
    chosen = {"run.ticks": ticks, "crowd.agents": 200, "memory.mode": mode}
    settings = combine([*scenario_layers("default"), override_layer(chosen)])
    run, seconds = new_run("benchmark", 0, settings, simulated_world(0, settings)), []

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.thread_time()
            result = method(*arguments)
            seconds.append(time.thread_time() - start)
            return result

        return call

    with (
        patch.object(Session, "trade", timed(Session.trade)),
        patch.object(Desk, "close_file", timed(Desk.close_file)),
    ):
        count = sum(len(tick(run).decisions) for _ in range(ticks))
    return count, sum(seconds) / count


def time_decisions(ticks: int) -> None:
    decision_cost(45, "on")  # loads the kernels and the embeddings
    for mode in ("on", "off"):
        count, seconds = decision_cost(ticks, mode)
        print(f"Memory {mode}: {seconds * 1_000:.2f} ms of CPU for each of {count:,} decisions")


def time_start(lessons: int) -> None:
    """A run of one tick, which reads the journal and fits the model."""

    def first_tick(journal: str) -> float:
        start = time.perf_counter()
        overrides = {"memory.journal": journal, "run.baselines": False}
        engine.simulate(agents=20, ticks=1, overrides=overrides)
        return time.perf_counter() - start

    # The most markets that so many lessons can hold are those on which only the manager spoke.
    for roles in (ROLES, ("manager",)):
        # Bringing the search index level is a cost of the import, and comes after the run.
        with tempfile.TemporaryDirectory() as home, patch.object(index, "BACKLOG", 2 * lessons):
            os.environ["SWARMDESK_HOME"] = home
            transfer.store_lessons(invent(lessons, roles))
            empty, full = (
                min(first_tick(journal) for _ in range(REPEATS)) for journal in ("empty", JOURNAL)
            )
        print(
            f"{lessons:,} lessons, {len(roles)} to a market: {full:.2f} s, "
            f"which is {full - empty:.2f} s later than on an empty journal"
        )


def time_search(home: Path, lessons: int) -> None:
    os.environ["SWARMDESK_HOME"] = str(home)
    if not home.exists():
        transfer.store_lessons(invent(lessons))
    index.sync_index()
    command = [sys.executable, "-c", "from swarmdesk.cli.main import main; main()", "lessons"]
    for extra in ([], [], ["--role", "bear"], ["--market", "m77"]):  # the first may download
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        words = ["search", "rate cut long shot", *extra]
        subprocess.run([*command, *words], check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"{' '.join(words)}: {time.perf_counter() - start:.2f} s, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["decision", "start", "search"])
    parser.add_argument("home", type=Path, nargs="?", default=Path("large-home"))
    parser.add_argument("--lessons", type=int, default=100_000)
    parser.add_argument("--ticks", type=int, default=400)
    options = parser.parse_args()
    if options.what == "decision":
        time_decisions(options.ticks)
    elif options.what == "start":
        time_start(options.lessons)
    else:
        time_search(options.home, options.lessons)
