"""A strategy's own books: what each position cost, and what the whole is worth."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from swarmdesk.market.ledger import Holding
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros
from swarmdesk.market.orders import Fill, Token
from swarmdesk.market.quotes import Column
from swarmdesk.market.tape import with_room

DESK = "desk"  # the ledger's name for whatever strategy a run has


@dataclass(slots=True)
class Lot:
    """The shares of one token that are still held."""

    shares: Micros = 0
    paid: Micros = 0
    cost: Micros = 0  # with the fees


@dataclass(slots=True)
class Position:
    lots: dict[Token, Lot] = field(default_factory=dict)
    cash_flow: Micros = 0  # of every fill so far

    @property
    def shares(self) -> Micros:
        return sum(lot.shares for lot in self.lots.values())

    @property
    def cost(self) -> Micros:
        return sum(lot.cost for lot in self.lots.values())

    @property
    def holding(self) -> Holding:
        return Holding(**{token: lot.shares for token, lot in self.lots.items()})

    def record(self, fill: Fill) -> None:
        lot = self.lots.setdefault(fill.token, Lot())
        self.cash_flow += fill.cash_change
        if fill.side == "buy":
            lot.cost -= fill.cash_change
            lot.paid += fill.cash
            lot.shares += fill.shares
        else:
            lot.cost -= lot.cost * fill.shares // lot.shares
            lot.paid -= lot.paid * fill.shares // lot.shares
            lot.shares -= fill.shares
        if not lot.shares:
            del self.lots[fill.token]


@dataclass
class Account:
    equity: Micros  # at the end of the last tick
    peak: Micros
    positions: dict[str, Position] = field(default_factory=dict)  # in open markets
    by_event: Counter[str] = field(default_factory=Counter)  # what those cost
    invested: Micros = 0
    just_lost: Micros = 0  # in settlements since `equity` was taken

    @property
    def drawdown(self) -> float:
        return 1 - self.equity / self.peak

    def record(self, fill: Fill, market: Market) -> Position:
        position = self.positions.setdefault(fill.market_id, Position())
        before = position.cost
        position.record(fill)
        self._invest(market, position.cost - before)
        return position

    def settle(self, market: Market, payout: Micros) -> Micros:
        """Returns the profit on the market."""
        position = self.positions.pop(market.market_id, Position())
        self._invest(market, -position.cost)
        self.just_lost += max(0, position.cost - payout)
        return position.cash_flow + payout

    def _invest(self, market: Market, amount: Micros) -> None:
        self.invested += amount
        self.by_event[market.event] += amount
        if not self.by_event[market.event]:
            del self.by_event[market.event]


@dataclass
class Valuation:
    """Open shares at the last price, kept up by the quotes that change."""

    total: Micros = 0
    # By slot: NO shares; YES less NO, in whole shares and the rest, which keeps products within
    # 64 bits; and their worth.
    columns: list[Column] = field(default_factory=lambda: [np.zeros(0, np.int64)] * 4)

    def hold(self, slot: int, holding: Holding, price: Micros) -> None:
        no, whole, rest, worth = self.columns = [with_room(c, slot + 1) for c in self.columns]
        self.total += holding.worth(price) - worth.item(slot)
        no[slot], worth[slot] = holding.no, holding.worth(price)
        whole[slot], rest[slot] = divmod(holding.yes - holding.no, ONE)

    def reprice(self, slots: Column, prices: Column) -> None:
        """`slots` are in order, each once. `prices` has one for every slot there is."""
        no, whole, rest, worth = self.columns
        if len(slots) and len(slots := slots[: slots.searchsorted(len(no))]):
            price = prices[slots]
            new = no[slots] + whole[slots] * price + rest[slots] * price // ONE
            self.total += int((new - worth[slots]).sum())
            worth[slots] = new
