"""One decision from end to end, in dollars and ISO times."""

from pydantic import BaseModel

from swarmdesk.agents.desk.brief import Evidence
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.lessons import LessonView, view_lesson
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import unpack_decision
from swarmdesk.feeds.posts import Origin
from swarmdesk.market.money import units
from swarmdesk.market.orders import Fill, Kind, Order, Side, Token
from swarmdesk.memory.journals import get_lessons
from swarmdesk.memory.recall import Recalled


class EvidenceView(BaseModel, frozen=True):
    evidence_id: str
    kind: str
    origin: Origin
    sentence: str
    known_at: str | None
    shift: float  # in log-odds, positive toward YES
    standing: float  # the share of that which survived the debate


class RecallView(BaseModel, frozen=True):
    role: str
    cue: str
    pattern: str
    markets: float
    correction: float  # to the log-odds for `price`, and to the cue's weight otherwise
    chance: float  # that the pattern is real
    lessons: list[LessonView]


class OrderView(BaseModel, frozen=True):
    side: Side
    token: Token
    shares: float
    limit: float
    kind: Kind


class FillView(BaseModel, frozen=True):
    time: str
    shares: float
    price: float
    fee: float
    maker: bool


class OutcomeView(BaseModel, frozen=True):
    resolved_at: str
    payout: float
    void: bool


class Explanation(BaseModel, frozen=True):
    run_id: str
    world: str
    decision_id: int
    time: str
    market_id: str
    question: str
    days_left: float | None
    price: float
    probability: float
    action: str
    stake: float
    evidence: list[EvidenceView]
    recalled: list[RecallView]
    debate: list[Turn]  # ends with the research manager
    risk_debate: list[Turn]
    ruling: str
    order: OrderView | None
    fills: list[FillView]
    outcome: OutcomeView | None


def explain(run: str = "last", decision_id: int | None = None) -> Explanation:
    """Without an id: the run's largest trade or, if it made none, its boldest forecast."""
    row = reader.find_run(run)
    decision_id = _choose(row, decision_id)
    (stored,) = reader.rows(tables.TranscriptRow, row, decision_id=decision_id)
    decision = unpack_decision(stored.deflated_json)
    brief, verdict = decision.brief, decision.verdict
    fills = reader.items(Fill, tables.FillRow, row, decision_id=decision_id)
    endings = reader.rows(tables.ResolutionRow, row, market_id=brief.market_id)
    outcomes = (
        OutcomeView(resolved_at=iso(end.known_at), payout=units(end.payout), void=end.void)
        for end in endings
    )
    return Explanation(
        run_id=row.run_id,
        world=row.world,
        decision_id=decision_id,
        time=iso(brief.now),
        market_id=brief.market_id,
        question=brief.question,
        days_left=brief.days_left,
        price=brief.price,
        probability=verdict.probability,
        action=decision.action,
        stake=units(decision.stake),
        evidence=[_evidence(item, verdict.standing[item.evidence_id]) for item in brief.evidence],
        recalled=[_recall(recalled) for recalled in decision.recalled],
        debate=[*decision.debate, verdict.turn],
        risk_debate=list(decision.risk_debate),
        ruling=decision.ruling,
        order=_order(decision.order) if decision.order else None,
        fills=[_fill(fill) for fill in fills],
        outcome=next(outcomes, None),
    )


def _choose(run: RunRow, decision_id: int | None) -> int:
    decisions = reader.rows(tables.DecisionRow, run)
    if not decisions:
        raise InputError(f"Run {run.run_id} has made no decision.")
    if decision_id is None:
        chosen = max(decisions, key=lambda row: (row.stake, abs(row.probability - row.price)))
        return int(chosen.decision_id)
    if not 1 <= decision_id <= len(decisions):
        raise InputError(
            f"Run {run.run_id} has decisions 1 to {len(decisions)}, not {decision_id}."
        )
    return decision_id


def _evidence(item: Evidence, standing: float) -> EvidenceView:
    return EvidenceView(
        evidence_id=item.evidence_id,
        kind=item.kind,
        origin=item.origin,
        sentence=item.sentence,
        known_at=None if item.known_at is None else iso(item.known_at),
        shift=item.shift,
        standing=standing,
    )


def _recall(recalled: Recalled) -> RecallView:
    return RecallView(
        role=recalled.role,
        cue=recalled.cue,
        pattern=recalled.pattern,
        markets=recalled.markets,
        correction=recalled.estimate.mean,
        chance=recalled.estimate.chance,
        lessons=[view_lesson(lesson) for lesson in get_lessons(recalled.lesson_ids)],
    )


def _order(order: Order) -> OrderView:
    shares, limit = units(order.shares), units(order.limit)
    return OrderView(
        side=order.side, token=order.token, shares=shares, limit=limit, kind=order.kind
    )


def _fill(fill: Fill) -> FillView:
    shares, fee = units(fill.shares), units(fill.fee)
    return FillView(time=iso(fill.time), shares=shares, price=fill.price, fee=fee, maker=fill.maker)
