"""Finishing a stopped run, and branching one."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

from swarmdesk.agents.trading.loading import taken_by
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.engine.analysis.summary import Summary, summarise
from swarmdesk.engine.config.changes import check_reconfiguring, differences
from swarmdesk.engine.config.layers import combine, own_layer, user_layers
from swarmdesk.engine.config.recipe import Stage
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.runs.lookup import get_run
from swarmdesk.engine.runs.runner import execute, take_up
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.reader import recipe_of
from swarmdesk.engine.store.strategies import found_or_kept

# They say how far a run goes, and not what it does on the way.
LIMITS = (
    "run.ticks",
    "spending.*",
    "llm.url",
    "llm.key_env",
    "llm.timeout",
    "llm.retries",
    "llm.replay",
)


def resume_run(
    run: str = "last",
    *,
    overrides: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Finish a run, to the digest that it would have reached. `overrides` may move its limits."""
    row = reader.find_run(run)
    recipe = recipe_of(row)
    settings = _changed(recipe.settings, (), overrides)
    for key, _, _ in differences(recipe.settings, settings):
        if not any(fnmatch(key, limit) for limit in LIMITS):
            raise InputError(
                f"A resume can change only {', '.join(LIMITS)}. To change {key}, use `runs fork`."
            )
    if settings.llm.replay not in (None, recipe.settings.llm.replay):
        raise InputError("A resume can only unset llm.replay. To replay a run, use `runs fork`.")
    if row.status == "done" and settings == recipe.settings:
        return summarise(row)
    reader.check_whole(row)
    _check_length(settings, row.ticks)
    take_up(row, recipe.model_copy(update={"settings": settings}), progress)
    return get_run(row.run_id)


def fork_run(
    run: str = "last",
    *,
    at: int,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    name: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """A new run that repeats the first `at` ticks of another, and goes on with other settings."""
    parent = reader.find_run(run)
    if not 0 <= at <= parent.ticks:
        raise InputError(f"--at must lie between 0 and {parent.ticks}, the ticks that were run.")
    recipe = recipe_of(parent)
    inherited = recipe.settings_at(at)
    settings = _changed(inherited, configs, overrides)
    if settings.strategy.name != inherited.strategy.name:
        settings = _changed(_handed_to(settings.strategy.name, inherited), configs, overrides)
    earlier = [stage for stage in recipe.earlier if stage.until_tick < at]
    if at:
        check_reconfiguring(recipe.settings_at(at - 1), settings, at)
        _check_length(settings, at)
        earlier.append(Stage(until_tick=at, settings=recipe.settings_at(at - 1)))
    pin = recipe.pin if settings.memory.journal == recipe.settings.memory.journal else None
    branch = recipe.model_copy(update={"settings": settings, "earlier": earlier, "pin": pin})
    return get_run(execute(branch, progress, parent=parent, name=name))


def _changed(
    settings: Settings, configs: Sequence[str | Path], overrides: Mapping[str, object] | None
) -> Settings:
    return combine([own_layer(settings), *user_layers(configs, overrides, None, None)])


def _handed_to(strategy: str, settings: Settings) -> Settings:
    """Without the parameters that this other strategy does not take, which no flag can unset."""
    params = taken_by(found_or_kept(strategy), settings.strategy.params)
    own = settings.strategy.model_copy(update={"params": params})
    return settings.model_copy(update={"strategy": own})


def _check_length(settings: Settings, done: int) -> None:
    if settings.run.ticks is not None and settings.run.ticks < done:
        raise InputError(f"run.ticks is {settings.run.ticks}, but {done} ticks are done already.")
