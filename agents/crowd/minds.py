"""Kernels for what agents think and say: beliefs, trust, votes and posts.

They call each other, so they share a file: numba's cache misses edits to a callee elsewhere.
"""

import math

import numpy as np

from swarmdesk.agents.crowd.layout import (
    BALLOTS,
    MIN_CONFIDENCE,
    REPOST,
    SEEN,
    SLOTS,
    TRUSTED,
    VOTE,
)
from swarmdesk.core.compiled import Array, Record, draw, helper, kernel
from swarmdesk.feeds.layout import ARGUMENTS, NOBODY, POLYMARKET, POST, REDDIT, TWITTER
from swarmdesk.feeds.wording import REASONS_PER_SIDE

HALF_SWAY = 3  # the score that sways a voter half as much as any score can
TIP_NOISE = 0.3  # the range of one listener's mishearing, in log-odds

# Each use of `draw` has its own turn, so that one choice never shifts another.
TIP_TURN, POST_TURN, VOTE_TURN, REPOST_TURN = 0, 16, 256, 512


@kernel
def take_round(
    agents: Array,
    feeds: Array,
    minds: Array,
    accounts: Array,
    posts: Array,
    retired: int,
    topics: Array,
    types: Array,
    rules: Array,
    tick: int,
    key: int,
) -> tuple[Array, Array, Array]:
    """Each agent reads its feed and acts. It writes to its own mind only, so blocks are safe."""
    votes = np.empty(feeds.size, VOTE)
    reposts = np.empty(len(agents), REPOST)
    drafts = np.zeros(len(agents), POST)
    voted = reposted = drafted = 0
    rule = rules[0]
    for row in range(len(agents)):
        agent = agents[row]
        mind = minds[agent]
        kind = types[mind.type]
        if kind.hears_early:
            _hear_tips(mind, topics, key, agent)
        mind.last_round = tick
        shared = NOBODY
        for place in range(feeds.shape[1]):
            index = feeds[row, place]
            if index == NOBODY:
                break
            post = posts[index]
            slot = _slot_of(mind, post.topic)
            if slot == NOBODY or not post.has_view or post.author == agent:
                continue
            liking = _liking(mind.position[slot], post, kind, rule)
            _read(mind, slot, post, rule)
            luck = draw(key, agent, VOTE_TURN + place)
            if post.platform == POLYMARKET or luck >= rule.votes * min(1.0, abs(liking)):
                continue
            vote = votes[voted]
            if not _vote(mind, post, retired + index, retired, liking, vote):
                continue
            vote.post = index
            voted += 1
            _shift_trust(mind, post.author, rule.like_trust * (vote.up - vote.down), rule)
            passes_on = vote.up > 0 and post.platform != REDDIT and accounts[agent].reads[TWITTER]
            if passes_on and draw(key, agent, REPOST_TURN + place) < rule.reposts:
                shared = index
        if shared != NOBODY:
            reposts[reposted].agent, reposts[reposted].post = agent, shared
            reposted += 1
        if draw(key, agent, POST_TURN) < kind.posts:
            drafted += _write(mind, accounts[agent], topics, key, agent, drafts[drafted])
    return votes[:voted].copy(), reposts[:reposted].copy(), drafts[:drafted].copy()


@kernel
def count_votes(votes: Array, posts: Array, minds: Array, rules: Array) -> None:
    """Add the round's votes to the posts. Net likes move an author's confidence."""
    rule = rules[0]
    net = np.zeros(len(posts), np.int32)
    for vote in votes:
        posts[vote.post].up += vote.up
        posts[vote.post].down += vote.down
        net[vote.post] += vote.up - vote.down
    for index in range(len(posts)):
        if net[index] == 0 or posts[index].author >= len(minds):
            continue
        mind = minds[posts[index].author]
        slot = _slot_of(mind, posts[index].topic)
        if slot != NOBODY:
            limit = rule.max_confidence_change
            change = _clip(rule.confidence_per_like * net[index], -limit, limit)
            mind.confidence[slot] = _clip(mind.confidence[slot] + change, MIN_CONFIDENCE, 1.0)


@kernel
def judge_authors(minds: Array, topic: int, verdicts: Array, rules: Array) -> None:
    """Those who followed the topic trust its authors by their verdict: 1 right, −1 wrong."""
    for mind in minds:
        if _slot_of(mind, topic) == NOBODY:
            continue
        for entry in range(TRUSTED):
            if mind.author[entry] != NOBODY:
                change = rules[0].outcome_trust * verdicts[mind.author[entry]]
                mind.trust[entry] = _clip(mind.trust[entry] + change, 0.0, 1.0)


