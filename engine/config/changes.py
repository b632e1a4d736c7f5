"""How two sets of settings differ, and which may differ within one run."""

from collections.abc import Iterator
from fnmatch import fnmatch

from pydantic import BaseModel

from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.settings import Settings

# These shape the world, the population or the money at the first tick, and never again.
FIXED = (
    "run.tick_hours",
    "world.*",
    "venue.kind",
    "venue.liquidity",
    "feeds.communities",
    "feeds.homophily",
    "feeds.trace",
    "crowd.agents",
    "crowd.bankroll",
    "crowd.types.*.share",
    "crowd.types.*.reach",
    "desk.bankroll",
    "memory.journal",
)


def differences(old: BaseModel, new: BaseModel) -> Iterator[tuple[str, object, object]]:
    """Each dotted key whose value differs, with both values."""
    for name, before in old:
        after = getattr(new, name)
        if isinstance(before, BaseModel) and isinstance(after, BaseModel):
            yield from ((f"{name}.{key}", a, b) for key, a, b in differences(before, after))
        elif isinstance(before, dict) and isinstance(after, dict):
            pairs = ((key, before.get(key), after.get(key)) for key in before | after)
            yield from ((f"{name}.{key}", a, b) for key, a, b in pairs if a != b)
        elif before != after:
            yield name, before, after


def check_reconfiguring(old: Settings, new: Settings, tick: int) -> None:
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
