"""After a market resolves or a position closes, each role works out what to remember."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from swarmdesk.agents.desk.debate.risk import RISK_SEATS
from swarmdesk.agents.desk.debate.track_records import spread_out
from swarmdesk.agents.desk.learning import lesson_text
from swarmdesk.agents.desk.learning.history import History, Note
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


@dataclass(frozen=True, slots=True)
class JournalRef:
    """Where a run's lessons go."""

    journal: str
    run_id: str
    world: WorldKind
    world_id: str
    control: bool


def reflect(
    journal_ref: JournalRef, dossier: Dossier, history: History, ending: Ending
) -> list[Lesson]:
    market = dossier.market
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
            numbers=Numbers(history.prices[0], history.forecasts[0], ending.price, tuple(seen)),
            control=journal_ref.control,
        )
        for role, remark, seen in _by_role(dossier, history, ending)
    ]


def _event(market: Market, ending: Ending) -> str:
    """A wording that recurs, such as a daily price target, is a new event each time."""
    recurs = market.event.startswith(BY_WORDING)
    return f"{market.event} on day {ending.known_at // DAY}" if recurs else market.event


def _by_role(
    dossier: Dossier, history: History, ending: Ending
) -> Iterator[tuple[Role, Remark, list[Observation]]]:
    if ending.occasion == "resolution":
        for role in (keeper(1), keeper(-1)):
            observations = [*_evidence(role, history), *_authors(role, dossier, history)]
            yield role, lesson_text.advocate(role, history, ending), observations
        prices = [
            _seen(PRICE, logit(history.prices[place]), 1.0, history.note(place))
            for place in spread_out(range(len(history)))
        ]
        yield "manager", lesson_text.manager(history, ending), prices
    edges = list(_edges(history, history.sized))
    for seat in RISK_SEATS:
        yield seat.name, lesson_text.risk_seat(seat.name, history, ending), edges
    yield "portfolio", lesson_text.portfolio(history, ending), list(_edges(history, history.bought))


def _evidence(role: Role, history: History) -> Iterator[Observation]:
    """Each kind is tried against the rest of the forecast, so overlapping kinds share credit."""
    for cue in sorted(cue for kept_by, cue in history.cues if kept_by == role):
        tests = history.cues[role, cue]
        for row in spread_out(range(len(tests.places))):
            place, push = tests.places[row], tests.pushes[row]
            base = logit(history.forecasts[place]) - tests.learned[row] * push
            yield _seen(cue, base, push, history.note(place))


def _authors(role: Role, dossier: Dossier, history: History) -> list[Observation]:
    """First calls only: whether an author speaks again can depend on how things went.

    A call is tried against the price as lessons correct it, or an author who merely leans the way
    that a topic is mispriced would get the credit for it a second time.
    """

    def base(call: Call) -> float:
        place = min(bisect_left(history.times, call.mention.post.known_at), len(history) - 1)
        return logit(call.price) + history.note(place).precedent

    return [
        Observation(AUTHOR + author, round(base(call), 6), call.wager)
        for author, call in dossier.first_calls.items()
        if keeper(call.push) == role
    ]


def _edges(history: History, places: Sequence[int]) -> Iterator[Observation]:
    for place in spread_out(places):
        base = logit(history.forecasts[place])
        yield _seen(EDGE, base, base - logit(history.prices[place]), history.note(place))


def _seen(cue: str, base: float, push: float, note: Note) -> Observation:
    return Observation(cue, round(base, 6), round(push, 6), note.days_left, note.decision_id)
