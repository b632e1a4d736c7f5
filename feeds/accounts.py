"""The agents' accounts: who follows whom, and where each is at home."""

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.core.streams import stream
from swarmdesk.feeds.layout import ACCOUNT, FOLLOWS, NEWS, NOBODY, PLATFORMS
from swarmdesk.feeds.settings import FeedSettings

FAME_TAIL = 1.3  # Pareto exponent: a few accounts hold most of the followers


def open_accounts(seed: int, reach: Array, settings: FeedSettings) -> Array:
    """An account per agent. `reach` scales each one's chance of being followed."""
    count, communities = len(reach), len(settings.communities)
    accounts = np.zeros(count, ACCOUNT)
    accounts["community"] = np.arange(count) % communities
    accounts["reads"] = [name in settings.platforms for name in PLATFORMS]
    accounts["reads"][:, NEWS] = True
    fame = reach * (1 + stream(seed, "accounts.fame").pareto(FAME_TAIL, count))
    everyone = np.arange(count)
    follows = np.empty((count, FOLLOWS), np.int32)
    for column in range(FOLLOWS):
        luck = stream(seed, "accounts.follows", column).random((count, 2))
        chosen = _by_fame(everyone, fame, luck[:, 0])
        for community in range(min(communities, count)):
            members = everyone[community::communities]
            insular = members[luck[members, 1] < settings.homophily]
            chosen[insular] = _by_fame(members, fame, luck[insular, 0])
        follows[:, column] = np.where(chosen == everyone, NOBODY, chosen)
    follows.sort(axis=1)
    follows[:, 1:][follows[:, 1:] == follows[:, :-1]] = NOBODY
    accounts["follows"] = follows
    return accounts


def _by_fame(candidates: Array, fame: Array, luck: Array) -> Array:
    cumulative = np.cumsum(fame[candidates])
    chosen: Array = candidates[np.searchsorted(cumulative, luck * cumulative[-1])]
    return chosen
