"""The shapes that a debate can take. Each is a plain function of the floor."""

from functools import partial

from swarmdesk.agents.desk.debate import plugins
from swarmdesk.agents.desk.debate.floor import Protocol
from swarmdesk.agents.desk.protocols.panels import debate, dynamic, fusion, open_floor, vote
from swarmdesk.agents.desk.protocols.pipelines import bull_bear, refine
from swarmdesk.agents.desk.protocols.selection import judges, search

PROTOCOLS: dict[str, Protocol] = {
    "bull-bear": bull_bear,
    "vote": vote,
    "debate": debate,
    "refine": refine,
    "judges": judges,
    "fusion": fusion,
    "search": search,
    "dynamic": dynamic,
    "open-floor": open_floor,
}


def find_protocol(name: str) -> Protocol:
    if name in PROTOCOLS:
        return PROTOCOLS[name]
    return partial(plugins.preside, plugins.load("protocol", name, tuple(PROTOCOLS)))
