"""A run's summary, computed from its record."""

from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import update

from swarmdesk.agents.trading.trader import Reasons
from swarmdesk.core.database import database
from swarmdesk.core.stored import revive
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.evaluation.evaluate import Evaluation, evaluate
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.learning_curve import LearningCurve, learning_curve
from swarmdesk.engine.analysis.model_use import ModelUse, model_use
from swarmdesk.engine.analysis.outlook import Outlook, outlook_of
from swarmdesk.engine.analysis.scoring import Forecast, Score, score
from swarmdesk.engine.config.recipe import Provenance, provenance_of
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.strategies import StrategyUsed, used_by
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.versions import Upgrade, upgrades
from swarmdesk.engine.store.writer import read_state
from swarmdesk.market.money import units
from swarmdesk.memory.lessons import WorldKind


class Summary(BaseModel, frozen=True):
    """A run's counts, profit, scores and digest."""

    run_id: str
    seed: int
    status: Literal["running", "interrupted", "failed", "done"]
    error: str
    world: WorldKind
    source: str
    journal: str
    started_at: str
    ticks: int
    agents: int
    markets: int
    resolved: int
    decisions: int
    trades: int
    lessons: int
    failed_turns: int
    failed_decisions: int  # meetings that came to none: not among `decisions`, and not scored
    fees: float
    pnl: float
    scored: int
    scored_events: int
    brier: float | None
    market_brier: float | None
    skill: float | None
    skill_interval: tuple[float, float] | None
    signals: dict[str, Score]  # each of the user's signals, scored on its own
    agent_rounds: int
    posts_read: int
    seconds: float
    digest: str
    name: str | None = None
    provenance: Provenance | None = None  # of its pack, if that states one
    strategy: StrategyUsed = StrategyUsed()
    holds: dict[str, int] = {}  # the desk's, by reason
    refusals: dict[str, int] = {}  # of orders, by reason
    limits: dict[str, int] = {}  # the orders that each cut or stopped
    llm: ModelUse | None = None
    parent: str | None = None  # the run that it was forked from
    forked_at: int | None = None
    upgrades: list[Upgrade] = []  # where it went on under other code
    what_if: Outlook | None = None  # such a world has a range in place of a score
    learning: LearningCurve | None = None  # with `run.control`
    evaluation: Evaluation | None = None  # once the last tick is done


def summarise(run: RunRow) -> Summary:
    if run.summary is not None:
        provenance = provenance_of(run.world, run.source, run.recipe)
        latest = {"strategy": used_by(run), "provenance": provenance}
        return revive(Summary, run.summary).model_copy(update=latest)
    summary = work_out(run)
    if run.status == "done":  # a schedule's slot leaves this to whoever asks first
        unmoved = update(RunRow).filter_by(number=run.number, ticks=run.ticks, status="done")
        with database().begin() as connection:
            connection.execute(unmoved.values(summary=summary.model_dump(mode="json")))
    return summary


def work_out(run: RunRow) -> Summary:
    history, state = History(run), read_state(run)
    desk_score = score(history.forecasts, history.results)
    return Summary(
        **run.model_dump(include=set(Summary.model_fields) - {"started_at", "strategy"}),
        started_at=iso(run.started_at),
        strategy=used_by(run),
        provenance=provenance_of(run.world, run.source, run.recipe),
        **asdict(state[0].reasons if state else Reasons({}, {}, {})),
        llm=model_use(history),
        forked_at=_forked_at(run),
        upgrades=upgrades(run),
        what_if=outlook_of(run),
        learning=learning_curve(history),
        agents=run.settings["crowd"]["agents"],
        markets=len(history.markets),
        resolved=len(history.resolutions),
        decisions=reader.count(tables.DecisionRow, run),
        trades=len(history.fills),
        fees=units(sum(fill.fee for fill in history.fills)),
        pnl=units(history.equity.get(history.end, history.bankroll) - history.bankroll),
        **asdict(desk_score),
        scored_events=len({result.event for result in history.results.values()}),
        signals={name: _score_signal(name, history) for name in history.signals},
        evaluation=evaluate(history, desk_score) if run.ticks == run.planned_ticks else None,
    )


def _forked_at(run: RunRow) -> int | None:
    ticks = [stage["until_tick"] for stage in run.recipe["earlier"]]
    return max(ticks, default=0) if run.parent else None


def _score_signal(name: str, history: History) -> Score:
    """At each of the run's decisions, a signal's latest value stands as its forecast."""
    forecasts = (
        Forecast(decision.market_id, decision.price, signal.probability)
        for decision in history.decisions
        if (signal := history.signal_at(name, decision.market_id, decision.time))
    )
    return score(forecasts, history.results)
