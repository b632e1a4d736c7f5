"""The desk's own trades, valued again under other assumptions."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from swarmdesk.engine.analysis.evaluation.performance import Performance
from swarmdesk.engine.analysis.evaluation.trades import Trade, profit_by_market
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Score, score
from swarmdesk.market.money import ONE

BIGGEST = 5


class WithoutBiggest(BaseModel, frozen=True):
    """A market is big by how far it moves the figure, up or down."""

    pnl: float
    pnl_markets: list[str]
    score: Score
    score_markets: list[str]


class Fragility(BaseModel, frozen=True):
    pnl_half_costs: float
    pnl_double_costs: float
    pnl_one_quote_later: float
    without_biggest: WithoutBiggest


def fragility(trades: Sequence[Trade], desk: Performance, history: History) -> Fragility:
    return Fragility(
        pnl_half_costs=round(desk.pnl + desk.costs / 2, 6),
        pnl_double_costs=round(desk.pnl - desk.costs, 6),
        pnl_one_quote_later=round(sum(_late_profit(each, history) for each in trades) / ONE, 6),
        without_biggest=_without_biggest(trades, history),
    )


def _late_profit(trade: Trade, history: History) -> float:
    """The same shares and costs at the next quote. With no next quote there is no trade."""
    market_id = trade.fill.market_id
    quotes = history.quotes[market_id]
    following = quotes.known_by(trade.fill.time)
    if following == len(quotes):
        return 0
    missed = quotes[following].price - trade.quoted
    return trade.profit_at(history.final_price(market_id) - missed)


def _without_biggest(trades: Sequence[Trade], history: History) -> WithoutBiggest:
    profits, gains = profit_by_market(trades, history), defaultdict(list)
    for market_id, price, probability in history.forecasts:
        if result := history.results.get(market_id):
            gain = (price - result.outcome) ** 2 - (probability - result.outcome) ** 2
            gains[market_id].append(gain)
    by_profit = _biggest(profits)
    by_gain = _biggest({market_id: fmean(values) for market_id, values in gains.items()})
    rest = {each: result for each, result in history.results.items() if each not in by_gain}
    return WithoutBiggest(
        pnl=round(sum(value for each, value in profits.items() if each not in by_profit) / ONE, 6),
        pnl_markets=by_profit,
        score=score(history.forecasts, rest),
        score_markets=by_gain,
    )


def _biggest(amounts: dict[str, float]) -> list[str]:
    return sorted(amounts, key=lambda market_id: (-abs(amounts[market_id]), market_id))[:BIGGEST]
