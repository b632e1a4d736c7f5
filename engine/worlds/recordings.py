"""A backtest of what a live run recorded ticks at its polls, and so makes the same decisions."""

import logging
from pathlib import Path

from swarmdesk.core.times import HOUR, Time, iso
from swarmdesk.engine.config.layers import Layer
from swarmdesk.engine.config.recipe import SAMPLE, Recipe
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.poll_log import read_polls
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.worlds.recorded import span_of

log = logging.getLogger("swarmdesk")


def pace_layers(source: str, start: Time | None, until: Time | None) -> list[Layer]:
    """The live run's length of tick, as the default for a backtest of nothing but its polls."""
    polls, step = ([], 0) if source == SAMPLE else _polls(Path(source))
    if step and _covering(polls, read_pack(Path(source)), start, until):
        return [Layer("the pack", {"run.tick_hours": step / HOUR})]
    return []


def replayed_polls(folder: Path, pack: Pack, recipe: Recipe, new: bool) -> list[Time]:
    """None if the backtest reaches beyond them, or has another length of tick."""
    polls, step = _polls(folder)
    if not step:
        return []
    ticks = _covering(polls, pack, recipe.start, recipe.until)
    if new and not ticks:
        log.warning(
            "The pack has more than its live run's polls, so the backtest ticks evenly. To replay "
            "the polls, give --from %s --until %s.",
            iso(polls[0]),
            iso(polls[-1]),
        )
    return ticks if recipe.settings.run.tick_seconds == step else []


def _polls(folder: Path) -> tuple[list[Time], int]:
    steps = read_polls(folder, "tick_seconds")
    return list(steps), next(reversed(steps.values()), 0)


def _covering(polls: list[Time], pack: Pack, start: Time | None, until: Time | None) -> list[Time]:
    """Those from `start` to `until`, if the pack has nothing in that time before or after them."""
    if not pack.quotes:
        return []
    first, latest = span_of(pack)
    if max(first, start or first) < polls[0] or min(latest, until or latest) > polls[-1]:
        return []
    return [each for each in polls if (start or each) <= each <= (until or each)]
