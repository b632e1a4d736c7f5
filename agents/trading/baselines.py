"""Simple strategies that any other has to beat. They keep to the desk's limits and its Kelly."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from swarmdesk.agents.trading.account import DESK
from swarmdesk.agents.trading.context import Context, Markets, broker_of
from swarmdesk.agents.trading.execution import Route, take
from swarmdesk.agents.trading.kelly import best_bet
from swarmdesk.agents.trading.limits import room
from swarmdesk.agents.trading.trader import Trader
from swarmdesk.core.odds import clip, logit, shifted
from swarmdesk.core.streams import key
from swarmdesk.core.times import Time
from swarmdesk.market.money import ONE, Micros, micros
from swarmdesk.market.orders import Order, OrderRefused, Token, other
from swarmdesk.market.venue import shares_within

SHARPENING = 1.2  # times the price's log-odds
FOLLOW_THROUGH = 0.5  # of the last move, in log-odds
LARGEST_MOVE = 2.0  # a price that touches 0 or 1 has all but endless log-odds
FLAT_PAYOUT = 0.02  # of the bankroll: what a bet without a forecast pays if it wins
FLAT_SLIPPAGE = 50_000  # how far past the best offer it will go

View = tuple[float, Time]  # a probability, and the newest recorded evidence behind it


def cash(ctx: Context) -> None:
    """Hold cash."""


def random(ctx: Context, seed: int, always: Token | None = None) -> None:
    """The coin picks the side but never the size, so on average it loses just its costs."""
    for market_id in _not_held(ctx):
        heads = key(seed, "baseline.random", market_id) % 2
        _bet_flat(
            broker_of(ctx).trader, market_id, always or ("yes" if heads else "no"), either_way=True
        )


def favourite(ctx: Context) -> None:
    trader = broker_of(ctx).trader
    for market_id in _not_held(ctx):
        if (price := trader.venue.quote(market_id).price) != ONE // 2:
            _bet_flat(trader, market_id, "yes" if price > ONE // 2 else "no", either_way=False)


def sharpen(ctx: Context) -> None:
    prices = ctx.markets.price.tolist()
    _follow(ctx, [(shifted(price, (SHARPENING - 1) * logit(price)), 0) for price in prices])


def momentum(ctx: Context) -> None:
    views: list[View | None] = []
    for market in ctx.markets:
        move = logit(market.price) - logit(market.history[-2:].item(0))
        step = FOLLOW_THROUGH * clip(move, -LARGEST_MOVE, LARGEST_MOVE)
        views.append((shifted(market.price, step), 0))
    _follow(ctx, views)


def crowd(ctx: Context, beliefs: Mapping[tuple[str, Time], View]) -> None:
    now = broker_of(ctx).trader.now
    _follow(ctx, [beliefs.get((market.market_id, now)) for market in ctx.markets])


def signal(ctx: Context, name: str) -> None:
    known, views = broker_of(ctx).news.signals, list[View | None]()
    for market in ctx.markets:
        values = (each for each in reversed(known.get(market.market_id, ())) if each.name == name)
        views.append(next(((each.probability, each.known_at) for each in values), None))
    _follow(ctx, views)


def _is_full(trader: Trader) -> bool:
    """Nothing can be bought, and no order waits, so no market need be looked at."""
    account, desk = trader.account, trader.settings
    left = desk.limits.total * account.equity - account.invested
    full = account.drawdown >= desk.limits.drawdown or left < desk.min_stake * ONE
    return full and not trader.venue.waiting(DESK)


def _not_held(ctx: Context) -> list[str]:
    trader = broker_of(ctx).trader
    idle = trader.warm_up or _is_full(trader)
    return [] if idle else sorted(each.market_id for each in ctx.markets if not each.position)


def _follow(ctx: Context, views: list[View] | list[View | None]) -> None:
    """Forecast each fresh market for which there is a view, and trade on it."""
    markets, trader = ctx.markets, broker_of(ctx).trader
    acts, selling = [], False
    for market, view, edge in zip(markets, views, _edges(markets, views), strict=True):
        if view:
            trader.note(trader.next_id(), market.market_id, view[0])
            held = market.position and (market.position.token == "yes") != (view[0] > market.price)
            if edge >= trader.settings.min_edge or (held and edge > 0):
                acts.append((market.market_id, *view))
                selling |= bool(held)
    if not selling and _is_full(trader):
        return
    for act in () if trader.warm_up else sorted(acts):
        _act_on(trader, *act)


def _edges(markets: Markets, views: list[View] | list[View | None]) -> list[float]:
    """Before the fee."""
    stated = np.array([view[0] if view else np.nan for view in views])
    return list(np.maximum(stated - markets.ask, markets.bid - stated).tolist())


def _act_on(trader: Trader, market_id: str, probability: float, evidence_at: Time) -> None:
    """Stake the desk's usual fraction of Kelly, or sell what the forecast has turned on."""
    venue, desk = trader.venue, trader.settings
    bet = best_bet(probability, venue.quote(market_id), venue.fees(market_id))
    held, wrong = venue.ledger.holding(DESK, market_id), other(bet.token)
    trader.cancel(market_id)
    if bet.edge > 0 and held.of(wrong):
        route = take(market_id, "sell", wrong, 1 - bet.chance, venue)
        order = route.order(route.depth * desk.limits.depth)
        if order.shares >= held.of(wrong):
            _send(trader, replace(order, shares=held.of(wrong)), evidence_at)
        elif order.shares * (1 - bet.cost) >= micros(desk.min_stake):
            _send(trader, order, evidence_at)
    elif bet.clears(desk.min_edge):
        wanted = desk.kelly * bet.kelly * trader.account.equity / bet.cost - held.of(bet.token)
        if wanted * bet.cost >= desk.min_stake * ONE and _room(trader, market_id):
            route = take(market_id, "buy", bet.token, bet.chance - desk.min_edge / 2, venue)
            order = route.order(_allowed(trader, route, wanted))
            if order.shares * bet.cost >= desk.min_stake * ONE:
                _send(trader, order, evidence_at)


