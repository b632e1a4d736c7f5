"""Orders and their fills. Their prices are those of the token traded."""

from dataclasses import dataclass
from typing import Literal

from swarmdesk.core.times import Time
from swarmdesk.market.money import ONE, Micros

Side = Literal["buy", "sell"]
Token = Literal["yes", "no"]
# Fill and kill, fill or kill, good till cancelled, good till a date.
Kind = Literal["FAK", "FOK", "GTC", "GTD"]


class OrderRefused(ValueError):
    """The venue will not take this order, and has changed nothing. Refusals are counted by text."""


@dataclass(frozen=True, slots=True)
class Order:
    """By default it fills what it can within its limit, and drops the rest."""

    account: str
    market_id: str
    side: Side
    token: Token
    shares: Micros
    limit: Micros
    evidence_at: Time = 0  # a replayed quote older than this has not seen what the order has
    expires_at: Time = 0  # how long it may wait for a newer quote; a GTD order's stated expiry
    decision_id: int | None = None
    kind: Kind = "FAK"
    post_only: bool = False
    label: str = ""  # its owner's name for it, to cancel it by

    @property
    def may_rest(self) -> bool:
        return self.kind in ("GTC", "GTD")


@dataclass(frozen=True, slots=True)
class Fill:
    time: Time
    account: str
    market_id: str
    side: Side
    token: Token
    shares: Micros
    cash: Micros  # paid or received, before the fee
    fee: Micros
    decision_id: int | None = None
    maker: bool = False  # its order was resting, so it paid no fee

    @property
    def price(self) -> float:
        return self.cash / self.shares

    @property
    def cash_change(self) -> Micros:
        return (self.cash if self.side == "sell" else -self.cash) - self.fee


def fill_of(
    order: Order, now: Time, shares: Micros, cash: Micros, fee: Micros, maker: bool = False
) -> Fill:
    return Fill(
        now,
        order.account,
        order.market_id,
        order.side,
        order.token,
        shares,
        cash,
        fee,
        order.decision_id,
        maker,
    )


def other(token: Token) -> Token:
    return "no" if token == "yes" else "yes"


def price_of(token: Token, yes_price: Micros) -> Micros:
    return yes_price if token == "yes" else ONE - yes_price
