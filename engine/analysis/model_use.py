"""A run's language models: checked and estimated before it, and accounted for after it."""

import calendar
import logging
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from datetime import date
from functools import partial
from typing import get_args

import numpy as np
from pydantic import BaseModel

from swarmdesk.agents.desk.debate import risk
from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.meetings import seating
from swarmdesk.agents.desk.protocols import find_protocol
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import Rebuttal, Turn
from swarmdesk.agents.models import prices, recording
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.recording import Cost
from swarmdesk.agents.models.settings import Model
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Score, score
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.worlds.world import World
from swarmdesk.memory.lessons import Role

TOKENS_READ, TOKENS_WRITTEN = 800, 100  # in a usual call, by the default scenario's prompts
LESSONS_PER_MARKET = len(get_args(Role)) + len(seating.SIZING)  # at its resolution, and at an exit

log = logging.getLogger("swarmdesk")


class ModelUse(BaseModel, frozen=True):
    models: list[str]
    calls: int  # made by this run: a reply that was reused costs nothing
    tokens: int
    dollars: float
    cutoff: date | None  # the latest of any model; None if one of them states none
    before_cutoff: Score | None  # markets whose outcomes a model may have known
    after_cutoff: Score | None


def check_models(settings: Settings) -> None:
    """All that would stop the desk or the voices later."""
    seating.check_desk(settings.desk, settings.debate, settings.llm)
    if settings.llm.replay and not settings.llm.seated:
        raise InputError(
            "llm.replay needs the run's own model settings. To replay a run, use "
            "`swarmdesk runs fork RUN --at 0 --set llm.replay=RUN`."
        )
    voices, agents = settings.voices.agents, settings.crowd.agents
    if bool(voices) != ("voices" in settings.llm.cast()):
        raise InputError("voices.agents and a model with the role `voices` go together.")
    if voices and max(voices) >= agents:
        raise InputError(f"voices.agents: the agents are 0 to {agents - 1}, not {max(voices)}.")
    Gateway("", settings.llm, settings.spending).check(settings.llm.seated)


def announce(settings: Settings, world: World) -> None:
    """Say what the run may spend, before it spends anything."""
    llm, caps = settings.llm, settings.spending
    for model in llm.seated:
        if world.kind == "recorded" and model.cutoff is None:
            log.warning(
                "%s may already know how these markets ended. Give its `cutoff` (such as "
                "llm.cutoff=2025-01-31) to score the markets before and after it apart.",
                model.name,
            )
    if not llm.seated or llm.replay:
        return
    total = Cost()
    for model, calls in planned_calls(settings, world):
        each = prices.dollars(model, TOKENS_READ, TOKENS_WRITTEN)
        total += Cost(calls, calls * (TOKENS_READ + TOKENS_WRITTEN), calls * (each or 0))
        if not calls:
            log.warning(
                "%s has no seat in this run: see its roles and debate.protocol.", model.name
            )
        elif each is None:
            log.warning(
                "%s has no known price, so spending.dollars counts it as free. If it is not, set "
                "its input_price and output_price.",
                model.name,
            )
    log.info(
        f"Estimate: up to {total.calls:,} model calls, {total.tokens:,} tokens and "
        f"${total.dollars:,.2f}, before re-asks. The run stops at {caps.calls:,} calls, "
        f"{caps.tokens:,} tokens or ${caps.dollars:,.2f}."
    )


def planned_calls(settings: Settings, world: World) -> list[tuple[Model, int]]:
    """As if every fresh quote convened the desk, and every decision were routed and sized."""
    debate, llm = settings.debate, settings.llm
    meetings, markets = _meetings(deepcopy(world))
    turns = _turns(settings, debate.protocol)
    turns.update({seat.name: 1 + min(debate.rounds, 1) for seat in risk.RISK_SEATS}, portfolio=1)
    seated = seating.models_by_role(debate, llm)
    calls = [(model, meetings * turns[role]) for role, model in seated.items()]
    if debate.routing.contested or debate.routing.stake:
        turns = _turns(settings, debate.routing.protocol or debate.protocol)
        routed = seating.models_by_role(debate, llm, routed=True)
        calls += [(model, meetings * turns[role]) for role, model in routed.items()]
    if "reflector" in seated and settings.memory.mode != "off":
        calls.append((seated["reflector"], markets * LESSONS_PER_MARKET))
    if "voices" in seated:
        rounds = len(world.clock[:: settings.voices.every])
        calls.append((seated["voices"], rounds * len(set(settings.voices.agents))))
    return [(model, sum(count for user, count in calls if user is model)) for model in llm.seated]


def model_use(history: History) -> ModelUse | None:
    run = history.run
    spent = recording.spent(run.run_id)
    if not (spent.calls or run.settings["llm"]["name"] or run.settings["llm"]["others"]):
        return None
    models = history.settings.llm.seated
    cutoffs = [model.cutoff for model in models if model.cutoff]
    cutoff = max(cutoffs) if models and len(cutoffs) == len(models) else None
    before = after = None
    if cutoff and not history.simulated:
        end = calendar.timegm(cutoff.timetuple()) + DAY
        # An outcome is often plain by the close, well before it is made official.
        known = {
            market_id
            for market_id, ending in history.resolutions.items()
            if min(ending.known_at, ending.closed_at or end) < end
        }
        before, after = (
            score((f for f in history.forecasts if (f.market_id in known) == side), history.results)
            for side in (True, False)
        )
    return ModelUse(
        models=list(dict.fromkeys(model.name or "" for model in models)),
        **asdict(spent),
        cutoff=cutoff,
        before_cutoff=before,
        after_cutoff=after,
    )


def _meetings(world: World) -> tuple[int, int]:
    """How often a market has a fresh quote, and how many markets list."""
    listed: set[str] = set()
    meetings = markets = 0
    for now in world.clock:
        arrivals = world.arrivals(now)
        quotes = [*(opening for _, opening in arrivals.listings), *arrivals.later]
        listed |= {market.market_id for market, _ in arrivals.listings}
        listed -= {*arrivals.closings, *(end.market_id for end in arrivals.resolutions)}
        fresh = {quote.market_id for quote in quotes if quote.known_at > now - world.step}
        meetings += len(listed if world.kind == "simulated" else listed & fresh)
        markets += len(arrivals.listings)
    return meetings, markets


def _turns(settings: Settings, protocol: str) -> Counter[str]:
    """By role, in a rehearsal whose seats never agree and whose critics are never content."""
    evidence = Evidence("news", "synthetic", "the news", "", 1.0, evidence_id="E1", weight=0.1)
    brief, turns = Brief("", "", 0, 0.5, None, (evidence,), None, ()), Counter[str]()

    def seat(role: str, brief: Brief, heard: Sequence[Turn]) -> Turn:
        turns[role] += 1
        number = turns.total()
        doubt = (Rebuttal("E1", str(number), 0.1),)
        return Turn(str(number), 0.2 + number * 0.382 % 0.6, rebuttals=doubt)

    roles = seating.forecasting_seats(settings.debate, TrackRecords())
    seats = {role: partial(seat, role) for role in roles}
    find_protocol(protocol)(
        Floor(
            subject=brief,
            seats=seats,
            settings=settings.debate,
            track_records=TrackRecords(),
            question=np.zeros(1, np.float32),
        )
    )
    return turns
