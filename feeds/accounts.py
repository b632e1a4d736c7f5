"""The agents' accounts: who follows whom, and where each is at home."""

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.core.streams import stream
from swarmdesk.feeds.layout import ACCOUNT, FOLLOWS, NEWS, NOBODY, PLATFORMS
from swarmdesk.feeds.settings import FeedSettings

FAME_TAIL = 1.3  # Pareto exponent: a few accounts hold most of the followers
TICKETS = 8  # per account, on average, in the raffle for followers


def open_accounts(seed: int, reach: Array, reads: Array, settings: FeedSettings) -> Array:
    """An account per agent. `reach` scales each one's chance of being followed."""
    count, communities = len(reach), len(settings.communities)
    accounts = np.zeros(count, ACCOUNT)
    everyone = np.arange(count, dtype=np.int32)
    accounts["community"] = everyone % communities
    accounts["reads"] = reads & np.array([name in settings.platforms for name in PLATFORMS])
    accounts["reads"][:, NEWS] = True
    accounts["muted"] = NOBODY
    fame = reach * (1 + stream(seed, "accounts.fame").pareto(FAME_TAIL, count))
    jobs = np.ceil(fame * (TICKETS / fame.mean())).astype(np.int64)
    raffle = everyone.repeat(jobs)
    for community in range(min(communities, count)):
        luck = stream(seed, "accounts.follows", community)
        members = everyone[community::communities]
        shape = (len(members), FOLLOWS)
        insular = luck.random(shape, np.float32) < settings.homophily
        near = luck.choice(members.repeat(jobs[members]), shape)
        follows = np.where(insular, near, luck.choice(raffle, shape))
        follows[follows == members[:, None]] = NOBODY
        follows.sort(axis=1)
        follows[:, 1:][follows[:, 1:] == follows[:, :-1]] = NOBODY
        accounts["follows"][community::communities] = follows
    return accounts
