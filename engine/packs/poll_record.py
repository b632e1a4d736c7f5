"""Writes a poll into its pack, reading no more of the pack than the bookmark leaves in doubt."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.packs.bookmark import (
    Bookmark,
    Stamps,
    changed,
    read_bookmark,
    stamps_of,
    write_bookmark,
)
from swarmdesk.engine.packs.extend import draft_additions, joined, what_is_new
from swarmdesk.engine.packs.layout import MARKETS, POSTS, SIGNALS, TRADES
from swarmdesk.engine.packs.locking import changing, discard, drafted, reading
from swarmdesk.engine.packs.markets import read_markets
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.engine.packs.poll_log import (
    ENDINGS,
    PollLog,
    draft_poll_log,
    keyed,
    read_poll_log,
    timeline,
)
from swarmdesk.engine.packs.reader import in_order, read_parts, read_posts, read_signals
from swarmdesk.engine.packs.sources import Reading, draft_readings
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Quote, Resolution, Signal


class Held(NamedTuple):
    """A pack before a poll: all its markets and endings, and whatever else the poll may find."""

    stamps: Stamps
    pack: Pack
    poll_log: PollLog
    followed: set[str]  # markets that a poll has quoted
    bookmark: Bookmark | None = None  # it stands for the prices, which are then left out
    waiting: Time | None = None  # the bookmark's, if posts and signals are left out too


def read_held(folder: Path, now: Time, *, whole: bool = False) -> Held:
    stamps, mark = stamps_of(folder), None if whole else read_bookmark(folder)
    edited = changed(mark.stamps, stamps) if mark else set()
    if mark and now > mark.latest and edited <= {POSTS.file, SIGNALS.file}:
        pack = _with_markets(folder, Pack((), ()))
        if edited or (mark.waiting is not None and mark.waiting <= now):
            return Held(
                stamps, _with_posts(folder, pack), read_poll_log(folder), mark.followed, mark
            )
        poll_log = PollLog(mark.polls, mark.endings)
        return Held(stamps, pack, poll_log, mark.followed, mark, mark.waiting)
    pack, poll_log = read_parts(folder), read_poll_log(folder)
    if poll_log.polls and now <= poll_log.polls[-1]:
        raise InputError(
            f"The pack was polled at {iso(poll_log.polls[-1])}, and {iso(now)} is no later."
        )
    return Held(stamps, pack, poll_log, {quote.market_id for quote in poll_log.polled(pack)})


def record_poll(
    folder: Path, held: Held, found: Pack, readings: Sequence[Reading], now: Time, step: int | None
) -> tuple[Pack, list[str]]:
    """Returns what was new, and why any readings could not be saved."""
    failures = []
    with ExitStack() as until_bookmarked:
        with changing(folder) as drafts:
            held = _refreshed(folder, held, found, now)
            new = what_is_new(held.pack, found)
            draft_additions(folder, drafts, new, tails=True)
            listed = {"", *held.followed, *(quote.market_id for quote in new.quotes)}
            usable = (each for each in readings if each.source.market_id in listed)
            try:
                posts, by_market = draft_readings(folder, drafts, usable)
            except InputError as error:  # a file that is full, damaged or Parquet
                failures.append(f"No trades, comments or news were saved. {error}")
                posts, by_market = [], []
                discard(drafts, POSTS.file, TRADES.file)
            new, trades = replace(new, posts=tuple(posts)), [*chain.from_iterable(by_market)]
            keys = _first_seen(held, new, now)
            draft_poll_log(folder, drafts, now, len(new.quotes), len(trades), step, keys)
            until_bookmarked.enter_context(reading(folder))
            # An editor takes no lock, so a file may have changed even now.
            ours, undisturbed = drafted(drafts), held.stamps == stamps_of(folder)
        stamps = stamps_of(folder)
        if undisturbed and changed(held.stamps, stamps) <= ours:
            mark = _bookmark(folder, stamps, held, new, keys, now)
            write_bookmark(folder, mark.model_copy(update={"trades": trades}))
    return new, failures


def _refreshed(folder: Path, held: Held, found: Pack, now: Time) -> Held:
    """Read again if the pack changed while the venue answered, or may hold a debut's history."""
    if held.stamps != stamps_of(folder):
        held = read_held(folder, now)
    debuts = {quote.market_id for quote in found.quotes} - held.followed
    if held.bookmark and any(market.market_id in debuts for market in held.pack.markets):
        return read_held(folder, now, whole=True)
    return held


def _first_seen(held: Held, new: Pack, now: Time) -> list[str]:
    # Old prices serve as history when a market is listed, and never again.
    debuts = {quote.market_id for quote in new.quotes} - held.followed
    return [
        key
        for key, item in keyed(joined(held.pack, new))
        if key not in held.poll_log.first_seen
        and item.known_at <= now
        and (not isinstance(item, Quote) or item.market_id in debuts)
    ]


def _bookmark(
    folder: Path, stamps: Stamps, held: Held, new: Pack, keys: list[str], now: Time
) -> Bookmark:
    # Markets are read back, since saving trims their texts.
    pack = in_order(_with_markets(folder, joined(held.pack, new)))
    first_seen = held.poll_log.first_seen | dict.fromkeys(keys, now)
    poll_log = PollLog([*held.poll_log.polls, now], first_seen)
    items, listed = timeline(pack, poll_log, held.bookmark.listed if held.bookmark else {})

    def is_new(due: Time) -> bool:
        return due <= now and not (held.poll_log.polls and due <= held.poll_log.polls[-1])

    found = [item for due, item in items if is_new(due)]
    debuts = {market_id for market_id, due in listed.items() if is_new(due)}
    dated = [each.known_at for rows in (pack.posts, pack.signals) for each in rows]
    return Bookmark(
        stamps=stamps,
        polls=poll_log.polls,
        followed=held.followed | {quote.market_id for quote in poll_log.polled(pack)},
        listed=listed,
        endings={key: due for key, due in first_seen.items() if key.startswith(ENDINGS)},
        latest=max([now, *first_seen.values(), *(quote.known_at for quote in pack.quotes)]),
        waiting=min((time for time in dated if time > now), default=held.waiting),
        found=Pack(
            tuple(market for market in pack.markets if market.market_id in debuts),
            tuple(item for item in found if isinstance(item, Quote)),
            tuple(item for item in found if isinstance(item, Resolution)),
            tuple(item for item in found if isinstance(item, Post)),
            tuple(item for item in found if isinstance(item, Signal)),
            tuple(item for item in found if isinstance(item, Closing)),
        ),
    )


def _with_markets(folder: Path, pack: Pack) -> Pack:
    path = MARKETS.find(folder)
    markets, ends, closings = read_markets(path) if path else ([], [], [])
    return replace(
        pack, markets=tuple(markets), resolutions=tuple(ends), unresolved=tuple(closings)
    )


def _with_posts(folder: Path, pack: Pack) -> Pack:
    """And signals."""
    ids = {market.market_id for market in pack.markets}
    posts, signals = POSTS.find(folder), SIGNALS.find(folder)
    return in_order(
        replace(
            pack,
            posts=tuple(read_posts(posts, ids) if posts else ()),
            signals=tuple(read_signals(signals, ids) if signals else ()),
        )
    )
