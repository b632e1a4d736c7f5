"""The little of a decision that grading needs, so that a long run's decisions fit in memory."""

from collections.abc import Iterator
from typing import NamedTuple

from swarmdesk.agents.desk.debate.decision import Decision
from swarmdesk.agents.desk.research.briefing import moved_by
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.core.times import Time
from swarmdesk.market.money import Micros
from swarmdesk.market.orders import Order


class Clue(NamedTuple):
    label: str
    push: float  # its raw size, positive toward YES
    shift: float  # as the desk weighed it before the debate, which is what `explain` shows
    counted: float  # the log-odds that it added to the forecast


class Case(NamedTuple):
    decision_id: int
    time: Time
    market_id: str
    price: float
    probability: float
    action: str
    actions: int  # the turns spoken, and the ruling
    clues: tuple[Clue, ...]
    recalls: tuple[tuple[str, float], ...]  # a lesson's id, and how far its recall moved the odds
    bet: Bet
    equity: Micros
    order: Order | None
    stake: Micros


def case_of(decision: Decision) -> Case:
    brief, verdict = decision.brief, decision.verdict
    clues = [
        Clue(
            item.label,
            item.push,
            item.shift,
            item.shift * verdict.standing.get(item.evidence_id, 0),
        )
        for item in brief.evidence
    ]
    if verdict.from_lessons:
        clues.append(Clue("similar markets' lessons", *[verdict.from_lessons] * 3))
    return Case(
        decision.decision_id,
        brief.now,
        brief.market_id,
        brief.price,
        verdict.probability,
        decision.action,
        len(decision.turns) + 1,
        tuple(clues),
        tuple(_recalls(decision)),
        decision.bet,
        decision.equity,
        decision.order,
        decision.stake,
    )


def _recalls(decision: Decision) -> Iterator[tuple[str, float]]:
    brief, verdict = decision.brief, decision.verdict
    if brief.precedent:
        yield from ((lesson, verdict.from_lessons) for lesson in brief.precedent.lesson_ids)
    for recalled in brief.recalled:
        moved = moved_by(recalled, brief, verdict.standing)
        yield from ((lesson, moved) for lesson in recalled.lesson_ids)
