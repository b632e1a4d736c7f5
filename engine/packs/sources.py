"""What is new in a market's trades, an event's comments and the user's feeds."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path
from typing import NamedTuple, TypeVar

from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import DAY, Time, iso
from swarmdesk.engine.config.settings import LiveSettings
from swarmdesk.engine.packs.extend import draft_rows
from swarmdesk.engine.packs.layout import POSTS, TRADES
from swarmdesk.engine.packs.marks import Mark, draft_marks, read_marks
from swarmdesk.engine.packs.writer import post_rows
from swarmdesk.feeds import syndication
from swarmdesk.feeds.importers.pseudonyms import Pseudonyms
from swarmdesk.feeds.posts import Post
from swarmdesk.market.money import exact
from swarmdesk.market.polymarket import activity
from swarmdesk.market.polymarket.client import Client, VenueDown
from swarmdesk.market.polymarket.listings import Listing
from swarmdesk.market.trades import NO_TRADES, Trades, chained

Item = TypeVar("Item")

# How far back a poll looks. What is older would pass for news.
TRADE_BACKLOG, POST_BACKLOG = DAY, 7 * DAY
MOST_AT_A_POLL = 10_000  # from one source
FEED_MEMORY = 30 * DAY  # for which an item that has left its feed is still known
POLL_SECONDS = 90  # for all sources, or half of the time between polls if that is less
ATTEMPTS = 2  # the next poll makes up for one that fails
GIVE_UP_AFTER = 3  # failures in a row
LONGEST_TEXT = 10_000
THREADS = 16
SLICE = 2**16


class Found(NamedTuple):
    mark: Mark
    posts: Sequence[Post] = ()
    trades: Trades = NO_TRADES
    note: str = ""


class Source(NamedTuple):
    name: str  # of its mark
    title: str  # for messages
    market_id: str  # the one that its rows name, if any
    read: Callable[[Mark | None], Found]


@dataclass(frozen=True)
class Reading:
    source: Source
    before: Mark | None
    found: Found


def sources_of(
    client: Client, listings: Sequence[Listing], wanted: LiveSettings, now: Time, *, live: bool
) -> list[list[Source]]:
    """In groups that fail together. A `live` item is dated now, and another when it happened."""
    trades = [
        Source(
            trades_name(each.market.market_id),
            f"the trades of {each.name}",
            each.market.market_id,
            partial(_trades, client, each, now, live),
        )
        for each in listings
        if wanted.trades and each.condition_id
    ]
    events: dict[str, Listing] = {}
    for each in listings:
        if event_id := each.market.event_id:
            events[event_id] = replace(each, alone=False) if event_id in events else each
    comments = [
        Source(
            f"comments:{event_id}",
            f"the comments on {each.name}",
            each.market.market_id * each.alone,
            partial(_comments, client, each, now, live),
        )
        for event_id, each in events.items()
        if wanted.comments
    ]
    feeds = (
        [
            Source(
                f"feed:{fingerprint(url)}", "a feed", "", partial(_news, url, now, client.deadline)
            )
        ]
        for url in dict.fromkeys(wanted.feeds)
    )
    return [trades, comments, *feeds]


def trades_name(market_id: str) -> str:
    return f"trades:{market_id}"


def read_in_turn(
    group: Sequence[Source], marks: Mapping[str, Mark], failures: list[str]
) -> Iterator[Reading]:
    """One that fails keeps its mark, so the next reading makes up for it."""
    in_a_row, never = 0, Mark()
    # Those that have waited longest go first, or a slow venue would always cost the same ones.
    ordered = sorted(group, key=lambda each: marks.get(each.name, never).read_at)
    for done, source in enumerate(ordered, 1):
        before = marks.get(source.name)
        try:
            found = source.read(before and before.model_copy(deep=True))
        except syndication.FeedDown as error:
            failures.append(str(error))
        except (VenueDown, InputError) as error:
            failures.append(f"Left out {source.title}. {error}")
            in_a_row += 1
            if in_a_row >= GIVE_UP_AFTER and isinstance(error, VenueDown) and done < len(ordered):
                failures.append(f"The other {len(ordered) - done:,} like it were not tried.")
                return
        else:
            in_a_row = 0
            failures += [f"Of {source.title}, {found.note}"] * bool(found.note)
            yield Reading(source, before, found)


def read_at_a_poll(
    folder: Path,
    client: Client,
    listings: Sequence[Listing],
    wanted: LiveSettings,
    now: Time,
    step: int | None,
) -> tuple[list[Reading], list[str]]:
    """Also what failed. The groups are read side by side, so that none waits for another."""
    deadline = time.monotonic() + min(POLL_SECONDS, (step or inf) / 2)
    hurried = replace(client, deadline=deadline, attempts=ATTEMPTS)
    groups = sources_of(hurried, listings, wanted, now, live=True)
    try:
        marks = read_marks(folder) if any(groups) else {}
    except InputError as error:
        return [], [str(error)]
    failures: list[list[str]] = [[] for _ in groups]
    with ThreadPoolExecutor(THREADS) as pool:
        read = pool.map(
            lambda group, failed: [*read_in_turn(group, marks, failed)], groups, failures
        )
        readings = [each for group in read for each in group]
    return readings, [each for failed in failures for each in failed]


def draft_readings(
    folder: Path, drafts: Path, readings: Iterable[Reading]
) -> tuple[list[Post], list[Trades]]:
    """Returns what it added. A source that another command has read meanwhile is left to that."""
    if not (readings := list(readings)):
        return [], []
    marks = read_marks(folder)
    kept = {each.source.name: each.found for each in readings if _is_current(each, marks)}
    posts = [post for each in kept.values() for post in each.posts]
    trades = [each.trades for each in kept.values() if each.trades]
    if posts:
        draft_rows(folder, drafts, POSTS, post_rows(posts))
    if trades:
        draft_rows(folder, drafts, TRADES, _trade_rows(trades))
    if kept:
        draft_marks(drafts, marks | {name: each.mark for name, each in kept.items()})
    return posts, trades


def _is_current(reading: Reading, marks: Mapping[str, Mark]) -> bool:
    return reading.source.name not in marks or marks[reading.source.name] == reading.before


def _trade_rows(parts: Iterable[Trades]) -> Iterator[tuple[object, ...]]:
    for part in (each[at : at + SLICE] for each in parts for at in range(0, len(each), SLICE)):
        for market_id, known_at, price, shares, buy, wallet in part:
            side = "buy" if buy else "sell"
            yield iso(known_at), market_id, exact(price), exact(shares), side, wallet


def _trades(client: Client, listing: Listing, now: Time, live: bool, mark: Mark | None) -> Found:
    listed = activity.read_trades(client, listing)
    mark, new = _unseen(listed, mark, now, TRADE_BACKLOG if live else None)
    taken, parts = islice(new, MOST_AT_A_POLL if live else None), [NO_TRADES]
    while part := Trades.of(islice(taken, SLICE)):
        parts.append(part)
    trades = chained(parts)[::-1]
    if live:
        trades.time[:] = now
    return Found(mark, trades=trades, note=_cut_short(new))


def _comments(client: Client, listing: Listing, now: Time, live: bool, mark: Mark | None) -> Found:
    """Those on an event of several markets are matched to them by meaning."""
    market, pseudonyms = listing.market, Pseudonyms()
    listed = activity.read_comments(client, market.event_id)
    mark, new = _unseen(listed, mark, now, POST_BACKLOG if live else None)
    posts = [
        Post(
            now if live else min(each.edited_at, now),
            "polymarket",
            _tidy(each.author),
            text,
            market_id=market.market_id * listing.alone,
        )
        for each in islice(new, MOST_AT_A_POLL if live else None)
        if (text := _tidy(each.text))
    ]
    return Found(mark, [*map(pseudonyms.disguise, posts[::-1])], note=_cut_short(new))


def _news(url: str, now: Time, deadline: float, mark: Mark | None) -> Found:
    """An item may be backdated or edited, so it is known from when it is first seen, as it was."""
    if (feed := syndication.read_feed(url, mark.version if mark else {}, deadline)) is None:
        return Found(mark or Mark())
    items, known = {item.key: item for item in feed.items}, mark.keys if mark else {}
    posts = [
        Post(now, "news", _tidy(item.outlet), text)
        for key, item in items.items()
        if key not in known
        and (mark or (item.dated or now) >= now - POST_BACKLOG)
        and (text := _tidy(item.text))
    ]
    keys = known | dict.fromkeys(items, now)
    return Found(Mark(until=now - FEED_MEMORY, keys=keys, version=feed.version), posts)


def _unseen(
    items: Iterable[tuple[str, Time, Item]], mark: Mark | None, now: Time, backlog: int | None
) -> tuple[Mark, Iterator[Item]]:
    """Without a limit to the backlog, all that the pack lacks."""
    start = 0 if backlog is None else now - backlog
    mark = mark or Mark(since=start, until=start)
    mark.until = max(mark.until, start)
    return mark, mark.unseen(items, 0 if backlog is None else mark.since, now)


def _cut_short(rest: Iterator[object]) -> str:
    return "" if next(rest, None) is None else f"only the newest {MOST_AT_A_POLL:,} were read."


def _tidy(text: str) -> str:
    """As it reads back from a CSV file, so that a run and its replay see the same words."""
    words = text.encode(errors="replace").decode().replace("\0", "").split()
    return " ".join(words)[:LONGEST_TEXT].strip()
