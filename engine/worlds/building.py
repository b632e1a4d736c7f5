"""The world that a recipe names."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.config.recipe import SAMPLE, Recipe
from swarmdesk.engine.config.settings import MAX_TICKS
from swarmdesk.engine.packs.generated import sample_pack
from swarmdesk.engine.packs.layout import TRADES
from swarmdesk.engine.packs.lazy_trades import LazyTrades
from swarmdesk.engine.packs.oddities import FAR, YEAR, outside_the_book, stray_dates
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.worlds.live import live_world
from swarmdesk.engine.worlds.recorded import RecordedWorld, replay
from swarmdesk.engine.worlds.recordings import replayed_polls
from swarmdesk.engine.worlds.simulated import simulated_world
from swarmdesk.engine.worlds.what_if import what_if_world
from swarmdesk.engine.worlds.world import World
from swarmdesk.market.quotes import Quotes

MOST_EMPTY_TICKS = 3_000

log = logging.getLogger("swarmdesk")


def build_world(recipe: Recipe, done: int = 0, *, new: bool = False) -> World:
    """As it stands after `done` ticks. The pack of a `new` run is first checked for typos."""
    if recipe.world == "live":
        return live_world(Path(recipe.source), recipe.settings.run.tick_seconds, done)
    build = simulated_world if recipe.settings.world.question is None else what_if_world
    simulated = recipe.world == "simulated"
    world = (
        build(recipe.seed, recipe.settings)
        if simulated
        else recorded_world(recipe, pack_of(recipe), new=new)
    )
    for now in world.clock[:done]:
        world.arrivals(now)
    return world


def pack_of(recipe: Recipe) -> Pack:
    return sample_pack() if recipe.source == SAMPLE else read_pack(Path(recipe.source))


def recorded_world(recipe: Recipe, pack: Pack, *, new: bool = False) -> RecordedWorld:
    run, folder = recipe.settings.run, None if recipe.source == SAMPLE else Path(recipe.source)
    polls = replayed_polls(folder, pack, recipe, new) if folder else []
    world = replay(pack, run.tick_seconds, recipe.start, recipe.until, polls)
    if folder and TRADES.find(folder):
        world.trades = LazyTrades(folder, {each.market_id for each in pack.markets})
    if (ticks := run.ticks) and ticks < len(world.clock):
        log.warning("run.ticks stops this backtest after %d of %d ticks.", ticks, len(world.clock))
        world = replace(world, clock=world.clock[:ticks])
    if recipe.score_from is not None and recipe.score_from > world.clock[-1]:
        raise InputError(f"--score-from is after the last tick, at {iso(world.clock[-1])}.")
    if new:
        _doubt(recipe, pack, world.clock)
    if len(world.clock) > MAX_TICKS:
        raise InputError(
            f"From {iso(world.clock[0])} to {iso(world.clock[-1])} is over {MAX_TICKS:,} ticks. "
            "Check the pack's times, or raise run.tick_hours."
        )
    return world


def _doubt(recipe: Recipe, pack: Pack, clock: Sequence[Time]) -> None:
    """Refuses to tick through empty decades, unless --from or --until asks for them."""
    strays, step = stray_dates(pack), recipe.settings.run.tick_seconds
    before, after = strays.first - clock[0], clock[-1] - strays.last
    for gap, given, advice, early in (
        (before, recipe.start, f"--from {iso(strays.first)}", True),
        (after, recipe.until, f"--until {iso(strays.last)}", False),
    ):
        named = [text for time, text in strays.examples if (time < strays.first) == early]
        if gap > max(YEAR, step) and named:
            cause = (
                f"A date in the pack lies far from the rest ({named[0]}), which adds "
                f"{gap // step:,} nearly empty ticks. Correct it, or give {advice}."
            )
            if given is None and gap > max(FAR, MOST_EMPTY_TICKS * step):
                raise InputError(cause)
            log.warning("%s", cause)
    if (odd := outside_the_book(Quotes.of(pack.quotes))).count:
        log.warning("%s The worst of %d is %s.", odd.message, odd.count, odd.examples[0])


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
