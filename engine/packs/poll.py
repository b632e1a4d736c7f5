"""One look at Polymarket for a live run, recorded in its pack."""

import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time
from swarmdesk.engine.config.settings import LiveSettings
from swarmdesk.engine.packs.locking import reading
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.engine.packs.poll_record import read_held, record_poll
from swarmdesk.engine.packs.sources import read_at_a_poll
from swarmdesk.market.markets import Resolution
from swarmdesk.market.polymarket.books import read_quote
from swarmdesk.market.polymarket.catalogue import look_up, market_by_id, not_found
from swarmdesk.market.polymarket.client import Client, Endpoints, VenueDown, connect
from swarmdesk.market.polymarket.listings import Listing

LONGEST_POLL = 300  # seconds; past it, the first prices read are too old to trade on
MAX_WATCHED = 500
PRICES_ONLY = LiveSettings(trades=False, comments=False)

log = logging.getLogger("swarmdesk")


@dataclass(frozen=True)
class Poll:
    time: Time
    quoted: int  # markets with a price at this poll
    resolved: int  # markets whose outcome it found
    open: int  # markets still followed: at 0, all that is watched has been paid out
    notes: list[str]
    failures: list[str]  # of trades, comments or feeds, which cost the poll nothing else


def poll(
    folder: Path,
    watch: Sequence[str],
    now: Time,
    endpoints: Endpoints | None = None,
    sources: LiveSettings = PRICES_ONLY,
    step: int | None = None,
) -> Poll:
    """Read the watched markets, and any polled before that await an outcome.

    `step` is the seconds that are planned between polls.
    If the venue fails, this raises `VenueDown`, and records only what other sources brought.
    """
    if not watch:
        raise InputError("The watch list is empty. Name a market's or an event's slug.")
    with reading(folder):
        held = read_held(folder, now)
    before, poll_log, followed = held.pack, held.poll_log, set(held.followed)
    finished = {end.market_id for end in before.resolutions}
    notes: list[str] = []
    listings, outage, begun = list[Listing](), None, bool(poll_log.polls)
    with connect(endpoints) as client:
        try:
            listings = _listings(client, watch, followed - finished, begun, notes)
        except VenueDown as error:
            outage = error
        listings = [each for each in listings if each.market.market_id not in finished]
        if not begun and all(each.closed for each in listings):
            raise outage or InputError(
                f"No open market with two outcomes is among {', '.join(watch)}."
            )
        # Before the books, so that no order fills at a price from before its evidence.
        trading = [each for each in listings if not each.closed]
        readings, failures = read_at_a_poll(folder, client, trading, sources, now, step)
        try:
            hurried = replace(client, deadline=time.monotonic() + LONGEST_POLL)
            found = _observe(hurried, listings, followed, before.closings(), now, notes)
        except VenueDown as error:
            outage = error
    if outage:
        if begun and any(each.found.posts or each.found.trades for each in readings):
            record_poll(folder, held, Pack((), ()), readings, now, step)
        raise VenueDown(" ".join([str(outage), *failures]))
    new, unsaved = record_poll(folder, held, found, readings, now, step)
    failures += unsaved
    followed |= {each.market.market_id for each in listings if not each.closed}
    finished |= {end.market_id for end in new.resolutions}
    if followed <= finished:
        notes.append("Every watched market has been paid out, so nothing is left to trade.")
    for note in notes + failures:
        log.warning("%s", note)
    return Poll(
        now, len(new.quotes), len(new.resolutions), len(followed - finished), notes, failures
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
