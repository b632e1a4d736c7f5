"""Markets: a line for each, and all that happened in one."""

from collections import Counter

import numpy as np
from pydantic import BaseModel

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.evaluation.trades import profit_by_market
from swarmdesk.market.money import ONE, units
from swarmdesk.market.quotes import NO_QUOTES
from swarmdesk.report.views.influence import Story, stories
from swarmdesk.report.views.record import Record
from swarmdesk.report.views.thinning import extremes

MOVERS = 4


class MarketLine(BaseModel, frozen=True):
    market_id: str
    question: str
    category: str
    price: float | None  # the last, unless the run was pruned
    resolved_at: str | None
    payout: float | None
    void: bool
    decisions: int
    trades: int
    pnl: float


class PricePoint(BaseModel, frozen=True):
    time: str
    price: float


class BeliefPoint(BaseModel, frozen=True):
    time: str
    mean: float
    spread: float
    histogram: list[int]  # agents, by tenth of probability


class DecisionLine(BaseModel, frozen=True):
    decision_id: int
    time: str
    price: float
    probability: float | None  # if there was a forecast
    action: str
    stake: float


class Timeline(BaseModel, frozen=True):
    market: MarketLine
    prices: list[PricePoint]
    beliefs: list[BeliefPoint]
    decisions: list[DecisionLine]
    stories: list[Story]  # the outside posts that moved the crowd most, oldest first


def market_lines(record: Record) -> dict[str, MarketLine]:
    """Those that moved the profit most come first, then the resolved, then the most debated."""
    profits = profit_by_market(record.trades, record)
    trades = Counter(trade.fill.market_id for trade in record.trades)
    lines = []
    for market_id, market in record.markets.items():
        end, quotes = record.resolutions.get(market_id), record.quotes.get(market_id)
        lines.append(
            MarketLine(
                market_id=market_id,
                question=market.question,
                category=market.category,
                price=units(quotes[-1].price) if quotes else None,
                resolved_at=iso(end.known_at) if end else None,
                payout=units(end.payout) if end else None,
                void=bool(end and end.void),
                decisions=len(record.meetings.get(market_id, ())),
                trades=trades[market_id],
                pnl=round(profits.get(market_id, 0) / ONE, 6),
            )
        )
    return {line.market_id: line for line in sorted(lines, key=_rank)}


def _rank(line: MarketLine) -> tuple[float, int, bool, int, str]:
    return -abs(line.pnl), -line.trades, line.payout is None, -line.decisions, line.market_id


def find_market(record: Record, market_id: str) -> MarketLine:
    if line := market_lines(record).get(market_id):
        return line
    raise InputError(f"Run {record.run.run_id} has no market {market_id!r}.")


def timeline(
    record: Record, market: MarketLine, series: bool = True, thin: bool = False
) -> Timeline:
    """Without `series` it has no prices or beliefs, which only a chart needs.

    With `thin`, a long series keeps only the points that a chart can show.
    """
    market_id = market.market_id
    quotes = record.quotes.get(market_id, NO_QUOTES) if series else NO_QUOTES
    decisions = record.meetings.get(market_id, [])
    if thin:
        quotes = quotes[np.array(extremes(quotes.price), int)]
        decisions = [decisions[at] for at in extremes([row.probability for row in decisions])]
    return Timeline(
        market=market,
        prices=[PricePoint(time=iso(quote.known_at), price=units(quote.price)) for quote in quotes],
        beliefs=[
            BeliefPoint(
                time=iso(row.time), mean=row.mean, spread=row.spread, histogram=row.histogram
            )
            for row in (record.beliefs.get(market_id, ()) if series else ())
        ],
        decisions=[
            DecisionLine(
                decision_id=row.decision_id,
                time=iso(row.time),
                price=row.price,
                probability=row.probability if row.forecast else None,
                action=row.action,
                stake=units(row.stake),
            )
            for row in decisions
        ],
        stories=sorted(stories(record, market_id)[:MOVERS], key=lambda story: story.post.time),
    )
