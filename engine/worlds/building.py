"""The world that a recipe names."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.config.recipe import SAMPLE, Recipe
from swarmdesk.engine.config.settings import MAX_TICKS
from swarmdesk.engine.packs.generated import sample_pack
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.worlds.live import live_world
from swarmdesk.engine.worlds.recorded import replay
from swarmdesk.engine.worlds.simulated import simulated_world
from swarmdesk.engine.worlds.what_if import what_if_world
from swarmdesk.engine.worlds.world import World

log = logging.getLogger("swarmdesk")


def build_world(recipe: Recipe, done: int = 0) -> World:
    """As it stands after `done` ticks."""
    if recipe.world == "live":
        return live_world(Path(recipe.source), recipe.settings.run.tick_seconds, done)
    build = simulated_world if recipe.settings.world.question is None else what_if_world
    simulated = recipe.world == "simulated"
    world = (
        build(recipe.seed, recipe.settings)
        if simulated
        else recorded_world(recipe, pack_of(recipe))
    )
    for now in world.clock[:done]:
        world.arrivals(now)
    return world


def pack_of(recipe: Recipe) -> Pack:
    return sample_pack() if recipe.source == SAMPLE else read_pack(Path(recipe.source))


def recorded_world(recipe: Recipe, pack: Pack) -> World:
    world = replay(pack, recipe.settings.run.tick_seconds, recipe.start, recipe.until)
    if (ticks := recipe.settings.run.ticks) and ticks < len(world.clock):
        log.warning("run.ticks stops this backtest after %d of %d ticks.", ticks, len(world.clock))
        world = replace(world, clock=world.clock[:ticks])
    if recipe.score_from is not None and recipe.score_from > world.clock[-1]:
        raise InputError(f"--score-from is after the last tick, at {iso(world.clock[-1])}.")
    if len(world.clock) > MAX_TICKS:
        raise InputError(
            f"From {iso(world.clock[0])} to {iso(world.clock[-1])} is over {MAX_TICKS:,} ticks. "
            "Check the pack's times, or raise run.tick_hours."
        )
    return world


def pack_hash(recipe: Recipe) -> str:
    """Empty where no finished pack is read: a live one grows with each poll."""
    if recipe.world != "recorded" or recipe.source == SAMPLE:
        return ""
    total = hashlib.sha256()
    folder = Path(recipe.source)
    for path in sorted([*folder.glob("*.[cC][sS][vV]"), *folder.glob("*.parquet")]):
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()
