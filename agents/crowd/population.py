"""Who is in the crowd, and who is awake."""

import numpy as np

from swarmdesk.agents.crowd.layout import MIND
from swarmdesk.agents.crowd.settings import CrowdSettings
from swarmdesk.core.compiled import Array, as_records
from swarmdesk.core.streams import stream
from swarmdesk.feeds.layout import NOBODY
from swarmdesk.market.money import micros


def type_table(settings: CrowdSettings) -> Array:
    return as_records([kind.model_dump() for _, kind in settings.types])


def new_minds(seed: int, settings: CrowdSettings) -> Array:
    shares = np.cumsum(type_table(settings)["share"])
    luck = stream(seed, "crowd.types").random(settings.agents)
    minds = np.zeros(settings.agents, MIND)
    minds["type"] = np.searchsorted(shares, luck * shares[-1], side="right")
    minds["topic"] = minds["author"] = NOBODY
    minds["trust"] = settings.belief.stranger_trust
    minds["cash"] = micros(settings.bankroll)
    minds["last_round"] = -1
    return minds


def awake(seed: int, tick: int, eagerness: Array, activity: float) -> Array:
    """Who takes this round. Eagerness, centred on 0, shares the rounds out without adding any."""
    chance = activity + min(activity, 1 - activity) * eagerness
    awake: Array = stream(seed, "crowd.awake", tick).random(len(eagerness)) < chance
    return awake
