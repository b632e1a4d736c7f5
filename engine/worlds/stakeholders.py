"""Seats a what-if's stakeholders in the crowd, and lays their graph over its follows and trust."""

from collections.abc import Sequence

import numpy as np

from swarmdesk.agents.crowd.crowd import Crowd
from swarmdesk.agents.crowd.layout import TRUSTED
from swarmdesk.agents.crowd.settings import TYPE_NAMES
from swarmdesk.core.compiled import Array
from swarmdesk.core.streams import stream
from swarmdesk.engine.config.what_if import Entity
from swarmdesk.engine.config.world import WorldSettings
from swarmdesk.engine.worlds.what_if import MARKET_ID, belief_of
from swarmdesk.feeds.layout import FOLLOWS, NOBODY, REDDIT, TWITTER
from swarmdesk.feeds.ties import TieKind

# Against the 0.5 of a stranger. Anyone trusted more than that is also followed.
TRUST: dict[TieKind, float] = {"member": 0.85, "ally": 0.75, "opponent": 0.1, "linked": 0.55}
LEADER_TRUST = 0.9
SYMPATHY = 0.3  # how far a supporter's first belief lies toward its leader's
SWAY_DOUBT = 3  # column inches are a poor guide to a following, so seeds vary it more than stance
CIRCLE = min(FOLLOWS, TRUSTED) // 2  # the rest of an agent's ties stay its own


def cast(crowd: Crowd, world: WorldSettings) -> dict[str, int]:
    """Returns the agent that plays each stakeholder.

    They are the last agents, since the first ones serve as a fair sample of the crowd.
    """
    holders = [entity for entity in world.entities if entity.stance is not None]
    if not holders:
        return {}
    public = len(crowd.minds) - len(holders)
    agents = {entity.name: public + place for place, entity in enumerate(holders)}
    leaders = _leaders(crowd.seed, public, holders, world)
    topic = crowd.platforms.topics[MARKET_ID]
    for place, entity in enumerate(holders):
        agent, supporters = agents[entity.name], np.flatnonzero(leaders == place)
        position = 2 * belief_of(entity.stance or 0, entity.name, crowd.seed, world) - 1
        _seat(crowd, agent, topic, position)
        circle = _circle(entity.name, agents, world)
        _tie(crowd, np.array([agent]), circle)
        _tie(crowd, supporters, [(agent, LEADER_TRUST), *circle])
        rows, slots = np.nonzero(crowd.minds["topic"][supporters] == topic)
        held = crowd.minds["position"][supporters[rows], slots]
        crowd.minds["position"][supporters[rows], slots] = held + SYMPATHY * (position - held)
    return agents


def _leaders(seed: int, count: int, holders: Sequence[Entity], world: WorldSettings) -> Array:
    """For each ordinary agent, the stakeholder whose lead it takes, or NOBODY."""
    sways = [
        stream(seed, "what_if.sway", entity.name).lognormal(0, SWAY_DOUBT * world.doubt)
        for entity in holders
    ]
    weights = np.cumsum(np.multiply(sways, [entity.prominence for entity in holders]))
    loyal, choice = stream(seed, "what_if.leaders").random((count, 2)).T
    return np.where(loyal < world.loyalty, np.searchsorted(weights, choice * weights[-1]), NOBODY)


def _seat(crowd: Crowd, agent: int, topic: int, position: float) -> None:
    mind = crowd.minds[agent]
    mind["type"] = TYPE_NAMES.index("influencer")
    mind["topic"][0], mind["position"][0], mind["confidence"][0] = topic, position, 1
    read_everywhere(crowd, agent)


def read_everywhere(crowd: Crowd, agent: int) -> None:
    """A stakeholder is on every platform that there is, whatever its agent's habits."""
    carried = [crowd.platforms.carries(name) for name in ("twitter", "reddit")]
    crowd.platforms.accounts["reads"][agent, [TWITTER, REDDIT]] = carried


def _circle(name: str, agents: dict[str, int], world: WorldSettings) -> list[tuple[int, float]]:
    """Its neighbours in the graph and its trust in each, the strongest feelings first."""
    trust: dict[int, float] = {}
    for relation in sorted(world.relations, key=lambda each: -abs(TRUST[each.kind] - 0.5)):
        other = {relation.source: relation.target, relation.target: relation.source}.get(name)
        if other in agents:
            trust.setdefault(agents[other], TRUST[relation.kind])
    return list(trust.items())[:CIRCLE]


def _tie(crowd: Crowd, agents: Array, circle: Sequence[tuple[int, float]]) -> None:
    follows = crowd.platforms.accounts["follows"]
    own = follows[agents]
    own[np.isin(own, [author for author, _ in circle])] = NOBODY
    for place, (author, trust) in enumerate(circle):
        crowd.minds["author"][agents, place], crowd.minds["trust"][agents, place] = author, trust
        if trust > 0.5:
            own[:, place] = author
    follows[agents] = own
