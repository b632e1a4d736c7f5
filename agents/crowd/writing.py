"""What an agent posts: always its belief of the moment."""

import math

from swarmdesk.agents.crowd.layout import SLOTS
from swarmdesk.core.compiled import Array, Record, draw, helper
from swarmdesk.core.vectors import find
from swarmdesk.feeds.layout import (
    AGREEMENT,
    ARGUMENTS,
    NEWS,
    NOBODY,
    ORIGINAL,
    QUOTE,
    REASONS_PER_SIDE,
    REDDIT,
    TWITTER,
)

WRITE_TURN = 32


@helper
def write_post(
    agent: int, mind: Record, account: Record, topics: Array, rule: Record, key: int, draft: Record
) -> bool:
    slot = _own_choice(mind, draw(key, agent, WRITE_TURN))
    if slot == NOBODY or not (account.reads[TWITTER] or account.reads[REDDIT]):
        return False
    topic = topics[mind.topic[slot]]
    gap = abs((1 + mind.position[slot]) / 2 - topic.price)
    urge = 1 - rule.outspoken * max(0.0, 1 - gap / rule.tolerance)
    if draw(key, agent, WRITE_TURN + 1) >= urge:
        return False
    _state_belief(agent, mind, slot, topic, draw(key, agent, WRITE_TURN + 2), draft)
    draft.platform = _own_platform(account, draw(key, agent, WRITE_TURN + 3))
    draft.community = account.community
    draft.form, draft.thread, draft.parent = ORIGINAL, NOBODY, NOBODY
    return True


@helper
def write_reply(
    agent: int,
    mind: Record,
    account: Record,
    topics: Array,
    parent: Record,
    serial: int,
    form: int,
    key: int,
    draft: Record,
) -> None:
    """A quote starts a thread of its own; a comment joins its parent's."""
    slot = find(mind.topic, parent.topic)
    _state_belief(agent, mind, slot, topics[parent.topic], draw(key, agent, WRITE_TURN + 4), draft)
    draft.platform = TWITTER if form == QUOTE else parent.platform
    if draft.platform == NEWS:  # news has no comments of its own: it is discussed at home
        draft.platform = _own_platform(account, draw(key, agent, WRITE_TURN + 5))
    draft.community = parent.community if parent.platform == REDDIT else account.community
    draft.form, draft.parent = form, serial
    thread = parent.thread if parent.form >= AGREEMENT else serial
    draft.thread = thread if form >= AGREEMENT else NOBODY


@helper
def note_motive(mind: Record, page: Record, count: int, cards: Array, draft: Record) -> None:
    """What the post's words will need, should anyone read them."""
    slot = find(mind.topic, draft.topic)
    moved = most_up = most_down = 0.0
    raised = lowered = 0
    for row in range(count):
        step = (page.after[row] - page.before[row]) * (page.slot[row] == slot)
        moved += step
        if step > most_up:
            most_up, raised = step, page.card[row]
        if step < most_down:
            most_down, lowered = step, page.card[row]
    draft.cause = cards[raised if moved > 0 else lowered].post if moved else NOBODY
    draft.moved, draft.holds = moved / 2, (mind.shares[slot] > 0) - (mind.shares[slot] < 0)


@helper
def _own_platform(account: Record, luck: float) -> int:
    return (
        TWITTER if account.reads[TWITTER] and (luck < 0.5 or not account.reads[REDDIT]) else REDDIT
    )


@helper
def _own_choice(mind: Record, luck: float) -> int:
    if mind.mission != NOBODY:
        return find(mind.topic, mind.mission)
    count = 0
    for slot in range(SLOTS):
        count += mind.topic[slot] != NOBODY
    skip = int(luck * count)
    for slot in range(SLOTS):
        skip -= mind.topic[slot] != NOBODY
        if skip < 0:
            return slot
    return NOBODY


@helper
def _state_belief(
    agent: int, mind: Record, slot: int, topic: Record, luck: float, draft: Record
) -> None:
    odds = _as_spoken((1 + mind.position[slot]) / 2)
    draft.reason = int(luck * REASONS_PER_SIDE) + (REASONS_PER_SIDE if odds < topic.price else 0)
    draft.argument = (topic.argument + draft.reason) % ARGUMENTS
    draft.author, draft.topic = agent, mind.topic[slot]
    draft.stance, draft.has_view = 2 * odds - 1, True
    draft.up = draft.down = draft.reposts = 0
    mind.said[slot] = (odds > 0.5) - (odds < 0.5)


@helper
def _as_spoken(probability: float) -> float:
    """Rounded as the post's text will state it: whole percents, and finer near the ends."""
    tail = min(probability, 1 - probability)
    steps = 100 if tail > 0.03 else 1_000 if tail > 0.003 else 10_000
    return math.floor(probability * steps + 0.5) / steps
