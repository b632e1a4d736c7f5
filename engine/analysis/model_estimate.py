"""The most that a run's language models can cost, said before it spends anything."""

import logging
from collections import Counter, deque
from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from math import ceil
from typing import NamedTuple, get_args
from urllib.parse import urlsplit

import numpy as np

from swarmdesk.agents.desk.debate import risk
from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.debate.model_seats import TURN_TOKENS
from swarmdesk.agents.desk.debate.track_records import TrackRecords
from swarmdesk.agents.desk.meetings import seating
from swarmdesk.agents.desk.protocols import find_protocol
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import Rebuttal, Turn
from swarmdesk.agents.models import prices, templates
from swarmdesk.agents.models.gateway import CUT_PROMPTS, ECHOED
from swarmdesk.agents.models.reader import BATCH
from swarmdesk.agents.models.recording import Cost
from swarmdesk.agents.models.replies import quoted, tokens_in
from swarmdesk.agents.models.settings import Model
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.worlds.world import World
from swarmdesk.feeds.matching import LOOK_BACK
from swarmdesk.feeds.posts import Post
from swarmdesk.memory.lessons import Role

FRAME_TOKENS = 1_500  # the form of the reply, its schema, the bet and the brief's keys
REASK_TOKENS = ECHOED + 500  # what each further try adds to a prompt
LESSONS_PER_MARKET = len(get_args(Role)) + len(seating.SIZING)  # at its resolution, and at an exit
OLLAMA_PORT = 11434

log = logging.getLogger("swarmdesk")


class Workload(NamedTuple):
    meetings: int  # how often a market has a fresh quote
    markets: int
    readings: int  # batches, were every post matched to every market
    longest: int  # tokens of one market's question and rules


class Planned(NamedTuple):
    model: Model
    calls: int
    read: int  # tokens, at most, in each


def announce(settings: Settings, world: World) -> None:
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
    plan = planned_calls(settings, world)
    for model in llm.seated:
        if not any(each.calls for each in plan if each.model is model):
            log.warning(
                "%s has no seat in this run: see its roles and debate.protocol.", model.name
            )
        elif prices.dollars(model, 1, 1) is None:
            log.warning(
                "%s has no known price, so spending.dollars counts it as free. If it is not, set "
                "its input_price and output_price.",
                model.name,
            )
        if urlsplit(model.url or "").port == OLLAMA_PORT:
            log.warning(CUT_PROMPTS)
    once, again = most_cost(plan, reasked=False), most_cost(plan, reasked=True)
    log.info(
        f"Estimate: up to {again.calls:,} model calls, {again.tokens:,} tokens and "
        f"${_up(again.dollars)}, or {once.calls:,} calls and ${_up(once.dollars)} with no re-ask. "
        f"That has every prompt and reply at its longest. The run stops at {caps.calls:,} calls, "
        f"{caps.tokens:,} tokens or ${caps.dollars:,.2f}."
    )


def most_cost(plan: Sequence[Planned], reasked: bool) -> Cost:
    total = Cost()
    for model, calls, first in plan:
        for tries in range(1 + model.reasks * reasked):
            read = first + tries * REASK_TOKENS
            dollars = prices.dollars(model, read, model.max_tokens) or 0
            total += Cost(calls, calls * (read + model.max_tokens), calls * dollars)
    return total


def planned_calls(settings: Settings, world: World) -> list[Planned]:
    """As if every fresh quote convened the desk, and every decision were routed and sized."""
    debate, llm, work = settings.debate, settings.llm, _workload(deepcopy(world))
    seated, sizing = seating.models_by_role(debate, llm), len(risk.RISK_SEATS)
    turns = _turns(settings, debate.protocol) + Counter({("portfolio", 2 * sizing): 1})
    for seat in risk.RISK_SEATS:
        turns.update({(seat.name, 0): 1, (seat.name, sizing): min(debate.rounds, 1)})
    casts = [(seated, turns)]
    if debate.routing.contested or debate.routing.stake:
        routed = _turns(settings, debate.routing.protocol or debate.protocol)
        casts.append((seating.models_by_role(debate, llm, routed=True), routed))
    calls = [
        (models[role], work.meetings * count, heard)
        for models, taken in casts
        for (role, heard), count in taken.items()
        if role in models
    ]
    spoken = len(world.clock[:: settings.voices.every]) * len(set(settings.voices.agents))
    lessons = work.markets * LESSONS_PER_MARKET * (settings.memory.mode != "off")
    others = {"reflector": lessons, "reader": work.readings, "voices": spoken}
    calls += [(seated[role], count, 0) for role, count in others.items() if role in seated]
    fixed = FRAME_TOKENS + work.longest + tokens_in(quoted(debate.principles))
    return [
        Planned(
            model,
            count,
            fixed + _wording(llm.prompt, model) + model.brief_tokens + heard * TURN_TOKENS,
        )
        for model, count, heard in calls
    ]


def _up(dollars: float) -> str:
    return f"{ceil(100 * dollars) / 100:,.2f}"


def _wording(template: str | None, model: Model) -> int:
    return max(map(tokens_in, templates.every_wording(template, model.name or "")))


def _workload(world: World) -> Workload:
    listed: set[str] = set()
    recent: deque[Post] = deque()  # those that a new market is matched with
    meetings = markets = readings = longest = 0
    for now in world.clock:
        arrivals = world.arrivals(now)
        new = [market for market, _ in arrivals.listings]
        quotes = [*(opening for _, opening in arrivals.listings), *arrivals.later]
        listed |= {market.market_id for market in new}
        real = [post for post in arrivals.posts if post.origin == "recorded"]
        loose = [post for post in real if not post.market_id]
        while recent and recent[0].known_at < now - LOOK_BACK:
            recent.popleft()
        readings += len(real) - len(loose) + len(new) * ceil(len(recent) / BATCH)
        readings += (markets + len(new)) * ceil(len(loose) / BATCH)
        recent += loose
        listed -= {*arrivals.closings, *(end.market_id for end in arrivals.resolutions)}
        fresh = {quote.market_id for quote in quotes if quote.known_at > now - world.step}
        meetings += len(listed if world.kind == "simulated" else listed & fresh)
        markets += len(new)
        sizes = (tokens_in(quoted([market.question, market.description])) for market in new)
        longest = max(longest, *sizes, 0)
    return Workload(meetings, markets, readings, longest)


def _turns(settings: Settings, protocol: str) -> Counter[tuple[str, int]]:
    """By role and turns heard, in a rehearsal whose seats and critics are never content."""
    evidence = Evidence("news", "synthetic", "the news", "", 1.0, evidence_id="E1", weight=0.1)
    brief, turns = Brief("", "", 0, 0.5, None, (evidence,), None, ()), Counter[tuple[str, int]]()

    def seat(role: str, brief: Brief, heard: Sequence[Turn]) -> Turn:
        turns[role, len(heard)] += 1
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
