"""Takes a plan to its result, playing only the trials that are not stored yet."""

import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial

from swarmdesk.agents.models import recording
from swarmdesk.agents.models.errors import Halted
from swarmdesk.agents.trading.loading import DESK_NAME
from swarmdesk.core import locks
from swarmdesk.core.embeddings import embed, model_name
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.core.stored import revive
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.experiments import store
from swarmdesk.engine.experiments.holdout import hold_out, split_time
from swarmdesk.engine.experiments.inference import analyse
from swarmdesk.engine.experiments.inputs import Inputs
from swarmdesk.engine.experiments.metrics import DEFAULT_METRICS
from swarmdesk.engine.experiments.plan import Plan
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.tables import ExperimentRow
from swarmdesk.engine.experiments.trials import (
    Job,
    Trial,
    job_for,
    trial_name,
    warn_of_spending,
)
from swarmdesk.engine.experiments.workers import Workers, hire
from swarmdesk.engine.store.strategies import keep
from swarmdesk.engine.store.versions import code_hash
from swarmdesk.memory import journals

log = logging.getLogger("swarmdesk")


def run_plan(
    plan: Plan,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    fresh: bool = False,
    row: ExperimentRow | None = None,
) -> Experiment:
    """A request that was interrupted goes on as the same experiment, with its journals' pins."""
    report = progress or silent
    row = row or (None if fresh else store.unfinished(plan))
    if row:
        plan = revive(Plan, row.plan)
    report("Checking the arms", 0, 1)
    inputs = Inputs()
    for arm in plan.arms:  # all that can fail on input comes before the first write
        world = inputs.checked_world(arm.recipe)
        if inputs.uses_desk(arm.recipe):
            embed(world.texts(), partial(report, "Embedding texts"))
    first = plan.arms[0].recipe
    split = None if plan.simulated else split_time(inputs.world(first), first.score_from)
    if not inputs.portable:
        if scheduler is not None or (workers or 1) > 1:
            raise InputError("The strategy cannot be pickled, so no worker can be sent it.")
        workers, fresh = 1, True
    keys, recipes = _trial_keys(plan, inputs, split)
    if fresh:
        store.forget_trials(recipes)
        for recipe in recipes.values():
            if recipe.settings.llm.seated:
                recording.forget(trial_name(recipe))
    trials = store.load_trials(recipes)
    missing = {key: recipe for key, recipe in recipes.items() if key not in trials}
    if trials:
        log.info("%d of %d runs are stored already, and are reused.", len(trials), len(recipes))
    warn_of_spending([(recipe, 1) for recipe in missing.values()])
    crowd = any(inputs.has_crowd(arm.recipe) for arm in plan.arms)
    with hire(workers, scheduler if missing else None, len(missing), crowd) as hired:
        for strategy in inputs.strategies.values():  # for a resume in another process
            keep(strategy)
        row = row or store.create(plan)
        refusal = f"Experiment {row.experiment_id} is running in another process."
        with locks.holding(store.lock_of(row), refusal):
            try:
                _note_progress(row, keys, trials, report)
                for key, trial in _played(
                    missing, hired, partial(job_for, inputs=inputs, split=split)
                ):
                    store.save_trial(key, trial)
                    trials[key] = trial
                    _note_progress(row, keys, trials, report)
            except Halted as error:
                raise Halted(
                    f"{error}\nTo finish an experiment, give its command again, with any such "
                    "--set. Nothing is paid for twice."
                ) from error
            except BaseException:
                log.warning(
                    "Experiment %s stopped after %d runs. The same command finishes it, as does "
                    "`swarmdesk experiments resume %s`.",
                    *(row.experiment_id, row.runs_done, row.experiment_id),
                )
                raise
            _warn_of_failures(plan, keys, trials)
            found = _findings(plan, [[trials[key] for key in each] for each in keys], split)
            result = store.view(row).model_copy(update=found)
            store.change(row, result=result.model_dump(mode="json"), done=True)
            locks.forget(store.lock_of(row))
    return store.view(row)


def _findings(plan: Plan, trials: list[list[Trial]], split: Time | None) -> dict[str, object]:
    desk = any(arm.recipe.settings.strategy.name == DESK_NAME for arm in plan.arms)
    scored = any(each.scored for row in trials for trial in row for each in trial.events.values())
    if not (desk or scored) and tuple(plan.metrics) == DEFAULT_METRICS:
        plan = plan.model_copy(update={"metrics": ["pnl"]})  # an empty test would widen the rest
    arms, comparisons = analyse(plan, trials)
    holdout = None if split is None else hold_out(plan, trials, split)
    return {"metrics": plan.metrics, "arms": arms, "comparisons": comparisons, "holdout": holdout}


def _trial_keys(
    plan: Plan, inputs: Inputs, split: Time | None
) -> tuple[list[list[str]], dict[str, Recipe]]:
    """The keys by arm and seed, and the recipe of each key."""
    made_with = (code_hash(), model_name(), inputs.pack_mark, str(split))
    keys = []
    recipes: dict[str, Recipe] = {}
    for arm in plan.arms:
        own = (_inherited(arm.recipe), inputs.code(arm.recipe))
        seeded = [arm.recipe.model_copy(update={"seed": seed}) for seed in plan.seeds]
        keys.append([fingerprint(*made_with, trial_name(each), *own) for each in seeded])
        recipes.update(zip(keys[-1], seeded, strict=True))
    return keys, recipes


def _inherited(recipe: Recipe) -> str:
    """A pin alone would miss lessons that have been forgotten since."""
    name, pin = recipe.settings.memory.journal, recipe.pin
    lessons = journals.read_journal(name, pin.length) if name and pin else []
    return fingerprint(*(lesson.lesson_id for lesson in lessons))


def _warn_of_failures(plan: Plan, keys: list[list[str]], trials: Mapping[str, Trial]) -> None:
    for arm, own in zip(plan.arms, keys, strict=True):
        if failures := sum(trials[key].failures for key in own):
            log.warning("In %s, %d meetings failed, and are not scored.", arm.name, failures)


def _note_progress(
    row: ExperimentRow, keys: list[list[str]], trials: Mapping[str, Trial], report: Progress
) -> None:
    done = sum(key in trials for each in keys for key in each)
    store.change(row, runs_done=done)
    report("Runs", done, len(keys) * len(keys[0]))


def _played(
    recipes: Mapping[str, Recipe], workers: Workers, job: Callable[[Recipe], Job]
) -> Iterator[tuple[str, Trial]]:
    """In the order of arrival. Only a few first states exist at a time, since they can be large."""
    flying: dict[Future[Trial], str] = {}

    def landed(patience: float | None) -> Iterator[tuple[str, Trial]]:
        arrived = wait(flying, patience, FIRST_COMPLETED).done
        for future in sorted(arrived, key=lambda each: each.exception() is not None):
            yield flying.pop(future), future.result()

    for key, recipe in recipes.items():
        flying[workers.submit(job(recipe))] = key
        yield from landed(None if len(flying) >= 2 * workers.size else 0)
    while flying:
        yield from landed(None)
