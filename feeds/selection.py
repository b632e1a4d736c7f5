"""The kernel that picks each reader's feed from the ranked lists."""

import math

import numpy as np

from swarmdesk.core.compiled import Array, Record, at, bits, helper, lean_kernel, stirred
from swarmdesk.core.vectors import CACHE_LINE, fetch, find
from swarmdesk.feeds.layout import (
    ACCOUNT_BYTES,
    BROWSE,
    FOLLOWS,
    NEWS,
    NOBODY,
    POLYMARKET,
    REDDIT,
    SEARCH,
    SITES,
    TWITTER,
)
from swarmdesk.feeds.ranking import Listings
from swarmdesk.feeds.settings import MAX_FEED, FeedSettings

BY_RANK, AT_RANDOM, BY_INTEREST = range(3)  # how attention falls on a list
ATTENTION = {"random": AT_RANDOM, "interest": BY_INTEREST}

# The parts of a visit, and where each ends in percent of the feed. What one cannot fill passes on.
PRICES, HEADLINES, ERRAND, TIMELINE, FOR_YOU, COMMUNITY, THREADS, THE_REST = range(8)
ENDS = (20, 35, 60, 50, 60, 85, 100, 100)
TRIES = 3  # per empty place
CANDIDATES = 4  # of which the interest recommender shows the best
STAMPS = 2_048

