"""The order in which a platform lists its live posts."""

from typing import NamedTuple

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.feeds.layout import REDDIT

REDDIT_EPOCH = 1_134_028_003
SECONDS_PER_TENFOLD = 45_000
REPOST_WORTH = 2  # in likes, as in X's published weights


class Listings(NamedTuple):
    """Best first, a list per channel and topic. A channel is a platform or a Reddit community."""

    order: Array  # indexes into the live posts
    starts: Array  # list k is order[starts[k] : starts[k + 1]]; k = topic × channels + channel
    channels: int


def hot(score: Array, created: Array) -> Array:
    """Reddit's hot rank: ten times the score is worth twelve and a half hours."""
    size = np.sign(score) * np.log10(np.maximum(np.abs(score), 1))
    rank: Array = np.round(size + (created - REDDIT_EPOCH) / SECONDS_PER_TENFOLD, 7)
    return rank


def rank_posts(posts: Array, topics: int, communities: int) -> Listings:
    channels = REDDIT + communities
    channel = posts["platform"] + np.where(posts["platform"] == REDDIT, posts["community"], 0)
    lists = posts["topic"].astype(np.int64) * channels + channel
    score = posts["up"] - posts["down"] + REPOST_WORTH * posts["reposts"]
    order = np.lexsort((-hot(score, posts["time"]), lists)).astype(np.int32)  # ties: older first
    starts = np.zeros(topics * channels + 1, np.int32)
    np.cumsum(np.bincount(lists, minlength=topics * channels), out=starts[1:])
    return Listings(order, starts, channels)
