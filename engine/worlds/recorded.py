"""A pack, handed out in the order in which it became known."""

from collections import deque
from dataclasses import dataclass

from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.engine.worlds.world import Arrivals
from swarmdesk.feeds.posts import Post
from swarmdesk.market.events import with_event
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import divide_up
from swarmdesk.memory.lessons import WorldKind

Event = tuple[Market, Quote] | Quote | Closing | Resolution | Post | Signal


@dataclass
class RecordedWorld:
    world_id: str
    clock: range
    to_come: deque[tuple[Time, Event]]
    kind: WorldKind = "recorded"

    @property
    def step(self) -> int:
        return self.clock.step

    def texts(self) -> list[str]:
        events = [event for due, event in self.to_come if due <= self.clock[-1]]
        questions = [event[0].question for event in events if isinstance(event, tuple)]
        loose = [event.text for event in events if isinstance(event, Post) and not event.market_id]
        return questions + loose

    def arrivals(self, now: Time) -> Arrivals:
        arrivals = Arrivals()
        while self.to_come and self.to_come[0][0] <= now:
            match event := self.to_come.popleft()[1]:
                case Quote():
                    arrivals.quotes.append(event)
                case Closing():
                    arrivals.closings.append(event.market_id)
                case Resolution():
                    arrivals.resolutions.append(event)
                case Post():
                    arrivals.posts.append(event)
                case Signal():
                    arrivals.signals.append(event)
                case _:
                    arrivals.listings.append(event)
        return arrivals


def replay(pack: Pack, step: int, start: Time | None, until: Time | None) -> RecordedWorld:
    markets = {market.market_id: market for market in pack.markets}
    closings = pack.closings()
    stopped = {end.market_id: end.known_at for end in pack.resolutions} | closings
    listed: dict[str, Time] = {}
    events: list[tuple[Time, Event]] = []
    for quote in pack.quotes:
        market_id = quote.market_id
        # A price from then on is stale or is the payout, and no one could trade at it.
        if market_id not in stopped or quote.known_at < stopped[market_id]:
            event = quote if market_id in listed else (with_event(markets[market_id]), quote)
            events.append((quote.known_at, event))
            listed.setdefault(market_id, quote.known_at)
    if not listed:
        raise InputError("The pack has no price from before its market's resolution or close.")
    events += [(time, Closing(each, time)) for each, time in closings.items() if each in listed]
    events += [(end.known_at, end) for end in pack.resolutions if end.market_id in listed]
    events += [(post.known_at, post) for post in pack.posts]
    events += [
        (max(signal.known_at, listed[signal.market_id]), signal)
        for signal in pack.signals
        if signal.market_id in listed
    ]
    events.sort(key=lambda event: event[0])
    # Named after its first listing, a pack stays the same world however it is cut or extended.
    first = markets[next(iter(listed))]
    world_id = fingerprint("recorded", first.market_id, first.question, listed[first.market_id])
    return RecordedWorld(world_id, _clock(pack, step, start, until), deque(events))


def _clock(pack: Pack, step: int, start: Time | None, until: Time | None) -> range:
    first = pack.quotes[0].known_at
    latest = max(rows[-1].known_at for rows in (pack.quotes, pack.posts, pack.resolutions) if rows)

    def tick_from(time: Time) -> Time:
        return first + max(0, divide_up(time - first, step)) * step

    last = tick_from(latest) if until is None else min(until, tick_from(latest))
    clock = range(first if start is None else tick_from(start), last + 1, step)
    if not clock:
        raise InputError(
            f"No tick lies between --from and --until: the pack runs from {iso(first)} to "
            f"{iso(latest)}."
        )
    return clock
