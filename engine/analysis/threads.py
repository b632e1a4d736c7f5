"""A run's posts as threads, and the filters on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from pydantic import BaseModel

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.feeds.posts import Platform, Post


class FeedPost(BaseModel, frozen=True):
    """A post, and its place in a thread."""

    post_id: str
    time: str  # of writing
    platform: str
    community: str
    author: str
    market_id: str  # empty if it was matched to markets by meaning
    form: str  # post, reply, quote or repost
    parent_id: str
    depth: int  # 0 opens a thread
    likes: int  # this and the next, when it was kept
    reposts: int
    origin: str
    text: str


_COPIED = FeedPost.model_fields.keys() - {"time", "depth"}


@dataclass(frozen=True)
class Filter:
    market: str | None = None
    platform: str | None = None
    author: str | None = None
    start: Time | None = None
    until: Time | None = None

    def __post_init__(self) -> None:
        if self.platform not in (None, *get_args(Platform)):
            names = ", ".join(get_args(Platform))
            raise InputError(f"No platform {self.platform!r}: choose from {names}.")
        if self.start is not None and self.until is not None and self.start > self.until:
            raise InputError(f"The start, {iso(self.start)}, is after the end, {iso(self.until)}.")

    def passes(self, post: Post) -> bool:
        return (
            self.market in (None, post.market_id)
            and self.platform in (None, post.platform)
            and (self.author is None or self.author in _names(post.author))
            and (self.start is None or self.start <= written(post))
            and (self.until is None or written(post) <= self.until)
        )


@dataclass
class Threads:
    posts: list[Post]  # in the order of writing

    @cached_property
    def by_id(self) -> dict[str, Post]:
        return {post.post_id: post for post in self.posts}

    @cached_property
    def answers(self) -> dict[str, list[Post]]:
        answers = defaultdict(list)
        for post in self.posts:
            if post.parent_id:
                answers[post.parent_id].append(post)
        return dict(answers)

    def parent(self, post: Post) -> Post | None:
        """A long-lived run drops its oldest posts, so a reply may have lost it."""
        return self.by_id.get(post.parent_id) if post.parent_id else None

    def lineage(self, post: Post) -> list[Post]:
        """From the post that opened its thread down to itself."""
        line = [post]
        while parent := self.parent(line[-1]):
            line.append(parent)
        return line[::-1]

    def thread(self, opener: Post, only: set[Post] | None = None) -> Iterator[FeedPost]:
        """Depth first, so that every post follows its parent."""
        waiting = [(opener, 0)]
        while waiting:
            post, depth = waiting.pop()
            yield (view := view_post(post, depth))
            answers = reversed(self.answers.get(view.post_id, ()))
            waiting += [(each, depth + 1) for each in answers if only is None or each in only]

    def with_parents(self, posts: Iterable[Post]) -> Iterator[FeedPost]:
        """These posts and all that they answer, as threads, oldest first."""
        lines = [self.lineage(post) for post in posts]
        shown = {post for line in lines for post in line}
        for opener in sorted(dict.fromkeys(line[0] for line in lines), key=written):
            yield from self.thread(opener, shown)


def read_threads(run: RunRow) -> Threads:
    return Threads(sorted(reader.items(Post, tables.PostRow, run), key=written))


def written(post: Post) -> Time:
    return post.known_at if post.written_at is None else post.written_at


def view_post(post: Post, depth: int = 0) -> FeedPost:
    copied = {name: getattr(post, name) for name in _COPIED}
    return FeedPost(time=iso(written(post)), depth=depth, **copied)


def _names(author: str) -> tuple[str, ...]:
    return author, f"@{author}", f"u/{author}"
