"""What a venue asks of an order's price, size and lifetime."""

from dataclasses import dataclass

from swarmdesk.core.times import Time
from swarmdesk.market.money import ONE, Micros, divide_up, units
from swarmdesk.market.orders import Order, OrderRefused, Side

LOT = ONE // 100  # sizes have two decimals
EXPIRY_MARGIN = 60  # a GTD order lapses this many seconds before its stated expiry
SHORTEST_LIFE = 180


@dataclass(frozen=True, slots=True)
class Rules:
    tick: Micros = 1
    lot: Micros = 1
    min_shares: Micros = 1
    min_value: Micros = 0  # of an order that trades at once, at its limit
    rests: bool = True  # whether an order may wait to be hit

    def on_tick(self, side: Side, limit: Micros) -> Micros:
        """The nearest valid price that is no worse. It is 0 or 1 if there is none."""
        ticks = limit // self.tick if side == "buy" else divide_up(limit, self.tick)
        return ticks * self.tick

    def admit(self, order: Order) -> bool:
        """Whether an order on the tick is in range and large enough."""
        worth_enough = order.post_only or order.shares * order.limit >= self.min_value * ONE
        return 0 < order.limit < ONE and order.shares >= self.min_shares and worth_enough

    def check(self, order: Order, now: Time) -> None:
        if order.shares <= 0:
            raise OrderRefused("an order needs a size above zero")
        if not 0 < order.limit < ONE:
            raise OrderRefused("a limit lies between 0 and 1")
        if order.limit % self.tick:
            raise OrderRefused(f"a limit is a multiple of the tick, {units(self.tick):g}")
        if order.shares % self.lot:
            raise OrderRefused(f"a size is a multiple of {units(self.lot):g} shares")
        if order.shares < self.min_shares:
            raise OrderRefused(f"the minimum size is {units(self.min_shares):g} shares")
        if order.post_only and not order.may_rest:
            raise OrderRefused("only a GTC or GTD order can be post-only")
        if order.may_rest and not self.rests:
            raise OrderRefused("no order can rest on this venue")
        if order.kind == "GTD" and order.expires_at < now + SHORTEST_LIFE:
            raise OrderRefused("a GTD order expires at least 3 minutes ahead")

    def check_taker(self, order: Order) -> None:
        """For an order that would trade on arrival."""
        if order.post_only:
            raise OrderRefused("a post-only order would trade on arrival")
        if not self.admit(order):
            raise OrderRefused(
                f"an order that trades at once must be worth ${units(self.min_value):g}"
            )


def lapsed(order: Order, now: Time) -> bool:
    """Whether a resting order's time is up."""
    return order.kind == "GTD" and now >= order.expires_at - EXPIRY_MARGIN
