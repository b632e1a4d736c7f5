"""How the crowd lies in memory, for the kernels."""

import numpy as np

from swarmdesk.feeds.settings import MAX_FEED

SLOTS = 8  # topics that an agent follows at once
TRUSTED = 16  # authors of whom it has an opinion
SEEN_BITS = 7
SEEN = 1 << SEEN_BITS  # arguments that it remembers
BALLOTS = 32  # votes that it remembers

SERIAL_MASK = 0x7FFFFFFF  # a ballot keeps a serial's low bits

MIN_CONFIDENCE = 0.1

ACTIONS = (
    "posts",
    "quotes",
    "comments",
    "likes",
    "dislikes",
    "undos",
    "reposts",
    "follows",
    "unfollows",
    "mutes",
    "searches",
    "trend_views",
    "reads",
)

MIND = np.dtype(
    [
        ("topic", np.int32, SLOTS),
        ("position", np.float32, SLOTS),
        ("confidence", np.float32, SLOTS),
        ("shares", np.int64, SLOTS),  # whole shares: YES above zero, NO below
        ("cash", np.int64),
        ("said", np.int8, SLOTS),  # the side of its last post: 1, −1, or 0 for none
        ("author", np.int32, TRUSTED),
        ("trust", np.float32, TRUSTED),
        ("seen", np.uint16, SEEN),
        ("ballot", np.int32, BALLOTS),  # a ring of the serials of posts voted on
        ("ballot_side", np.int8, BALLOTS),  # 1, −1, or 0 once undone
        ("mission", np.int32),  # the topic that a campaign has it push
        ("next_ballot", np.int8),
        ("peak_hour", np.int8),
        ("type", np.int8),
    ],
    align=True,
)
# A pass over the crowd asks for the memory of the agent this far ahead, as much as it will read.
AHEAD = 8
BELIEF_BYTES = sum(MIND[name].itemsize for name in ("topic", "position", "confidence"))
WALLET_BYTES = BELIEF_BYTES + MIND["shares"].itemsize + MIND["cash"].itemsize
TRUST_BYTES = MIND["author"].itemsize + MIND["trust"].itemsize
MIND_BYTES = MIND.itemsize

TOPIC = np.dtype(
    [
        ("price", np.float64),
        ("move", np.float64),  # the recent move in log-odds, as the price feed told it
        ("fee", np.float64),  # the most that a share can cost in fees
        ("tip", np.float64),  # the latest private news, as log-odds of YES
        ("tip_key", np.int64),  # keys how each agent mishears it; NOBODY before the first
        ("argument", np.int32),  # the first of its stock arguments
    ],
    align=True,
)

VOTE = np.dtype([("post", np.int32), ("up", np.int8), ("down", np.int8)], align=True)
# What a block of agents did, and how far its output arrays are filled.
COUNTS = np.dtype([(name, np.int64) for name in (*ACTIONS, "votes", "drafts", "intents")])
# One reader's feed while it is read: a column of each of these, with a row for each post.
PAGE = np.dtype(
    [
        *((name, np.float64, MAX_FEED) for name in ("pull", "urge")),
        *((name, np.float32, MAX_FEED) for name in ("stance", "trust", "confidence", "liking")),
        *((name, np.float32, MAX_FEED) for name in ("before", "after")),  # its position
        *((name, np.int32, MAX_FEED) for name in ("card", "slot", "score")),
        *((name, np.int32, MAX_FEED) for name in ("seen", "stranger", "votable")),
        ("felt", np.int32, MAX_FEED),  # the rows that it reacts to
        ("due", np.int32, SLOTS),  # the slots that it thinks of trading on
    ],
    align=True,
)
REPOST = np.dtype([("agent", np.int32), ("post", np.int32)])
INTENT = np.dtype(
    [
        ("agent", np.int32),
        ("topic", np.int32),
        ("shares", np.int32),  # of YES: above zero to buy, below to sell
        ("level", np.int16),  # the limit
        ("slot", np.int8),
    ],
    align=True,
)
