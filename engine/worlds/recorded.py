"""A pack, handed out in the order in which it became known."""

import logging
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swarmdesk.core.cells import shown
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.config.settings import MAX_TICKS
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.engine.worlds.world import Arrivals
from swarmdesk.feeds.posts import Post
from swarmdesk.market.events import with_event
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import divide_up
from swarmdesk.market.quotes import NO_QUOTES, Quotes
from swarmdesk.market.trades import Trades
from swarmdesk.memory.lessons import WorldKind

Event = tuple[Market, Quote] | Quote | Closing | Resolution | Post | Signal

NEVER = 2**62

log = logging.getLogger("swarmdesk")


@dataclass
class RecordedWorld:
    world_id: str
    clock: Sequence[Time]
    to_come: deque[tuple[Time, Event]]
    planned_step: int
    kind: WorldKind = "recorded"
    recent: tuple[Time, ...] = ()  # the last two ticks
    # In order of time. A live world has its few among the events, since old ones may come late.
    prices: Quotes | None = None
    passed: int = 0  # of the prices
    trades: Callable[[], Trades] | None = None  # in order of time

    @property
    def step(self) -> int:
        """A tick that comes early is a short one, or the last one's prices would pass for fresh."""
        if len(self.recent) < 2:
            return self.planned_step
        return min(self.planned_step, self.recent[1] - self.recent[0])

    def texts(self) -> list[str]:
        events = [event for due, event in self.to_come if due <= self.clock[-1]]
        questions = [event[0].question for event in events if isinstance(event, tuple)]
        loose = [event.text for event in events if isinstance(event, Post) and not event.market_id]
        return questions + loose

    def arrivals(self, now: Time) -> Arrivals:
        arrivals, quotes, self.recent = Arrivals(), [], (*self.recent[-1:], now)
        while self.to_come and self.to_come[0][0] <= now:
            match event := self.to_come.popleft()[1]:
                case Quote():
                    quotes.append(event)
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
        if self.prices is None:
            arrivals.later = Quotes.of(quotes)
            arrivals.quotes = Quotes.of([*(opening for _, opening in arrivals.listings), *quotes])
            return arrivals
        first, self.passed = self.passed, self.prices.known_by(now)
        arrivals.quotes = arrivals.later = self.prices[first : self.passed]
        if arrivals.listings:
            later = np.ones(len(arrivals.quotes), bool)
            later[[self._first_rows[each.market_id] - first for each, _ in arrivals.listings]] = (
                False
            )
            arrivals.later = arrivals.quotes[later]
        return arrivals

    def latest_trades(self) -> dict[str, Trades]:
        """Those that came with the last arrivals, by market."""
        if not self.trades or not (trades := self.trades()):
            return {}
        *before, end = map(trades.known_by, self.recent)
        return trades[sum(before) : end].by_market()

    @cached_property
    def _first_rows(self) -> dict[str, int]:
        prices = NO_QUOTES if self.prices is None else self.prices
        return dict(zip(prices.ids, prices.first_rows().tolist(), strict=True))


def listings(prices: Quotes, markets: Mapping[str, Market]) -> list[tuple[Time, Event]]:
    """Each market lists with its first price."""
    firsts = np.sort(prices.first_rows())
    openings = prices[firsts[firsts < len(prices)]]
    return [(each.known_at, (markets[each.market_id], each)) for each in openings]


def replay(
    pack: Pack, step: int, start: Time | None, until: Time | None, ticks: Sequence[Time] = ()
) -> RecordedWorld:
    """Without `ticks`, it ticks at every `step`."""
    markets = {market.market_id: with_event(market) for market in pack.markets}
    closings = pack.closings()
    stopped = {end.market_id: end.known_at for end in pack.resolutions} | closings
    quoted = Quotes.of(pack.quotes)
    # A price from then on is stale or is the payout, and no one could trade at it.
    ends = np.array([stopped.get(each, NEVER) for each in quoted.ids], np.int64)
    tradable = quoted.time < ends[quoted.market]
    prices = quoted if tradable.all() else quoted[tradable]
    events = listings(prices, markets)
    listed = {event[0].market_id: due for due, event in events if isinstance(event, tuple)}
    if not listed:
        raise InputError("The pack has no price from before its market's resolution or close.")
    if unlisted := sorted(markets.keys() - listed.keys()):
        log.warning(
            "Left out %d of %d markets, which have no price from before they ended: %s.",
            len(unlisted),
            len(markets),
            ", ".join(map(shown, unlisted[:3])) + (", …" if len(unlisted) > 3 else ""),
        )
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
    dues = [due for due, _ in events]
    if until is not None and (known := prices.known_by(until)):
        dues.append(prices.time.item(known - 1))
    clock = ticks or _clock(pack, dues, step, start, until)
    return RecordedWorld(world_id, clock, deque(events), step, prices=prices)


def span_of(pack: Pack) -> tuple[Time, Time]:
    lasts = (rows[-1].known_at for rows in (pack.quotes, pack.posts, pack.resolutions) if rows)
    return pack.quotes[0].known_at, max(lasts)


def _clock(
    pack: Pack, dues: Sequence[Time], step: int, start: Time | None, until: Time | None
) -> Sequence[Time]:
    first, latest = span_of(pack)

    def tick_from(time: Time) -> Time:
        return first + max(0, divide_up(time - first, step)) * step

    last = tick_from(latest) if until is None else min(until, tick_from(latest))
    clock: Sequence[Time] = range(first if start is None else tick_from(start), last + 1, step)
    covered = clock[-1] if clock else max(first, start or first) - 1
    # What became known between the last whole tick and `until` gets a short tick of its own.
    if last == until and len(clock) <= MAX_TICKS and any(covered < due <= last for due in dues):
        clock = [*clock, last]
    if not clock:
        raise InputError(
            f"No tick lies between --from and --until: the pack runs from {iso(first)} to "
            f"{iso(latest)}."
        )
    return clock