@helper
def _read(mind: Record, slot: int, post: Record, rule: Record) -> None:
    """The belief rule."""
    place, tag = post.argument % SEEN, post.argument // SEEN + 1
    novelty = rule.seen_argument if mind.seen[place] == tag else rule.new_argument
    mind.seen[place] = tag
    entry = _entry_of(mind, post.author)
    trust = rule.stranger_trust if entry == NOBODY else mind.trust[entry]
    proof = min(1.0, rule.base_proof + rule.proof_per_like * max(0, post.up - post.down))
    resistance = rule.base_resistance + rule.confident_resistance * mind.confidence[slot]
    nudge = (post.stance - mind.position[slot]) * trust * proof * novelty * rule.step / resistance
    mind.position[slot] = _clip(mind.position[slot] + nudge, -1.0, 1.0)


@helper
def _liking(position: float, post: Record, kind: Record, rule: Record) -> float:
    """Agreement with the post, plus the pull of the score that the reader sees."""
    agreement = max(-1.0, 1 - abs(post.stance - position) / rule.tolerance)
    score = post.up - post.down
    return float(agreement + rule.conformity * kind.conforms * score / (abs(score) + HALF_SWAY))


@helper
def _vote(
    mind: Record, post: Record, serial: int, retired: int, liking: float, vote: Record
) -> bool:
    """Fill in what this vote changes, if anything. A changed mind undoes its earlier vote."""
    side = 1 if liking > 0 else -1
    free = NOBODY
    for entry in range(BALLOTS):
        ballot = mind.ballot[entry]
        if abs(ballot) == serial + 1:
            if ballot * side > 0:
                return False
            vote.up, vote.down = (-1, 0) if ballot > 0 else (0, -1)
            mind.ballot[entry] = 0
            return True
        if abs(ballot) <= retired:
            free = entry
    # Without room to remember the vote it could be cast twice. Only Reddit has dislikes.
    if free == NOBODY or (side < 0 and post.platform != REDDIT):
        return False
    vote.up, vote.down = (1, 0) if side > 0 else (0, 1)
    mind.ballot[free] = side * (serial + 1)
    return True


@helper
def _shift_trust(mind: Record, author: int, change: float, rule: Record) -> None:
    entry = _entry_of(mind, author)
    if entry == NOBODY:  # forget the author who is most like a stranger
        entry = 0
        for other in range(1, TRUSTED):
            if abs(mind.trust[other] - rule.stranger_trust) < abs(
                mind.trust[entry] - rule.stranger_trust
            ):
                entry = other
        mind.author[entry], mind.trust[entry] = author, rule.stranger_trust
    mind.trust[entry] = _clip(mind.trust[entry] + change, 0.0, 1.0)


@helper
def _hear_tips(mind: Record, topics: Array, key: int, agent: int) -> None:
    for slot in range(SLOTS):
        if mind.topic[slot] != NOBODY and topics[mind.topic[slot]].tip_tick > mind.last_round:
            error = TIP_NOISE * (draw(key, agent, TIP_TURN + slot) - 0.5)
            mind.position[slot] = math.tanh((topics[mind.topic[slot]].tip + error) / 2)


@helper
def _write(
    mind: Record, account: Record, topics: Array, key: int, agent: int, post: Record
) -> bool:
    tweets, reddits = account.reads[TWITTER], account.reads[REDDIT]
    first = int(draw(key, agent, POST_TURN + 1) * SLOTS)
    for step in range(SLOTS if tweets or reddits else 0):
        slot = (first + step) % SLOTS
        if mind.topic[slot] == NOBODY:
            continue
        topic = topics[mind.topic[slot]]
        odds = _as_spoken((1 + mind.position[slot]) / 2)
        reason = int(draw(key, agent, POST_TURN + 2) * REASONS_PER_SIDE)
        post.reason = reason if odds >= topic.price else reason + REASONS_PER_SIDE
        post.argument = (topic.argument + post.reason) % ARGUMENTS
        post.author, post.topic, post.community = agent, mind.topic[slot], account.community
        post.stance, post.has_view = 2 * odds - 1, True
        on_twitter = tweets and (not reddits or draw(key, agent, POST_TURN + 3) < 0.5)
        post.platform = TWITTER if on_twitter else REDDIT
        mind.said[slot] = (odds > 0.5) - (odds < 0.5)
        return True
    return False


@helper
def _as_spoken(probability: float) -> float:
    """Rounded as the post's text will state it: whole percents, and finer near the ends."""
    tail = min(probability, 1 - probability)
    steps = 100 if tail > 0.03 else 1_000 if tail > 0.003 else 10_000
    return math.floor(probability * steps + 0.5) / steps


@helper
def _slot_of(mind: Record, topic: int) -> int:
    found = NOBODY
    for slot in range(SLOTS):  # no early exit, so that it compiles without branches
        found = slot if mind.topic[slot] == topic else found
    return found


@helper
def _entry_of(mind: Record, author: int) -> int:
    found = NOBODY
    for entry in range(TRUSTED):
        found = entry if mind.author[entry] == author else found
    return found


@helper
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
