"""A stopped run's state after its last committed tick. Nothing is written.

A replay gives it exactly, and is used while it repeats the record. Otherwise the record is taken.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from swarmdesk.agents.desk.debate import plugins
from swarmdesk.agents.desk.debate_settings import Outlooks
from swarmdesk.agents.desk.protocols import PROTOCOLS
from swarmdesk.agents.models.errors import Halted
from swarmdesk.agents.trading.loading import Strategy
from swarmdesk.core.progress import Progress, silent
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.lessons.inheritance import inherit_lessons
from swarmdesk.engine.record import DIGEST_KIND
from swarmdesk.engine.runs.reconfiguring import reconfigured
from swarmdesk.engine.runs.restoring import Diverged, check_prices, restore
from swarmdesk.engine.state import Run, new_run
from swarmdesk.engine.store import checkpoints, versions
from swarmdesk.engine.store.checkpoints import Snapshot
from swarmdesk.engine.store.past import Past
from swarmdesk.engine.store.reader import recipe_of
from swarmdesk.engine.store.strategies import strategies_of
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.building import build_world, pack_hash
from swarmdesk.engine.worlds.world import World

log = logging.getLogger("swarmdesk")


def first_state(
    run_id: str,
    recipe: Recipe,
    world: World,
    forked: bool,
    at: int = 0,
    strategies: Mapping[str, Strategy] | None = None,
) -> Run:
    """With the settings of tick `at`. A fork reads its parent's journal, but must not teach it."""
    settings, strategies = recipe.settings_at(at), strategies or strategies_of(recipe)
    run = new_run(run_id, recipe.seed, settings, world, recipe.score_from, strategies, forked)
    if run.desk and recipe.pin and (name := recipe.settings.memory.journal):
        inherit_lessons(run, name, recipe.pin)
    return run


def with_due_settings(run: Run, recipe: Recipe) -> Run:
    settings = recipe.settings_at(run.ticks)
    return run if settings is run.settings else reconfigured(run, settings)


def last_state(
    row: RunRow,
    recipe: Recipe,
    world_after: Callable[[int], World],
    report: Progress,
    long_lived: bool,
) -> tuple[Run, bool]:
    """The state, and whether it had to be restored."""
    now = made_with(recipe)
    stamp = (now["code_hash"], now["pack_hash"])
    if recipe.world == "recorded" and now["pack_hash"] != row.pack_hash:
        check_prices(row, world_after(0), row.ticks)
    run = checkpoints.load(row.run_id, stamp, row.ticks, world_after, recipe.settings_at)
    past = None
    # Months of a schedule are not played again on the chance that nothing has changed.
    settled = recipe.world == "live" or (long_lived and row.code_hash != now["code_hash"])
    unsaved = row.ticks <= 1 and row.code_hash == now["code_hash"]  # stopped in its first slot
    if run is None and (not row.ticks or unsaved or not settled):
        run = first_state(row.run_id, recipe, world_after(0), forked=row.parent is not None)
        past = Past(row)
    if run:
        *_, run = run, *_replay(run, row, recipe, past, report)
        if _repeats(run, row):
            return run, False
    log.info("Run %s goes on from its record, after tick %d.", row.run_id, row.ticks)
    return restored(
        row, recipe, world_after(0), checkpoints.load_snapshot(row.run_id, row.ticks)
    ), True


def restored(row: RunRow, recipe: Recipe, world: World, snapshot: Snapshot | None) -> Run:
    run = first_state(row.run_id, recipe, world, row.parent is not None, at=row.ticks - 1)
    return with_due_settings(restore(run, row, snapshot), recipe)


def played_again(row: RunRow, progress: Progress | None = None) -> Iterator[Run]:
    """A run's state after each of its ticks, for what its record leaves out."""
    recipe = recipe_of(row)
    run = first_state(row.run_id, recipe, build_world(recipe), forked=row.parent is not None)
    last = run
    for last in _replay(run, row, recipe, Past(row), progress or silent):
        yield last
    if not _repeats(last, row):
        changes = " and ".join(warn_of_changes(row, recipe)) or "one of its inputs has changed"
        if upgrades := versions.upgrades(row):
            changes = f"its first {upgrades[-1].tick} ticks were made by other code"
        raise Diverged(f"Played again, run {row.run_id} differs from its record: {changes}.")


def _replay(
    run: Run, row: RunRow, recipe: Recipe, past: Past | None, report: Progress
) -> Iterator[Run]:
    """It stops at the first tick that strays from the record, and then has no digest."""
    while run.ticks < min(row.ticks, len(run.world.clock)):
        report("Replaying", run.ticks, row.ticks)
        run = with_due_settings(run, recipe)
        # Should it stray, no server is asked and nothing is spent.
        run.gateway.settings = run.settings.llm.model_copy(update={"replay": row.run_id})
        try:
            record = tick(run)
        except Halted:
            record = None
        run.gateway.settings = run.settings.llm
        if record is None or (past and not past.agrees(record)):
            run.digest = ""
            yield run
            return
        yield run


def _repeats(run: Run, row: RunRow) -> bool:
    comparable = not row.ticks or row.digest.startswith(DIGEST_KIND)
    return run.ticks == row.ticks and (run.digest == row.digest if comparable else bool(run.digest))


def warn_of_changes(row: RunRow, recipe: Recipe) -> list[str]:
    now, changes = made_with(recipe), []
    if now["pack_hash"] != row.pack_hash:
        changes.append(f"the pack {recipe.source} has changed")
    old = versions.label(row.version, row.code_hash)
    if now["strategy"] != row.strategy:
        changes.append("its strategy has changed")
    elif (new := versions.label(now["version"], now["code_hash"])) != old:
        changes.append(f"its code has changed ({old} then, {new} now)")
    for change in changes:
        log.warning("Since run %s last ran, %s.", row.run_id, change)
    return changes


def made_with(recipe: Recipe) -> dict[str, Any]:
    strategy = strategies_of(recipe)[recipe.settings.strategy.name].digest
    return {
        "version": version("swarmdesk"),
        "code_hash": versions.hash_with(plugins_of(recipe.settings), strategy),
        "strategy": strategy,
        "pack_hash": pack_hash(recipe),
    }


def plugins_of(settings: Settings) -> list[Callable[..., object]]:
    debate = settings.debate
    seats = [name for name in debate.panel if name not in Outlooks.model_fields]
    protocols = (debate.protocol, debate.routing.protocol)
    return [
        *(plugins.load("analyst", name) for name in settings.desk.analysts),
        *(plugins.load("seat", name) for name in (*seats, *dict(debate.plugins).values()) if name),
        *(plugins.load("protocol", name) for name in protocols if name and name not in PROTOCOLS),
    ]
