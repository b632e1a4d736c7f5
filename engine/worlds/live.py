"""A pack that polls are still adding to. Each poll is a tick, which nothing later can change."""

from collections import deque
from dataclasses import replace
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.engine.packs.locking import reading
from swarmdesk.engine.packs.pack import Closing
from swarmdesk.engine.packs.poll_log import keyed, read_poll_log
from swarmdesk.engine.packs.reader import read_parts
from swarmdesk.engine.worlds.recorded import Event, RecordedWorld
from swarmdesk.feeds.posts import Post
from swarmdesk.market.events import with_event
from swarmdesk.market.markets import Quote, Resolution, Signal


def live_world(folder: Path, step: int, done: int = 0) -> RecordedWorld:
    """The world after its first `done` ticks. `step` is the seconds between polls, as planned."""
    with reading(folder):
        pack, poll_log = read_parts(folder), read_poll_log(folder)
    if not poll_log.polls:
        raise InputError(f"{folder} has not been polled yet, so it is not a live pack.")
    seen = [
        (poll_log.first_seen[key], item) for key, item in keyed(pack) if key in poll_log.first_seen
    ]
    quotes = [(due, item) for due, item in seen if isinstance(item, Quote)]
    quotes += [(quote.known_at, quote) for quote in poll_log.polled(pack)]
    quotes.sort(key=lambda each: (each[0], each[1].known_at, each[1].market_id))

    markets = {market.market_id: market for market in pack.markets}
    listed: dict[str, Time] = {}
    events: list[tuple[Time, Event]] = []
    for due, quote in quotes:
        first = quote.market_id not in listed
        events.append((due, (with_event(markets[quote.market_id]), quote) if first else quote))
        listed.setdefault(quote.market_id, due)
    for due, item in seen:
        match item:
            case Post():
                events.append((due, item))
            case Signal() if item.market_id in listed:
                events.append((max(due, listed[item.market_id]), item))
            case Closing() if item.market_id in listed:
                events.append((due, item))
            case Resolution() if item.market_id in listed:
                events.append((due, replace(item, known_at=due, closed_at=None)))
    events.sort(key=lambda event: event[0])
    world_id = fingerprint("live", poll_log.polls[0])
    world = RecordedWorld(world_id, poll_log.polls, deque(events), step, "live")
    for now in world.clock[:done]:
        world.arrivals(now)
    return world
