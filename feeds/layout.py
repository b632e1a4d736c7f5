"""How posts and accounts lie in memory, for the kernels."""

import numpy as np

from swarmdesk.feeds.posts import Platform

POLYMARKET, NEWS, TWITTER, REDDIT = range(4)
PLATFORMS: tuple[Platform, ...] = ("polymarket", "news", "twitter", "reddit")
SITES = 2  # the last two, where agents write
ORIGINAL, QUOTE, AGREEMENT, OBJECTION = range(4)  # a post's form; the last two are comments
BROWSE, SEARCH, TRENDS = range(3)  # what a reader came for

NOBODY = -1  # an empty entry in a table of accounts, posts or topics
FOLLOWS = 16
MUTES = 8
REASONS_PER_SIDE = 6  # stock arguments for writers above the price, and as many for those below
ARGUMENTS = 1 << 22  # arguments are hashed into this range

POST = np.dtype(
    [
        ("time", np.int64),
        ("thread", np.int64),  # the serial of the post that a comment hangs under
        ("parent", np.int64),  # the serial of what it answers or quotes
        ("author", np.int32),  # agents come first, then outside accounts as they appear
        ("topic", np.int32),  # markets are numbered as they list
        ("argument", np.int32),
        ("stance", np.float32),
        ("up", np.int32),
        ("down", np.int32),
        ("reposts", np.int32),
        ("tick", np.int32),
        ("cause", np.int32),  # the index then of the post that had just moved its writer most
        ("moved", np.float32),  # the writer's probability, by all that it had just read
        ("holds", np.int8),  # the writer's position: 1 for YES, −1 for NO
        ("platform", np.int8),
        ("community", np.int8),
        ("form", np.int8),
        ("reason", np.int8),  # which stock argument it makes; NOBODY if it came with a text
        ("has_view", np.bool_),
    ],
    align=True,
)

# A post as readers see it in one round. Two fit in a cache line, and they lie in ranked order.
CARD = np.dtype(
    [
        ("post", np.int32),  # its index among the live posts
        ("author", np.int32),
        ("topic", np.int32),
        ("argument", np.int32),
        ("stance", np.float32),
        ("score", np.int32),
        ("comments", np.int32),  # where its thread starts among the cards
        ("comment_count", np.uint8),  # readers go no deeper than this can count
        ("age", np.int8),
        ("platform", np.int8),
        ("has_view", np.bool_),
    ],
    align=True,
)

ACCOUNT = np.dtype(
    [
        ("follows", np.int32, FOLLOWS),
        ("muted", np.int32, MUTES),
        ("community", np.int8),
        ("reads", np.uint8, len(PLATFORMS)),
    ],
    align=True,
)
ACCOUNT_BYTES = ACCOUNT.itemsize
