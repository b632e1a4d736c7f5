"""Starting and finishing experiments."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress
from swarmdesk.core.stored import revive
from swarmdesk.engine.config.arguments import check_seed, optional_time
from swarmdesk.engine.config.layers import (
    SCENARIOS,
    combine,
    scenario_layers,
    strategy_layer,
    user_layers,
)
from swarmdesk.engine.config.recipe import SAMPLE, JournalPin, Recipe
from swarmdesk.engine.experiments import store
from swarmdesk.engine.experiments.inputs import Inputs
from swarmdesk.engine.experiments.metrics import check_metrics
from swarmdesk.engine.experiments.plan import MAX_SEEDS, Arm, Plan, arm_layers
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.runner import run_plan
from swarmdesk.engine.experiments.workers import check_workers
from swarmdesk.engine.lessons.inheritance import pin_journal
from swarmdesk.engine.packs.layout import MARKETS
from swarmdesk.engine.packs.provenance import read_provenance
from swarmdesk.engine.runs.launch import pack_source
from swarmdesk.engine.worlds.recordings import pace_layers
from swarmdesk.memory import journals
from swarmdesk.memory.lessons import WorldKind

SCENARIO_SEEDS, PACK_SEEDS = 10, 3

log = logging.getLogger("swarmdesk")


def experiment(
    source: str | Path | Mapping[str, object] = "default",
    *,
    vary: Mapping[str, Sequence[object]] | None = None,
    arms: Sequence[str | Path] = (),
    seeds: int | None = None,
    seed: int = 0,
    metrics: Sequence[str] = (),
    agents: int | None = None,
    ticks: int | None = None,
    start: str | datetime | None = None,
    until: str | datetime | None = None,
    score_from: str | datetime | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    strategy: str | Callable[..., object] | None = None,
    params: Mapping[str, object] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: Progress | None = None,
) -> Experiment:
    """Run every arm on the same seeds of a scenario or a pack, and compare each with the first."""
    check_workers(workers, scheduler)
    source = pack_source(source) if isinstance(source, Mapping) else source
    recorded = is_pack(source)
    if not recorded and (start or until or score_from):
        raise InputError("--from, --until and --score-from are for packs, and this is a scenario.")
    window = optional_time(start, "--from"), optional_time(until, "--until")
    defaults = pace_layers(pack_source(source), *window) if recorded else scenario_layers(source)
    below = [*defaults, *user_layers(configs, {}, None, None)]
    above = [*user_layers((), overrides, agents, ticks), strategy_layer(strategy, params)]
    layers = arm_layers(below, arms, above, vary or {})
    provenance = read_provenance(pack_source(source)) if recorded else None
    recipes = {
        name: Recipe(
            world="recorded" if recorded else "simulated",
            source=pack_source(source) if recorded else str(source),
            provenance=provenance,
            seed=seed,
            settings=combine(each),
            start=window[0],
            until=window[1],
            score_from=optional_time(score_from, "--score-from"),
        )
        for name, each in layers.items()
    }
    usual = PACK_SEEDS if recorded else SCENARIO_SEEDS
    if not any(map(Inputs().has_crowd, recipes.values())):
        usual = 1  # nothing else draws on the seed
    what_if = any(recipe.settings.world.question for recipe in recipes.values())
    plan = Plan(
        arms=pinned_arms(recipes),
        seeds=seed_range(seed, usual if seeds is None else seeds),
        metrics=check_metrics(metrics or (["price"] if what_if else [])),  # it has no outcome
    )
    return run_plan(plan, workers, scheduler, progress, fresh)


def resume_experiment(
    experiment: str = "last",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Experiment:
    """Finish an interrupted experiment."""
    check_workers(workers, scheduler)
    row = store.find(experiment)
    if row.done:
        return store.view(row)
    return run_plan(revive(Plan, row.plan), workers, scheduler, progress, row=row)


def is_pack(source: str | Path) -> bool:
    """A folder that happens to share a built-in scenario's name does not hide the scenario."""
    built_in = (SCENARIOS / f"{source}.toml").is_file() and not MARKETS.find(Path(source))
    return source == SAMPLE or (Path(source).is_dir() and not built_in)


def seed_range(first: int, count: int) -> list[int]:
    if not 1 <= count <= MAX_SEEDS:
        raise InputError(f"The number of seeds lies between 1 and {MAX_SEEDS:,}, not {count}.")
    check_seed(first)
    check_seed(first + count - 1)
    return list(range(first, first + count))


def pinned_arms(recipes: Mapping[str, Recipe]) -> list[Arm]:
    """Every run reads a named journal as it stands now, whatever is written to it meanwhile."""
    pins: dict[str, JournalPin] = {}
    arms = []
    for name, recipe in recipes.items():
        if (journal := recipe.settings.memory.journal) is not None:
            if journal not in pins:
                kind: WorldKind = "simulated" if recipe.world == "simulated" else "recorded"
                journals.check_journal(journal, kind)
                if journals.journal_world(journal) is None:
                    log.warning("There is no journal %r, so runs start with no lessons.", journal)
                pins[journal] = pin_journal(journal)
            recipe = recipe.model_copy(update={"pin": pins[journal]})
        arms.append(Arm(name=name, recipe=recipe))
    return arms
