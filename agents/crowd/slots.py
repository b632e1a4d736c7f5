"""Kernels for the agents' topic slots: filling, freeing and summing over them."""

import math

import numpy as np

from swarmdesk.agents.crowd.layout import SLOTS
from swarmdesk.core.compiled import Array, draw, kernel
from swarmdesk.feeds.layout import NOBODY
from swarmdesk.market.money import ONE

TALLY = np.dtype(
    [
        ("agents", np.int64),
        ("belief", np.float64),
        ("belief_squared", np.float64),
        ("yes", np.int64),
        ("no", np.int64),
    ]
)


@kernel
def take_up(
    minds: Array,
    types: Array,
    topic: int,
    log_odds: float,
    chance: float,
    diversity: float,
    key: int,
) -> None:
    """Some agents take up a new topic, with a belief near its price."""
    for agent in range(len(minds)):
        if draw(key, agent, 0) >= chance:
            continue
        mind = minds[agent]
        # With no slot free, it drops a topic at random, unless it has money on that one.
        slot = int(draw(key, agent, 1) * SLOTS)
        for step in range(SLOTS):
            if mind.topic[(slot + step) % SLOTS] == NOBODY:
                slot = (slot + step) % SLOTS
                break
        if mind.shares[slot]:
            continue
        # Three uniform draws make a bell with unit variance and no wild tails.
        bell = 2 * (draw(key, agent, 2) + draw(key, agent, 3) + draw(key, agent, 4) - 1.5)
        mind.topic[slot], mind.said[slot] = topic, 0
        mind.position[slot] = math.tanh((log_odds + diversity * bell) / 2)
        mind.confidence[slot] = types[mind.type].confidence


@kernel
def last_words(minds: Array, topic: int, said: Array) -> None:
    """Fill in the side that each agent last took in public."""
    for agent in range(len(minds)):
        for slot in range(SLOTS):
            if minds[agent].topic[slot] == topic:
                said[agent] = minds[agent].said[slot]


@kernel
def release(minds: Array, topic: int, payout: int) -> None:
    """Pay out a resolved topic and free its slots."""
    for mind in minds:
        for slot in range(SLOTS):
            if mind.topic[slot] == topic:
                shares = mind.shares[slot]
                mind.cash += shares * payout if shares > 0 else -shares * (ONE - payout)
                mind.topic[slot], mind.shares[slot] = NOBODY, 0


@kernel
def survey(minds: Array, topics: int) -> tuple[Array, int, int]:
    """A tally per topic, the agents' cash, and the least that any of them has."""
    tallies = np.zeros(topics, TALLY)
    cash, least = 0, minds[0].cash
    for mind in minds:
        cash += mind.cash
        least = min(least, mind.cash)
        for slot in range(SLOTS):
            if mind.topic[slot] != NOBODY:
                tally = tallies[mind.topic[slot]]
                belief = (1 + np.float64(mind.position[slot])) / 2
                tally.agents += 1
                tally.belief += belief
                tally.belief_squared += belief * belief
                tally.yes += max(mind.shares[slot], 0)
                tally.no += max(-mind.shares[slot], 0)
    return tallies, cash, least