def _bet_flat(trader: Trader, market_id: str, token: Token, either_way: bool) -> None:
    """Buy once and hold. `either_way`: only as many shares as it could buy of each token."""
    venue, desk, quote = trader.venue, trader.settings, trader.venue.quote(market_id)
    tokens = (token, other(token)) if either_way else (token,)
    shares, cheapest = FLAT_PAYOUT * micros(desk.bankroll), min(map(quote.offer, tokens))
    if shares * cheapest < desk.min_stake * ONE * ONE or not _room(trader, market_id):
        return
    routes = []
    for each in tokens:
        limit = venue.rules(market_id).on_tick(
            "buy", min(quote.offer(each) + FLAT_SLIPPAGE, ONE - 1)
        )
        depth = venue.depth(market_id, "buy", each, limit)
        routes.append(Route(market_id, "buy", each, limit, depth, resting=False))
        shares = _allowed(trader, routes[-1], shares)
    if (order := routes[0].order(shares)).shares * cheapest >= desk.min_stake * ONE * ONE:
        _send(trader, order, 0)


def _room(trader: Trader, market_id: str) -> Micros:
    """None is left once it is under the smallest stake."""
    venue = trader.venue
    left, _ = room(venue.markets[market_id], trader.account, venue, trader.settings.limits)
    return left if left >= trader.settings.min_stake * ONE else 0


def _allowed(trader: Trader, route: Route, wanted: float) -> float:
    fees = trader.venue.fees(route.market_id)
    most = shares_within(_room(trader, route.market_id), route.order(ONE), fees)
    return min(wanted, most, route.depth * trader.settings.limits.depth)


def _send(trader: Trader, order: Order, evidence_at: Time) -> None:
    with suppress(OrderRefused):  # too small for the venue
        trader.submit(replace(order, evidence_at=evidence_at, expires_at=trader.expiry))
