"""A run's summary, computed from its record."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Row

from swarmdesk.core.times import iso
from swarmdesk.engine.scoring import Forecast, Result, Score, scorable, score
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.market.markets import Market, Resolution, Signal
from swarmdesk.market.money import micros, units
from swarmdesk.memory.lessons import WorldKind


class Summary(BaseModel, frozen=True):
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


def summarise(run: RunRow) -> Summary:
    if run.summary is not None:
        return Summary.model_validate(run.summary)
    decisions = reader.rows(tables.DecisionRow, run)
    counted = [decision for decision in decisions if not decision.warm_up]
    fills = reader.rows(tables.FillRow, run)
    equity = reader.rows(tables.EquityRow, run)
    results = scored_results(run)
    forecasts = [Forecast(each.market_id, each.price, each.probability) for each in counted]
    bankroll = micros(run.settings["desk"]["bankroll"])
    return Summary(
        **run.model_dump(include=set(Summary.model_fields) - {"started_at"}),
        started_at=iso(run.started_at),
        agents=run.settings["crowd"]["agents"],
        markets=len(reader.rows(tables.MarketRow, run)),
        resolved=len(reader.rows(tables.ResolutionRow, run)),
        decisions=len(decisions),
        trades=len(fills),
        fees=units(sum(fill.fee for fill in fills)),
        pnl=units(equity[-1].equity - bankroll) if equity else 0.0,
        **asdict(score(forecasts, results)),
        scored_events=len({result.event for result in results.values()}),
        signals=_score_signals(reader.items(Signal, tables.SignalRow, run), counted, results),
    )


def scored_results(run: RunRow) -> dict[str, Result]:
    """The outcomes that the run is scored on."""
    markets = reader.items(Market, tables.MarketRow, run)
    resolutions = reader.items(Resolution, tables.ResolutionRow, run)
    decided = {row.market_id for row in reader.rows(tables.DecisionRow, run, warm_up=False)}
    results = scorable(markets, resolutions, run.world != "simulated", run.clock or 0)
    return {market_id: result for market_id, result in results.items() if market_id in decided}


def _score_signals(
    signals: Sequence[Signal], decisions: Sequence[Row[Any]], results: Mapping[str, Result]
) -> dict[str, Score]:
    """At each of the desk's decisions, a signal's latest value stands as its forecast."""
    series: dict[str, dict[str, list[Signal]]] = defaultdict(lambda: defaultdict(list))
    for signal in signals:
        series[signal.name][signal.market_id].append(signal)

    def forecasts(by_market: Mapping[str, list[Signal]]) -> Iterator[Forecast]:
        for decision in decisions:
            values = by_market.get(decision.market_id, [])
            if known := bisect_right(values, decision.time, key=lambda signal: signal.known_at):
                yield Forecast(decision.market_id, decision.price, values[known - 1].probability)

    return {name: score(forecasts(series[name]), results) for name in sorted(series)}
