"""What was said on one market: its news, its threads, and what they did to the crowd."""

from collections import defaultdict
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise
from typing import Any

import numpy as np

from swarmdesk.agents.crowd.census import BY_PRICE
from swarmdesk.core.times import Time, iso
from swarmdesk.engine.analysis.threads import FeedPost, view_post, written
from swarmdesk.feeds.composing import spoken_price
from swarmdesk.feeds.posts import PRICE_AUTHOR, Post
from swarmdesk.market.money import units
from swarmdesk.report.views.influence import Story, rumour_among, stories
from swarmdesk.report.views.record import Record

THREADS, THREAD_POSTS = 3, 7
CITATIONS = 2
NUDGES = 5


@dataclass(frozen=True)
class Thread:
    posts: list[FeedPost]  # its opener first, and each after its parent
    size: int  # of all that were kept


@dataclass(frozen=True)
class Move:
    """The price's largest change in one tick, and the crowd's next round."""

    time: str
    before: float
    after: float
    citations: list[FeedPost]
    pulled: float | None  # a reader's probability of YES, by the mean price post, if any was read


@dataclass(frozen=True)
class Feedback:
    posts: int  # kept, by the crowd
    citing: int
    readings: int  # of price posts, by the panel
    move: Move | None


@dataclass(frozen=True)
class Nudge:
    time: str
    moved: float
    post: FeedPost | None  # none for a price post


@dataclass(frozen=True)
class Reader:
    """One sampled agent."""

    agent: int
    type: str
    beliefs: dict[str, float]  # by time
    shares: int  # at the end: YES above zero, NO below
    nudges: list[Nudge]  # the strongest, oldest first


@dataclass(frozen=True)
class MarketStory:
    news: list[str]  # times
    threads: list[Thread]  # those that spread furthest, oldest first
    feedback: Feedback | None
    rumour: Story | None
    answers: list[FeedPost]  # to the rumour, unless it opens one of the threads
    reader: Reader | None
    sampled: list[int]


def market_story(record: Record, market_id: str, agent: int | None = None) -> MarketStory:
    """Unless `agent` names another, its reader is the sampled agent whom posts moved most."""
    outside = stories(record, market_id)
    matched = (record.threads.by_id[story.post.post_id] for story in outside)  # by meaning
    posts = list(dict.fromkeys([*record.posts_by_market.get(market_id, ()), *matched]))
    rumour = rumour_among(outside)
    opener = record.threads.by_id[rumour.post.post_id] if rumour else None
    threads = _furthest(record, posts, outside, market_id)
    if opener and opener.post_id in (thread.posts[0].post_id for thread in threads):
        opener = None
    paths = defaultdict(list)
    for row in record.agents.get(market_id, ()):
        paths[row.agent].append(row)
    if agent not in paths:
        agent = max(paths, key=lambda each: _swayed(paths[each]), default=None)
    return MarketStory(
        news=[iso(post.known_at) for post in posts if post.platform == "news"],
        threads=threads,
        feedback=_feedback(record, market_id, posts),
        rumour=rumour,
        answers=_thread(record, opener, market_id).posts[1:] if opener else [],
        reader=None if agent is None else _reader(record, paths[agent]),
        sampled=sorted(paths),
    )


def _furthest(
    record: Record, posts: list[Post], outside: list[Story], market_id: str
) -> list[Thread]:
    """By likes and reposts. An outside post was stored as it arrived, and counted again later."""
    latest = {story.post.post_id: story.rounds[-1] for story in outside}

    def counts(post: Post) -> dict[str, int]:
        counted = latest.get(post.post_id, post)
        return {"likes": counted.likes, "reposts": counted.reposts}

    openers = (post for post in posts if post.form == "post" and post.author != PRICE_AUTHOR)
    reach = {post: sum(counts(post).values()) for post in openers}
    furthest = nlargest(THREADS, (post for post in reach if reach[post] > 0), key=reach.__getitem__)
    threads = []
    for opener in sorted(furthest, key=written):
        threads.append(thread := _thread(record, opener, market_id))
        thread.posts[0] = thread.posts[0].model_copy(update=counts(opener))
    return threads


def _thread(record: Record, opener: Post, market_id: str) -> Thread:
    """A recorded post may be about several markets, and be answered on each."""
    posts = [each for each in record.threads.thread(opener) if each.market_id in ("", market_id)]
    return Thread([each for each in posts if each.form != "repost"][:THREAD_POSTS], len(posts))


def _feedback(record: Record, market_id: str, posts: list[Post]) -> Feedback | None:
    """A price is posted at the end of its tick, so the crowd reads of a move in the next."""
    times = [row.time for row in record.beliefs.get(market_id, ()) if row.time in record.influence]
    quotes = record.quotes.get(market_id)
    if not quotes or len(times) < 3 or any(record.influence[at].pulls is None for at in times):
        return None
    latest = np.maximum(quotes.time.searchsorted(times, "right") - 1, 0)
    prices = map(units, quotes.price[latest].tolist())
    steps = zip(pairwise(prices), pairwise(times[1:]), strict=False)
    pulls = {
        time: pull
        for time in times
        for pull in record.influence[time].pulls or ()
        if pull.market_id == market_id
    }
    crowd = [post for post in posts if post.written_at is not None]
    (before, after), (time, read) = max(steps, key=lambda step: abs(step[0][1] - step[0][0]))
    citations = _citations(crowd, before, after, time, read)
    pulled = pulls[read].moved / pulls[read].readers if read in pulls else None
    return Feedback(
        posts=len(crowd),
        citing=sum("¢" in post.text for post in crowd),
        readings=sum(pull.readers for pull in pulls.values()),
        move=Move(iso(time), before, after, citations, pulled) if after != before else None,
    )


def _citations(
    posts: list[Post], before: float, after: float, start: Time, end: Time
) -> list[FeedPost]:
    prices = f" {spoken_price(before)}", f" {spoken_price(after)}"
    then = (post for post in posts if start <= written(post) <= end)
    citing = (post for post in then if all(price in post.text for price in prices))
    originals_first = sorted(citing, key=lambda post: (post.form != "post", -post.likes))
    return [view_post(post) for post in originals_first[:CITATIONS]]


def _swayed(path: list[Any]) -> float:
    return sum(abs(row.moved) for row in path if row.moved_by != BY_PRICE)


def _reader(record: Record, path: list[Any]) -> Reader:
    posts, last = record.threads.by_id, path[-1]
    known = (row for row in path if row.moved_by == BY_PRICE or row.moved_by in posts)
    strongest = nlargest(NUDGES, known, key=lambda row: abs(row.moved))
    shown = {
        row.moved_by: view_post(posts[row.moved_by]) for row in strongest if row.moved_by in posts
    }
    return Reader(
        agent=last.agent,
        type=last.type,
        beliefs={iso(row.time): row.belief for row in path},
        shares=last.shares,
        nudges=[
            Nudge(iso(row.time), row.moved, shown.get(row.moved_by))
            for row in sorted(strongest, key=lambda row: row.time)
        ],
    )
