"""The two ways to start a run."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from swarmdesk.agents.trading.loading import DESK_NAME
from swarmdesk.core.progress import Progress
from swarmdesk.engine.analysis.summary import Summary
from swarmdesk.engine.config.arguments import check_seed, optional_time
from swarmdesk.engine.config.layers import combine, scenario_layers, strategy_layer, user_layers
from swarmdesk.engine.config.recipe import SAMPLE, Recipe
from swarmdesk.engine.packs.frames import saved_frames
from swarmdesk.engine.packs.layout import MARKETS
from swarmdesk.engine.packs.provenance import read_provenance
from swarmdesk.engine.runs.lookup import get_run
from swarmdesk.engine.runs.runner import check_name, execute
from swarmdesk.engine.worlds.recordings import pace_layers


def simulate(
    scenario: str | Path = "default",
    *,
    seed: int = 0,
    agents: int | None = None,
    ticks: int | None = None,
    seeds: int | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    strategy: str | Callable[..., object] | None = None,
    params: Mapping[str, object] | None = None,
    name: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Run a simulated world: a built-in scenario, or a TOML file.

    A what-if runs `seeds` times, from `seed` up. The run of `seed` comes last, and its summary
    holds the range over them all.
    """
    theirs = user_layers(configs, overrides, agents, ticks, seeds)
    settings = combine([*scenario_layers(scenario), *theirs, strategy_layer(strategy, params)])
    recipe = Recipe(world="simulated", source=str(scenario), seed=seed, settings=settings)
    count, companions = settings.world.seeds, list[str]()
    if count == 1:
        if settings.run.control and settings.strategy.name == DESK_NAME:
            check_name(name)
            recipe = _controlled(recipe, progress)
        return get_run(execute(recipe, progress, name=name))

    def report(stage: str, done: int, total: int) -> None:
        if progress:
            progress("Seeds", len(companions), count)

    check_name(name)
    check_seed(seed)
    check_seed(seed + count - 1)
    for other in range(seed + 1, seed + count):
        companions.append(execute(recipe.model_copy(update={"seed": other}), report))
    return get_run(execute(recipe.model_copy(update={"companions": companions}), report, name=name))


def backtest(
    pack: str | Path | Mapping[str, object],
    *,
    seed: int = 0,
    agents: int | None = None,
    start: str | datetime | None = None,
    until: str | datetime | None = None,
    score_from: str | datetime | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    strategy: str | Callable[..., object] | None = None,
    params: Mapping[str, object] | None = None,
    name: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Run the same loop on a recorded pack: a folder, frames by name, or `sample`."""
    check_seed(seed)
    source = pack_source(pack)
    window = optional_time(start, "--from"), optional_time(until, "--until")
    theirs = [*user_layers(configs, overrides, agents, None), strategy_layer(strategy, params)]
    recipe = Recipe(
        world="recorded",
        source=source,
        provenance=read_provenance(source),
        seed=seed,
        settings=combine([*pace_layers(source, *window), *theirs]),
        start=window[0],
        until=window[1],
        score_from=optional_time(score_from, "--score-from"),
    )
    return get_run(execute(recipe, progress, name=name))


def pack_source(pack: str | Path | Mapping[str, object]) -> str:
    """A name for the pack that holds in any working directory."""
    if isinstance(pack, Mapping):
        return str(saved_frames(pack))
    built_in = pack == SAMPLE and not MARKETS.find(Path(pack))
    return SAMPLE if built_in else str(Path(pack).resolve())


def _controlled(recipe: Recipe, progress: Progress | None) -> Recipe:
    """The control runs first, so that `last` is the run that was asked for."""
    settings = recipe.settings
    if settings.memory.mode == "off":
        return recipe
    changed = {
        "memory": settings.memory.model_copy(update={"mode": "off", "journal": None}),
        "run": settings.run.model_copy(update={"control": False, "baselines": False}),
    }

    def report(stage: str, done: int, total: int) -> None:
        if progress:
            progress(f"{stage}, memory off", done, total)

    control = recipe.model_copy(update={"settings": settings.model_copy(update=changed)})
    return recipe.model_copy(update={"control": execute(control, report)})
