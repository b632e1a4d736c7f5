"""The crowd's orders: from beliefs to intents, through the auction, and back to its wallets."""

import math

import numpy as np

from swarmdesk.agents.crowd.layout import AHEAD, SLOTS, WALLET_BYTES
from swarmdesk.core.compiled import Array, Record, draw, helper, kernel, lean_kernel
from swarmdesk.core.vectors import fetch
from swarmdesk.feeds.layout import NOBODY
from swarmdesk.market.auction import LEVELS, clear
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE
from swarmdesk.market.orders import Fill
from swarmdesk.market.venue import Venue

CROWD = "crowd"  # one ledger account stands for all the wallets
MAX_ORDER = 20_000  # shares; it keeps an order times a whole crowd's fill within 64 bits

ALLOTMENT = np.dtype(
    [
        ("level", np.int64),
        # The rest are pairs: for buyers, then for sellers.
        ("wanted", np.int64, 2),
        ("filled", np.int64, 2),
        ("price", np.int64, 2),
        ("carry", np.int64, 2),
        ("yes_change", np.int64),
    ]
)


def trade(
    minds: Array, intents: Array, markets: list[Market], venue: Venue
) -> tuple[list[Fill], dict[str, int]]:
    """Returns the venue's fills and, by market, the millionths of a dollar that changed hands."""
    traded = np.bincount(intents["topic"]) > 0
    topics = np.flatnonzero(traded).tolist()
    books = _by_level(intents, np.cumsum(traded) - 1, len(topics))
    allotments = np.zeros(len(markets), ALLOTMENT)
    fills: list[Fill] = []
    volumes, held = {}, {}
    for topic, (bids, offers) in zip(topics, books, strict=True):
        market_id = markets[topic].market_id
        held[topic] = venue.ledger.holding(CROWD, market_id).yes
        deal = clear(venue, CROWD, market_id, bids, offers)
        allotments[topic] = (
            deal.level,
            (deal.bid, deal.offered),
            (deal.bought, deal.sold),
            (deal.buy_price, deal.sell_price),
            (0, 0),
            0,
        )
        fills += deal.fills
        volumes[market_id] = max(deal.bought * deal.buy_price, deal.sold * (ONE - deal.sell_price))
    _allot(minds, intents, allotments)
    for topic, before in held.items():
        # Two agents who open opposite positions mint a pair, and two who close them merge one.
        market_id = markets[topic].market_id
        owed = before + int(allotments[topic]["yes_change"]) * ONE
        venue.ledger.mint(CROWD, market_id, owed - venue.ledger.holding(CROWD, market_id).yes)
    return fills, volumes


@helper
def form_intents(
    agent: int,
    mind: Record,
    kind: Record,
    topics: Array,
    rule: Record,
    key: int,
    listed: Array,
    intents: Array,
    count: int,
) -> int:
    """It moves toward the Kelly position for its belief, if it is far enough from it. Its orders
    go after the first `count` intents; returns the new count."""
    budget = mind.cash / ONE
    stake = kind.kelly * rule.bankroll
    due = 0
    for slot in range(SLOTS if stake else 0):  # listing them first saves a branch on each draw
        listed[due] = slot
        due += (mind.topic[slot] != NOBODY) & (draw(key, agent, slot) < kind.trades)
    for place in range(due):
        slot = listed[place]
        topic = topics[mind.topic[slot]]
        variance = max(topic.price * (1 - topic.price), 1 / LEVELS)
        belief = (1 + mind.position[slot]) / 2 + kind.chases * topic.move * variance
        # The price at which what it holds already would be the Kelly position.
        content = min(max(belief, 0.0), 1.0) - mind.shares[slot] * variance / stake
        margin = 4 * variance * (rule.margin + topic.fee)
        gap = content - topic.price
        if abs(gap) <= margin:
            continue
        side = 1 if gap > 0 else -1
        # It wants less as the price moves its way. One limit drawn along that line gives the
        # crowd the same demand as a ladder of orders would; without it, prices overshoot.
        limit = (content - side * margin) * LEVELS
        limit -= (limit - topic.price * LEVELS) * draw(key, agent, SLOTS + slot)
        level = min(max(math.floor(limit) if side > 0 else math.ceil(limit), 1), LEVELS - 1)
        closing = max(0, -side * mind.shares[slot])
        cost = (level if side > 0 else LEVELS - level) / LEVELS + topic.fee + 2 / ONE
        shares = int(
            min((abs(gap) - margin) * stake / variance, closing + budget / cost, MAX_ORDER)
        )
        if shares:
            budget = max(0.0, budget - max(0, shares - closing) * cost)
            intent = intents[count]
            intent.agent, intent.slot, intent.topic = agent, slot, mind.topic[slot]
            intent.shares, intent.level = side * shares, level
            count += 1
    return count


@kernel
def _by_level(intents: Array, rows: Array, topics: int) -> Array:
    """A book for each topic with orders only: those ever listed may be thousands."""
    books = np.zeros((topics, 2, LEVELS), np.int64)
    for intent in intents:
        books[rows[intent.topic], int(intent.shares < 0), intent.level] += abs(intent.shares)
    return books


@lean_kernel
def _allot(minds: Array, intents: Array, allotments: Array) -> None:
    """Pro rata. Fractions of a share carry over to the next agent by id, so the sum is exact."""
    for place in range(len(intents)):
        fetch(minds, intents[min(place + 4 * AHEAD, len(intents) - 1)].agent, WALLET_BYTES)
        intent = intents[place]
        deal = allotments[intent.topic]
        sells = int(intent.shares < 0)
        if intent.level > deal.level if sells else intent.level < deal.level:
            continue
        due = deal.carry[sells] + abs(np.int64(intent.shares)) * deal.filled[sells]
        shares = due // deal.wanted[sells]
        deal.carry[sells] = due - shares * deal.wanted[sells]
        mind = minds[intent.agent]
        before = mind.shares[intent.slot]
        after = before - shares if sells else before + shares
        # A NO share is a YES share sold with a dollar put by.
        mind.cash -= (after - before) * deal.price[sells] + (max(-after, 0) - max(-before, 0)) * ONE
        mind.shares[intent.slot] = after
        deal.yes_change += max(after, 0) - max(before, 0)
