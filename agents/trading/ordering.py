"""Turns what a strategy asks of `ctx` into orders and decisions, or counts why it cannot."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from swarmdesk.agents.trading import sizing
from swarmdesk.agents.trading.account import DESK
from swarmdesk.agents.trading.trader import Trader
from swarmdesk.agents.trading.views import MarketFacts
from swarmdesk.core.times import Time
from swarmdesk.market.money import ONE, Micros, micros
from swarmdesk.market.orders import Order, OrderRefused, Side, Token, other
from swarmdesk.market.rules import LOT

LARGEST = 1e12  # dollars or shares in one order


Leg = tuple[Order, Micros]  # with its stake


@dataclass
class OrderEntry:
    trader: Trader
    read_until: Time = 0  # the newest recorded post or signal that the strategy has looked at
    # The rest lasts for one call.
    noted: dict[str, int] = field(default_factory=dict)  # by market: the place of its decision
    rivals_until: dict[str, Time] = field(default_factory=dict)  # by event: the newest quote seen
    basket: list[Leg | OrderRefused] | None = None

    def begin_call(self) -> None:
        self.noted, self.rivals_until, self.basket = {}, {}, None

    def forecast(self, market: MarketFacts | str, probability: float) -> None:
        market_id, trader = self.id_of(market), self.trader
        if not 0 <= probability <= 1:
            raise ValueError(f"a forecast lies between 0 and 1, not {probability}")
        if not trader.tape.trading[trader.tape.slots[market_id]]:
            return  # its outcome may be known
        if (place := self.noted.get(market_id)) is None:
            self.noted[market_id] = len(trader.decisions)
            trader.note(trader.next_id(), market_id, float(probability))
        else:
            trader.decisions[place] = trader.decisions[place]._replace(
                probability=float(probability), forecast=True
            )

    def buy(
        self,
        market: MarketFacts | str,
        token: str,
        dollars: float | None,
        shares: float | None,
        limit: float | None,
    ) -> None:
        market_id, venue = self.id_of(market), self.trader.venue
        if (name := str(token).lower()) not in ("yes", "no"):
            raise ValueError(f'a token is "yes" or "no", not {token!r}')
        if (dollars is None) == (shares is None):
            raise TypeError("ctx.buy takes either dollars= or shares=")
        bought: Token = "yes" if name == "yes" else "no"

        def order(price: Micros | None, waits: bool) -> Order:
            if dollars is not None:
                return sizing.purchase(venue, market_id, bought, _size(dollars), price, waits)
            return self._sized(market_id, "buy", bought, _size(shares) // LOT * LOT, price, waits)

        self._place(market_id, "buy", limit, order)

    def sell(self, market: MarketFacts | str, shares: float | None, limit: float | None) -> None:
        market_id, lot = self.id_of(market), self.trader.venue.rules
        held = self.trader.venue.ledger.holding(DESK, market_id)
        larger: Token = "yes" if held.yes >= held.no else "no"

        def sell(token: Token) -> None:
            def order(price: Micros | None, waits: bool) -> Order:
                if not held.of(token):
                    raise OrderRefused("nothing is held")
                size = held.of(token) if shares is None else _size(shares)
                size -= size % lot(market_id).lot
                return self._sized(market_id, "sell", token, size, price, waits)

            self._place(market_id, "sell", limit, order)

        both = shares is None and limit is None and held.of(other(larger))
        for token in (larger, other(larger)) if both else (larger,):
            sell(token)

    def cancel(self, market: MarketFacts | str) -> None:
        self.trader.cancel(self.id_of(market))

    def open_basket(self) -> None:
        if self.basket is not None:
            raise RuntimeError("one ctx.together() cannot lie within another")
        self.basket = []

    def close_basket(self, send: bool) -> None:
        basket, self.basket, trader = self.basket or [], None, self.trader
        if not (send and basket):
            return
        if refusal := next((leg for leg in basket if isinstance(leg, OrderRefused)), None):
            trader.reasons.refusals[f"together: {refusal}"] += len(basket)
            return
        legs = [leg for leg in basket if not isinstance(leg, OrderRefused)]
        markets = {order.market_id for order, _ in legs}
        # It takes the place of one that waits. No leg may fill on a quote older than another's.
        trader.baskets = [b for b in trader.baskets if {o.market_id for o in b} != markets]
        newest = max(trader.venue.quote(market_id).known_at for market_id in markets)
        numbered = self._numbered([order for order, _ in legs])
        orders = [replace(each, evidence_at=max(each.evidence_at, newest)) for each in numbered]
        if trader.try_together(orders):
            for order, (_, stake) in zip(orders, legs, strict=True):
                self._note(order, stake)

    def id_of(self, market: object) -> str:
        if isinstance(market, MarketFacts):
            return self.trader.tape.markets[market._slot].market_id
        if isinstance(market, str) and market in self.trader.tape.slots:
            return market
        raise ValueError(f"{market!r:.60} is neither a market nor the id of one that has listed")

    def _sized(
        self, market_id: str, side: Side, token: Token, size: int, limit: int | None, waits: bool
    ) -> Order:
        if limit is None:
            return sizing.market_order(self.trader.venue, market_id, side, token, size, waits)
        return Order(DESK, market_id, side, token, size, limit)

    def _place(
        self,
        market_id: str,
        side: Side,
        limit: float | None,
        size: Callable[[Micros | None, bool], Order],
    ) -> None:
        try:
            order, stake = self._leg(market_id, side, limit, size)
            if self.basket is not None:
                self.basket.append((order, stake))
                return
            (order,), fills = self._numbered([order]), len(self.trader.fills)
            self.trader.submit(order)
        except OrderRefused as refusal:
            if self.basket is None:
                self.trader.reasons.refusals[str(refusal)] += 1
            else:
                self.basket.append(refusal)
            return
        self._note(order, stake)
        filled = sum(fill.shares for fill in self.trader.fills[fills:])
        at_once = self.trader.venue.quote(market_id).known_at >= order.evidence_at
        if at_once and filled < order.shares and not order.may_rest:
            self.trader.reasons.limits["the depth" if limit is None else "its limit price"] += 1

    def _leg(
        self,
        market_id: str,
        side: Side,
        limit: float | None,
        size: Callable[[Micros | None, bool], Order],
    ) -> Leg:
        trader, venue = self.trader, self.trader.venue
        slot = trader.tape.slots[market_id]
        if not trader.tape.trading[slot]:
            raise OrderRefused("the market is not open")
        if trader.warm_up:
            raise OrderRefused("the run is warming up")
        price = None
        if limit is not None:
            price = venue.rules(market_id).on_tick(side, micros(limit)) if 0 < limit < 1 else 0
            if not 0 < price < ONE:
                raise OrderRefused("a limit lies between 0 and 1")
        seen = self.rivals_until.get(trader.tape.markets[slot].event, 0)
        evidence_at, quote = max(trader.since + 1, self.read_until, seen), venue.quote(market_id)
        alone = self.basket is None
        label = "" if price else f"{side} at market"
        if label and alone:  # asked for again at each tick, those that wait would pile up
            venue.cancel(DESK, market_id, label)
        order = size(price, alone and quote.known_at < evidence_at)
        rests = price and alone and venue.rules(market_id).rests
        order = replace(
            order,
            evidence_at=evidence_at,
            expires_at=trader.expiry,
            kind="GTC" if rests else "FAK",
            label=label,
        )
        each = quote.offer(order.token) if side == "buy" else ONE - quote.offer(other(order.token))
        return order, order.shares * (min(each, order.limit) if side == "buy" else each) // ONE

    def _numbered(self, orders: list[Order]) -> list[Order]:
        """An order joins its market's forecast of this tick, or else is a decision of its own."""
        numbered, last, joined = [], self.trader.decided, set()
        for order in orders:
            place = None if order.market_id in joined else self.noted.get(order.market_id)
            if place is not None and self.trader.decisions[place].order is None:
                joined.add(order.market_id)
                numbered.append(
                    replace(order, decision_id=self.trader.decisions[place].decision_id)
                )
            else:
                numbered.append(replace(order, decision_id=(last := last + 1)))
        return numbered

    def _note(self, order: Order, stake: Micros) -> None:
        trader, market_id = self.trader, order.market_id
        if (order.decision_id or 0) > trader.decided:
            self.noted.setdefault(market_id, len(trader.decisions))
            trader.note(trader.next_id(), market_id, None, order, stake)
        else:
            place, action = self.noted[market_id], f"{order.side}_{order.token}"
            trader.decisions[place] = trader.decisions[place]._replace(
                action=action, stake=stake, order=order
            )


def _size(amount: float | None) -> Micros:
    if amount is None or not math.isfinite(amount) or amount <= 0:
        raise OrderRefused("its size is not a number above zero")
    return micros(min(float(amount), LARGEST))
