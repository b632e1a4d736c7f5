"""Who sits in each role: the rule-based seat, a language model, or a user's own."""

from collections.abc import Mapping
from typing import Any

from swarmdesk.agents.desk.debate import plugins
from swarmdesk.agents.desk.debate.advocates import Advocate
from swarmdesk.agents.desk.debate.critics import PRINCIPLES, Judge, Reviewer
from swarmdesk.agents.desk.debate.manager import weigh
from swarmdesk.agents.desk.debate.model_brief import Background
from swarmdesk.agents.desk.debate.model_seats import ModelSeat
from swarmdesk.agents.desk.debate.panel import Editor, Panellist, Specialist, propose
from swarmdesk.agents.desk.debate.risk import RISK_SEATS, RULE_BASED, Proposal
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.debate_settings import DebateSettings, Outlooks
from swarmdesk.agents.desk.protocols import find_protocol
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.settings import DeskSettings
from swarmdesk.agents.desk.turns import Seat, Subject
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.settings import LlmSettings, Model
from swarmdesk.core.errors import InputError

SIZING = (*(seat.name for seat in RISK_SEATS), "portfolio")
CRITICAL = ("bull", "bear", "judge", "reviewer")  # their turns need hold no forecast


def forecasting_seats(
    settings: DebateSettings, track_records: TrackRecords
) -> dict[str, Seat[Brief]]:
    flaws = settings.flaws
    seats: dict[str, Seat[Brief]] = {
        "bull": Advocate(1, flaws),
        "bear": Advocate(-1, flaws),
        "manager": weigh,
        **{name: Panellist(name, outlook, flaws) for name, outlook in settings.seats},
        "specialist": Specialist(flaws),
        "editor": Editor(settings.boost),
        "proposer": propose,
        "judge": Judge(settings),
        "reviewer": Reviewer(settings, track_records),
    }
    own = {name: name for name in settings.panel if name not in Outlooks.model_fields}
    own |= {role: path for role, path in settings.plugins if path and role not in SIZING}
    return seats | {role: _plugged(role, path) for role, path in own.items()}


def sizing_seats(settings: DebateSettings) -> dict[str, Seat[Proposal]]:
    """The portfolio manager has a seat only if one is given: its own rule is plain code."""
    own = {role: path for role, path in settings.plugins if path and role in SIZING}
    return RULE_BASED | {role: _plugged(role, path) for role, path in own.items()}


def with_models(
    seats: Mapping[str, Seat[Subject]],
    gateway: Gateway,
    background: Background,
    routed: bool = False,
) -> dict[str, Seat[Any]]:
    taken: dict[str, Seat[Any]] = dict(seats)
    for role, model in models_by_role(background.settings, gateway.settings, routed).items():
        if usual := seats.get("neutral" if role == "portfolio" else role):
            taken[role] = ModelSeat(role, model, gateway, background, usual)
    return taken


def models_by_role(
    debate: DebateSettings, llm: LlmSettings, routed: bool = False
) -> dict[str, Model]:
    """A model that drafts also reviews itself, and a user's own seat yields to no model."""
    models, author = llm.cast(routed), debate.panel[0]
    if debate.review == "self" and author in models:
        models.setdefault("reviewer", models[author])
    return {role: each for role, each in models.items() if not getattr(debate.plugins, role, None)}


def check_desk(desk: DeskSettings, debate: DebateSettings, llm: LlmSettings) -> None:
    """Find every name now, so that a wrong one stops the run before it starts."""
    routing = debate.routing
    for protocol in (debate.protocol, routing.protocol or debate.protocol):
        find_protocol(protocol)
    for analyst in desk.analysts:
        plugins.load("analyst", analyst)
    forecasting_seats(debate, TrackRecords())
    sizing_seats(debate)
    other = routing.protocol or any(model.routed_roles for model in llm.seated)
    if bool(other) != bool(routing.contested or routing.stake):
        raise InputError(
            "Routing needs both a condition (debate.routing.contested or debate.routing.stake) "
            "and a second debate (debate.routing.protocol, or a model with routed_roles)."
        )
    written = [each for each in debate.principles if each not in PRINCIPLES]
    if written and not (debate.plugins.reviewer or "reviewer" in llm.cast()):
        raise InputError(
            f"Only a model or your own reviewer can apply the principle {written[0]!r}. "
            f"The rule-based one knows {', '.join(PRINCIPLES)}."
        )


def _plugged(role: str, path: str) -> Seat[Any]:
    needs = "fraction" if role in SIZING else None if role in CRITICAL else "probability"
    return plugins.Checked(plugins.load("seat", path, tuple(Outlooks.model_fields)), needs)
