"""The one way from any strategy to the venue. It keeps the account, and notes what was decided."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from swarmdesk.agents.trading.account import DESK, Account, Valuation
from swarmdesk.agents.trading.settings import TradingSettings
from swarmdesk.core.times import DAY, Time
from swarmdesk.market.ledger import Holding
from swarmdesk.market.markets import Market
from swarmdesk.market.money import Micros, units
from swarmdesk.market.orders import Fill, Order, OrderRefused
from swarmdesk.market.quotes import Column
from swarmdesk.market.tape import NO_SLOTS, Tape
from swarmdesk.market.venue import Venue, check_together


class Decided(NamedTuple):
    """A decision without its reasons: a forecast, an order, or both."""

    decision_id: int
    time: Time
    market_id: str
    price: float
    probability: float  # the price, if there was no forecast
    action: str = "hold"
    stake: Micros = 0
    warm_up: bool = False
    forecast: bool = True
    order: Order | None = None


@dataclass
class Reasons:
    """Why there were not more trades, counted over the run."""

    holds: dict[str, int] = field(default_factory=Counter)
    refusals: dict[str, int] = field(default_factory=Counter)
    limits: dict[str, int] = field(default_factory=Counter)  # the orders that each cut or stopped


@dataclass
class Trader:
    venue: Venue
    tape: Tape
    settings: TradingSettings
    account: Account
    valuation: Valuation = field(default_factory=Valuation)
    reasons: Reasons = field(default_factory=Reasons)
    baskets: list[list[Order]] = field(default_factory=list)  # those that wait for newer quotes
    decided: int = 0
    # The rest is of the tick under way.
    now: Time = 0
    since: Time = 0  # a quote is fresh if it is newer than this
    warm_up: bool = False
    fresh: Column = field(default_factory=lambda: NO_SLOTS)
    decisions: list[Decided] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    exits: list[tuple[Fill, Micros]] = field(default_factory=list)  # with the market's profit

    @property
    def cash(self) -> Micros:
        return self.venue.ledger.cash[DESK]

    @property
    def expiry(self) -> Time:
        return self.now + round(self.settings.patience_days * DAY)

    def begin_tick(self, now: Time, warm_up: bool) -> None:
        self.now, self.warm_up, self.decisions, self.fills = now, warm_up, [], []

    def settle(self, market: Market, payout: Micros) -> Micros:
        """Returns the profit on the market."""
        self.tape.close(market.market_id)
        if market.market_id in self.account.positions:
            self.valuation.hold(self.tape.slots[market.market_id], Holding(), 0)
        return self.account.settle(market, payout)

    def see_prices(self, step: int) -> Column:
        """Returns the slots whose quotes have changed."""
        moved, self.since = self._revalue(), self.now - step
        self.fresh = moved[self.tape.trading[moved] & (self.tape.time[moved] > self.since)]
        baskets, self.baskets = self.baskets, []
        for basket in baskets:
            if self.now <= basket[0].expires_at:
                self.try_together(basket)
        return moved

    def mark(self) -> None:
        self._revalue()
        self.account.equity, self.account.just_lost = self.cash + self.valuation.total, 0
        self.account.peak = max(self.account.peak, self.account.equity)

    def next_id(self) -> int:
        self.decided += 1
        return self.decided

    def note(
        self,
        decision_id: int,
        market_id: str,
        probability: float | None,
        order: Order | None = None,
        stake: Micros = 0,
        price: float | None = None,  # the one that was forecast against, if not the tape's
    ) -> Decided:
        if price is None:
            price = units(self.tape.price.item(self.tape.slots[market_id]))
        self.decisions.append(
            decided := Decided(
                decision_id,
                self.now,
                market_id,
                price,
                price if probability is None else probability,
                f"{order.side}_{order.token}" if order else "hold",
                stake,
                self.warm_up,
                probability is not None,
                order,
            )
        )
        return decided

    def submit(self, order: Order) -> None:
        """Raises OrderRefused, and then nothing has changed."""
        self.book(self.venue.submit(order))

    def try_together(self, orders: Sequence[Order]) -> bool:
        """Fill them all, or none. They wait while any market's quote is older than the evidence."""
        try:
            if not check_together(self.venue, orders, self.now):
                self.baskets.append(list(orders))
                return True
        except OrderRefused as refusal:
            self.reasons.refusals[f"together: {refusal}"] += len(orders)
            return False
        for order in orders:
            self.submit(replace(order, kind="FOK"))
        return True

    def cancel(self, market_id: str) -> None:
        self.venue.cancel(DESK, market_id)
        if self.baskets:
            self.baskets = [
                basket
                for basket in self.baskets
                if all(order.market_id != market_id for order in basket)
            ]

    def book(self, fills: Sequence[Fill]) -> None:
        for fill in fills:
            if fill.account == DESK:
                slot = self.tape.slots[fill.market_id]
                position = self.account.record(fill, self.tape.markets[slot])
                self.valuation.hold(slot, position.holding, self.tape.price.item(slot))
                self.fills.append(fill)
                if not position.lots:
                    self.exits.append((fill, position.cash_flow))

    def _revalue(self) -> Column:
        moved = self.tape.take_moved()
        self.valuation.reprice(moved, self.tape.price)
        return moved
