"""One look at Polymarket for a live run, recorded in its pack."""

import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.packs.extend import draft_additions, joined, what_is_new
from swarmdesk.engine.packs.locking import changing, reading
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.engine.packs.poll_log import PollLog, draft_poll_log, keyed, read_poll_log
from swarmdesk.engine.packs.reader import read_parts
from swarmdesk.market.markets import Quote, Resolution
from swarmdesk.market.polymarket.books import read_quote
from swarmdesk.market.polymarket.catalogue import look_up, market_by_id, not_found
from swarmdesk.market.polymarket.client import Client, Endpoints, VenueDown, connect
from swarmdesk.market.polymarket.listings import Listing

LONGEST_POLL = 300  # seconds; past it, the first prices read are too old to trade on
MAX_WATCHED = 500

log = logging.getLogger("swarmdesk")


@dataclass(frozen=True)
class Poll:
    time: Time
    quoted: int  # markets with a price at this poll
    resolved: int  # markets whose outcome it found
    open: int  # markets still followed: at 0, all that is watched has been paid out
    notes: list[str]


class _Held(NamedTuple):
    stamps: set[tuple[int, int, int]]
    pack: Pack
    poll_log: PollLog


def poll(folder: Path, watch: Sequence[str], now: Time, endpoints: Endpoints | None = None) -> Poll:
    """Read the watched markets, and any polled before that await an outcome.

    If the venue fails, this raises `VenueDown` and the pack stays as it was.
    """
    if not watch:
        raise InputError("The watch list is empty. Name a market's or an event's slug.")
    with reading(folder):
        held = _read(folder)
    before, poll_log = held.pack, held.poll_log
    _check_later(now, poll_log)
    followed = {quote.market_id for quote in poll_log.polled(before)}
    finished = {end.market_id for end in before.resolutions}
    notes: list[str] = []
    with connect(endpoints) as client:
        started = time.monotonic()
        listings = _listings(client, watch, followed - finished, bool(poll_log.polls), notes)
        listings = [each for each in listings if each.market.market_id not in finished]
        if not poll_log.polls and all(each.closed for each in listings):
            raise InputError(f"No open market with two outcomes is among {', '.join(watch)}.")
        found = _observe(client, listings, followed, before.closings(), now, notes)
    if time.monotonic() - started > LONGEST_POLL:
        raise VenueDown(f"Polymarket took over {LONGEST_POLL} s to answer, so its prices are old.")
    new = _record(folder, held, found, now)
    followed |= {each.market.market_id for each in listings if not each.closed}
    finished |= {end.market_id for end in new.resolutions}
    if followed <= finished:
        notes.append("Every watched market has been paid out, so nothing is left to trade.")
    for note in notes:
        log.warning("%s", note)
    return Poll(now, len(new.quotes), len(new.resolutions), len(followed - finished), notes)


def _read(folder: Path) -> _Held:
    return _Held(_stamps(folder), read_parts(folder), read_poll_log(folder))


def _stamps(folder: Path) -> set[tuple[int, int, int]]:
    files = (path.stat() for path in folder.glob("*.csv"))
    return {(each.st_ino, each.st_size, each.st_mtime_ns) for each in files}


def _check_later(now: Time, poll_log: PollLog) -> None:
    if poll_log.polls and now <= poll_log.polls[-1]:
        raise InputError(
            f"The pack was polled at {iso(poll_log.polls[-1])}, and {iso(now)} is no later."
        )


def _listings(
    client: Client, watch: Sequence[str], awaited: Collection[str], begun: bool, notes: list[str]
) -> list[Listing]:
    listings: dict[str, Listing] = {}
    missing = []
    for name in watch:
        found = look_up(client, name)
        if found is None and not begun:  # most likely a slip of the keys
            raise not_found(name)
        if found is None:
            missing.append(name)
        listings |= {each.market.market_id: each for each in found or ()}
    for market_id in sorted(set(awaited) - listings.keys()):
        if listing := market_by_id(client, market_id):
            listings[market_id] = listing
        else:
            missing.append(market_id)
    if missing and not listings:
        raise VenueDown(f"Polymarket no longer knows any watched market: {', '.join(missing)}.")
    if (count := sum(each.tradable for each in listings.values())) > MAX_WATCHED:
        raise InputError(f"The watch list has {count} open markets. The limit is {MAX_WATCHED}.")
    notes += [f"Polymarket has no market or event {name!r}." for name in missing]
    return list(listings.values())


def _observe(
    client: Client,
    listings: Sequence[Listing],
    followed: Collection[str],
    closed: Collection[str],
    now: Time,
    notes: list[str],
) -> Pack:
    markets, quotes, resolutions, closings = [], [], [], []
    for listing in listings:
        market_id = listing.market.market_id
        if listing.closed or market_id in closed:
            if market_id in followed and listing.payout is not None:
                resolutions.append(Resolution(market_id, now, listing.payout))
            elif market_id in followed:
                closings.append(Closing(market_id, now))
        elif not listing.tradable:
            notes.append(f"{listing.name} takes no orders at present, so it has no price.")
        elif quote := read_quote(client, listing, now):
            markets.append(listing.market)
            quotes.append(quote)
        else:
            notes.append(f"{listing.name} has no book that shows a price.")
    return Pack(tuple(markets), tuple(quotes), tuple(resolutions), unresolved=tuple(closings))


def _record(folder: Path, held: _Held, found: Pack, now: Time) -> Pack:
    with changing(folder) as drafts:
        # Reading is most of the cost of a poll, and few packs change while the venue answers.
        _, old, poll_log = held if held.stamps == _stamps(folder) else _read(folder)
        _check_later(now, poll_log)
        new = what_is_new(old, found)
        # Old prices serve as history when a market is listed, and never again.
        debuts = {quote.market_id for quote in new.quotes}
        debuts -= {quote.market_id for quote in poll_log.polled(old)}
        keys = [
            key
            for key, item in keyed(joined(old, new))
            if key not in poll_log.first_seen
            and item.known_at <= now
            and (not isinstance(item, Quote) or item.market_id in debuts)
        ]
        draft_additions(folder, drafts, new)
        draft_poll_log(folder, drafts, now, len(new.quotes), keys)
    return new
