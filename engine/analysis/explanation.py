"""One decision from end to end, in dollars and ISO times."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.agents.desk.debate.manager import Verdict
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.agents.trading.loading import DESK_NAME, title
from swarmdesk.core.errors import InputError
from swarmdesk.core.odds import percent
from swarmdesk.core.stored import revive
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.reasoning import Reasoning, cited_lessons, reasoning_of
from swarmdesk.engine.analysis.telling import label
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import read_decisions, unpack_failure
from swarmdesk.market.money import units
from swarmdesk.market.orders import Fill, Kind, Order, Side, Token

MAX_ID = 2**31 - 1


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


class Explanation(Reasoning, frozen=True):
    """One decision, from its evidence to its outcome."""

    run_id: str
    world: str
    decision_id: int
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
    lessons = cited_lessons(meetings, recipe.pin.length if recipe.pin else 0)
    for meeting in meetings:
        brief, decision = meeting.brief, meeting if isinstance(meeting, Decision) else None
        chosen = recipe.settings_at(bisect_left(clock, brief.now)).strategy
        mine = bool(own) and chosen.name != DESK_NAME
        yield Explanation(
            run_id=run.run_id,
            world=run.world,
            decision_id=meeting.decision_id,
            **reasoning_of(meeting, lessons),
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


def _order(order: Order) -> OrderView:
    shares, limit = units(order.shares), units(order.limit)
    return OrderView(
        side=order.side, token=order.token, shares=shares, limit=limit, kind=order.kind
    )


def _fill(fill: Fill) -> FillView:
    shares, fee = units(fill.shares), units(fill.fee)
    return FillView(time=iso(fill.time), shares=shares, price=fill.price, fee=fee, maker=fill.maker)
