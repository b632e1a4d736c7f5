"""The kernel that picks each reader's feed."""

import math

import numpy as np

from swarmdesk.core.compiled import Array, Record, draw, helper, kernel
from swarmdesk.feeds.layout import FOLLOWS, NEWS, NOBODY, POLYMARKET, REDDIT, TWITTER

# Shares of a feed. What one source cannot fill passes to the next.
PRICE_SHARE = 0.2
NEWS_SHARE = 0.15
TIMELINE_SHARE = 0.6  # of Twitter's part; the rest is recommended
DRAWS_PER_SOURCE = 512


@kernel
def pick_feeds(
    readers: Array,
    interests: Array,
    accounts: Array,
    latest: Array,
    order: Array,
    starts: Array,
    channels: int,
    size: int,
    homophily: float,
    key: int,
) -> Array:
    """A row of distinct live posts per reader, ending in NOBODY if there are too few.

    `interests` holds every agent's topics, and `latest` the live post that each last tweeted.
    """
    feeds = np.full((len(readers), size), NOBODY, np.int32)
    _fill(feeds, readers, interests, accounts, latest, order, starts, channels, homophily, key)
    return feeds


@helper
def _fill(
    feeds: Array,
    readers: Array,
    interests: Array,
    accounts: Array,
    latest: Array,
    order: Array,
    starts: Array,
    channels: int,
    homophily: float,
    key: int,
) -> None:
    size = feeds.shape[1]
    for row in range(len(readers)):
        reader, feed = readers[row], feeds[row]
        account = accounts[reader]
        filled = 0
        # A last pass over Twitter takes up what Reddit could not fill.
        for turn, platform in enumerate((POLYMARKET, NEWS, TWITTER, REDDIT, TWITTER)):
            if not account.reads[platform]:
                continue
            room = size - filled
            if platform == POLYMARKET and (account.reads[TWITTER] or account.reads[REDDIT]):
                room = int(size * PRICE_SHARE + draw(key, reader, 0))
            elif platform == NEWS:
                room = min(room, int(size * NEWS_SHARE + draw(key, reader, 1)))
            elif turn == TWITTER and account.reads[REDDIT]:
                room = int(room / 2 + draw(key, reader, 2))
            stop = filled + room
            if turn == TWITTER:
                timeline_stop = filled + math.ceil(room * TIMELINE_SHARE)
                luck = draw(key, reader, 3)
                filled = _timeline(feed, filled, timeline_stop, account, latest, luck)
            filled = _browse(
                feed, filled, stop, interests[reader], account, platform, order, starts, channels,
                homophily, key, reader, (turn + 1) * DRAWS_PER_SOURCE,
            )  # fmt: skip


@helper
def _timeline(
    feed: Array, filled: int, stop: int, account: Record, latest: Array, luck: float
) -> int:
    first = int(luck * FOLLOWS)
    for step in range(FOLLOWS):
        followed = account.follows[(first + step) % FOLLOWS]
        if filled < stop and followed != NOBODY and latest[followed] >= 0:
            filled = _add(feed, filled, latest[followed])
    return filled


@helper
def _browse(
    feed: Array,
    filled: int,
    stop: int,
    topics: Array,
    account: Record,
    platform: int,
    order: Array,
    starts: Array,
    channels: int,
    homophily: float,
    key: int,
    reader: int,
    turn: int,
) -> int:
    """Share the room out among the reader's topics, and read down each one's list."""
    left = 0
    for slot in range(len(topics)):
        left += topics[slot] != NOBODY
    first = int(draw(key, reader, turn) * len(topics))
    for step in range(len(topics)):
        topic = topics[(first + step) % len(topics)]
        if filled >= stop:
            break
        if topic == NOBODY:
            continue
        channel = platform
        if platform == REDDIT:
            strays = draw(key, reader, turn + 1 + step) - homophily
            elsewhere = int(strays / (1 - homophily) * (channels - REDDIT)) if strays >= 0 else 0
            channel += account.community if strays < 0 else elsewhere
        start = starts[topic * channels + channel]
        length = starts[topic * channels + channel + 1] - start
        wanted = min((stop - filled + left - 1) // left, length)
        left -= 1
        if not wanted:
            continue
        # Attention falls as 1 / rank: the top is read most, yet every post has a chance.
        # The price feed shows the newest.
        stride = 0.0 if platform == POLYMARKET else math.log(length + 1) / wanted
        luck = draw(key, reader, turn + 64 + step)
        rank = -1
        for pick in range(wanted):
            reach = int(math.exp((pick + luck) * stride)) - 1
            rank = min(max(rank + 1, reach), length - wanted + pick)
            filled = _add(feed, filled, order[start + rank])
    return filled


@helper
def _add(feed: Array, filled: int, post: int) -> int:
    for place in range(filled):
        if feed[place] == post:
            return filled
    feed[filled] = post
    return filled + 1
