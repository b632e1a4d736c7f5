"""Times `tune` beside its synchronous form on rollouts of uneven length, as a Markdown table.

Both forms use the same learner. The synchronous one starts a batch, waits for all of it, and only
then updates.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from swarmdesk.core.streams import stream
from swarmdesk.engine.config.layers import combine, scenario_layers, user_layers
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.experiments.trials import job_for
from swarmdesk.engine.experiments.workers import hire
from swarmdesk.engine.tuning.learner import Learner, Rollout
from swarmdesk.engine.tuning.parameters import choose_parameters, with_values
from swarmdesk.engine.tuning.plan import TrainingPlan
from swarmdesk.engine.tuning.training import train
from swarmdesk.engine.tuning.tune import USUAL_PARAMS

Start = Callable[[Rollout], Future[Any]]
Form = Callable[[Learner, int, int, Start, Callable[[Any], float]], None]

UNEVEN = 0.8  # the deviation of the logarithm of a rollout's length
MEDIAN_SECONDS, MEDIAN_TICKS = 0.03, 20
BEST = np.array([3.0, -3, 2, -2, 1, -1, 0])


class Timing(NamedTuple):
    seconds: float
    dropped: float  # the share of the results that came too late
    gap_closed: float | None  # the share of the way to the best reward


def asynchronous(
    learner: Learner, updates: int, width: int, start: Start, reward_of: Callable[[Any], float]
) -> None:
    for _ in train(learner, updates, width, start, reward_of):
        pass


def synchronous(
    learner: Learner, updates: int, width: int, start: Start, reward_of: Callable[[Any], float]
) -> None:
    for _ in range(updates):
        batch = [learner.propose() for _ in range(learner.batch)]
        futures = [start(rollout) for rollout in batch]
        for rollout, future in zip(batch, futures, strict=True):
            learner.accept(rollout, reward_of(future.result()))


def length(rollout: Rollout) -> float:
    """The same within a group, whose runs share a world."""
    return float(stream(rollout.seed, "benchmark.length").lognormal(0, UNEVEN))


def waiting(form: Form, workers: int, seed: int) -> Timing:
    """Rollouts that sleep, so that any machine can have many workers, with a known best reward."""

    def roll_out(rollout: Rollout) -> float:
        time.sleep(MEDIAN_SECONDS * length(rollout))
        luck = 100 * stream(rollout.seed, "benchmark.world").normal()
        noise = 5 * stream(seed, "benchmark.noise", rollout.number).normal()
        return float(luck + noise - ((rollout.point - BEST) ** 2).sum())

    learner = Learner(seed, np.tile([-np.inf, np.inf], (len(BEST), 1)), group=4, batch=16)
    with ThreadPoolExecutor(workers) as pool:
        began = time.perf_counter()
        form(learner, 12, workers, lambda rollout: pool.submit(roll_out, rollout), float)
        seconds = time.perf_counter() - began
    left = ((learner.mean - BEST) ** 2).sum() / (BEST**2).sum()
    return Timing(seconds, learner.dropped / (learner.dropped + learner.used), float(1 - left))


def real(form: Form, workers: int, seed: int) -> Timing:
    settings = combine([*scenario_layers("default"), *user_layers((), {}, 200, None)])
    course = TrainingPlan(
        recipe=Recipe(world="simulated", source="default", seed=seed, settings=settings),
        knobs=choose_parameters(settings, USUAL_PARAMS["growth"]),
        reward="growth",
        updates=6,
        batch=8,
        group=4,
        test_seeds=2,
    )
    with hire(workers, None, workers) as hired:

        def start(rollout: Rollout) -> Future[Any]:
            recipe = course.recipe_at(rollout.point, rollout.seed)
            ticks = {"run.ticks": max(1, round(MEDIAN_TICKS * length(rollout)))}
            recipe = recipe.model_copy(update={"settings": with_values(recipe.settings, ticks)})
            return hired.submit(job_for(recipe))

        synchronous(course.learner(), 1, workers, start, course.reward_of)  # loads the workers
        learner, began = course.learner(), time.perf_counter()
        form(learner, course.updates, workers, start, course.reward_of)
        seconds = time.perf_counter() - began
    return Timing(seconds, learner.dropped / (learner.dropped + learner.used), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="trainings behind each figure")
    parser.add_argument("--real", type=int, metavar="WORKERS", help="also time real runs")
    options = parser.parse_args()
    cases = [("sleeping", waiting, workers) for workers in (2, 8, 16)]
    cases += [("real runs", real, options.real)] if options.real else []
    print(
        "| Rollouts | Workers | Synchronous | Asynchronous | Speed-up | Came too late "
        "| Gap closed, synchronous | Asynchronous |\n" + "| --- " * 8 + "|"
    )
    for name, measure, workers in cases:
        pairs = [
            [measure(form, workers, seed) for form in (synchronous, asynchronous)]
            for seed in range(options.seeds)
        ]
        forms = list(zip(*pairs, strict=True))
        slow, fast = (fmean(each.seconds for each in form) for form in forms)
        closed = (
            "–" if form[0].gap_closed is None else f"{fmean(each.gap_closed for each in form):.0%}"
            for form in forms
        )
        late = fmean(each.dropped for each in forms[1])
        print(
            f"| {name} | {workers} | {slow:.2f} s | {fast:.2f} s | {slow / fast:.2f}× | {late:.1%} "
            f"| {' | '.join(closed)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
