"""Votes, and whom an agent follows and mutes."""

import numpy as np

from swarmdesk.agents.crowd.layout import AHEAD, BALLOTS, BELIEF_BYTES, MIN_CONFIDENCE, SERIAL_MASK
from swarmdesk.agents.crowd.trust import bounded, shift_trust
from swarmdesk.core.compiled import Array, Record, helper, kernel
from swarmdesk.core.vectors import fetch, find
from swarmdesk.feeds.layout import FOLLOWS, MUTES, NOBODY, REDDIT, TWITTER


@helper
def cast_vote(mind: Record, card: Record, side: int, retired: int, live: int, vote: Record) -> int:
    """Fill in what this changes. Returns 0 for nothing, 1 for a vote and −1 for one undone."""
    serial = (retired + card.post) & SERIAL_MASK
    entry = find(mind.ballot, serial)
    vote.post = card.post
    if entry != NOBODY and mind.ballot_side[entry]:
        if mind.ballot_side[entry] == side:
            return 0
        vote.up, vote.down, mind.ballot_side[entry] = -(side < 0), -(side > 0), 0
        return -1
    if side < 0 and card.platform != REDDIT:  # only Reddit has dislikes
        return 0
    if entry == NOBODY:
        entry = mind.next_ballot
        # Forgetting a vote on a live post would let it be cast twice.
        if mind.ballot_side[entry] and (mind.ballot[entry] - retired) & SERIAL_MASK < live:
            return 0
        mind.next_ballot = (entry + 1) & (BALLOTS - 1)
    mind.ballot[entry], mind.ballot_side[entry] = serial, side
    vote.up, vote.down = side > 0, side < 0
    return 1


@helper
def change_ties(
    mind: Record,
    account: Record,
    card: Record,
    side: int,
    rule: Record,
    luck: float,
    counts: Record,
) -> None:
    """Follow an author who pleases; unfollow or mute one who does not."""
    if luck >= max(rule.follows, rule.unfollows + rule.mutes):
        return
    entry, change = find(account.follows, card.author), 0.0
    spare = int(luck * 1e6)  # a full table forgets an entry at random
    if side > 0:
        if entry == NOBODY and card.platform == TWITTER and luck < rule.follows:
            free = find(account.follows, NOBODY)
            account.follows[spare % FOLLOWS if free == NOBODY else free] = card.author
            change = rule.follow_trust
            counts.follows += 1
    elif luck < rule.mutes:
        free = find(account.muted, NOBODY)
        account.muted[spare % MUTES if free == NOBODY else free] = card.author
        change = -rule.mute_trust
        counts.mutes += 1
    elif entry != NOBODY and luck < rule.mutes + rule.unfollows:
        change = -rule.follow_trust
        counts.unfollows += 1
    if side < 0 and entry != NOBODY and luck < rule.mutes + rule.unfollows:
        account.follows[entry] = NOBODY
    if change:
        shift_trust(mind, card.author, change, rule)


@kernel
def count_votes(votes: Array, posts: Array, minds: Array, rules: Array) -> None:
    """Add the round's votes to the posts. Net likes move an author's confidence."""
    rule = rules[0]
    totals = np.zeros((len(posts), 2), np.int32)
    for vote in votes:
        totals[vote.post, 0] += vote.up
        totals[vote.post, 1] += vote.down
    for index in range(len(posts)):
        fetch(minds, posts[min(index + 2 * AHEAD, len(posts) - 1)].author, BELIEF_BYTES)
        post, up, down = posts[index], totals[index, 0], totals[index, 1]
        post.up += up
        post.down += down
        if up == down or post.author >= len(minds):
            continue
        mind = minds[post.author]
        slot = find(mind.topic, post.topic)
        if slot != NOBODY:
            limit = rule.max_confidence_change
            change = bounded(rule.confidence_per_like * (up - down), -limit, limit)
            mind.confidence[slot] = bounded(mind.confidence[slot] + change, MIN_CONFIDENCE, 1.0)
