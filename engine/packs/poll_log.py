"""A live pack's own record: when it was polled, and which poll first saw each thing in it.

Posts, signals, outcomes and old prices can be added at any time and dated at will. In a live run
they count from the poll that found them, so no addition changes a tick that is done.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from swarmdesk.core.streams import fingerprint
from swarmdesk.core.tables import read_table
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.packs.extend import draft_rows
from swarmdesk.engine.packs.layout import POLLS, SEEN
from swarmdesk.engine.packs.pack import Closing, Pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Quote, Resolution, Signal
from swarmdesk.market.quotes import Quotes

Item = Quote | Closing | Resolution | Post | Signal
ENDINGS = ("close:", "outcome:")  # how their keys begin


@dataclass(frozen=True)
class PollLog:
    polls: list[Time]
    first_seen: dict[str, Time]  # by an item's key
    trades: dict[Time, int] = field(default_factory=dict)  # how many each poll recorded

    def polled(self, pack: Pack) -> list[Quote]:
        """The prices that polls read from the book."""
        times = set(self.polls)
        return [quote for quote in Quotes.of(pack.quotes).booked() if quote.known_at in times]


def read_polls(folder: Path, column: str) -> dict[Time, int]:
    """In order, each with its number in that column, or 0."""
    if not (folder / POLLS.file).exists():
        return {}
    table = read_table(folder / POLLS.file, POLLS.required, POLLS.optional)
    counts = (int(each or 0) for each in table.numbers(column, 0, whole=True))
    return dict(sorted(zip(table.filled("time", table.times("time")), counts, strict=True)))


def read_poll_log(folder: Path) -> PollLog:
    polls, first_seen = read_polls(folder, "trades"), {}
    if (folder / SEEN.file).exists():
        table = read_table(folder / SEEN.file, SEEN.columns)
        times = table.filled("time", table.times("time"))
        first_seen = dict(zip(table.texts("item"), times, strict=True))
    return PollLog(list(polls), first_seen, polls)


def draft_poll_log(
    folder: Path,
    drafts: Path,
    now: Time,
    quoted: int,
    trades: int,
    step: int | None,
    keys: list[str],
) -> None:
    draft_rows(folder, drafts, POLLS, [(iso(now), quoted, trades, step)])
    if keys:
        draft_rows(folder, drafts, SEEN, ((iso(now), key) for key in keys))


def timeline(
    pack: Pack, poll_log: PollLog, earlier: dict[str, Time]
) -> tuple[list[tuple[Time, Item]], dict[str, Time]]:
    """What the polls found, each with the time from which it counts, and when each market listed.

    `earlier` has the listings of any markets whose first prices are left out of `pack`.
    """
    seen = [
        (poll_log.first_seen[key], item) for key, item in keyed(pack) if key in poll_log.first_seen
    ]
    quotes = [(due, item) for due, item in seen if isinstance(item, Quote)]
    quotes += [(quote.known_at, quote) for quote in poll_log.polled(pack)]
    quotes.sort(key=lambda each: (each[0], each[1].known_at, each[1].market_id))
    listed = {quote.market_id: due for due, quote in reversed(quotes)} | earlier
    items: list[tuple[Time, Item]] = [*quotes]
    for due, item in seen:
        match item:
            case Post():
                items.append((due, item))
            case Signal() if item.market_id in listed:
                items.append((max(due, listed[item.market_id]), item))
            case Closing() if item.market_id in listed:
                items.append((due, item))
            case Resolution() if item.market_id in listed:
                items.append((due, replace(item, known_at=due, closed_at=None)))
    return sorted(items, key=lambda each: each[0]), listed


def keyed(pack: Pack) -> Iterator[tuple[str, Item]]:
    """All but the polls' own prices, each under a key that no other row of the pack affects."""
    before, place = None, 0
    for quote in pack.quotes:
        if not quote.book:
            moment = quote.market_id, quote.known_at
            before, place = moment, place + 1 if moment == before else 0
            yield _key("price", *moment, *([place] if place else [])), quote
    for market_id, time in sorted(pack.closings().items()):
        yield _key("close", market_id), Closing(market_id, time)
    for end in pack.resolutions:
        yield _key("outcome", end.market_id), end
    yield from _keyed_posts(pack.posts)
    for signal in pack.signals:
        yield _key("signal", signal.market_id, signal.known_at, signal.name), signal


def _keyed_posts(posts: Iterable[Post]) -> Iterator[tuple[str, Post]]:
    copies: Counter[str] = Counter()
    for post in posts:
        content = fingerprint(
            post.known_at,
            post.platform,
            post.author,
            post.text,
            post.community,
            post.likes,
            post.market_id,
        )
        copies[content] += 1
        yield _key("post", content, copies[content]), post


def _key(kind: str, *parts: str | int) -> str:
    return f"{kind}:{fingerprint(*parts)}"  # with a word first, a spreadsheet keeps it as text
