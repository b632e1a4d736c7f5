"""A pack that polls are still adding to. Each poll is a tick, which nothing later can change."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.engine.packs.bookmark import read_bookmark, stamps_of
from swarmdesk.engine.packs.lazy_trades import LazyTrades
from swarmdesk.engine.packs.locking import reading
from swarmdesk.engine.packs.poll_log import Item, read_poll_log, timeline
from swarmdesk.engine.packs.reader import read_parts
from swarmdesk.engine.worlds.recorded import Event, RecordedWorld
from swarmdesk.market.events import with_event
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.trades import Trades


def live_world(folder: Path, step: int, done: int = 0) -> RecordedWorld:
    """The world after its first `done` ticks. `step` is the seconds between polls, as planned."""
    with reading(folder):
        mark = read_bookmark(folder)
        if mark and done >= len(mark.polls) - 1 and mark.stamps == stamps_of(folder):
            polls, pack = mark.polls, mark.found
            found: list[Item] = [*pack.quotes, *pack.unresolved, *pack.resolutions]
            found += [*pack.posts, *pack.signals]
            items = [(polls[-1], item) for item in found]
            trades: Callable[[], Trades] = partial(Trades.of, mark.trades)
        else:
            pack, poll_log = read_parts(folder), read_poll_log(folder)
            polls, (items, _) = poll_log.polls, timeline(pack, poll_log, {})
            trades = LazyTrades(folder, {each.market_id for each in pack.markets}, poll_log.trades)
    if not polls:
        raise InputError(f"{folder} has not been polled yet, so it is not a live pack.")
    events = _with_listings(items, pack.markets)
    world = RecordedWorld(fingerprint("live", polls[0]), polls, events, step, "live", trades=trades)
    for now in polls[:done][-2:]:  # the first of them takes all that came before it
        world.arrivals(now)
    return world


def _with_listings(
    items: Iterable[tuple[Time, Item]], markets: Iterable[Market]
) -> deque[tuple[Time, Event]]:
    """Each of these markets lists with its first price."""
    unlisted = {market.market_id: market for market in markets}
    events: deque[tuple[Time, Event]] = deque()
    for due, item in items:
        if isinstance(item, Quote) and item.market_id in unlisted:
            events.append((due, (with_event(unlisted.pop(item.market_id)), item)))
        else:
            events.append((due, item))
    return events
