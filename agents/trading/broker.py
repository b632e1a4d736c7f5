"""Answers a strategy's `ctx`: what it is shown of the past, and the state that it keeps."""

import pickle
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import cloudpickle
import numpy as np

from swarmdesk.agents.trading.news import News
from swarmdesk.agents.trading.ordering import OrderEntry
from swarmdesk.agents.trading.trader import Trader
from swarmdesk.agents.trading.views import DeskView, MarketFacts, PositionView, PostView, SignalView
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, to_datetime
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, units
from swarmdesk.market.quotes import Column
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.tape import with_room


class _StatePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def persistent_id(self, obj: object) -> str | None:
        return obj.market_id if isinstance(obj, MarketFacts) else None


@dataclass
class Broker:
    key: str
    trader: Trader
    orders: OrderEntry
    venue_settings: VenueSettings
    feed_settings: FeedSettings
    news: News = field(default_factory=News)
    events: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    views: Column = field(default_factory=lambda: np.zeros(0, object))  # by slot
    state: dict[Any, Any] = field(default_factory=dict)
    # The rest lasts for one call.
    desk: Callable[[str], DeskView] | None = None
    shown_fills: int = 0

    def open_market(self, view: MarketFacts, listed_at: Time) -> None:
        self.views = with_room(self.views, view._slot + 1)
        self.views[view._slot] = view
        self.events[self.trader.tape.markets[view._slot].event].append(view._slot)
        self.news.listed_at[view.market_id] = listed_at

    def settle(self, market: Market) -> None:
        slot = self.trader.tape.slots[market.market_id]
        self.views[slot].position = None
        self.events[market.event].remove(slot)
        self.news.forget(market.market_id)

    def show(self, moved: Column) -> None:
        """Bring the markets' plain attributes up to date."""
        prices = (self.trader.tape.price[moved] / ONE).tolist()
        for view, price in zip(self.views[moved].tolist(), prices, strict=True):
            view.price = price
        self.orders.begin_call()
        self.shown_fills = 0
        self.show_fills()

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
        self.orders.rivals_until[event] = int(self.trader.tape.time[slots].max(initial=0))
        return slots

    def posts(self, slot: int) -> tuple[PostView, ...]:
        posts = self.news.about(self.trader.tape.markets[slot], self.feed_settings.min_similarity)
        recorded = (post.known_at for post in reversed(posts) if post.origin == "recorded")
        self.orders.read_until = max(self.orders.read_until, next(recorded, 0))
        return tuple(
            PostView(to_datetime(p.known_at), p.platform, p.author, p.text, p.community, p.likes)
            for p in posts
        )

    def signals(self, slot: int) -> tuple[SignalView, ...]:
        signals = self.news.signals.get(self.trader.tape.markets[slot].market_id, ())
        self.orders.read_until = max(
            [self.orders.read_until, *(signal.known_at for signal in signals)]
        )
        return tuple(SignalView(to_datetime(s.known_at), s.name, s.probability) for s in signals)

    def ask_the_desk(self, market: MarketFacts | str) -> DeskView:
        if self.desk is None:
            raise InputError("To call ctx.desk in this way, set strategy.desk=true.")
        market_id, before = self.orders.id_of(market), len(self.trader.decisions)
        if not self.trader.tape.trading[self.trader.tape.slots[market_id]]:
            raise ValueError(f"the market {market_id!r} no longer trades")
        view = self.desk(market_id)
        if len(self.trader.decisions) > before:
            self.orders.noted[market_id] = before
        return view

    def dump_state(self) -> bytes:
        if not self.state:
            return b""
        try:
            _StatePickler(file := BytesIO()).dump(self.state)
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

    def show_fills(self) -> None:
        for fill in self.trader.fills[self.shown_fills :]:
            self.show_position(fill.market_id)
        self.shown_fills = len(self.trader.fills)
