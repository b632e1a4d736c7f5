"""The kernel that picks each reader's feed from the ranked lists."""

import math

import numpy as np

from swarmdesk.core.compiled import Array, Record, bits, helper, lean_kernel
from swarmdesk.core.vectors import find
from swarmdesk.feeds.layout import (
    BROWSE,
    FOLLOWS,
    NEWS,
    NOBODY,
    POLYMARKET,
    REDDIT,
    SEARCH,
    TWITTER,
)
from swarmdesk.feeds.ranking import Listings

BY_RANK, AT_RANDOM, BY_INTEREST = range(3)  # how attention falls on a list
ATTENTION = {"random": AT_RANDOM, "interest": BY_INTEREST}

# The parts of a visit, and where each ends as a share of the feed. What one cannot fill passes on.
PRICES, HEADLINES, ERRAND, TIMELINE, FOR_YOU, COMMUNITY, THREADS, THE_REST = range(8)
ENDS = (0.2, 0.35, 0.6, 0.5, 0.6, 0.85, 1.0, 1.0)
TRIES = 3  # per empty place
CANDIDATES = 4  # of which the interest recommender shows the best
STAMPS = 2_048

# One reader's visit. A post whose stamp is taken counts as shown, which rules out repeats.
VISIT = np.dtype(
    [
        ("reader", np.int32),
        ("filled", np.int32),
        ("topics", np.int32, 32),
        ("positions", np.float32, 32),
        ("stamps", np.int32, STAMPS),
    ],
    align=True,
)


def pick_feeds(
    readers: Array,
    errands: Array,
    interests: Array,
    positions: Array,
    accounts: Array,
    listings: Listings,
    size: int,
    attention: int,
    homophily: float,
    key: int,
) -> Array:
    """A row of distinct cards per reader, ending in NOBODY if there are too few."""
    feeds = np.empty((len(readers), size), np.int32)
    visit = np.zeros(1, VISIT)
    _fill(
        feeds, visit, readers, errands, interests, positions, accounts, listings, attention,
        homophily, key,
    )  # fmt: skip
    return feeds


@lean_kernel
def _fill(
    feeds: Array,
    visits: Array,
    readers: Array,
    errands: Array,
    interests: Array,
    positions: Array,
    accounts: Array,
    listings: Listings,
    attention: int,
    homophily: float,
    key: int,
) -> None:
    visit, size = visits[0], feeds.shape[1]
    for row in range(len(readers)):
        reader, feed, errand = readers[row], feeds[row], errands[row]
        account = accounts[reader]
        visit.reader, visit.filled = reader, 0
        topics = _own_topics(visit, interests[reader], positions[reader])
        for part in range(len(ENDS)):
            luck = bits(key, reader, part)
            platform = _platform(part, account, errand, luck)
            stop = min(int(ENDS[part] * size + (luck & 255) / 256), size)
            if platform == NOBODY or visit.filled >= stop:
                continue
            if part == TIMELINE:
                _timeline(feed, visit, stop, account, listings, luck >> 16)
            elif part == THREADS:
                _threads(feed, visit, stop, account, listings.cards, attention, luck)
            else:
                first, count, insular = 0, topics, homophily
                if part == ERRAND:  # searches and trends reach across communities
                    first, count = _errand_topics(visit, topics, errand, listings.trending, luck)
                    insular = 0.0
                _browse(
                    feed, visit, stop, first, count, account, platform, listings, attention,
                    insular, luck,
                )  # fmt: skip
        for place in range(visit.filled, size):
            feed[place] = NOBODY


@helper
def _own_topics(visit: Record, interests: Array, positions: Array) -> int:
    count = 0
    for slot in range(len(interests)):
        visit.topics[count], visit.positions[count] = interests[slot], positions[slot]
        count += interests[slot] != NOBODY
    return count


@helper
def _errand_topics(
    visit: Record, own: int, errand: int, trending: Array, luck: int
) -> tuple[int, int]:
    if errand == SEARCH:
        return ((luck >> 40) & 0xFFFF) * own >> 16, min(own, 1)
    for place in range(len(trending)):
        visit.topics[own + place], visit.positions[own + place] = trending[place], 0
    return own, len(trending)


