"""Builds or extends a pack from Polymarket's history."""

import heapq
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar, get_args

from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.core.times import Time
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.engine.config.settings import MAX_FEEDS, LiveSettings
from swarmdesk.engine.packs.extend import draft_additions, joined, what_is_new
from swarmdesk.engine.packs.locking import changing
from swarmdesk.engine.packs.marks import Mark, read_marks
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.engine.packs.reader import read_parts, trades_in
from swarmdesk.engine.packs.sources import (
    Reading,
    draft_readings,
    read_in_turn,
    sources_of,
    trades_name,
)
from swarmdesk.feeds.syndication import address_of
from swarmdesk.market.markets import Resolution
from swarmdesk.market.polymarket import catalogue
from swarmdesk.market.polymarket.catalogue import Filters, Status
from swarmdesk.market.polymarket.client import Client, connect
from swarmdesk.market.polymarket.client import Endpoints as Endpoints
from swarmdesk.market.polymarket.client import VenueDown as VenueDown
from swarmdesk.market.polymarket.history import WIDTHS, History, read_history
from swarmdesk.market.polymarket.listings import Listing, as_exclusive, without_twins

Part = TypeVar("Part")

DEFAULT_LIMIT, MAX_LIMIT = 100, 100_000
SAVE_EVERY = 10  # seconds, and longer once a save is slow
SAVING_SHARE = 0.1


@dataclass
class Fetched:
    """What a fetch added to a pack."""

    pack: str
    found: int = 0  # markets that matched
    up_to_date: int = 0  # those of them that were not asked for again
    markets: int = 0  # this and the next two: what the pack gained
    prices: int = 0
    outcomes: int = 0
    notes: list[str] = field(default_factory=list)
    trades: int = 0
    posts: int = 0  # comments and news
    failures: list[str] = field(default_factory=list)  # the sources of those that were down


def fetch_polymarket(
    out: str | Path,
    *,
    slugs: Sequence[str] = (),
    search: str | None = None,
    tag: str | None = None,
    start: str | datetime | None = None,
    until: str | datetime | None = None,
    status: Status = "all",
    min_volume: float | None = None,
    limit: int = DEFAULT_LIMIT,
    every: str = "12h",
    update: bool = False,
    again: bool = False,
    trades: bool = False,
    comments: bool = False,
    feeds: Sequence[str] = (),
    endpoints: Endpoints | None = None,
    progress: Progress | None = None,
) -> Fetched:
    """Add markets, their prices and their outcomes to a pack. A second call goes on from the first.

    `start` and `until` bound the planned close. `update` takes the pack's unresolved markets.
    `feeds` are the addresses of RSS or Atom feeds.
    """
    folder, report = Path(out), progress or silent
    ends = optional_time(start, "--from"), optional_time(until, "--until")
    filters = Filters(status, *ends, min_volume)
    _check(filters, limit, every, feeds)
    with changing(folder):  # before the wait, learn that the folder is a pack and can be written
        old = read_parts(folder, posts=False)
    now, result = int(time.time()), Fetched(str(folder))
    with connect(endpoints) as client:
        report("Finding markets", 0, 1)
        found = [each for slug in slugs for each in _named(client, slug, filters)]
        if update:
            found += _unresolved(client, old, result)
        if search is not None or tag is not None or not (slugs or update):
            found += _listed(client, search, tag, filters, limit, result)
        listings = list({each.market.market_id: each for each in reversed(found)}.values())[::-1]
        due = listings if again else _out_of_date(listings, old, now - 2 * WIDTHS[every])
        result.found, result.up_to_date = len(listings), len(listings) - len(due)
        _download(client, due, WIDTHS[every], now, result, report)
        if trades or comments or feeds:
            wanted = LiveSettings(trades=trades, comments=comments, feeds=list(feeds))
            _read_sources(client, listings, wanted, now, result, report)
    if not listings:
        result.notes.append("No market matched.")
    return result


