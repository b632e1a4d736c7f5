"""What reading does to an agent: the belief rule, and what it feels like reacting to.

A feed goes through several short loops, since the processor overlaps or vectorises those, and
cannot do so with one long one.
"""

import math

import numpy as np

from swarmdesk.agents.crowd.layout import SEEN, SEEN_BITS, SLOTS, TRUSTED
from swarmdesk.agents.crowd.trust import bounded
from swarmdesk.core.compiled import Array, Record, at, draw, helper, stirred
from swarmdesk.core.vectors import find
from swarmdesk.feeds.layout import NOBODY, POLYMARKET

HALF_SWAY = 3  # the score that sways a voter half as much as any score can
TIP_NOISE = 0.3  # the range of one listener's mishearing, in log-odds


@helper
def read_feed(
    feed: Array, mind: Record, cards: Array, kind: Record, rule: Record, page: Record
) -> tuple[int, int]:
    """Posts apply one after another. Returns how many it read, and how many are now on the page."""
    read, count = _take_in(feed, mind, cards, kind.listens != 0, page)
    _weigh(page, count, rule, rule.step if kind.listens else 0.0)
    for place in range(count):
        slot = at(page.slot[place])
        position = page.before[place] = mind.position[slot]
        moved = position + (page.stance[place] - position) * page.pull[place]
        mind.position[slot] = page.after[place] = bounded(moved, -1.0, 1.0)
    return read, count


@helper
def feel(page: Record, count: int, kind: Record, rule: Record, luck: int) -> int:
    """Agreement with a post, plus the pull of the score that the reader sees, may move it to
    react. Returns how many posts are now in the page's `felt`."""
    strictness, conformity = 1 / rule.tolerance, rule.conformity * kind.conforms
    keenness, felt = rule.votes * 2.0**63, 0
    for place in range(count):
        agreement = max(-1.0, 1 - abs(page.stance[place] - page.before[place]) * strictness)
        score = np.float64(page.score[place])
        liking = agreement + conformity * (score / (abs(score) + HALF_SWAY))
        page.liking[place], page.urge[place] = liking, keenness * min(1.0, abs(liking))
    for place in range(count):
        page.felt[at(felt)], luck = place, stirred(luck)
        felt += (luck < page.urge[place]) & page.votable[place]
    return felt


@helper
def recall_tips(mind: Record, topics: Array, agent: int) -> None:
    """Start each round from the latest tip, as first heard. Otherwise the crowd's chatter would
    talk its hearers out of it, and the price would give back half of every piece of news."""
    for slot in range(SLOTS):
        if mind.topic[slot] != NOBODY and topics[mind.topic[slot]].tip_key != NOBODY:
            topic = topics[mind.topic[slot]]
            error = TIP_NOISE * (draw(topic.tip_key, agent, 0) - 0.5)
            mind.position[slot] = math.tanh((topic.tip + error) / 2)


@helper
def _take_in(
    feed: Array, mind: Record, cards: Array, listens: bool, page: Record
) -> tuple[int, int]:
    """Copies to the page the posts that take a view on one of its topics."""
    count = 0
    for place in range(len(feed)):
        if feed[place] == NOBODY:
            return place, count
        card = cards[at(feed[place])]
        slot, row = find(mind.topic, card.topic), at(count)
        if slot < 0 or not card.has_view:
            continue
        memory, tag = card.argument & (SEEN - 1), (card.argument >> SEEN_BITS) + 1
        entry = find(mind.author, card.author)
        page.card[row], page.slot[row] = feed[place], slot
        page.votable[row] = card.platform != POLYMARKET
        page.stance[row], page.score[row] = card.stance, card.score
        page.confidence[row], page.seen[row] = mind.confidence[at(slot)], mind.seen[memory] == tag
        page.stranger[row], page.trust[row] = entry == NOBODY, mind.trust[entry & (TRUSTED - 1)]
        if listens:
            mind.seen[memory] = tag
        count += 1
    return len(feed), count


@helper
def _weigh(page: Record, count: int, rule: Record, step: float) -> None:
    """The belief rule: what share of the way to its stance each post pulls the reader."""
    for place in range(count):
        novelty = rule.new_argument + (rule.seen_argument - rule.new_argument) * page.seen[place]
        known, usual = page.trust[place], rule.stranger_trust  # read either way: it needs no branch
        trust = usual if page.stranger[place] else known
        likes = max(0.0, np.float64(page.score[place]))
        proof = min(1.0, rule.base_proof + rule.proof_per_like * likes)
        resistance = rule.base_resistance + rule.confident_resistance * page.confidence[place]
        page.pull[place] = trust * proof * novelty * step / resistance
