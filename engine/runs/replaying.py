"""A run's state at any tick, got by playing its recipe again. Nothing is written."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.lessons.inheritance import inherit_lessons
from swarmdesk.engine.runs.reconfiguring import reconfigured
from swarmdesk.engine.state import Run, new_run
from swarmdesk.engine.store import checkpoints
from swarmdesk.engine.store.reader import recipe_of
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.building import build_world, pack_hash
from swarmdesk.engine.worlds.world import World

log = logging.getLogger("swarmdesk")


class Diverged(InputError):
    """Played again, a run does not do what its record says."""


def first_state(run_id: str, recipe: Recipe, world: World, forked: bool) -> Run:
    run = new_run(run_id, recipe.seed, recipe.settings_at(0), world, recipe.score_from)
    if forked:  # a what-if reads its parent's journal, but must not teach it
        run.desk.journal_ref = replace(run.desk.journal_ref, journal=run_id)
    if recipe.pin and (name := recipe.settings.memory.journal):
        inherit_lessons(run, name, recipe.pin)
    return run


def tuned(run: Run, recipe: Recipe) -> Run:
    settings = recipe.settings_at(run.ticks)
    return run if settings is run.settings else reconfigured(run, settings)


def replayed(row: RunRow, recipe: Recipe, world: World, report: Progress) -> Run:
    """The state after the last committed tick."""
    last = min(row.ticks, len(world.clock))
    branched = max((stage.until_tick for stage in recipe.earlier), default=0)
    run = checkpoints.load(
        row.run_id, pack_hash(recipe), range(branched + 1, last + 1), world, recipe.settings
    ) or first_state(row.run_id, recipe, world, forked=row.parent is not None)
    while run.ticks < last:
        report("Replaying", run.ticks, last)
        run = tuned(run, recipe)
        tick(run)
    return run


def played_again(row: RunRow, progress: Progress | None = None) -> Iterator[Run]:
    """A run's state after each of its ticks, for what its record leaves out."""
    recipe, report = recipe_of(row), progress or silent
    run = first_state(row.run_id, recipe, build_world(recipe), forked=row.parent is not None)
    while run.ticks < min(row.ticks, len(run.world.clock)):
        report("Replaying", run.ticks, row.ticks)
        run = tuned(run, recipe)
        # Should it stray from its record, no server is asked and nothing is spent.
        run.desk.gateway.settings = run.settings.llm.model_copy(update={"replay": row.run_id})
        tick(run)
        yield run
    if run.digest != row.digest:
        changes = " and ".join(warn_of_changes(row, recipe)) or "one of its inputs has changed"
        raise Diverged(f"Played again, run {row.run_id} differs from its record: {changes}.")


def warn_of_changes(row: RunRow, recipe: Recipe) -> list[str]:
    now, changes = made_with(recipe), []
    if now["pack_hash"] != row.pack_hash:
        changes.append(f"the pack {recipe.source} has changed")
    if (now["version"], now["code_hash"]) != (row.version, row.code_hash):
        versions = f"version {row.version} then, {now['version']} now"
        changes.append(f"swarmdesk's code has changed ({versions})")
    for change in changes:
        log.warning("Since run %s began, %s.", row.run_id, change)
    return changes


def made_with(recipe: Recipe) -> dict[str, Any]:
    return {
        "version": version("swarmdesk"),
        "code_hash": checkpoints.code_hash(),
        "pack_hash": pack_hash(recipe),
    }
