"""A CSV file of posts, under the column names that people and their tools give it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import column_key, read_table
from swarmdesk.core.times import Time
from swarmdesk.engine.packs.markets import known_ids
from swarmdesk.engine.packs.reader import platforms
from swarmdesk.feeds.importers.x import EMPTY
from swarmdesk.feeds.posts import Platform, Post

# The first name that the header has is taken.
NAMES = {
    "text": (
        "text",
        "full_text",
        "body",
        "selftext",
        "content",
        "tweet",
        "message",
        "headline",
        "title",
    ),
    "time": ("time", "created_at", "created_utc", "timestamp", "datetime", "published_at", "date"),
    "author": ("author", "username", "screen_name", "user", "source"),
    "community": ("community", "subreddit"),
    "likes": ("likes", "like_count", "score"),
    "edited": ("edited_at",),
    "platform": ("platform",),
    "market_id": ("market_id",),
}


@dataclass(frozen=True, slots=True)
class LoosePost:
    """A row of a table of posts, of which only the text is sure to be there."""

    text: str
    time: Time | None
    platform: str
    community: str
    author: str
    likes: int | None
    market_id: str

    @property
    def known_platform(self) -> Platform | None:
        return next((each for each in get_args(Platform) if each == self.platform), None)


def read_loose_posts(path: Path) -> list[LoosePost]:
    names = ["time", "platform", "community", "author", "likes", "market_id"]
    table = read_table(path, ["text"], names)
    cells = table.cells
    platforms = [name.casefold() for name in cells["platform"]]
    rows = zip(
        cells["text"],
        table.times("time"),
        ["twitter" if name == "x" else name for name in platforms],
        cells["community"],
        cells["author"],
        [None if count is None else int(count) for count in table.numbers("likes")],
        cells["market_id"],
        strict=True,
    )
    return [LoosePost(*row) for row in rows]


def post_columns(header: Sequence[str]) -> dict[str, str]:
    """The header's name for each thing that it has."""
    keys = set(map(column_key, header))
    found = {
        what: [name for name in names if column_key(name) in keys] for what, names in NAMES.items()
    }
    columns = {what: names[0] for what, names in found.items() if names}
    if columns.get("time") == "time" and "date" in keys:
        columns["day"] = "date"
    if columns.get("text") in ("body", "selftext", "content") and "title" in keys:
        columns["title"] = "title"
    return columns


def read_plain_posts(
    path: Path,
    columns: dict[str, str],
    ids: Collection[str],
    platform: Platform | None,
    keep_likes: bool,
    skipped: Counter[str],
) -> Iterator[Post]:
    text, time = columns["text"], columns["time"]
    names = {what: columns.get(what, choices[0]) for what, choices in NAMES.items()}
    table = read_table(path, (text, time), [*names.values(), *columns.values()])
    if "day" in columns:  # a date and a time of day, apart
        pairs = zip(table.cells["date"], table.cells[time], strict=True)
        table.cells[time] = [
            f"{day} {clock}" if ":" in clock[:3] else clock for day, clock in pairs
        ]
    if "title" in columns:
        pairs = zip(table.cells["title"], table.cells[text], strict=True)
        table.cells[text] = [f"{title}\n\n{body}".strip() for title, body in pairs]
    if "platform" not in columns and names["community"] == "subreddit":
        platform = platform or "reddit"
    if "platform" not in columns and platform is None:
        raise InputError(f"{path} has no platform column. Give --platform twitter, reddit or news.")
    table.cells["platform"] = [cell or platform or "" for cell in table.cells["platform"]]
    likes = table.numbers(names["likes"], whole=True) if keep_likes else [None] * len(table)
    rows = zip(
        table.filled(time, table.times(time)),
        table.times(names["edited"]),
        platforms(table),
        table.cells[names["author"]],
        table.cells[text],
        table.cells[names["community"]],
        likes,
        known_ids(table, table.cells["market_id"], ids),
        strict=True,
    )
    for written, edited, place, author, words, community, count, market_id in rows:
        if words:
            known_at = written if edited is None else max(written, edited)
            yield Post(known_at, place, author, words, community, int(count or 0), market_id)
        else:
            skipped[EMPTY] += 1
