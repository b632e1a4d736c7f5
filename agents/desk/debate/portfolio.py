"""The portfolio manager: buy, sell or hold."""

from dataclasses import dataclass, replace

from swarmdesk.agents.desk.debate.risk import Proposal, share_of_edge
from swarmdesk.agents.desk.settings import DeskSettings
from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.agents.trading.execution import can_rest, rest, take
from swarmdesk.agents.trading.kelly import Bet
from swarmdesk.agents.trading.limits import room
from swarmdesk.core.odds import cents
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, micros, units
from swarmdesk.market.orders import Order, Token, other, price_of
from swarmdesk.market.venue import Venue, shares_within


@dataclass(frozen=True, slots=True)
class Ruling:
    text: str
    order: Order | None = None
    stake: Micros = 0  # the order's size in dollars, at the quote
    cause: str = ""
    limit: str = ""


def rule(
    market: Market,
    proposal: Proposal,
    fraction: float,
    account: Account,
    venue: Venue,
    settings: DeskSettings,
) -> Ruling:
    bet, holding = proposal.bet, venue.ledger.holding(DESK, market.market_id)
    if holding.of(other(bet.token)):
        return _exit(market.market_id, other(bet.token), 1 - bet.chance, venue, settings)
    if holding.of(bet.token) and _edge_is_gone(bet, market.market_id, venue, settings):
        return _exit(market.market_id, bet.token, bet.chance, venue, settings)
    if not proposal.worthwhile:
        return Ruling(
            f"Hold. {bet.token.upper()} costs {cents(bet.cost)} with spread and fee, and is worth "
            f"{cents(bet.chance)}: short of the {cents(settings.min_edge)} edge that I need.",
            cause="too little edge after costs",
        )
    return _enter(market, proposal, fraction, account, venue, settings)


def _edge_is_gone(bet: Bet, market_id: str, venue: Venue, settings: DeskSettings) -> bool:
    price = price_of(bet.token, venue.quote(market_id).price)
    return round(_least_for(bet.chance, settings) * ONE) <= price


def _least_for(worth: float, settings: DeskSettings) -> float:
    """What the desk will take for a share, to be rid of its risk."""
    return worth - settings.exit_cost * 4 * worth * (1 - worth)


def _exit(
    market_id: str, token: Token, worth: float, venue: Venue, settings: DeskSettings
) -> Ruling:
    """The edge is gone. Sell now if that costs little, and otherwise offer the shares."""
    held, rules = venue.ledger.holding(DESK, market_id).of(token), venue.rules(market_id)
    text = (
        f"The edge on our {units(held):,.2f} {token.upper()} is gone: it is worth {cents(worth)}."
    )
    routes = [take(market_id, "sell", token, _least_for(worth, settings), venue)]
    if can_rest(market_id, venue, settings):
        routes.append(rest(market_id, "sell", token, venue))
    bid = ONE - venue.quote(market_id).offer(other(token))
    for route in routes:
        shares = min(held, route.depth * settings.limits.depth)
        order = route.order(shares)
        if shares == held:  # a partial fill may have left less than a lot
            order = replace(order, shares=held)
        stake = order.shares * (route.limit if route.resting else bid) // ONE
        if rules.admit(order) and (shares == held or stake >= micros(settings.min_stake)):
            verb, terms = ("Offer", "at") if route.resting else ("Sell", "at no less than")
            text += f" {verb} {units(order.shares):,.2f} {terms} {cents(units(order.limit))}."
            return Ruling(text, order, stake)
    return Ruling(
        f"{text} Hold: too little can be sold at a fair price.", cause="no fair price to sell at"
    )


def _enter(
    market: Market,
    proposal: Proposal,
    fraction: float,
    account: Account,
    venue: Venue,
    settings: DeskSettings,
) -> Ruling:
    market_id, bet = market.market_id, proposal.bet
    setter = "I set" if proposal.portfolio_seated else "The risk seats come to"
    text = f"{setter} {fraction:.0%} of a Kelly stake of {bet.kelly:.1%}"
    if (lessons := proposal.lessons.get("portfolio")) and (real := share_of_edge(lessons)) < 1:
        fraction *= real
        text += f", and my lessons keep {real:.0%} of that"
    target = fraction * bet.kelly * account.equity
    held = venue.ledger.holding(DESK, market_id).of(bet.token)
    text += f": ${target / ONE:,.0f}" + (
        f", with ${units(held) * bet.cost:,.0f} held." if held else "."
    )
    if bet.resting:
        route = rest(market_id, "buy", bet.token, venue)
    else:
        route = take(market_id, "buy", bet.token, bet.chance - settings.min_edge / 2, venue)
    allowed, tightest = room(market, account, venue, settings.limits)
    # Limits are held at the worst price that the order allows, not the one that it hopes for.
    most = shares_within(allowed, route.order(ONE), venue.fees(market_id))
    sizes = {
        "": target / bet.cost - held,
        tightest: most,
        "the depth": route.depth * settings.limits.depth,
    }
    binding = min(sizes, key=sizes.__getitem__)
    order = route.order(sizes[binding])
    stake = int(order.shares * bet.cost)
    if stake < micros(settings.min_stake) or not venue.rules(market_id).admit(order):
        cause = f"{binding} leaves no room" if binding else "that is too little to add"
        shared = cause if binding else "too small a stake to add"
        return Ruling(f"{text} Hold: {cause}.", cause=shared, limit=binding)
    size, limit = f"{units(order.shares):,.2f} {bet.token.upper()}", cents(units(order.limit))
    if bet.resting:
        text += f" The spread and the fee would eat the edge, so bid {limit} for {size} and wait"
    else:
        text += f" Buy {size} at up to {limit}"
    return Ruling(
        text + (f", capped by {binding}." if binding else "."), order, stake, limit=binding
    )
