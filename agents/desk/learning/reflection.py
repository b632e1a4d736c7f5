"""After a market resolves or a position closes, each role works out what to remember."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from swarmdesk.agents.desk.debate.decision import Decision
from swarmdesk.agents.desk.debate.risk import RISK_SEATS
from swarmdesk.agents.desk.learning import lesson_text
from swarmdesk.agents.desk.learning.lesson_text import Ending, Remark
from swarmdesk.agents.desk.research.briefing import keeper
from swarmdesk.agents.desk.research.dossier import Call, Dossier
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import DAY
from swarmdesk.market.events import BY_WORDING
from swarmdesk.market.markets import Market
from swarmdesk.memory.lessons import Lesson, Numbers, Observation, Role, WorldKind, name_lesson
from swarmdesk.memory.patterns import AUTHOR, EDGE, PRICE

Item = TypeVar("Item")

SAMPLES = 4  # per cue: a market is one observation, however often it was debated


@dataclass(frozen=True, slots=True)
class JournalRef:
    """Where a run's lessons go."""

    journal: str
    run_id: str
    world: WorldKind
    world_id: str
    control: bool


def reflect(
    journal_ref: JournalRef, dossier: Dossier, decisions: Sequence[Decision], ending: Ending
) -> list[Lesson]:
    market, first = dossier.market, decisions[0]
    # A real market is the same one in any pack; a simulated one exists in its own world only.
    scope = journal_ref.world_id if journal_ref.world == "simulated" else journal_ref.world
    market_key = fingerprint(scope, market.market_id, market.question)
    return [
        Lesson(
            lesson_id=name_lesson(journal_ref.journal, market_key, role, ending.occasion),
            journal=journal_ref.journal,
            run_id=journal_ref.run_id,
            world=journal_ref.world,
            world_id=journal_ref.world_id,
            market_key=market_key,
            market_id=market.market_id,
            event=_event(market, ending),
            question=market.question,
            role=role,
            occasion=ending.occasion,
            known_at=ending.known_at,
            counts_from=max(ending.known_at, market.closes_at or 0),
            situation=lesson_text.situation(remark.decision),
            lesson=remark.text,
            gist=lesson_text.gist(remark, ending),
            decision_id=remark.decision.decision_id,
            numbers=Numbers(
                first.brief.price, first.verdict.probability, ending.price, tuple(seen)
            ),
            control=journal_ref.control,
        )
        for role, remark, seen in _by_role(dossier, decisions, ending)
    ]


def _event(market: Market, ending: Ending) -> str:
    """A wording that recurs, such as a daily price target, is a new event each time."""
    recurs = market.event.startswith(BY_WORDING)
    return f"{market.event} on day {ending.known_at // DAY}" if recurs else market.event


def _by_role(
    dossier: Dossier, decisions: Sequence[Decision], ending: Ending
) -> Iterator[tuple[Role, Remark, list[Observation]]]:
    if ending.occasion == "resolution":
        for role in (keeper(1), keeper(-1)):
            observations = _evidence(role, decisions) + _authors(role, dossier, decisions)
            yield role, lesson_text.advocate(role, decisions, ending), observations
        prices = [
            _seen(PRICE, logit(decision.brief.price), 1.0, decision)
            for decision in _spread_out(decisions)
        ]
        yield "manager", lesson_text.manager(decisions, ending), prices
    sized = [decision for decision in decisions if lesson_text.was_sized(decision)]
    for seat in RISK_SEATS:
        yield seat.name, lesson_text.risk_seat(seat.name, decisions, ending), _edges(sized)
    bought = [decision for decision in sized if decision.action.startswith("buy")]
    yield "portfolio", lesson_text.portfolio(decisions, ending), _edges(bought)


def _evidence(role: Role, decisions: Sequence[Decision]) -> list[Observation]:
    """Each kind is tried against the rest of the forecast, so overlapping kinds share credit."""
    by_cue = defaultdict(list)
    for decision in decisions:
        pushes: dict[str, float] = defaultdict(float)
        learned = {}
        for item in decision.brief.evidence:
            if keeper(item.push) == role:
                pushes[item.cue] += item.push * decision.verdict.standing[item.evidence_id]
                learned[item.cue] = item.weight - item.usual_weight
        for cue, push in pushes.items():
            if push:  # nothing of it stood, so the outcome is no test of it
                base = logit(decision.verdict.probability) - learned[cue] * push
                by_cue[cue].append(_seen(cue, base, push, decision))
    return [seen for cue in sorted(by_cue) for seen in _spread_out(by_cue[cue])]


def _authors(role: Role, dossier: Dossier, decisions: Sequence[Decision]) -> list[Observation]:
    """First calls only: whether an author speaks again can depend on how things went.

    A call is tried against the price as lessons correct it, or an author who merely leans the way
    that a topic is mispriced would get the credit for it a second time.
    """

    def base(call: Call) -> float:
        later = (each for each in decisions if each.brief.now >= call.mention.post.known_at)
        precedent = next(later, decisions[-1]).brief.precedent
        return logit(call.price) + (precedent.shift if precedent else 0.0)

    return [
        Observation(AUTHOR + author, round(base(call), 6), call.wager)
        for author, call in dossier.first_calls.items()
        if keeper(call.push) == role
    ]


def _edges(decisions: Sequence[Decision]) -> list[Observation]:
    return [
        _seen(EDGE, base := logit(each.verdict.probability), base - logit(each.brief.price), each)
        for each in _spread_out(decisions)
    ]


def _seen(cue: str, base: float, push: float, decision: Decision) -> Observation:
    days_left = decision.brief.days_left
    return Observation(cue, round(base, 6), round(push, 6), days_left, decision.decision_id)


def _spread_out(items: Sequence[Item]) -> list[Item]:
    count = min(SAMPLES, len(items))
    return [items[place * len(items) // count] for place in range(count)]
