"""Answers a strategy's `ctx`: shows it the past, and turns what it asks for into orders."""

import math
import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import repeat
from typing import Any

import cloudpickle
import numpy as np

from swarmdesk.agents.trading import sizing
from swarmdesk.agents.trading.account import DESK
from swarmdesk.agents.trading.context import (
    BROKERS,
    Context,
    DeskView,
    MarketView,
    PositionView,
    PostView,
    SignalView,
)
from swarmdesk.agents.trading.news import News
from swarmdesk.agents.trading.trader import Trader
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, to_datetime
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, micros, units
from swarmdesk.market.orders import Order, OrderRefused, Side, Token, other
from swarmdesk.market.quotes import Column
from swarmdesk.market.rules import LOT
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.tape import with_room

LARGEST = 1e12  # dollars or shares in one order

Leg = tuple[Order, Micros]  # with its stake


@dataclass
class Broker:
    key: str
    trader: Trader
    venue_settings: VenueSettings
    feed_settings: FeedSettings
    news: News = field(default_factory=News)
    events: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    views: Column = field(default_factory=lambda: np.zeros(0, object))  # by slot
    state: dict[Any, Any] = field(default_factory=dict)
    read_until: Time = 0  # the newest recorded post or signal that it has looked at
    # The rest lasts for one call.
    desk: Callable[[str], DeskView] | None = None
    noted: dict[str, int] = field(default_factory=dict)  # by market: its decision with no order yet
    rivals_until: dict[str, Time] = field(default_factory=dict)  # by event: the newest quote seen
    basket: list[Leg | OrderRefused] | None = None
    shown_fills: int = 0

    def open_market(self, market: Market, listed_at: Time) -> None:
        slot = self.trader.tape.slots[market.market_id]
        self.views = with_room(self.views, slot + 1)
        self.views[slot] = MarketView(self.key, slot, market, self.trader.tape.price[slot] / ONE)
        self.events[market.event].append(slot)
        self.news.listed_at[market.market_id] = listed_at

    def settle(self, market: Market) -> None:
        slot = self.trader.tape.slots[market.market_id]
        self.views[slot].position = None
        self.events[market.event].remove(slot)
        self.news.forget(market.market_id)

    def show(self, moved: Column) -> None:
        """Bring the markets' plain attributes up to date."""
        prices = (self.trader.tape.price[moved] / ONE).tolist()
        deque(map(setattr, self.views[moved].tolist(), repeat("price"), prices), 0)
        self.noted, self.rivals_until, self.basket, self.shown_fills = {}, {}, None, 0
        self._show_fills()

    def call(self, strategy: Callable[..., object], params: Mapping[str, object]) -> None:
        BROKERS[self.key] = self
        try:
            strategy(Context(self.key), **params)
        finally:
            del BROKERS[self.key]
            self.desk = None

    def sides(self, slot: int) -> tuple[float, float]:
        quote = self.trader.tape.quote(slot, self.venue_settings.spread)
        return (ONE - quote.offer("no")) / ONE, quote.offer("yes") / ONE

    def all_sides(self, slots: Column) -> tuple[Column, Column]:
        bids, asks = self.trader.tape.sides(slots, self.venue_settings.spread)
        return bids / ONE, asks / ONE

    def siblings(self, slot: int) -> Column:
        event = self.trader.tape.markets[slot].event
        slots = np.array(self.events[event], np.intp)
        slots = slots[self.trader.tape.trading[slots]]
        self.rivals_until[event] = int(self.trader.tape.time[slots].max(initial=0))
        return slots

    def posts(self, slot: int) -> tuple[PostView, ...]:
        posts = self.news.about(self.trader.tape.markets[slot], self.feed_settings.min_similarity)
        recorded = (post.known_at for post in reversed(posts) if post.origin == "recorded")
        self.read_until = max(self.read_until, next(recorded, 0))
        return tuple(
            PostView(to_datetime(p.known_at), p.platform, p.author, p.text, p.community, p.likes)
            for p in posts
        )

    def signals(self, slot: int) -> tuple[SignalView, ...]:
        signals = self.news.signals.get(self.trader.tape.markets[slot].market_id, ())
        self.read_until = max([self.read_until, *(signal.known_at for signal in signals)])
        return tuple(SignalView(to_datetime(s.known_at), s.name, s.probability) for s in signals)

    def forecast(self, market: MarketView | str, probability: float) -> None:
        market_id, trader = self._id_of(market), self.trader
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

    def ask_the_desk(self, market: MarketView | str) -> DeskView:
        if self.desk is None:
            raise InputError("To call ctx.desk in this way, set strategy.desk=true.")
        market_id, before = self._id_of(market), len(self.trader.decisions)
        if not self.trader.tape.trading[self.trader.tape.slots[market_id]]:
            raise ValueError(f"the market {market_id!r} no longer trades")
        view = self.desk(market_id)
        if len(self.trader.decisions) > before:
            self.noted[market_id] = before
        return view

    def buy(
        self,
        market: MarketView | str,
        token: str,
        dollars: float | None,
        shares: float | None,
        limit: float | None,
    ) -> None:
        market_id, venue = self._id_of(market), self.trader.venue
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

    def sell(self, market: MarketView | str, shares: float | None, limit: float | None) -> None:
        market_id, lot = self._id_of(market), self.trader.venue.rules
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

    def cancel(self, market: MarketView | str) -> None:
        self.trader.cancel(self._id_of(market))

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
        self._show_fills()

    def dump_state(self) -> bytes:
        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, obj: object) -> str | None:
                return obj.market_id if isinstance(obj, MarketView) else None

        if not self.state:
            return b""
        try:
            Pickler(file := BytesIO()).dump(self.state)
        except (pickle.PicklingError, TypeError, RecursionError) as error:
            raise InputError(f"ctx.state holds what cannot be saved: {error}.") from error
        return file.getvalue()

    def load_state(self, saved: bytes) -> None:
        tape, views = self.trader.tape, self.views

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, pid: str) -> object:
                return views[tape.slots[pid]] if pid in tape.slots else pid

        self.state = Unpickler(BytesIO(saved)).load() if saved else {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"state": self.dump_state()}  # it may hold a user's own classes

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self.load_state(state["state"])

    def show_position(self, market_id: str) -> None:
        position, shown = self.trader.account.positions.get(market_id), None
        if position and position.lots:
            token, lot = max(position.lots.items(), key=lambda each: each[1].shares)
            shown = PositionView(token, units(lot.shares), lot.paid / lot.shares)
        self.views[self.trader.tape.slots[market_id]].position = shown

    def _show_fills(self) -> None:
        for fill in self.trader.fills[self.shown_fills :]:
            self.show_position(fill.market_id)
        self.shown_fills = len(self.trader.fills)

    def _id_of(self, market: object) -> str:
        if isinstance(market, MarketView):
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
        self._show_fills()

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
