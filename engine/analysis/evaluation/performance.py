"""How an account did: the same measures for the desk and for every baseline."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from swarmdesk.core.times import DAY
from swarmdesk.engine.analysis.evaluation.trades import Trade, profit_by_market
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Score, could_be_luck, interval, resampled_sums
from swarmdesk.market.money import ONE, Micros, units

YEAR = 365 * DAY


class Performance(BaseModel, frozen=True):
    pnl: float
    trades: int
    events: int  # traded and resolved: a gain on an open one may yet be given back
    costs: float  # fees, spread and impact
    total_return: float
    return_interval: tuple[float, float] | None
    max_drawdown: float
    sharpe: float | None
    turnover: float
    score: Score | None  # if it forecasts


def measure(
    trades: Sequence[Trade], curve: Sequence[Micros], score: Score | None, history: History
) -> Performance:
    """`curve` is the equity at the end of every tick."""
    bankroll = history.bankroll
    start = history.run.recipe["score_from"] or min(history.equity)
    traded = (value for time, value in zip(history.equity, curve, strict=True) if time >= start)
    equity = [bankroll, *traded]  # the idle ticks of a warm-up would dilute the Sharpe ratio
    settled = {trade.fill.market_id for trade in trades} & history.resolutions.keys()
    return Performance(
        pnl=units(equity[-1] - bankroll),
        trades=len(trades),
        events=len({history.markets[market_id].event for market_id in settled}),
        costs=round(sum(trade.costs for trade in trades) / ONE, 6),
        total_return=(equity[-1] - bankroll) / bankroll,
        return_interval=_return_interval(trades, history) if trades else None,
        max_drawdown=max_drawdown(equity),
        sharpe=sharpe(equity, history.settings.run.tick_seconds),
        turnover=sum(trade.fill.cash for trade in trades) / bankroll,
        score=score,
    )


def _return_interval(trades: Sequence[Trade], history: History) -> tuple[float, float]:
    returns: dict[str, float] = defaultdict(float)
    for market_id, profit in sorted(profit_by_market(trades, history).items()):
        returns[history.markets[market_id].event] += profit / history.bankroll
    low, high = interval(resampled_sums(list(returns.values())))
    return (0.0 if low > 0 and _lucky(trades, history) else low), high


def _lucky(trades: Sequence[Trade], history: History) -> bool:
    bets = [
        (each.yes_shares, each.quoted, history.final_price(each.fill.market_id)) for each in trades
    ]
    stakes, price, outcome = np.array(bets).T / ONE
    events = [history.markets[each.fill.market_id].event for each in trades]
    return could_be_luck(stakes, price, outcome, np.unique(events, return_inverse=True)[1])


def max_drawdown(equity: Sequence[Micros]) -> float:
    return float(np.max(1 - np.array(equity) / np.maximum.accumulate(equity)))


def sharpe(equity: Sequence[Micros], tick_seconds: int) -> float | None:
    """Of the returns from tick to tick, by the year, with no interest on cash."""
    returns = np.diff(equity) / np.maximum(equity[:-1], 1)
    if len(returns) < 2 or not (deviation := returns.std(ddof=1)):
        return None
    return float(returns.mean() / deviation * np.sqrt(YEAR / tick_seconds))