@helper
def _platform(part: int, account: Record, errand: int, luck: int) -> int:
    """Where this part of the visit is spent, or NOBODY if the reader skips it."""
    tweets, reddits = account.reads[TWITTER], account.reads[REDDIT]
    if part == HEADLINES:
        return NEWS
    if part == PRICES or not (tweets or reddits):
        return POLYMARKET if account.reads[POLYMARKET] and part in (PRICES, THE_REST) else NOBODY
    if part == ERRAND and errand == BROWSE:
        return NOBODY
    if part in (TIMELINE, FOR_YOU):
        return TWITTER if tweets else NOBODY
    return REDDIT if reddits and (not tweets or part == COMMUNITY or luck & 256) else TWITTER


@helper
def _timeline(
    feed: Array, visit: Record, stop: int, account: Record, listings: Listings, luck: int
) -> None:
    for step in range(FOLLOWS):
        followed = account.follows[(luck + step) & (FOLLOWS - 1)]
        if followed != NOBODY and listings.latest[followed] != NOBODY:
            _show(feed, visit, account, listings.cards, listings.latest[followed])
            if visit.filled >= stop:
                return


@helper
def _threads(
    feed: Array, visit: Record, stop: int, account: Record, cards: Array, attention: int, luck: int
) -> None:
    """Open the threads under the posts just shown, and read a comment from each."""
    for place in range(visit.filled - 1, -1, -1):
        card = cards[feed[place]]
        if card.comment_count:
            rank = _rank(card.comment_count, attention, bits(luck, place, 0))
            _show(feed, visit, account, cards, card.comments + rank)
            if visit.filled >= stop:
                return


@helper
def _browse(
    feed: Array,
    visit: Record,
    stop: int,
    first: int,
    topics: int,
    account: Record,
    platform: int,
    listings: Listings,
    attention: int,
    homophily: float,
    key: int,
) -> None:
    """Go round the topics, taking a post from each one's list."""
    cards, starts, channels = listings.cards, listings.starts, listings.channels
    tries = topics if platform == NEWS else TRIES * (stop - visit.filled) * min(topics, 1)
    turn, laps, step = ((key >> 16) & 0xFFFF) * topics >> 16, 0, 0
    at_home = int(homophily * 1_024)
    for attempt in range(tries):
        luck = bits(key, attempt, 0)
        channel = platform
        if platform == REDDIT:
            elsewhere = ((luck >> 10) & 1_023) * (channels - REDDIT) >> 10
            channel += account.community if luck & 1_023 < at_home else elsewhere
        shelf = visit.topics[first + turn] * channels + channel
        start = starts[shelf]
        length = starts[shelf + 1] - start
        rank = laps if platform == POLYMARKET else _rank(length, attention, luck)
        if rank < length:
            if attention == BY_INTEREST and platform != POLYMARKET:
                rank = _most_appealing(cards, start, length, visit.positions[first + turn], luck)
            _show(feed, visit, account, cards, start + rank)
            if visit.filled >= stop:
                return
        turn = turn + 1 if turn + 1 < topics else 0
        laps, step = (laps, step + 1) if step + 1 < topics else (laps + 1, 0)


@helper
def _rank(length: int, attention: int, luck: int) -> int:
    """Each doubling of the rank gets equal attention, so the top is read most and all can be."""
    within = (luck >> 20) & 0x7FFFFFF
    if attention != BY_RANK:
        return within * length >> 27
    doublings = (np.float64(length | 1).view(np.int64) >> 52) - 1_022
    top = 1 << ((luck >> 47) * doublings >> 16)
    return int(top - 1 + (within * min(top, length + 1 - top) >> 27))


@helper
def _most_appealing(cards: Array, start: int, length: int, position: float, luck: int) -> int:
    """Likeness to the reader's own view, times OASIS's discount for age."""
    chosen, most = 0, -1.0
    for candidate in range(CANDIDATES):
        rank = (bits(luck, candidate, 0) >> 32) * length >> 31
        card = cards[start + rank]
        appeal = (1 - abs(card.stance - position) / 2) * math.log((271.8 - card.age) / 100)
        if appeal > most:
            chosen, most = rank, appeal
    return chosen


@helper
def _show(feed: Array, visit: Record, account: Record, cards: Array, card: int) -> None:
    author, stamp = cards[card].author, card & (STAMPS - 1)
    fresh = visit.stamps[stamp] != visit.reader + 1
    visit.stamps[stamp] = visit.reader + 1
    feed[visit.filled] = card
    visit.filled += fresh & (author != visit.reader) & (find(account.muted, author) == NOBODY)
