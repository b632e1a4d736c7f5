"""The order in which a platform lists its live posts."""

import math
from typing import NamedTuple

import numpy as np

from swarmdesk.core.compiled import Array, helper, kernel, lean_kernel
from swarmdesk.feeds.layout import AGREEMENT, CARD, NOBODY, POLYMARKET, SITES, TWITTER
from swarmdesk.feeds.platforms import Platforms

REDDIT_EPOCH = 1_134_028_003
SECONDS_PER_TENFOLD = 45_000
WILSON_Z = 1.281551565545
REPOST_WORTH = 2  # in likes, as in X's published weights
TRENDING = 3
THREAD_SHOWN = 255
NEWEST, HOT, BEST, CONTROVERSIAL = range(4)
ORDERS = {"hot": HOT, "best": BEST, "controversial": CONTROVERSIAL}


class Listings(NamedTuple):
    """Best first: a list per topic and channel (prices, news, or a community's corner of a
    site), then the threads."""

    cards: Array
    starts: Array  # list k is cards[starts[k] : starts[k + 1]]; k = topic × channels + channel
    channels: int
    latest: Array  # by account, the card of its last tweet or repost
    trending: Array  # topics, the busiest first


@lean_kernel
def hot(score: int, created: int) -> float:
    """Reddit's hot rank: ten times the score is worth twelve and a half hours."""
    size = math.copysign(math.log10(abs(score)), score) if abs(score) > 1 else 0.0
    return _rounded(size + (created - REDDIT_EPOCH) / SECONDS_PER_TENFOLD, 1e7)


@lean_kernel
def best(up: int, down: int) -> float:
    """The lower end of Wilson's 80% interval for the share of upvotes."""
    votes = max(up + down, 1)
    share, slack = up / votes, WILSON_Z**2 / votes
    doubt = math.sqrt(slack * (share * (1 - share) + slack / 4))
    return _rounded((share + slack / 2 - doubt) / (1 + slack), 1e9)


@lean_kernel
def controversial(up: int, down: int) -> float:
    balance = min(up, down) / max(up, down, 1)
    return _rounded((up + down) ** balance, 1e7) if balance > 0 else 0.0


@helper
def _rounded(rank: float, steps: float) -> float:
    return float(np.rint(rank * steps) / steps)


def rank_posts(platforms: Platforms) -> Listings:
    posts, channels = platforms.posts, TWITTER + SITES * len(platforms.settings.communities)
    shelves = len(platforms.markets) * channels
    silenced = np.zeros(len(platforms.tweeted), np.bool_)
    silenced[list(platforms.silenced)] = True
    merit = _merit(posts, ORDERS.get(platforms.settings.recommender, NEWEST))
    newest_first = len(posts) - 1 - np.argsort(-merit[::-1], kind="stable")
    cards, starts, latest = _deal(
        posts,
        newest_first,
        shelves,
        channels,
        platforms.retired,
        platforms.tick,
        silenced,
        platforms.tweeted,
    )
    return Listings(cards, starts[: shelves + 1], channels, latest, trending(platforms))


def trending(platforms: Platforms) -> Array:
    """The open topics with the most posts, votes and reposts over the last two ticks."""
    posts = platforms.of_ticks(platforms.tick - 2, platforms.tick)
    buzz = (posts["platform"] != POLYMARKET) * (
        1.0 + posts["up"] + posts["down"] + posts["reposts"]
    )
    totals = np.bincount(posts["topic"], buzz, len(platforms.markets))
    totals[list(platforms.closed)] = 0
    busiest = np.argsort(-totals, kind="stable")[:TRENDING]
    return busiest[totals[busiest] > 0].astype(np.int32)


@kernel
def _merit(posts: Array, order: int) -> Array:
    """Prices always go newest first. Under `hot`, comments go by `best`, as on Reddit."""
    merit = np.zeros(len(posts))
    for index in range(len(posts)):
        post = posts[index]
        up, down = post.up + REPOST_WORTH * post.reposts, int(post.down)
        if post.platform == POLYMARKET:
            continue
        if order == NEWEST:
            merit[index] = post.time
        elif order == CONTROVERSIAL:
            merit[index] = controversial(up, down)
        elif order == BEST or post.form >= AGREEMENT:
            merit[index] = best(up, down)
        else:
            merit[index] = hot(up - down, post.time)
    return merit


@kernel
def _deal(
    posts: Array,
    by_merit: Array,
    shelves: int,
    channels: int,
    retired: int,
    tick: int,
    silenced: Array,
    tweeted: Array,
) -> tuple[Array, Array, Array]:
    """A counting sort into lists. The last list holds what nobody can reach."""
    hidden = shelves + len(posts)
    lists = np.empty(len(posts), np.int32)
    starts = np.zeros(hidden + 3, np.int32)
    for index in range(len(posts)):
        post = posts[index]
        channel = post.platform + (SITES * post.community if post.platform >= TWITTER else 0)
        lists[index] = post.topic * channels + channel
        if post.form >= AGREEMENT:
            lists[index] = shelves + post.thread - retired if post.thread >= retired else hidden
        if silenced[post.author]:
            lists[index] = hidden
        starts[lists[index] + 2] += 1
    for index in range(2, len(starts)):
        starts[index] += starts[index - 1]
    places = np.empty(len(posts), np.int32)
    for index in by_merit:  # this moves each start along to its own place
        places[index] = starts[lists[index] + 1]
        starts[lists[index] + 1] += 1
    cards = np.empty(len(posts), CARD)
    for index in range(len(posts)):
        post, card = posts[index], cards[places[index]]
        card.post, card.author, card.topic = index, post.author, post.topic
        card.argument, card.stance, card.score = post.argument, post.stance, post.up - post.down
        card.age, card.platform, card.has_view = tick - post.tick, post.platform, post.has_view
        card.comments = starts[shelves + index]
        card.comment_count = min(starts[shelves + index + 1] - card.comments, THREAD_SHOWN)
    latest = np.full(len(tweeted) + 1, NOBODY, np.int32)  # the last stands for NOBODY
    for account in range(len(tweeted)):
        index = tweeted[account] - retired
        shown = index >= 0 and not silenced[account] and lists[index] != hidden
        latest[account] = places[index] if shown else NOBODY
    return cards, starts, latest
