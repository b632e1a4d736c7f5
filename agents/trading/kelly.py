"""The Kelly stake, net of costs."""

from dataclasses import dataclass

from swarmdesk.core.records import quick_init
from swarmdesk.market.fees import FeeSchedule
from swarmdesk.market.markets import Quote
from swarmdesk.market.money import units
from swarmdesk.market.orders import Token

ROUNDING = 5e-10  # an edge this small is only the error of the arithmetic


@quick_init
@dataclass(frozen=True, slots=True)
class Bet:
    token: Token
    chance: float  # that the token pays
    cost: float  # per share: the offer and the fee
    resting: bool = False  # to be bid for and not taken, at the cost of the shown price
    way_out: float = 0.0  # per share, the most that will be paid to sell it again
    proven: bool = True  # a record bears it out, and `chance` is on that record's cautious side

    @property
    def edge(self) -> float:
        return self.chance - self.cost - self.way_out

    def clears(self, min_edge: float) -> bool:
        edge = self.edge
        return edge >= min_edge and edge > ROUNDING

    @property
    def kelly(self) -> float:
        """The share of the bankroll to spend."""
        return self.edge / (1 - self.cost) if self.edge > 0 else 0.0


def best_bet(probability: float, quote: Quote, fees: FeeSchedule, way_out: float = 0.0) -> Bet:
    token: Token = "yes" if probability >= units(quote.price) else "no"
    offer = quote.offer(token)
    chance = probability if token == "yes" else 1 - probability
    # A pack may quote 0, but no order has a limit that low, and nothing is free.
    return Bet(token, chance, units(max(1, offer + fees.per_share(offer))), False, way_out)
