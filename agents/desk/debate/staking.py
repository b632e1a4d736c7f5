"""What a forecast is worth betting on. A prior may move a forecast; only a record earns a stake."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import copysign, sqrt

from swarmdesk.agents.desk.debate.inputs import inputs_of
from swarmdesk.agents.desk.debate.manager import Verdict
from swarmdesk.agents.desk.debate.theses import shift_of
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.settings import DeskSettings
from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.agents.trading.execution import choose_bet
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.core.odds import clip, shifted
from swarmdesk.market.markets import Market
from swarmdesk.market.money import Micros
from swarmdesk.market.orders import Token
from swarmdesk.market.venue import Venue, worst_cost
from swarmdesk.memory.recall import Recall

UNPROVEN_BETS = 4  # the budget is shared by at least this many markets


def bet_on(
    brief: Brief, verdict: Verdict, recall: Recall, venue: Venue, settings: DeskSettings
) -> Bet:
    """At the cautious side of the edge's posterior. If no edge is left there, it is unproven."""
    hoped = choose_bet(verdict.probability, brief.market_id, venue, settings)
    if not hoped.clears(settings.min_edge):
        return hoped
    mean, variance = recall.proven(inputs_of(brief, verdict))
    if brief.precedent and brief.precedent.estimate.mean:
        mean += verdict.from_lessons
        variance += brief.precedent.estimate.deviation**2
    shift = shift_of(verdict.turn, brief)
    sure = clip(copysign(1, shift) * mean - settings.caution * sqrt(variance), 0.0, abs(shift))
    bet = choose_bet(shifted(brief.price, copysign(sure, shift)), brief.market_id, venue, settings)
    return bet if sure and bet.clears(settings.min_edge) else replace(hoped, proven=False)


def unproven_room(
    market_id: str, unproven: Iterable[str], account: Account, venue: Venue, share: float
) -> Micros:
    """What is left of the budget for this market. The fall from peak equity counts against it, so
    unproven bets cannot take the desk further down than that share."""
    costs = {
        each: position.cost if (position := account.positions.get(each)) else 0 for each in unproven
    }
    for order in venue.waiting(DESK):
        if order.side == "buy" and order.market_id in costs:
            costs[order.market_id] += worst_cost(order, venue.fees(order.market_id))
    budget, here = share * account.equity, account.positions.get(market_id)
    left = budget - (account.peak - account.equity + account.just_lost) - sum(costs.values())
    return max(0, int(min(left, budget / UNPROVEN_BETS - (here.cost if here else 0))))


def held_already(
    market: Market, token: Token, prices: Mapping[str, float], correlation: float, venue: Venue
) -> float:
    """How many of these shares the bets on the event's other markets amount to. `prices` has all of
    its open markets. Only rivals for one outcome have a known covariance."""
    net = {each: _net_yes(each, venue) for each in prices if each != market.market_id}
    for order in venue.waiting(DESK):
        if order.side == "buy" and order.market_id in net:
            net[order.market_id] += order.shares if order.token == "yes" else -order.shares
    price = clip(prices[market.market_id], 0.001, 0.999)
    variance = price * (1 - price)
    covariance = sum(
        shares * -price * prices[each]
        if market.exclusive
        else shares * correlation * sqrt(variance * prices[each] * (1 - prices[each]))
        for each, shares in net.items()
    )
    return max(0.0, (covariance if token == "yes" else -covariance) / variance)


def _net_yes(market_id: str, venue: Venue) -> Micros:
    holding = venue.ledger.holding(DESK, market_id)
    return holding.yes - holding.no
