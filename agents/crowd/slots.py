"""Kernels for the agents' topic slots: filling, freeing and summing over them."""

import math

import numpy as np

from swarmdesk.agents.crowd.layout import AHEAD, SLOTS, WALLET_BYTES
from swarmdesk.core.compiled import Array, Record, draw, helper, lean_kernel
from swarmdesk.core.vectors import fetch, find
from swarmdesk.feeds.layout import NOBODY
from swarmdesk.market.money import ONE

BINS = 10
TALLY = np.dtype(
    [
        ("agents", np.int64),
        ("belief", np.float64),
        ("belief_squared", np.float64),
        ("yes", np.int64),
        ("no", np.int64),
        ("histogram", np.int64, BINS),
    ]
)


@lean_kernel
def take_up(
    start: int,
    stop: int,
    minds: Array,
    accounts: Array,
    types: Array,
    topic: int,
    log_odds: Array,
    chance: float,
    diversity: float,
    key: int,
) -> None:
    """Some agents take up a new topic, with a belief near their community's `log_odds`."""
    for agent in range(start, stop):
        fetch(minds, agent + AHEAD, WALLET_BYTES)
        if draw(key, agent, 0) >= chance:
            continue
        mind = minds[agent]
        slot = spare_slot(mind, draw(key, agent, 1))
        if slot != NOBODY:
            # Three uniform draws make a bell with unit variance and no wild tails.
            bell = 2 * (draw(key, agent, 2) + draw(key, agent, 3) + draw(key, agent, 4) - 1.5)
            lean = log_odds[accounts[agent].community] + diversity * bell
            fill_slot(mind, slot, topic, math.tanh(lean / 2), types)


@helper
def spare_slot(mind: Record, luck: float) -> int:
    """With none free it drops a topic at random, unless it has money or a mission on that."""
    free = find(mind.topic, NOBODY)
    slot = int(luck * SLOTS)
    kept = mind.shares[slot] != 0 or mind.topic[slot] == mind.mission
    return free if free != NOBODY or kept else slot


@helper
def fill_slot(mind: Record, slot: int, topic: int, position: float, types: Array) -> None:
    mind.topic[slot], mind.said[slot], mind.position[slot] = topic, 0, position
    mind.confidence[slot] = types[mind.type].confidence


@lean_kernel
def last_words(minds: Array, topic: int, said: Array) -> None:
    """Fill in the side that each agent last took in public."""
    for agent in range(len(minds)):
        fetch(minds, agent + AHEAD, WALLET_BYTES)
        slot = find(minds[agent].topic, topic)
        if slot != NOBODY:
            said[agent] = minds[agent].said[slot]


@lean_kernel
def release(minds: Array, topic: int, payout: int) -> None:
    """Pay out a resolved topic and free its slots."""
    for agent, mind in enumerate(minds):
        fetch(minds, agent + AHEAD, WALLET_BYTES)
        slot = find(mind.topic, topic)
        if slot != NOBODY:
            shares = mind.shares[slot]
            mind.cash += shares * payout if shares > 0 else -shares * (ONE - payout)
            mind.topic[slot], mind.shares[slot] = NOBODY, 0


@lean_kernel
def survey(minds: Array, rows: Array, tallies: Array) -> tuple[int, int]:
    """Add each topic to its row of the tallies. Returns the cash, and the least that one has."""
    cash, least = 0, minds[0].cash
    for agent in range(len(minds)):
        fetch(minds, agent + AHEAD, WALLET_BYTES)
        mind = minds[agent]
        cash += mind.cash
        least = min(least, mind.cash)
        for slot in range(SLOTS):
            tally = tallies[rows[mind.topic[slot]]]  # an empty slot goes to the last row
            belief = (1 + np.float64(mind.position[slot])) / 2
            tally.agents += 1
            tally.belief += belief
            tally.belief_squared += belief * belief
            tally.yes += max(mind.shares[slot], 0)
            tally.no += max(-mind.shares[slot], 0)
            tally.histogram[min(int(belief * BINS), BINS - 1)] += 1
    return cash, least
