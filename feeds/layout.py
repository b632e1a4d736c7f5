"""How posts and accounts lie in memory, for the kernels."""

import numpy as np

from swarmdesk.feeds.posts import Platform

POLYMARKET, NEWS, TWITTER, REDDIT = range(4)
PLATFORMS: tuple[Platform, ...] = ("polymarket", "news", "twitter", "reddit")

NOBODY = -1  # an empty entry in a table of accounts, posts or topics
FOLLOWS = 16
ARGUMENTS = 1 << 22  # arguments are hashed into this range

POST = np.dtype(
    [
        ("time", np.int64),
        ("author", np.int32),  # agents come first, then outside accounts as they appear
        ("topic", np.int32),  # markets are numbered as they list
        ("argument", np.int32),
        ("stance", np.float32),
        ("up", np.int32),
        ("down", np.int32),
        ("reposts", np.int32),
        ("tick", np.int32),
        ("platform", np.int8),
        ("community", np.int8),
        ("reason", np.int8),  # which of the crowd's stock reasons its text gives
        ("has_view", np.bool_),
    ],
    align=True,
)

ACCOUNT = np.dtype(
    [
        ("follows", np.int32, FOLLOWS),
        ("community", np.int8),
        ("reads", np.uint8, len(PLATFORMS)),
    ],
    align=True,
)
