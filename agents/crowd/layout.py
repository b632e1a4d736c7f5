"""How the crowd lies in memory, for the kernels."""

import numpy as np

SLOTS = 8  # topics that an agent follows at once
TRUSTED = 16  # authors of whom it has an opinion
SEEN_BITS = 7
SEEN = 1 << SEEN_BITS  # arguments that it remembers
BALLOTS = 32  # votes that it remembers

SERIAL_MASK = 0x7FFFFFFF  # a ballot keeps a serial's low bits

MIN_CONFIDENCE = 0.1

ACTIONS = (
    "posts", "quotes", "comments", "likes", "dislikes", "undos", "reposts", "follows", "unfollows",
    "mutes", "searches", "trend_views", "reads",
)  # fmt: skip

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
COUNTS = np.dtype([(name, np.int64) for name in (*ACTIONS, "votes", "drafts")])
FELT = np.dtype([("card", np.int32), ("liking", np.float32)])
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
