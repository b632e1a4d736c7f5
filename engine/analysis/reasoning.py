"""Why a meeting came out as it did, in cents and points."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from pydantic import BaseModel
from sqlmodel import col

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.agents.desk.debate.manager import upheld
from swarmdesk.agents.desk.debate.theses import shift_of, strengths, total
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.research.briefing import moved_by
from swarmdesk.agents.desk.turns import LESSONS, Turn
from swarmdesk.core.odds import cents, percent
from swarmdesk.core.times import iso
from swarmdesk.engine.lessons.views import LessonView, view_lesson
from swarmdesk.feeds.posts import Origin
from swarmdesk.market.money import units
from swarmdesk.memory.journals import KEPT, batches, distinct, get_lessons
from swarmdesk.memory.patterns import FAULTS, NOTE, PRICE, VIEW, Recalled
from swarmdesk.memory.tables import LessonRow

WORTH_A_LINE = 0.05  # points


class EvidenceView(BaseModel, frozen=True):
    evidence_id: str
    kind: str
    origin: Origin
    sentence: str
    known_at: str | None
    shift: float  # in log-odds, positive toward YES
    standing: float  # the multiple of that which reached the forecast
    points: float = 0.0  # its share of the way from the price to the forecast


class RecallView(BaseModel, frozen=True):
    role: str
    cue: str
    pattern: str
    markets: float
    correction: float  # to the log-odds for `price`, and to the cue's weight otherwise
    chance: float  # that the pattern is real
    moved: float  # the log-odds that it added to the forecast; 0 for lessons on sizing
    lessons: list[LessonView]
    shares: dict[str, float]  # by lesson id: the forecast's log-odds, less those without it


class Move(BaseModel, frozen=True):
    points: float
    cause: str


class Reasoning(BaseModel, frozen=True):
    time: str
    market_id: str
    question: str
    days_left: float | None
    price: float
    protocol: str
    trigger: str  # why the desk met
    routed: str  # why it was heard a second time, if it was
    failure: str  # why the meeting came to no decision; then there is no forecast and no action
    probability: float | None
    beyond_evidence: float  # the log-odds of the forecast that what stands does not account for
    action: str | None
    stake: float
    evidence: list[EvidenceView]
    recalled: list[RecallView]
    debate: list[Turn]  # ends with the turn whose forecast is the desk's
    risk_debate: list[Turn]
    ruling: str
    reason: str = ""  # for the action, in a sentence or two
    proven: bool | None = None  # whether a record backs the stake; None without one
    moves: list[Move] = []  # what took the price to the forecast, largest first


def cited_lessons(meetings: list[Decision | Failure], pin: int) -> dict[str, LessonView]:
    recalls = chain.from_iterable(meeting.recalled for meeting in meetings)
    cited = list({lesson_id for recalled in recalls for lesson_id in recalled.lesson_ids})
    views = {}
    for batch in batches(cited):
        kept = set(distinct("lesson_id", [KEPT, col(LessonRow.lesson_id).in_(batch)]))
        for lesson in get_lessons(batch, pin):
            views[lesson.lesson_id] = view_lesson(lesson, forgotten=lesson.lesson_id not in kept)
    return views


def reasoning_of(meeting: Decision | Failure, lessons: Mapping[str, LessonView]) -> dict[str, Any]:
    """The fields of a `Reasoning`."""
    brief, decision = meeting.brief, meeting if isinstance(meeting, Decision) else None
    debated = decision if decision and decision.protocol else None
    standing = decision.verdict.standing if decision else dict.fromkeys(strengths(brief), 0.0)
    rate = _points_per_log_odds(debated) if debated else 0.0
    evidence = [_evidence(item, standing[item.evidence_id], rate) for item in brief.evidence]
    bought = debated and debated.order and debated.order.side == "buy"
    return {
        "time": iso(brief.now),
        "market_id": brief.market_id,
        "question": brief.question,
        "days_left": brief.days_left,
        "price": brief.price,
        "protocol": meeting.protocol,
        "trigger": meeting.trigger,
        "routed": meeting.routed,
        "failure": meeting.cause if isinstance(meeting, Failure) else "",
        "probability": decision.verdict.turn.probability if decision else None,
        "beyond_evidence": _beyond_evidence(debated) if debated else 0,
        "action": decision.action if decision else None,
        "stake": units(decision.stake) if decision else 0,
        "evidence": evidence,
        "recalled": [_recall(each, brief, standing, lessons) for each in meeting.recalled],
        "debate": [*meeting.debate, *([debated.verdict.turn] if debated else [])],
        "risk_debate": list(meeting.risk_debate),
        "ruling": decision.ruling if decision else "",
        "reason": _reason(debated) if debated else "",
        "proven": debated.bet.proven if debated and bought else None,
        "moves": _moves(debated, evidence, rate) if debated else [],
    }


def _reason(decision: Decision) -> str:
    if not decision.order or decision.order.side == "sell":
        return decision.ruling.removeprefix("Hold. ")
    bet, forecast = decision.bet, decision.verdict.probability
    worth = forecast if bet.token == "yes" else 1 - forecast
    text = (
        f"{bet.token.upper()} costs {cents(bet.cost)} with the spread and the fee, and the desk "
        f"gives it {percent(worth)}"
    )
    if not bet.proven:
        return f"{text}. The stake is unproven: no record backs this edge, so it is kept small."
    cautious = f", or {percent(bet.chance)} on a cautious reading of the record"
    text += cautious if percent(bet.chance) != percent(worth) else ""
    return f"{text}.{f' The stake is capped by {decision.limit}.' if decision.limit else ''}"


def _points_per_log_odds(decision: Decision) -> float:
    """Along the chord from the price to the forecast, so that the parts add up to the whole."""
    price, shift = decision.brief.price, shift_of(decision.verdict.turn, decision.brief)
    chord = abs(shift) > 1e-4
    return 100 * ((decision.verdict.probability - price) / shift if chord else price * (1 - price))


def _moves(decision: Decision, evidence: list[EvidenceView], rate: float) -> list[Move]:
    brief, verdict, cuts = decision.brief, decision.verdict, upheld(decision.debate)
    moves, notes = [], []
    for item in evidence:
        faults = [FAULTS.get(on, "doubtful") for each, on, _ in cuts if each == item.evidence_id]
        cause = (
            "[simulated] " * (item.origin == "synthetic" and item.kind not in (NOTE, VIEW))
            + item.sentence
        )
        if faults and item.standing < 1:
            cause += "." * cause[-1].isalnum()  # a headline has no full stop
            cause += f" Cut by {1 - item.standing:.0%} as {' and '.join(dict.fromkeys(faults))}."
        moves.append(move := Move(points=item.points, cause=cause))
        notes += [move] * (item.kind == NOTE)
    if (record := brief.precedent) and verdict.from_lessons:
        cause = (
            f"Lessons from {record.pattern}: over {record.markets:,.0f} markets, "
            f"{record.right:,} won where prices implied {record.expected:,.0f}."
        )
        moves.append(Move(points=round(verdict.from_lessons * rate, 2), cause=cause))
    own = f"The own view of {verdict.turn.model or 'the seats'}, beyond the evidence."
    beyond = round(_beyond_evidence(decision) * rate, 2)
    moves.append(Move(points=beyond, cause="debate.max_shift." if verdict.capped else own))
    shown = [move for move in moves if abs(move.points) >= WORTH_A_LINE or move in notes]
    return sorted(shown, key=lambda move: -abs(move.points))


def _beyond_evidence(decision: Decision) -> float:
    brief, verdict = decision.brief, decision.verdict
    return round(shift_of(verdict.turn, brief) - total(verdict.standing, brief), 3) + 0.0


def _evidence(item: Evidence, standing: float, rate: float) -> EvidenceView:
    return EvidenceView(
        evidence_id=item.evidence_id,
        kind=item.kind,
        origin=item.origin,
        sentence=item.sentence,
        known_at=None if item.known_at is None else iso(item.known_at),
        shift=item.shift,
        standing=standing,
        points=round(item.shift * standing * rate, 2) + 0.0,
    )


def _recall(
    recalled: Recalled,
    brief: Brief,
    standing: Mapping[str, float],
    lessons: Mapping[str, LessonView],
) -> RecallView:
    moved = moved_by(recalled, brief, standing) if recalled.shift else 0.0
    if recalled.cue == PRICE:
        moved *= standing.get(LESSONS, 0.0)
    kept = moved / recalled.shift if recalled.shift else 0.0
    shares = zip(recalled.lesson_ids, recalled.shares, strict=False)
    return RecallView(
        role=recalled.role,
        cue=recalled.cue,
        pattern=recalled.pattern,
        markets=recalled.markets,
        correction=recalled.estimate.mean,
        chance=recalled.estimate.chance,
        moved=round(moved, 4),
        shares={each: round(share * kept, 4) for each, share in shares},
        lessons=[lessons[each] for each in recalled.lesson_ids if each in lessons],
    )
