"""`tune`: train, save the desk, and test it on seeds that it never saw."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path

import tomli_w
from pydantic import BaseModel, ValidationError

from swarmdesk.agents.trading.loading import DESK_NAME, title
from swarmdesk.core import files
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.engine.config.layers import combine, scenario_layers, user_layers
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.experiments.inputs import Inputs
from swarmdesk.engine.experiments.launch import is_pack, pinned_arms
from swarmdesk.engine.experiments.metrics import DEFAULT_METRICS
from swarmdesk.engine.experiments.plan import Arm, Plan
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.runner import run_plan
from swarmdesk.engine.experiments.trials import Trial, job_for, warn_of_spending
from swarmdesk.engine.experiments.workers import Workers, check_workers, hire
from swarmdesk.engine.tuning.learner import MAX_AGE, Learner, Rollout
from swarmdesk.engine.tuning.parameters import DESK_SECTIONS, choose_parameters
from swarmdesk.engine.tuning.plan import TrainingPlan, read_log
from swarmdesk.engine.tuning.training import Arrival, train

# A setting that the reward does not depend on would only drift, so none is trained unasked.
_WEIGHTS = [
    f"desk.weights.{kind}" for kind in ("momentum", "deadline", "sentiment", "report", "post")
]
USUAL_PARAMS = {"growth": [*_WEIGHTS, "desk.kelly", "desk.min_edge"], "skill": _WEIGHTS}

log = logging.getLogger("swarmdesk")


class Change(BaseModel, frozen=True):
    start: float
    tuned: float


class Tuning(BaseModel, frozen=True):
    """A training's tuned settings, and their gain on unseen seeds."""

    config: str  # the file for `--config`
    log: str
    reward: str
    updates: int
    rollouts_used: int
    rollouts_dropped: int  # as too old
    settings: dict[str, Change]
    test: Experiment  # the tuned desk against the one at the start, on unseen seeds


def tune(
    scenario: str | Path = "default",
    *,
    out: str | Path,
    params: Sequence[str] = (),
    reward: str = "growth",
    updates: int = 12,
    batch: int = 16,
    group: int = 4,
    test_seeds: int = 20,
    seed: int = 0,
    agents: int | None = None,
    ticks: int | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Train the desk's numeric settings on a scenario, and write them to `out`."""
    if is_pack(scenario):
        raise InputError("`tune` needs a scenario: a pack has no unseen outcomes to test on.")
    if reward not in USUAL_PARAMS:
        raise InputError(f"--reward is {' or '.join(USUAL_PARAMS)}, not {reward!r}.")
    layers = [*scenario_layers(scenario), *user_layers(configs, overrides, agents, ticks)]
    recipe = Recipe(world="simulated", source=str(scenario), seed=seed, settings=combine(layers))
    if recipe.settings.world.question:
        raise InputError("A what-if has no outcome, so `tune` has nothing to learn from it.")
    if (name := recipe.settings.strategy.name) != DESK_NAME:
        raise InputError(
            f"`tune` trains the desk, not the strategy {title(name)}. Sweep its parameters with "
            "`experiment --vary strategy.params.KEY=A,B`."
        )
    sizes = {"updates": updates, "batch": batch, "group": group, "test_seeds": test_seeds}
    parameters = choose_parameters(recipe.settings, params or USUAL_PARAMS[reward])
    (start,) = pinned_arms({"start": recipe})
    try:
        training = TrainingPlan.model_validate(
            dict(sizes, recipe=start.recipe, knobs=parameters, reward=reward)
        )
    except ValidationError as error:
        problem = error.errors()[0]
        flag = str(problem["loc"][0]).replace("_", "-")
        raise InputError(f"--{flag}: {problem['msg']}, not {problem['input']}.") from error
    return _follow(training, None, Path(out), workers, scheduler, progress)


def replay_tuning(
    log: str | Path,
    *,
    out: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Play a training again in its logged order, and finish it if it was cut short."""
    if _log_of(Path(out)).resolve() == Path(log).resolve():
        raise InputError(f"--out {out} would write over the log {log}. Choose another name.")
    training, logged = read_log(Path(log))
    return _follow(training, logged, Path(out), workers, scheduler, progress)


def _follow(
    training: TrainingPlan,
    logged: Sequence[Arrival] | None,
    out: Path,
    workers: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> Tuning:
    check_workers(workers, scheduler)
    if out.suffix.lower() != ".toml" or out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out takes a .toml file in a folder that exists, not {out}.")
    Inputs().checked_world(training.recipe)
    warn_of_spending([(training.recipe, training.updates * training.batch)])
    with hire(workers, scheduler, training.updates * training.batch) as hired:
        if logged is None:
            training = training.model_copy(update={"width": hired.size})
        if training.width > MAX_AGE * training.batch:
            log.warning(
                "With %d workers, many results come too late: raise --batch.", training.width
            )
        learner = _train(training, logged or (), hired, _log_of(out), progress)
    tuned = training.recipe_at(learner.mean, training.recipe.seed)
    desk = tuned.settings.model_dump(include=set(DESK_SECTIONS), exclude_none=True)
    files.write_text(out, tomli_w.dumps(desk))
    plan = Plan(
        arms=[Arm(name="start", recipe=training.recipe), Arm(name="tuned", recipe=tuned)],
        seeds=list(range(training.test_seeds)),
        metrics=list(DEFAULT_METRICS),
    )
    values = training.values_at(learner.mean)
    return Tuning(
        config=str(out),
        log=str(_log_of(out)),
        reward=training.reward,
        updates=learner.version,
        rollouts_used=learner.used,
        rollouts_dropped=learner.dropped,
        settings={k.key: Change(start=k.start, tuned=values[k.key]) for k in training.parameters},
        test=run_plan(plan, workers, scheduler, progress),
    )


def _train(
    training: TrainingPlan,
    logged: Sequence[Arrival],
    hired: Workers,
    path: Path,
    progress: Progress | None,
) -> Learner:
    def start(rollout: Rollout) -> Future[Trial]:
        recipe = training.recipe_at(rollout.point, rollout.seed)
        return hired.submit(job_for(recipe, keep_replies=True))  # or no replay would match

    learner, order = training.learner(), [arrival.rollout for arrival in logged]
    arrivals = train(learner, training.updates, training.width, start, training.reward_of, order)
    files.write_text(path, f"{training.model_dump_json()}\n")
    for number, arrival in enumerate(arrivals):
        if number < len(logged) and arrival != logged[number]:
            raise InputError(
                f"Played again, rollout {arrival.rollout} earns {arrival.reward:.6g}, and the "
                f"log has {logged[number].reward:.6g}: the code or an input has changed."
            )
        files.append_line(path, arrival.model_dump_json())
        if progress:
            progress("Updates", learner.version, training.updates)
    return learner


def _log_of(out: Path) -> Path:
    return out.parent / f"{out.stem}.jsonl"
