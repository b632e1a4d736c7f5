"""How much of the desk's profit is in hand, and where its capital is stuck."""

from collections import defaultdict

from pydantic import BaseModel

from swarmdesk.agents.trading.account import Position
from swarmdesk.core.times import DAY, iso
from swarmdesk.engine.analysis.history import History
from swarmdesk.market.money import units

STALE_AFTER = 7 * DAY


class ProfitSplit(BaseModel, frozen=True):
    realised: float  # from sales and payouts
    open: float  # of shares held, at a fresh price
    stale: float  # of shares held, at an old price


class OverdueMarket(BaseModel, frozen=True):
    market_id: str
    question: str
    closes_at: str
    last_quote_at: str
    locked: float  # what the desk's shares in it cost


def desk_positions(history: History) -> dict[str, Position]:
    positions: dict[str, Position] = defaultdict(Position)
    for fill in history.fills:
        positions[fill.market_id].record(fill)
    return dict(positions)


def split_profit(positions: dict[str, Position], history: History) -> ProfitSplit:
    fresh_from = history.end - max(STALE_AFTER, history.settings.run.tick_seconds)
    realised = fresh = stale = 0
    for market_id, position in positions.items():
        realised += position.cash_flow + position.cost
        gain = position.holding.worth(history.final_price(market_id)) - position.cost
        if market_id in history.resolutions:
            realised += gain
        elif history.quotes[market_id][-1].known_at >= fresh_from:
            fresh += gain
        else:
            stale += gain
    return ProfitSplit(realised=units(realised), open=units(fresh), stale=units(stale))


def overdue_markets(positions: dict[str, Position], history: History) -> list[OverdueMarket]:
    """Past their planned close with no outcome. Those that lock the most come first."""
    overdue = [
        OverdueMarket(
            market_id=market_id,
            question=market.question,
            closes_at=iso(market.closes_at),
            last_quote_at=iso(history.quotes[market_id][-1].known_at),
            locked=units(positions.get(market_id, Position()).cost),
        )
        for market_id, market in history.markets.items()
        if market_id not in history.resolutions
        and market.closes_at is not None
        and market.closes_at < history.end
    ]
    return sorted(overdue, key=lambda market: (-market.locked, market.market_id))