def _check(filters: Filters, limit: int, every: str, feeds: Sequence[str]) -> None:
    if len([*map(address_of, feeds)]) > MAX_FEEDS:
        raise InputError(f"At most {MAX_FEEDS} feeds are read.")
    if every not in WIDTHS:
        raise InputError(f"--every is one of {', '.join(WIDTHS)}, not {every!r}.")
    if filters.status not in get_args(Status):
        raise InputError(f"--status is open, closed or all, not {filters.status!r}.")
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"--limit lies between 1 and {MAX_LIMIT:,}, not {limit}.")
    start, until = filters.ends_from, filters.ends_until
    if start is not None and until is not None and start > until:
        raise InputError("--from is after --until.")


def _named(client: Client, name: str, filters: Filters) -> list[Listing]:
    if (found := catalogue.look_up(client, name)) is None:
        raise catalogue.not_found(name)
    return _admitted(found, filters)


def _admitted(event: Sequence[Listing], filters: Filters) -> list[Listing]:
    kept = [listing for listing in event if filters.admit(listing)]
    return kept if len(kept) == len(event) else [as_exclusive(each, False) for each in kept]


def _unresolved(client: Client, old: Pack, result: Fetched) -> list[Listing]:
    resolved, found, unknown = {end.market_id for end in old.resolutions}, [], []
    for market in old.markets:
        if market.market_id in resolved:
            continue
        # An id of the user's own may happen to be that of another market.
        ours = market.market_id.isdecimal()
        listing = catalogue.market_by_id(client, market.market_id) if ours else None
        if listing and (
            listing.market.question == market.question
            or listing.market.event_id == market.event_id != ""
        ):
            found.append(listing)
        else:
            unknown.append(market.market_id)
    _note(result, unknown, "Not on Polymarket under that id and question")
    return found


def _listed(
    client: Client, text: str | None, tag: str | None, filters: Filters, limit: int, result: Fetched
) -> list[Listing]:
    matches: Iterator[Listing]
    if text is not None and tag is not None:
        raise InputError("Give --search or --tag, not both. A second fetch adds to the same pack.")
    if text is not None:
        if not text.strip():
            raise InputError("--search needs some words.")
        events = catalogue.search(client, text)
        matches = chain.from_iterable(_admitted(event, filters) for event in events)
    else:
        tag_id = None if tag is None else catalogue.tag_id(client, tag)
        kinds = {"open": [False], "closed": [True], "all": [False, True]}[filters.status]
        lists = (catalogue.browse(client, filters, tag_id, closed) for closed in kinds)
        matches = heapq.merge(*lists, key=lambda listing: -listing.volume)
    matches = without_twins(matches)
    kept = list(islice(matches, limit))
    if beyond := next(matches, None):
        result.notes.append(f"More than {limit:,} markets match. Raise --limit for the rest.")
        cut = beyond.market.event
        kept = [as_exclusive(each, False) if each.market.event == cut else each for each in kept]
    return kept


def _out_of_date(listings: Sequence[Listing], old: Pack, recent: Time) -> list[Listing]:
    """After a price newer than `recent`, the next bucket is still unfinished."""
    resolved, closed = {end.market_id for end in old.resolutions}, old.closings()
    latest = {quote.market_id: quote.known_at for quote in old.quotes if not quote.book}
    polled_only = {quote.market_id for quote in old.quotes} - latest.keys()

    def current(listing: Listing) -> bool:
        market_id = listing.market.market_id
        if market_id in polled_only:
            return False
        if listing.closed:
            return market_id in resolved or (market_id in closed and listing.payout is None)
        return latest.get(market_id, recent) > recent

    return [listing for listing in listings if not current(listing)]


