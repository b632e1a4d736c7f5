"""Changes the settings of a run that is under way."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from io import BytesIO

from pydantic import BaseModel

from swarmdesk.agents.crowd.crowd import gather_crowd
from swarmdesk.core.errors import InputError
from swarmdesk.engine import checkpoints
from swarmdesk.engine.run import Run
from swarmdesk.engine.settings import Settings
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.pool_venue import PoolVenue

# These shape the world, the population or the money at the first tick, and never again.
FIXED = (
    "run.tick_hours", "world.*", "venue.kind", "venue.liquidity", "feeds.communities",
    "feeds.homophily", "feeds.trace", "crowd.agents", "crowd.bankroll", "crowd.types.*.share",
    "crowd.types.*.reach", "desk.bankroll", "memory.journal",
)  # fmt: skip


def differences(old: BaseModel, new: BaseModel) -> Iterator[tuple[str, object, object]]:
    """Each dotted key whose value differs, with both values."""
    for name, before in old:
        after = getattr(new, name)
        if isinstance(before, BaseModel) and isinstance(after, BaseModel):
            yield from ((f"{name}.{key}", a, b) for key, a, b in differences(before, after))
        elif before != after:
            yield name, before, after


def check_retuning(old: Settings, new: Settings, tick: int) -> None:
    for key, _, _ in differences(old, new):
        if any(fnmatch(key, pattern) for pattern in FIXED):
            raise InputError(f"{key} is fixed once a run has begun. Fork with --at 0 to change it.")
    begun = [
        [(place, plan) for place, plan in enumerate(each.interventions) if plan.tick < tick]
        for each in (old, new)
    ]
    if begun[0] != begun[1]:
        raise InputError(
            f"Interventions from before tick {tick} have happened. List them as they were, and "
            f"then the new ones, each at tick {tick} or later."
        )


def retuned(run: Run, settings: Settings) -> Run:
    state = BytesIO()
    checkpoints.freeze(run, state)
    state.seek(0)
    run = checkpoints.thaw(state, run.world, settings)
    # What follows was worked out from the settings once, at the start.
    fresh = gather_crowd(run.seed, settings.crowd, settings.feeds, Ledger(), run.crowd.trades)
    run.crowd.types, run.crowd.rules = fresh.types, fresh.rules
    run.crowd.platforms.accounts["reads"] = fresh.platforms.accounts["reads"]
    run.matcher.min_similarity = settings.feeds.min_similarity
    if isinstance(run.venue, PoolVenue):
        run.venue.fee_rate = settings.venue.fee_rate
    if settings.memory.mode == "shuffled":
        run.desk.notebook = replace(run.desk.notebook, control=True)
    return run
