"""What a strategy is handed: `ctx`, and its markets.

They hold plain values and a key, and no reference to the run. All else goes through the broker
that the key names while the strategy is being called.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, overload

from swarmdesk.agents.trading.broker import Broker
from swarmdesk.agents.trading.views import DeskView, MarketFacts, PostView, SignalView
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import to_datetime
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import ONE
from swarmdesk.market.quotes import Column


class _Brokers(dict[str, Broker]):
    def __missing__(self, key: str) -> Broker:
        raise InputError("`ctx` and its markets work only while the strategy is being called.")


BROKERS = _Brokers()


class MarketView(MarketFacts):
    __slots__ = ()

    @property
    def bid(self) -> float:
        return BROKERS[self._key].sides(self._slot)[0]

    @property
    def ask(self) -> float:
        return BROKERS[self._key].sides(self._slot)[1]

    @property
    def history(self) -> Column:
        return BROKERS[self._key].trader.tape.histories.of(self._slot)

    @property
    def siblings(self) -> "Markets":
        return Markets(self._key, BROKERS[self._key].siblings(self._slot))

    @property
    def posts(self) -> tuple[PostView, ...]:
        return BROKERS[self._key].posts(self._slot)

    @property
    def signals(self) -> tuple[SignalView, ...]:
        return BROKERS[self._key].signals(self._slot)


class Markets(Sequence[MarketView]):
    """An array of true and false, or of places, picks some of them."""

    __slots__ = ("_key", "_slots")

    def __init__(self, key: str, slots: Column) -> None:
        self._key, self._slots = key, slots.copy()

    def __len__(self) -> int:
        return len(self._slots)

    def __iter__(self) -> Iterator[MarketView]:
        views: list[MarketView] = BROKERS[self._key].views[self._slots].tolist()
        return iter(views)

    @overload
    def __getitem__(self, place: int) -> MarketView: ...
    @overload
    def __getitem__(self, place: slice | Column) -> "Markets": ...
    def __getitem__(self, place: Any) -> "MarketView | Markets":
        slots = self._slots[place]
        return Markets(self._key, slots) if slots.ndim else BROKERS[self._key].views[slots]

    def __repr__(self) -> str:
        return f"<{len(self)} markets>"

    @property
    def price(self) -> Column:
        return BROKERS[self._key].trader.tape.price[self._slots] / ONE

    @property
    def bid(self) -> Column:
        return BROKERS[self._key].all_sides(self._slots)[0]

    @property
    def ask(self) -> Column:
        return BROKERS[self._key].all_sides(self._slots)[1]


class Context:
    __slots__ = ("_key",)

    def __init__(self, key: str) -> None:
        self._key = key

    @property
    def now(self) -> datetime:
        return to_datetime(BROKERS[self._key].trader.now)

    @property
    def cash(self) -> float:
        return BROKERS[self._key].trader.cash / ONE

    @property
    def equity(self) -> float:
        trader = BROKERS[self._key].trader
        return (trader.cash + trader.valuation.total) / ONE

    @property
    def state(self) -> dict[Any, Any]:
        return BROKERS[self._key].state

    @property
    def markets(self) -> Markets:
        return Markets(self._key, BROKERS[self._key].trader.fresh)

    @property
    def open_markets(self) -> Markets:
        return Markets(self._key, BROKERS[self._key].trader.tape.trading.nonzero()[0])

    def buy(
        self,
        market: MarketView | str,
        token: str,
        *,
        dollars: float | None = None,
        shares: float | None = None,
        limit: float | None = None,
    ) -> None:
        BROKERS[self._key].orders.buy(market, token, dollars, shares, limit)
        BROKERS[self._key].show_fills()

    def sell(
        self, market: MarketView | str, *, shares: float | None = None, limit: float | None = None
    ) -> None:
        BROKERS[self._key].orders.sell(market, shares, limit)
        BROKERS[self._key].show_fills()

    def cancel(self, market: MarketView | str) -> None:
        BROKERS[self._key].orders.cancel(market)

    def together(self) -> AbstractContextManager[None]:
        return _Together(self._key)

    def forecast(self, market: MarketView | str, probability: float) -> None:
        BROKERS[self._key].orders.forecast(market, probability)

    def desk(self, market: MarketView | str) -> DeskView:
        return BROKERS[self._key].ask_the_desk(market)


class _Together(AbstractContextManager[None]):
    def __init__(self, key: str) -> None:
        self._key = key

    def __enter__(self) -> None:
        BROKERS[self._key].orders.open_basket()

    def __exit__(self, kind: object, *_: object) -> None:
        BROKERS[self._key].orders.close_basket(send=kind is None)
        BROKERS[self._key].show_fills()


def broker_of(ctx: Context) -> Broker:
    """For the built-in strategies, which size and route their own orders."""
    return BROKERS[ctx._key]


def open_market(broker: Broker, market: Market, opening: Quote) -> None:
    slot = broker.trader.tape.slots[market.market_id]
    broker.open_market(MarketView(broker.key, slot, market, opening.price / ONE), opening.known_at)


def call(broker: Broker, strategy: Callable[..., object], params: Mapping[str, object]) -> None:
    BROKERS[broker.key] = broker
    try:
        strategy(Context(broker.key), **params)
    finally:
        del BROKERS[broker.key]
        broker.desk = None
        broker.show_fills()