def _download(
    client: Client,
    listings: Sequence[Listing],
    width: int,
    now: Time,
    result: Fetched,
    report: Progress,
) -> None:
    empty, done = [], 0
    try:
        with _saving(_save, result) as keep:
            for done, listing in enumerate(listings):
                report("Fetching prices", done, len(listings))
                history = read_history(client, listing, width, now)
                keep(_as_pack(listing, history))
                if not history.quotes:
                    empty.append(listing.name)
    except VenueDown as error:
        raise VenueDown(
            f"{error} {done:,} of {len(listings):,} markets are saved: the same command goes on "
            "from there."
        ) from None
    _note(result, empty, "No prices to be had, so a backtest leaves them out")
    undecided = [each.name for each in listings if each.closed and each.payout is None]
    _note(result, undecided, "Closed with no known result")
    unrated = [each.name for each in listings if each.fee_unknown]
    _note(result, unrated, "A fee of unknown rate, so a run assumes that of the date")


def _as_pack(listing: Listing, history: History) -> Pack:
    market_id, resolutions, closings = listing.market.market_id, [], []
    if history.resolved_at is not None and listing.payout is not None:
        resolutions.append(
            Resolution(market_id, history.resolved_at, listing.payout, closed_at=history.closed_at)
        )
    elif history.closed_at is not None:
        closings.append(Closing(market_id, history.closed_at))
    return Pack(
        (listing.market,), tuple(history.quotes), tuple(resolutions), unresolved=tuple(closings)
    )


def _read_sources(
    client: Client,
    listings: Sequence[Listing],
    wanted: LiveSettings,
    now: Time,
    result: Fetched,
    report: Progress,
) -> None:
    folder, groups = Path(result.pack), sources_of(client, listings, wanted, now, live=False)
    marks = read_marks(folder)
    if any(each.name not in marks for each in groups[0]):
        marks = _imported_spans(folder) | marks
    readings = (each for group in groups for each in read_in_turn(group, marks, result.failures))
    with _saving(_save_readings, result) as keep:
        for done, reading in enumerate(readings):
            report("Fetching trades and posts", done, sum(map(len, groups)))
            keep(reading)


def _imported_spans(folder: Path) -> dict[str, Mark]:
    """Trades that came from a file are taken to be all that there were in their time."""
    ids = {market.market_id for market in read_parts(folder, posts=False).markets}
    return {
        trades_name(market_id): Mark(since=trades.time.item(0), until=trades.time.item(-1) + 1)
        for market_id, trades in trades_in(folder, ids).by_market().items()
    }


@contextmanager
def _saving(
    save: Callable[[list[Part], Fetched], None], result: Fetched
) -> Iterator[Callable[[Part], None]]:
    """Saves what it is handed now and then, and at the end, however that comes."""
    unsaved: list[Part] = []
    due = time.monotonic() + SAVE_EVERY

    def keep(part: Part) -> None:
        nonlocal due
        unsaved.append(part)
        if (started := time.monotonic()) > due:
            save(unsaved, result)
            unsaved.clear()
            due = started + max(SAVE_EVERY, (time.monotonic() - started) / SAVING_SHARE)

    try:
        yield keep
    finally:
        if unsaved:
            save(unsaved, result)


def _save(parts: list[Pack], result: Fetched) -> None:
    folder = Path(result.pack)
    with changing(folder) as drafts:
        new = what_is_new(read_parts(folder, posts=False), joined(*parts))
        draft_additions(folder, drafts, new)
    result.markets += len(new.markets)
    result.prices += len(new.quotes)
    result.outcomes += len(new.resolutions)


def _save_readings(readings: list[Reading], result: Fetched) -> None:
    with changing(folder := Path(result.pack)) as drafts:
        posts, trades = draft_readings(folder, drafts, readings)
    result.posts += len(posts)
    result.trades += sum(map(len, trades))


def _note(result: Fetched, names: Sequence[str], what: str) -> None:
    if names:
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        result.notes.append(f"{what}: {', '.join(names[:3])}{more}.")
