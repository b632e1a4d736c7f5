"""Fills, valued against the price that they met and the price at which the run ended."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from swarmdesk.engine.analysis.history import History
from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.orders import Fill, price_of
from swarmdesk.market.quotes import Quotes


class Trade(NamedTuple):
    fill: Fill
    quoted: Micros  # the price of YES just before it

    def profit_at(self, yes_price: Micros) -> float:
        """In millionths, if the market ends there. Trades' profits add up to the account's."""
        worth = self.fill.shares * price_of(self.fill.token, yes_price) / ONE
        return self.fill.cash_change + (worth if self.fill.side == "buy" else -worth)

    @property
    def yes_shares(self) -> Micros:
        """What it adds to a bet on YES: selling NO does, and buying NO takes from it."""
        fill = self.fill
        return fill.shares if (fill.side == "buy") == (fill.token == "yes") else -fill.shares

    @property
    def costs(self) -> float:
        """The fee, and the spread and impact, which a resting order does not pay."""
        return (
            self.fill.fee if self.fill.maker else max(self.fill.fee, -self.profit_at(self.quoted))
        )


def desk_trades(history: History) -> list[Trade]:
    decisions = history.decisions if history.simulated else ()
    prices = {decision.decision_id: decision.price for decision in decisions}

    def quoted(fill: Fill) -> Micros:
        if history.simulated and not fill.maker:  # the stored quote has the fill's impact in it
            return round(prices[fill.decision_id or 0] * ONE)
        return quoted_at(history.quotes, fill)

    return [Trade(fill, quoted(fill)) for fill in history.fills]


def quoted_at(series: Mapping[str, Quotes], fill: Fill) -> Micros:
    quotes = series[fill.market_id]
    return int(quotes.price[quotes.known_by(fill.time) - 1])


def profit_by_market(trades: Iterable[Trade], history: History) -> dict[str, float]:
    profits: dict[str, float] = defaultdict(float)
    for trade in trades:
        profits[trade.fill.market_id] += trade.profit_at(history.final_price(trade.fill.market_id))
    return dict(profits)
