"""What reading does to an agent: the belief rule, and what it feels like reacting to."""

import math

from swarmdesk.agents.crowd.layout import SEEN, SEEN_BITS, SLOTS
from swarmdesk.agents.crowd.trust import bounded, trust_in
from swarmdesk.core.compiled import Array, Record, at, bits, draw, helper, stirred
from swarmdesk.core.vectors import find
from swarmdesk.feeds.layout import NOBODY, POLYMARKET

HALF_SWAY = 3  # the score that sways a voter half as much as any score can
TIP_NOISE = 0.3  # the range of one listener's mishearing, in log-odds

# Each use of `draw` has its own turns, so that one choice never shifts another.
FEEL_TURN = 256


@helper
def read_feed(
    agent: int,
    feed: Array,
    mind: Record,
    cards: Array,
    kind: Record,
    rule: Record,
    key: int,
    felt: Array,
) -> tuple[int, int]:
    """Posts apply one after another. Returns how many it read, and how many are now in `felt`."""
    count, luck = 0, bits(key, agent, FEEL_TURN)
    for place in range(len(feed)):
        if feed[place] == NOBODY:
            return place, count
        card = cards[at(feed[place])]
        slot = find(mind.topic, card.topic)
        if slot < 0 or not card.has_view:
            continue
        liking = _liking(mind.position[slot], card, kind, rule)
        if kind.listens:
            _update(mind, slot, card, rule)
        feeling, luck = felt[at(count)], stirred(luck)
        feeling.card, feeling.liking = feed[place], liking
        urge = rule.votes * 2.0**63 * min(1.0, abs(liking))
        count += (luck < urge) & (card.platform != POLYMARKET)
    return len(feed), count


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
def _update(mind: Record, slot: int, card: Record, rule: Record) -> None:
    """The belief rule."""
    place, tag = card.argument & (SEEN - 1), (card.argument >> SEEN_BITS) + 1
    novelty = rule.new_argument + (rule.seen_argument - rule.new_argument) * (
        mind.seen[place] == tag
    )
    mind.seen[place] = tag
    trust = trust_in(mind, card.author, rule)
    proof = min(1.0, rule.base_proof + rule.proof_per_like * max(0, card.score))
    resistance = rule.base_resistance + rule.confident_resistance * mind.confidence[slot]
    pull = trust * proof * novelty * rule.step / resistance
    position = mind.position[slot]
    mind.position[slot] = bounded(position + (card.stance - position) * pull, -1.0, 1.0)


@helper
def _liking(position: float, card: Record, kind: Record, rule: Record) -> float:
    """Agreement with the post, plus the pull of the score that the reader sees."""
    agreement = max(-1.0, 1 - abs(card.stance - position) * (1 / rule.tolerance))
    sway = card.score / (abs(card.score) + HALF_SWAY)
    return float(agreement + rule.conformity * kind.conforms * sway)
