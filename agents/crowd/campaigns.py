"""Putting the crowd's accounts to someone else's use."""

import numpy as np

from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.settings import TYPE_NAMES
from swarmdesk.core.streams import stream
from swarmdesk.feeds.layout import NOBODY


def account_name(crowd: Crowd, account: str) -> str:
    """A type's name means its most followed agent, and the same one for the rest of the run."""
    if account in TYPE_NAMES and account not in crowd.cast:
        members = np.flatnonzero(crowd.minds["type"] == TYPE_NAMES.index(account))
        follows = crowd.platforms.accounts["follows"]
        followers = np.bincount(follows[follows != NOBODY], minlength=len(crowd.minds))
        if len(members):
            crowd.cast[account] = crowd.platforms.name_of(members[followers[members].argmax()])
    return crowd.cast.get(account, account)


def enlist(crowd: Crowd, campaign: int, market_id: str, share: float, probability: float) -> None:
    """Bots take over some accounts. They post and vote for their line, and nothing moves them."""
    minds, topic = crowd.minds, crowd.platforms.topics[market_id]
    drawn = stream(crowd.seed, "crowd.campaign", campaign).random(len(minds)) < share
    agents = np.flatnonzero(drawn & (minds["mission"] == NOBODY))
    topics, idle = minds["topic"][agents], minds["shares"][agents] == 0
    fit = 4 * (topics == topic) + 2 * (topics == NOBODY) + idle  # never a slot that holds money
    agents, slots = agents[fit.any(axis=1)], fit.argmax(axis=1)[fit.any(axis=1)]
    crowd.enlisted[campaign] = (agents, minds["type"][agents])
    minds["type"][agents], minds["mission"][agents] = TYPE_NAMES.index("bot"), topic
    minds["topic"][agents, slots], minds["confidence"][agents, slots] = topic, 1
    minds["position"][agents, slots] = 2 * probability - 1


def discharge(crowd: Crowd, campaign: int) -> None:
    """The owners get their accounts back, and start again from the price."""
    if campaign not in crowd.enlisted:
        return
    minds, (agents, types) = crowd.minds, crowd.enlisted.pop(campaign)
    rows, slots = np.nonzero(minds["topic"][agents] == minds["mission"][agents, None])
    topics = minds["mission"][agents[rows]]
    minds["position"][agents[rows], slots] = 2 * crowd.topics["price"][topics] - 1
    minds["confidence"][agents[rows], slots] = crowd.types["confidence"][types[rows]]
    minds["type"][agents], minds["mission"][agents] = types, NOBODY
