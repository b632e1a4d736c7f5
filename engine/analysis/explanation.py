"""One decision from end to end, in dollars and ISO times."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from pydantic import BaseModel

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.agents.desk.debate.manager import Verdict
from swarmdesk.agents.desk.debate.theses import shift_of, strengths, total
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.research.briefing import moved_by
from swarmdesk.agents.desk.turns import LESSONS, Turn
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.agents.trading.loading import DESK_NAME, title
from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import percent
from swarmdesk.core.stored import revive
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.telling import label
from swarmdesk.engine.lessons.views import LessonView, view_lesson
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import read_decisions, unpack_failure
from swarmdesk.feeds.posts import Origin
from swarmdesk.market.money import units
from swarmdesk.market.orders import Fill, Kind, Order, Side, Token
from swarmdesk.memory.journals import get_lessons
from swarmdesk.memory.patterns import PRICE, Recalled

LESSONS_AT_ONCE = 500
MAX_ID = 2**31 - 1


class EvidenceView(BaseModel, frozen=True):
    evidence_id: str
    kind: str
    origin: Origin
    sentence: str
    known_at: str | None
    shift: float  # in log-odds, positive toward YES
    standing: float  # the multiple of that which reached the forecast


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
    """One decision, from its evidence to its outcome."""

    run_id: str
    world: str
    decision_id: int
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
    order: OrderView | None
    fills: list[FillView]
    outcome: OutcomeView | None
    strategy: str | None = None  # with its parameters, unless it is the desk


def explain(run: str = "last", decision_id: int | None = None) -> Explanation:
    """One decision, with its reasons and its outcome.

    Without an id: the run's largest trade or, if it made none, its boldest forecast.
    """
    row = reader.find_run(run)
    return next(explain_many(row, [_choose(row) if decision_id is None else decision_id]))


def explain_many(run: RunRow, decision_ids: Sequence[int]) -> Iterator[Explanation]:
    ids = [each for each in decision_ids if 1 <= each <= MAX_ID]
    debated = {each.decision_id: each for each in read_decisions(run, ids)}
    rows = reader.rows(tables.DecisionRow, run) if has_own_strategy(run) else ()
    wanted = set(ids)
    own = {row.decision_id: row for row in rows if row.decision_id in wanted}
    recipe = reader.recipe_of(run)
    clock = [row.time for row in reader.rows(tables.EquityRow, run, "time")] if own else []
    questions = dict(reader.rows(tables.MarketRow, run, "market_id", "question")) if own else {}
    meetings = [
        _with_order(debated.get(each), own[each], questions)
        if each in own
        else debated.get(each) or _failure(run, each)
        for each in decision_ids
    ]
    fills = defaultdict(list)
    for fill in reader.items(Fill, tables.FillRow, run):
        fills[fill.decision_id].append(_fill(fill))
    outcomes = {
        end.market_id: OutcomeView(
            resolved_at=iso(end.known_at), payout=units(end.payout), void=end.void
        )
        for end in reader.rows(tables.ResolutionRow, run)
    }
    recalls = chain.from_iterable(meeting.recalled for meeting in meetings)
    cited = list({lesson_id for recalled in recalls for lesson_id in recalled.lesson_ids})
    lessons = {
        lesson.lesson_id: view_lesson(lesson)
        for start in range(0, len(cited), LESSONS_AT_ONCE)
        for lesson in get_lessons(cited[start : start + LESSONS_AT_ONCE])
    }
    for meeting in meetings:
        brief, decision = meeting.brief, meeting if isinstance(meeting, Decision) else None
        standing = decision.verdict.standing if decision else dict.fromkeys(strengths(brief), 0.0)
        chosen = recipe.settings_at(bisect_left(clock, brief.now)).strategy
        mine = bool(own) and chosen.name != DESK_NAME
        yield Explanation(
            run_id=run.run_id,
            world=run.world,
            decision_id=meeting.decision_id,
            time=iso(brief.now),
            market_id=brief.market_id,
            question=brief.question,
            days_left=brief.days_left,
            price=brief.price,
            protocol=meeting.protocol,
            trigger=meeting.trigger,
            routed=meeting.routed,
            failure=meeting.cause if isinstance(meeting, Failure) else "",
            probability=decision.verdict.turn.probability if decision else None,
            beyond_evidence=_beyond_evidence(decision) if decision and decision.protocol else 0,
            action=decision.action if decision else None,
            stake=units(decision.stake) if decision else 0,
            evidence=[_evidence(item, standing[item.evidence_id]) for item in brief.evidence],
            recalled=[_recall(recalled, brief, standing, lessons) for recalled in meeting.recalled],
            debate=[
                *meeting.debate,
                *([decision.verdict.turn] if decision and decision.protocol else []),
            ],
            risk_debate=list(meeting.risk_debate),
            ruling=decision.ruling if decision else "",
            order=_order(decision.order) if decision and decision.order else None,
            fills=fills[meeting.decision_id],
            outcome=outcomes.get(brief.market_id),
            strategy=label(title(chosen.name), chosen.params) if mine else None,
        )


def _choose(run: RunRow) -> int:
    decisions = reader.rows(tables.DecisionRow, run)
    if run.world != "recorded" and not has_own_strategy(run):  # a schedule's may have been thinned
        kept = {row.decision_id for row in reader.rows(tables.TranscriptRow, run, "decision_id")}
        decisions = [row for row in decisions if row.decision_id in kept]
    if decisions:
        chosen = max(decisions, key=lambda row: (row.stake, abs(row.probability - row.price)))
        return int(chosen.decision_id)
    if failures := reader.rows(tables.FailureRow, run, "decision_id"):
        return int(failures[0].decision_id)
    raise InputError(f"Run {run.run_id} has no decision to explain.")


def has_own_strategy(run: RunRow) -> bool:
    """Its decisions need no debate behind them."""
    recipe = reader.recipe_of(run)
    stages = (recipe.settings, *(stage.settings for stage in recipe.earlier))
    return any(each.strategy.name != DESK_NAME for each in stages)


def _with_order(debated: Decision | None, row: Any, questions: Mapping[str, str]) -> Decision:
    """A strategy's own decision, with the desk's debate if it asked for one."""
    order = row.order and revive(Order, row.order)
    if debated:
        return replace(debated, order=order or debated.order, stake=row.stake)
    brief = Brief(row.market_id, questions[row.market_id], row.time, row.price, None, (), None, ())
    verdict = Verdict(
        row.probability, {}, 0, 0, 0, Turn(probability=row.probability if row.forecast else None)
    )
    said = [f"forecast {percent(row.probability)}"] * row.forecast
    if order:
        said.append(
            f"placed an order to {order.side} {units(order.shares):,.2f} {order.token.upper()}"
        )
    return Decision(
        decision_id=row.decision_id,
        brief=brief,
        debate=(),
        verdict=verdict,
        bet=Bet("yes", row.probability, row.price),
        equity=0,
        sizing_lessons=(),
        risk_debate=(),
        ruling=f"The strategy {' and '.join(said)}.",
        order=order,
        stake=row.stake,
        warm_up=row.warm_up,
        protocol="",
        trigger="the strategy's own rule",
        routed="",
    )


def _failure(run: RunRow, decision_id: int) -> Failure:
    if 1 <= decision_id <= MAX_ID:
        for stored in reader.rows(tables.FailureRow, run, decision_id=decision_id):
            return unpack_failure(stored.deflated_json)
    held = reader.count(tables.DecisionRow, run) + run.failed_decisions
    if run.summary:
        held = run.summary["decisions"] + run.failed_decisions
    if 1 <= decision_id <= held:
        raise InputError(f"Decision {decision_id} of run {run.run_id} was pruned to save space.")
    raise InputError(f"Run {run.run_id} has decisions 1 to {held}, not {decision_id}.")


def _beyond_evidence(decision: Decision) -> float:
    brief, verdict = decision.brief, decision.verdict
    return round(shift_of(verdict.turn, brief) - total(verdict.standing, brief), 3) + 0.0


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


def _order(order: Order) -> OrderView:
    shares, limit = units(order.shares), units(order.limit)
    return OrderView(
        side=order.side, token=order.token, shares=shares, limit=limit, kind=order.kind
    )


def _fill(fill: Fill) -> FillView:
    shares, fee = units(fill.shares), units(fill.fee)
    return FillView(time=iso(fill.time), shares=shares, price=fill.price, fee=fee, maker=fill.maker)
