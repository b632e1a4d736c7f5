"""Recall's cost to a decision at 10,000 lessons, and a cold search among 100,000.

python benchmarks/learning/speed.py recall
python benchmarks/learning/speed.py search FOLDER    (a home to build there, or to use again)
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import get_args

from trials import wordings

from swarmdesk.core.embeddings import embed
from swarmdesk.core.odds import expit
from swarmdesk.core.streams import stream
from swarmdesk.engine.packs.generated import Recipe, generate_pack
from swarmdesk.memory import index, transfer
from swarmdesk.memory.lessons import Lesson, Numbers, Observation, Role
from swarmdesk.memory.recall import Recall
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import PRICE_RANGES, Situation

ROLES: tuple[Role, ...] = get_args(Role)
GISTS = [
    f"{price}, {result}; {theme}"
    for price, result, theme in product(
        PRICE_RANGES, ("won", "lost"), ("overpriced", "underpriced", "no case", "stayed out")
    )
]
DECISIONS = 5  # to a market


def questions() -> list[str]:
    recipes = [Recipe(800, 8, 1, wording=each) for each in wordings("development").values()]
    return sorted(
        {market.question for each in recipes for market in generate_pack(0, each).markets}
    )


def invent(texts: list[str]) -> Iterator[Lesson]:
    """Seven to a market, and no two with the same role, question and gist."""
    luck = stream(0, "benchmark.lessons")
    for number, (gist, place) in enumerate(product(GISTS, luck.permutation(len(texts)))):
        base, name = float(luck.normal()), f"m{number}"
        numbers = (expit(base), expit(base), float(luck.random() < expit(base)))
        for role in ROLES:
            cues = ["price" if role == "manager" else "edge"] * 4
            if role in ("bull", "bear"):
                cues = ["post/recorded", "momentum/recorded", f"author:{luck.integers(200)}"]
            seen = tuple(Observation(cue, base, 1.0, 4.0 - day) for day, cue in enumerate(cues))
            yield Lesson(
                f"{name}{role}",
                "large",
                "none",
                "recorded",
                "world",
                name,
                name,
                name,
                texts[place],
                role,
                "resolution",
                number,
                number,
                texts[place],
                gist,
                gist,
                1,
                Numbers(*numbers, seen),
            )


def time_recall() -> None:
    """From 10,000 lessons on, while more arrive. Taking them in includes redrawing the topics."""
    texts = questions()
    vectors = dict(zip(texts, embed(texts), strict=True))
    lessons = list(islice(invent(texts), 12_600))
    recall = Recall(0, MemorySettings(), "world")
    recall.add(lessons)

    def take_in(now: int) -> None:
        recall.advance(now)
        for role in ROLES:  # a role catches up when it is first asked
            recall.similar(role, Situation(vectors[texts[0]], 0.0, 3.0))

    start = time.perf_counter()
    take_in(lessons[10_000].known_at)
    print(f"Taking in 10,000 lessons: {time.perf_counter() - start:.2f} s")
    markets = lessons[10_000 :: len(ROLES)]
    start, learning = time.perf_counter(), 0.0
    for number, lesson in enumerate(markets):
        if not number % 5:
            paused = time.perf_counter()
            take_in(lesson.known_at)
            learning += time.perf_counter() - paused
        for day in range(DECISIONS):
            situation = Situation(vectors[lesson.question], 0.3, day)
            for role in ROLES[2:]:
                recall.similar(role, situation)
            for role in ROLES[:2]:
                recall.weight(role, "post/recorded")
                recall.record(str(number % 200))
    recalling, scale = time.perf_counter() - start - learning, 1_000 / len(markets) / DECISIONS
    print(f"A decision in which every role recalls: {recalling * scale:.2f} ms")
    print(f"Taking in new lessons, for each decision: {learning * scale:.2f} ms")


def time_search(home: Path) -> None:
    os.environ["SWARMDESK_HOME"] = str(home)
    if not home.exists():
        transfer.store_lessons(list(islice(invent(questions()), 100_000)))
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
    parser.add_argument("what", choices=["recall", "search"])
    parser.add_argument("home", type=Path, nargs="?", default=Path("large-home"))
    options = parser.parse_args()
    time_recall() if options.what == "recall" else time_search(options.home)
