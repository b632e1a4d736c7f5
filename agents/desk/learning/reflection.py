"""After a market resolves or a position closes, each role works out what to remember."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from swarmdesk.agents.desk.debate.risk import RISK_SEATS
from swarmdesk.agents.desk.learning import lesson_text
from swarmdesk.agents.desk.learning.history import History
from swarmdesk.agents.desk.learning.lesson_text import Ending, Remark
from swarmdesk.agents.desk.research.dossier import Dossier
from swarmdesk.core.odds import logit
from swarmdesk.core.streams import fingerprint
from swarmdesk.memory.lessons import (
    Lesson,
    Numbers,
    Observation,
    Role,
    Samples,
    WorldKind,
    name_lesson,
)
from swarmdesk.memory.patterns import AUTHOR

DECIMALS = 4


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
            event=market.event,
            question=market.question,
            role=role,
            occasion=ending.occasion,
            known_at=ending.known_at,
            counts_from=max(ending.known_at, market.closes_at or 0),
            situation=lesson_text.situation(remark.decision),
            lesson=remark.text,
            gist=lesson_text.gist(remark, ending),
            decision_id=remark.decision.decision_id,
            numbers=_numbers(role, dossier, history, ending),
            control=journal_ref.control,
        )
        for role, remark in _remarks(history, ending)
        if remark
    ]


def _remarks(history: History, ending: Ending) -> Iterator[tuple[Role, Remark | None]]:
    """Only a role that had a say has a remark. The manager has one on every outcome."""
    roles: tuple[Role, ...] = ("bull", "bear", "manager")
    for role in roles if ending.occasion == "resolution" else ():
        if decision := history.leader(role):
            yield (
                role,
                (
                    lesson_text.manager(decision, history, ending)
                    if role == "manager"
                    else lesson_text.advocate(role, decision, ending)
                ),
            )
    if bought := history.leader("portfolio"):
        for seat in RISK_SEATS:
            if decision := history.leader(seat.name):
                yield seat.name, lesson_text.risk_seat(seat.name, decision, ending)
        yield "portfolio", lesson_text.portfolio(bought, history, ending)


def _numbers(role: Role, dossier: Dossier, history: History, ending: Ending) -> Numbers:
    samples = history.samples
    outline = samples[0].price, samples[0].forecast, ending.price
    if role != "manager":
        return Numbers(*outline, ())
    ids, times = [each.decision_id for each in samples], [each.time for each in samples]
    # First calls only: whether an author speaks again can depend on how things went.
    calls = tuple(
        Observation(
            AUTHOR + author,
            round(call.log_odds, DECIMALS),
            round(call.wager, DECIMALS),
            decision_id=ids[at] if (at := bisect_left(times, call.known_at)) < len(ids) else None,
        )
        for author, call in dossier.first_calls.items()
    )
    cues = sorted({cue for each in samples for cue, push in each.inputs.items() if push})
    columns = Samples(
        tuple(ids),
        _rounded(logit(each.price) for each in samples),
        tuple(None if each.days_left is None else round(each.days_left, 2) for each in samples),
        _rounded(each.offset for each in samples),
        {cue: _rounded(each.inputs.get(cue, 0.0) for each in samples) for cue in cues},
        dossier.market.category,
    )
    return Numbers(*outline, calls, columns)


def _rounded(values: Iterable[float]) -> tuple[float, ...]:
    return tuple([round(value, DECIMALS) + 0.0 for value in values])
