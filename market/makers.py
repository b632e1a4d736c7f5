"""Market makers: they know nothing but the flow, and bid for both tokens at every distance."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from swarmdesk.core.odds import clip, expit, logit
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Quote
from swarmdesk.market.money import ONE, Micros, units
from swarmdesk.market.orders import Order, OrderRefused, Token
from swarmdesk.market.rules import Rules
from swarmdesk.market.venue import Venue

# Distances are in log-odds.
GROWTH = 1.8  # from one rung of a ladder to the next
WIDTHS = (1.0, GROWTH ** (1 / 3), GROWTH ** (2 / 3))  # a maker each, so their rungs interleave
TIGHTEST = 0.01
REACH = 5.0  # of a ladder, and so the most that a price can jump in one tick
FURTHEST = logit(0.998)  # leaves room for a bid on either side
CAPITAL = 10  # dollars per share of depth: enough for both ladders, wherever the price goes


@dataclass(frozen=True, slots=True)
class Maker:
    account: str
    half_spread: float
    depth: float  # shares per unit of distance

    def ladder(self, centre: float, rules: Rules) -> Iterator[tuple[Micros, Micros]]:
        """Bids, as price and shares, for a token worth `centre`. The best comes first."""
        rungs: Counter[Micros] = Counter()
        distance, placed = self.half_spread, 0
        while distance < REACH:
            price = rules.on_tick("buy", int(expit(centre - distance) * ONE))
            shares = int(self.depth * distance - placed) // rules.lot * rules.lot
            if price and shares >= rules.min_shares:  # a smaller rung joins the next
                rungs[price] += shares
                placed += shares
            distance *= GROWTH
        yield from rungs.items()


@dataclass
class Makers:
    """Those of one market."""

    market_id: str
    makers: list[Maker]
    liquidity: Micros
    value: float  # of YES, in log-odds
    inventory: Micros = 0  # their YES less their NO, when they last quoted

    def requote(self, venue: Venue) -> None:
        """Follow what was taken from them since, and lean away from what each holds."""
        held = [self._stand_down(maker, venue) for maker in self.makers]
        # In proportion to the flow: under any other rule, a pump and dump would beat them.
        flow = (self.inventory - sum(held)) / self.liquidity
        self.value, self.inventory = clip(self.value + flow, -FURTHEST, FURTHEST), sum(held)
        rules = venue.rules(self.market_id)
        for maker, shares in zip(self.makers, held, strict=True):
            # Less than the tightest half-spread, so that the makers never cross each other.
            skew = self.makers[0].half_spread / 2 * math.tanh(shares / maker.depth)
            centres: dict[Token, float] = {"yes": self.value - skew, "no": skew - self.value}
            for token, centre in centres.items():
                for price, size in maker.ladder(centre, rules):
                    bid = Order(
                        maker.account, self.market_id, "buy", token, size, price, kind="GTC"
                    )
                    with suppress(OrderRefused):  # out of cash, or it would trade for under $1
                        venue.submit(bid)

    def _stand_down(self, maker: Maker, venue: Venue) -> Micros:
        venue.cancel(maker.account, self.market_id)
        venue.ledger.merge_pairs(maker.account, self.market_id)
        holding = venue.ledger.holding(maker.account, self.market_id)
        return holding.yes - holding.no


def fund_makers(ledger: Ledger, opening: Quote, liquidity: Micros, spread: float) -> Makers:
    half_spread = max(TIGHTEST, 2 * spread)  # at 50¢, log-odds move four times as fast as prices
    # Together they hold `liquidity` times the distance, at any one's rung.
    depth = liquidity / sum(1 / width for width in WIDTHS)
    makers = [
        Maker(f"maker {number} of {opening.market_id}", half_spread * width, depth)
        for number, width in enumerate(WIDTHS, 1)
    ]
    for maker in makers:
        ledger.issue(maker.account, round(CAPITAL * depth))
    return Makers(opening.market_id, makers, liquidity, logit(units(opening.price)))
