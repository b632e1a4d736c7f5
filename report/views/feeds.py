"""The stored posts, a page at a time."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

from pydantic import BaseModel

from swarmdesk.engine.analysis.threads import FeedPost, Filter, Threads, view_post
from swarmdesk.engine.config.arguments import optional_time
from swarmdesk.feeds.posts import Platform


@dataclass(frozen=True)
class Asked:
    """The filters as a form or a query gives them: one left empty lets every post pass."""

    market: str = ""
    platform: Platform | Literal[""] = ""
    author: str = ""
    start: str = ""
    until: str = ""

    def filter(self) -> Filter:
        names = (each or None for each in (self.market, self.platform, self.author.strip()))
        market, platform, author = names
        start = optional_time(self.start or None, "start")
        return Filter(market, platform, author, start, optional_time(self.until or None, "until"))


ANY_POST = Asked()


class Feed(BaseModel, frozen=True):
    posts: list[FeedPost]  # newest first
    parents: dict[str, FeedPost]  # those that they answer, by id
    before: int | None  # asks for the next page, if there is one


def read_feed(threads: Threads, wanted: Filter, limit: int, before: int | None) -> Feed:
    older = threads.posts[: before and before - 1]
    numbered = zip(range(len(older), 0, -1), reversed(older), strict=True)
    rows = list(islice((each for each in numbered if wanted.passes(each[1])), limit + 1))
    lines = [threads.lineage(post) for _, post in rows[:limit]]
    parents = (view_post(line[-2], len(line) - 2) for line in lines if len(line) > 1)
    return Feed(
        posts=[view_post(line[-1], len(line) - 1) for line in lines],
        parents={parent.post_id: parent for parent in parents},
        before=rows[limit - 1][0] if len(rows) > limit else None,
    )
