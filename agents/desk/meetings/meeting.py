"""One market's debate, and its second debate if it is contested or large."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from swarmdesk.agents.desk.debate import plugins
from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.debate.manager import Verdict, verdict_of
from swarmdesk.agents.desk.debate.theses import strengths
from swarmdesk.agents.desk.meetings.views import Admit, weigh_views
from swarmdesk.agents.desk.protocols import PROTOCOLS, find_protocol
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Seat, Turn, fault
from swarmdesk.core.errors import InputError


@dataclass(slots=True)
class Meeting:
    brief: Brief  # with any model's view among its evidence
    protocol: str
    turns: list[Turn]  # all but the verdict's own
    verdict: Verdict | None
    failure: str = ""
    routed: str = ""


def hear(floor: Floor, protocol: str, admit: Admit | None = None) -> Meeting:
    last = find_protocol(protocol)(floor)
    if not isinstance(last, Turn):
        raise InputError(f"The protocol {protocol!r} returned {type(last).__name__}, not a Turn.")
    spoke_last = bool(floor.turns) and last is floor.turns[-1]
    failure = last.failure
    if protocol not in PROTOCOLS:  # a model's turns and a user's seat's are checked already
        last, *floor.turns = map(plugins.typed, (last, *floor.turns))
        failure = last.failure or fault(last, strengths(floor.brief), "probability")
    if failure or last.probability is None:
        return Meeting(
            floor.brief, protocol, floor.turns, None, failure or "probability is missing"
        )
    if not spoke_last:
        text = f"Turn {last.number} stands." if last.number else last.text
        heard = [last] if last.number else []
        last = floor.note("close", "chair", replace(last, text=text, model=""), heard)
    brief, last = weigh_views(floor, last, admit) if admit else (floor.brief, last)
    verdict = verdict_of(brief, last, floor.settings.max_shift)
    return Meeting(brief, protocol, floor.turns[:-1], verdict)


def hear_and_route(
    floor: Floor,
    routed_seats: Mapping[str, Seat[Brief]],
    stake: Callable[[Verdict], float],
    admit: Admit | None = None,
) -> Meeting:
    """`stake` gives the dollars that a verdict calls for."""
    first, routing = hear(floor, floor.settings.protocol, admit), floor.settings.routing
    if not (verdict := first.verdict):
        return first
    if routing.contested and round(verdict.contested, 9) >= routing.contested:
        reason = f"{verdict.contested:.0%} of what stood pointed against the rest"
    elif routing.stake and (dollars := stake(verdict)) >= routing.stake:
        reason = f"it called for ${dollars:,.0f}"
    else:
        return first
    floor.note("routing", "chair", Turn(f"Heard again, since {reason}."), [verdict.turn])
    floor.seats = routed_seats
    return replace(hear(floor, routing.protocol or first.protocol, admit), routed=reason)
