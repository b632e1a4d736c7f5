"""Refuses, before any work, a run that this machine cannot hold."""

from pathlib import Path

import psutil

from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.settings import Settings
from swarmdesk.feeds.trace import MAX_READINGS

GB = 1e9
# From the benchmark's peak memory, with some to spare.
BASE_BYTES, AGENT_BYTES, READ_BYTES, LIFETIME_BYTES = 0.5 * GB, 1_300, 5, 50
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_capacity(settings: Settings, ticks: int) -> None:
    agents, feeds = settings.crowd.agents, settings.feeds
    per_agent = AGENT_BYTES + READ_BYTES * feeds.size + LIFETIME_BYTES * feeds.lifetime
    needed, free = BASE_BYTES + agents * per_agent, _free_memory()
    if needed > free:
        raise InputError(
            f"{agents:,} agents need about {needed / GB:.1f} GB of memory, and {free / GB:.1f} GB "
            f"is free: room for about {max(0, int((free - BASE_BYTES) / per_agent)):,}."
        )
    readings = int(agents * settings.crowd.activity * feeds.size * ticks)
    if feeds.keep_trace and readings > MAX_READINGS:
        raise InputError(
            f"feeds.keep_trace would record about {readings:,} readings; the limit is "
            f"{MAX_READINGS:,}. Use fewer agents or ticks."
        )


def _free_memory() -> int:
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
    free = psutil.virtual_memory().available
    return min(free, int(limit)) if limit.isdecimal() else free
