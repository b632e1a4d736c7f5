"""What is kept of the crowd at each tick: sums over everyone, and a few agents in full."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from swarmdesk.agents.crowd import slots
from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.settings import TYPE_NAMES
from swarmdesk.agents.crowd.trading import CROWD
from swarmdesk.core.compiled import LARGE_BLOCK, Array, in_blocks
from swarmdesk.core.records import quick_init
from swarmdesk.core.times import Time
from swarmdesk.feeds.layout import NOBODY
from swarmdesk.market.ledger import Ledger, LedgerError
from swarmdesk.market.money import ONE

BY_PRICE = "price"


@quick_init
@dataclass(frozen=True, slots=True)
class Belief:
    """The probabilities of YES among the agents who follow a market."""

    market_id: str
    time: Time
    mean: float
    spread: float  # their standard deviation
    histogram: list[int]  # agents by tenth


@dataclass(slots=True)
class AgentView:
    """Where one agent stands on one market."""

    time: Time
    agent: int
    type: str
    market_id: str
    belief: float
    confidence: float
    shares: int  # YES above zero, NO below
    moved_by: str = ""  # the id of the post that moved it most in this tick, or else `BY_PRICE`
    moved: float = 0  # its belief, by that post


class Count(NamedTuple):
    topics: list[int]
    blocks: list[tuple[Array, int, int]]  # of each, its tallies, its cash and the least wallet


def count(crowd: Crowd, market_ids: Iterable[str]) -> Count:
    """One pass over everyone's beliefs and wallets."""
    topics = [crowd.platforms.topics[market_id] for market_id in market_ids]
    rows = np.full(len(crowd.topics) + 1, len(topics))
    rows[topics] = range(len(topics))

    def block(start: int, stop: int) -> tuple[Array, int, int]:
        tallies = np.zeros(len(topics) + 1, slots.TALLY)
        return tallies, *slots.survey(crowd.minds[start:stop], rows, tallies)

    return Count(topics, in_blocks(block, len(crowd.minds), LARGE_BLOCK))


def survey(crowd: Crowd, ledger: Ledger, counted: Count) -> list[Belief]:
    """Sum up beliefs, and check that the wallets match the ledger."""
    platforms, topics = crowd.platforms, counted.topics
    parts, cash, least = zip(*counted.blocks, strict=True)
    if sum(cash) != ledger.cash[CROWD] or min(least) < 0:
        raise LedgerError(
            f"Wallets hold {sum(cash)} (least {min(least)}), not {ledger.cash[CROWD]}"
        )
    columns = ([part[name] for part in parts] for name in slots.TALLY.names or ())
    totals = (reduce(np.add, column).tolist() for column in columns)
    beliefs = []
    for topic, agents, total, squares, yes, no, histogram in zip(topics, *totals, strict=False):
        market_id = platforms.markets[topic].market_id
        holding = ledger.holding(CROWD, market_id)
        if (yes * ONE, no * ONE) != (holding.yes, holding.no):
            raise LedgerError(f"Wallets hold {yes} YES and {no} NO, not {holding}")
        if agents:
            mean = total / agents
            spread = math.sqrt(max(0, squares / agents - mean * mean))
            beliefs.append(
                Belief(market_id, platforms.now, round(mean, 7), round(spread, 7), histogram)
            )
    return beliefs


def sample(crowd: Crowd) -> list[AgentView]:
    """The first agents. Types are dealt at random, so they are a fair sample."""
    platforms = crowd.platforms
    columns = ("topic", "position", "confidence", "shares")
    return [
        AgentView(
            platforms.now,
            agent,
            TYPE_NAMES[mind["type"]],
            platforms.markets[topic].market_id,
            round((1 + position) / 2, 4),
            round(confidence, 3),
            shares,
        )
        for agent, mind in enumerate(crowd.minds[: crowd.settings.sample])
        for topic, position, confidence, shares in zip(
            *(mind[name].tolist() for name in columns), strict=True
        )
        if topic != NOBODY
    ]
