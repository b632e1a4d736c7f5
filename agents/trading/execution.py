"""How an order meets the market: taking or resting, at what limit, and against what depth."""

from dataclasses import dataclass

from swarmdesk.agents.trading.account import DESK
from swarmdesk.agents.trading.kelly import Bet, best_bet
from swarmdesk.agents.trading.settings import TradingSettings
from swarmdesk.core.times import DAY
from swarmdesk.market.money import ONE, Micros, units
from swarmdesk.market.orders import Order, Side, Token, other, price_of
from swarmdesk.market.rules import LOT, SHORTEST_LIFE
from swarmdesk.market.venue import Venue

CAUTION = 2
NEARBY = 2 * ONE // 100  # a resting order is sized by the depth this close behind it


@dataclass(frozen=True, slots=True)
class Route:
    """An order that still lacks its size."""

    market_id: str
    side: Side
    token: Token
    limit: Micros
    depth: Micros
    resting: bool

    def order(self, shares: float) -> Order:
        return Order(
            DESK,
            self.market_id,
            self.side,
            self.token,
            int(shares) // LOT * LOT,
            self.limit,
            kind="GTD" if self.resting else "FAK",
            post_only=self.resting,
        )


def choose_bet(probability: float, market_id: str, venue: Venue, settings: TradingSettings) -> Bet:
    """Take while the edge pays for the spread and the fee, and rest if only they are in the way."""
    quote = venue.quote(market_id)
    way_out = exit_cost(probability, settings)
    taking = best_bet(probability, quote, venue.fees(market_id), way_out)
    if taking.clears(settings.min_edge) or not can_rest(market_id, venue, settings):
        return taking
    # A bid tends to be hit as the price falls. So the half-spread that it saves counts as no
    # edge, and it needs more of one.
    shown = units(max(1, price_of(taking.token, quote.price)))
    resting = Bet(taking.token, taking.chance, shown, True, way_out)
    return resting if resting.clears(CAUTION * settings.min_edge) else taking


def exit_cost(probability: float, settings: TradingSettings) -> float:
    return settings.exit_cost * 4 * probability * (1 - probability)


def can_rest(market_id: str, venue: Venue, settings: TradingSettings) -> bool:
    quote = venue.quote(market_id)
    has_spread = quote.offer("yes") + quote.offer("no") > ONE
    patient = settings.patience_days * DAY >= SHORTEST_LIFE
    return settings.rest_orders and patient and has_spread and venue.rules(market_id).rests


def take(market_id: str, side: Side, token: Token, worst: float, venue: Venue) -> Route:
    """Trade now, at prices that after the fee are no worse than `worst`."""
    net = max(1, min(int(worst * ONE), ONE - 1))
    fee = venue.fees(market_id).per_share(net)
    limit = max(1, net - fee) if side == "buy" else min(ONE - 1, net + fee)
    limit = venue.rules(market_id).on_tick(side, limit)
    return Route(market_id, side, token, limit, venue.depth(market_id, side, token, limit), False)


def rest(market_id: str, token: Token, venue: Venue) -> Route:
    """Join the queue at the best bid."""
    offer = venue.quote(market_id).offer(other(token))  # a bid for one token offers the other
    limit = venue.rules(market_id).on_tick("buy", ONE - offer)
    depth = venue.depth(market_id, "buy", other(token), min(offer + NEARBY, ONE - 1))
    return Route(market_id, "buy", token, limit, depth, True)
