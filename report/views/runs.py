"""Runs at a glance, and the desk's account in one of them."""

from pydantic import BaseModel

from swarmdesk.agents.trading.loading import DESK_NAME, title
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.evaluation.positions import desk_positions
from swarmdesk.engine.analysis.outlook import is_what_if
from swarmdesk.engine.analysis.telling import label
from swarmdesk.engine.config.recipe import Provenance, provenance_of
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.market.money import ONE, units
from swarmdesk.market.orders import Side, Token, price_of
from swarmdesk.report.views.record import Record


class RunLine(BaseModel, frozen=True):
    """Cheap enough to ask for every second."""

    run_id: str
    world: str
    source: str
    seed: int
    status: str
    started_at: str
    ticks: int
    planned_ticks: int
    agents: int
    parent: str | None
    pruned: bool
    what_if: bool
    pnl: float
    unrealised: float | None  # the part of it that is in open shares, once it has finished
    skill: float | None  # once it has stopped
    skill_interval: tuple[float, float] | None
    name: str | None
    provenance: Provenance | None
    strategy: str | None  # with its parameters, unless it is the desk


class EquityPoint(BaseModel, frozen=True):
    time: str
    equity: float
    drawdown: float  # the share lost from the highest equity so far


class TradeLine(BaseModel, frozen=True):
    time: str
    decision_id: int | None
    market_id: str
    question: str
    side: Side
    token: Token
    shares: float
    price: float  # of that token
    fee: float
    pnl: float  # against the payout, or else the last price


class PositionLine(BaseModel, frozen=True):
    market_id: str
    question: str
    token: Token
    shares: float
    cost: float
    value: float  # at the last price
    quoted_at: str


def run_lines(limit: int, offset: int = 0) -> list[RunLine]:
    """Newest first."""
    return [run_line(run) for run in reader.all_runs(limit, offset)]


def run_line(run: RunRow) -> RunLine:
    summary = run.summary or {"pnl": _profit_so_far(run)}
    split = (summary.get("evaluation") or {}).get("profit")
    chosen = run.settings.get("strategy", {})
    name = chosen.get("name", DESK_NAME)
    return RunLine(
        **run.model_dump(include=set(RunLine.model_fields) - {"started_at", "strategy"}),
        strategy=None if name == DESK_NAME else label(title(name), chosen["params"]),
        provenance=provenance_of(run.world, run.source, run.recipe),
        started_at=iso(run.started_at),
        agents=run.settings["crowd"]["agents"],
        what_if=is_what_if(run),
        pnl=summary["pnl"],
        unrealised=split and round(split["open"] + split["stale"], 6),
        skill=summary.get("skill"),
        skill_interval=summary.get("skill_interval"),
    )


def equity_curve(record: Record) -> list[EquityPoint]:
    points, peak = [], record.bankroll
    for time, equity in record.equity.items():
        peak = max(peak, equity)
        points.append(EquityPoint(time=iso(time), equity=units(equity), drawdown=1 - equity / peak))
    return points


def trade_lines(record: Record) -> list[TradeLine]:
    """Oldest first. Their profits add up to the run's."""
    return [
        TradeLine(
            time=iso((fill := trade.fill).time),
            decision_id=fill.decision_id,
            market_id=fill.market_id,
            question=record.markets[fill.market_id].question,
            side=fill.side,
            token=fill.token,
            shares=units(fill.shares),
            price=fill.price,
            fee=units(fill.fee),
            pnl=round(trade.profit_at(record.final_price(fill.market_id)) / ONE, 6),
        )
        for trade in record.trades
    ]


def open_positions(record: Record) -> list[PositionLine]:
    """The dearest first."""
    lines = []
    for market_id, position in (desk_positions(record) if record.trades else {}).items():
        for token, lot in position.lots.items() if market_id not in record.resolutions else ():
            quote = record.quotes[market_id][-1]
            lines.append(
                PositionLine(
                    market_id=market_id,
                    question=record.markets[market_id].question,
                    token=token,
                    shares=units(lot.shares),
                    cost=units(lot.cost),
                    value=units(lot.shares * price_of(token, quote.price) // ONE),
                    quoted_at=iso(quote.known_at),
                )
            )
    return sorted(lines, key=lambda line: -line.cost)


def _profit_so_far(run: RunRow) -> float:
    last = reader.rows(tables.EquityRow, run, "equity", time=run.clock)
    return units(last[0].equity - Record(run).bankroll) if last else 0