# One reader's visit. A post whose stamp is taken counts as shown, which rules out repeats.
VISIT = np.dtype(
    [
        ("reader", np.int64),
        ("shelves", np.int64, 32),  # of each topic, its first list
        ("positions", np.float32, 32),
        ("listed", np.int32, max(FOLLOWS, MAX_FEED)),  # cards that a part may draw on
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
    settings: FeedSettings,
    key: int,
) -> Array:
    """A row of distinct cards per reader, ending in NOBODY if there are too few."""
    feeds, visits = np.empty((len(readers), settings.size), np.int32), np.zeros(1, VISIT)
    attention, at_home = (
        ATTENTION.get(settings.recommender, BY_RANK),
        int(settings.homophily * 1_024),
    )
    _fill(
        feeds,
        visits,
        readers,
        errands,
        interests,
        positions,
        accounts,
        listings,
        attention,
        at_home,
        key,
    )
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
    at_home: int,
    key: int,
) -> None:
    visit, size = visits[0], feeds.shape[1]
    for row in range(len(readers)):
        reader, feed, errand = readers[row], feeds[row], errands[row]
        coming = readers[min(row + 2, len(readers) - 1)]
        fetch(interests, coming, CACHE_LINE)
        fetch(accounts, coming, ACCOUNT_BYTES)
        account, luck, filled, topics = accounts[reader], bits(key, reader, 0), 0, 0
        visit.reader = reader
        for slot in range(interests.shape[1]):
            topic = interests[at(reader), slot]
            visit.shelves[at(topics)] = topic * listings.channels
            visit.positions[at(topics)] = positions[at(reader), slot]
            topics += topic != NOBODY
        for part in range(len(ENDS)):
            luck = stirred(luck + part)
            stop = min((ENDS[part] * size * 256 // 100 + (luck & 255)) >> 8, size)
            platform = _platform(part, account, errand, luck)
            if platform == NOBODY or filled >= stop:
                continue
            if part == TIMELINE:
                filled = _timeline(feed, filled, stop, visit, account, listings, luck >> 16)
            elif part == THREADS:
                filled = _threads(
                    feed, filled, stop, visit, account, listings.cards, attention, luck
                )
            else:
                first, count, insular = 0, topics, at_home
                if part == ERRAND:  # searches and trends reach across communities
                    first, count = _errand_topics(visit, topics, errand, listings, luck)
                    insular = 0
                filled = _browse(
                    feed,
                    filled,
                    stop,
                    visit,
                    first,
                    count,
                    account,
                    platform,
                    listings,
                    attention,
                    insular,
                    luck >> 1,
                )
        for place in range(filled, size):
            feed[place] = NOBODY


@helper
def _errand_topics(
    visit: Record, own: int, errand: int, listings: Listings, luck: int
) -> tuple[int, int]:
    if errand == SEARCH:
        return ((luck >> 40) & 0xFFFF) * own >> 16, min(own, 1)
    for place in range(len(listings.trending)):
        visit.shelves[own + place] = listings.trending[place] * listings.channels
        visit.positions[own + place] = 0
    return own, len(listings.trending)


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
    feed: Array,
    filled: int,
    stop: int,
    visit: Record,
    account: Record,
    listings: Listings,
    luck: int,
) -> int:
    found = 0
    for step in range(FOLLOWS):  # listing them first saves a branch on each
        card = listings.latest[account.follows[(luck + step) & (FOLLOWS - 1)]]
        visit.listed[at(found)] = card
        found += card != NOBODY
    for place in range(found):
        filled = _show(feed, filled, visit, account, listings.cards, visit.listed[at(place)])
        if filled >= stop:
            break
    return filled


@helper
def _threads(
    feed: Array,
    filled: int,
    stop: int,
    visit: Record,
    account: Record,
    cards: Array,
    attention: int,
    luck: int,
) -> int:
    """Open the threads under the posts just shown, and read a comment from each."""
    found = 0
    for place in range(filled - 1, -1, -1):
        visit.listed[at(found)] = feed[at(place)]
        found += cards[at(feed[at(place)])].comment_count > 0
    for place in range(found):
        card, luck = cards[at(visit.listed[at(place)])], stirred(luck)
        comment = card.comments + _rank(card.comment_count, attention, luck)
        if account.reads[cards[at(comment)].platform]:  # news is discussed on both
            filled = _show(feed, filled, visit, account, cards, comment)
            if filled >= stop:
                break
    return filled


@helper
def _browse(
    feed: Array,
    filled: int,
    stop: int,
    visit: Record,
    first: int,
    topics: int,
    account: Record,
    platform: int,
    listings: Listings,
    attention: int,
    at_home: int,
    luck: int,
) -> int:
    """Go round the topics, taking a post from each one's list."""
    cards, starts = listings.cards, listings.starts
    tries = topics if platform == NEWS else TRIES * (stop - filled) * min(topics, 1)
    turn = first + (((luck >> 16) & 0xFFFF) * topics >> 16)
    communities, home = (listings.channels - TWITTER) // SITES, account.community
    for attempt in range(tries):
        turn = turn + 1 if turn + 1 < first + topics else first
        shelf, luck = visit.shelves[at(turn)] + platform, stirred(luck)
        if platform >= TWITTER:
            elsewhere = ((luck >> 10) & 1_023) * communities >> 10
            shelf += SITES * (elsewhere + (home - elsewhere) * (luck & 1_023 < at_home))
        start = starts[at(shelf)]
        length = starts[at(shelf + 1)] - start
        if platform == POLYMARKET:  # the newest price of each market, then the one before
            rank = 0 if attempt < topics else attempt // topics
        elif attention == BY_INTEREST and length:
            rank = _most_appealing(cards, start, length, visit.positions[turn], luck)
        else:
            rank = _rank(length, attention, luck)
        if rank < length:
            filled = _show(feed, filled, visit, account, cards, start + rank)
            if filled >= stop:
                break
    return filled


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
def _show(feed: Array, filled: int, visit: Record, account: Record, cards: Array, card: int) -> int:
    author, stamp, reader = cards[at(card)].author, card & (STAMPS - 1), visit.reader
    fresh = visit.stamps[stamp] != reader + 1
    visit.stamps[stamp] = reader + 1
    feed[at(filled)] = card
    return int(filled + (fresh & (author != reader) & (find(account.muted, author) == NOBODY)))
