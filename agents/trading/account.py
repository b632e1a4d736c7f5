"""The desk's own books: what each position cost, and what the whole is worth."""

from dataclasses import dataclass, field

from swarmdesk.market.money import Micros
from swarmdesk.market.orders import Fill
from swarmdesk.market.venue import Venue, worst_cost

DESK = "desk"


@dataclass
class Position:
    shares: Micros = 0
    cost: Micros = 0  # of the shares still held, fees included
    cash_flow: Micros = 0  # of every fill so far


@dataclass
class Account:
    equity: Micros
    peak: Micros
    positions: dict[str, Position] = field(default_factory=dict)  # in open markets

    @property
    def drawdown(self) -> float:
        return 1 - self.equity / self.peak

    def record(self, fill: Fill) -> Position:
        position = self.positions.setdefault(fill.market_id, Position())
        position.cash_flow += fill.cash_change
        if fill.side == "buy":
            position.cost -= fill.cash_change
            position.shares += fill.shares
        else:
            position.cost -= position.cost * fill.shares // position.shares
            position.shares -= fill.shares
        return position

    def mark(self, venue: Venue) -> None:
        """Value open shares at the last price."""
        self.equity = venue.ledger.cash[DESK] + sum(
            venue.ledger.holding(DESK, market_id).worth(venue.quote(market_id).price)
            for market_id in self.positions
        )
        self.peak = max(self.peak, self.equity)

    def exposure(self, venue: Venue) -> dict[str, Micros]:
        """By market, what is at risk: positions at cost, and purchases that are waiting."""
        at_risk = {market_id: position.cost for market_id, position in self.positions.items()}
        for order in venue.waiting(DESK):
            if order.side == "buy":
                cost = worst_cost(order, venue.fees(order.market_id))
                at_risk[order.market_id] = at_risk.get(order.market_id, 0) + cost
        return at_risk
