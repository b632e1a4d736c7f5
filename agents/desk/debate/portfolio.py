"""The portfolio manager: buy, sell or hold."""

from dataclasses import dataclass, replace
from math import inf

from swarmdesk.agents.desk.debate.risk import Proposal
from swarmdesk.agents.desk.settings import DeskSettings
from swarmdesk.agents.trading.account import DESK, Account
from swarmdesk.agents.trading.execution import exit_cost, rest, take
from swarmdesk.agents.trading.limits import room
from swarmdesk.core.odds import cents
from swarmdesk.core.records import quick_init
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, micros, units
from swarmdesk.market.orders import Order, Token, other
from swarmdesk.market.venue import Venue, shares_within

UNPROVEN = "the budget for unproven edges"
LEAST_ADDITION = 0.25  # of what is held: so near its target, a position gains little by growing


@quick_init
@dataclass(frozen=True, slots=True)
class Ruling:
    text: str
    order: Order | None = None
    stake: Micros = 0  # the order's size in dollars, at the quote
    cause: str = ""
    limit: str = ""


@dataclass(frozen=True, slots=True)
class Exposure:
    """What the desk's other bets leave for this one."""

    unproven_room: Micros | None = None  # for a bet without a record
    related: float = 0.0  # the shares that its bets on the same event amount to


def rule(
    market: Market,
    proposal: Proposal,
    forecast: float,
    fraction: float,
    exposure: Exposure,
    account: Account,
    venue: Venue,
    settings: DeskSettings,
) -> Ruling:
    bet, holding = proposal.bet, venue.ledger.holding(DESK, market.market_id)
    if holding.yes or holding.no:
        token: Token = "yes" if holding.yes else "no"
        worth = forecast if holding.yes else 1 - forecast
        if sale := _sell(market.market_id, token, worth, account, venue, settings):
            return sale
        if token != bet.token:
            return Ruling(
                f"Hold. Our {token.upper()} is worth {cents(worth)}, and too little of it can be "
                "sold at a price that pays.",
                cause="no fair price to sell at",
            )
    if not bet.clears(settings.min_edge):
        return Ruling(
            f"Hold. {bet.token.upper()} costs {cents(bet.cost + bet.way_out)} to get in and out, "
            f"and is worth {cents(bet.chance)}: short of the {cents(settings.min_edge)} edge that "
            "I need.",
            cause="too little edge after costs",
        )
    if not proposal.worthwhile:
        return Ruling(
            f"Hold. {bet.token.upper()} costs {cents(bet.cost)} and may be worth "
            f"{cents(bet.chance)}, but no record shows it, and {UNPROVEN} leaves no room.",
            cause=f"{UNPROVEN} leaves no room",
            limit=UNPROVEN,
        )
    return _enter(market, proposal, fraction, exposure, account, venue, settings)


def _sell(
    market_id: str,
    token: Token,
    worth: float,
    account: Account,
    venue: Venue,
    settings: DeskSettings,
) -> Ruling | None:
    """Only where that pays: for its worth, less what it is worth to be rid of its risk."""
    held = venue.ledger.holding(DESK, market_id).of(token)
    risk = held * worth * (1 - worth) / max(1.0, 2 * settings.kelly * account.equity)
    least = worth - min(risk, exit_cost(worth, settings))
    bid = ONE - venue.quote(market_id).offer(other(token))
    if units(bid) < least:
        return None
    route = take(market_id, "sell", token, least, venue)
    shares = min(held, route.depth * settings.limits.depth)
    order = route.order(shares)
    if shares == held:  # a partial fill may have left less than a lot
        order = replace(order, shares=held)
    stake = order.shares * bid // ONE
    if not venue.rules(market_id).admit(order):
        return None
    if shares < held and stake < micros(settings.min_stake):
        return None
    text = (
        f"The edge on our {units(held):,.2f} {token.upper()} is gone: it is worth {cents(worth)}. "
        f"Sell {units(order.shares):,.2f} at no less than {cents(units(order.limit))}."
    )
    return Ruling(text, order, stake)


def _enter(
    market: Market,
    proposal: Proposal,
    fraction: float,
    exposure: Exposure,
    account: Account,
    venue: Venue,
    settings: DeskSettings,
) -> Ruling:
    market_id, bet = market.market_id, proposal.bet
    setter = "I set" if proposal.portfolio_seated else "The risk seats come to"
    text = f"{setter} {fraction:.0%} of a Kelly stake of {bet.kelly:.1%}"
    target = fraction * bet.kelly * account.equity
    held = venue.ledger.holding(DESK, market_id).of(bet.token)
    text += f": ${target / ONE:,.0f}" + (
        f", with ${units(held) * bet.cost:,.0f} held." if held else "."
    )
    if bet.resting:
        route = rest(market_id, bet.token, venue)
    else:
        worst = bet.chance - bet.way_out - settings.min_edge / 2
        route = take(market_id, "buy", bet.token, worst, venue)
    allowed, tightest = room(market, account, venue, settings.limits)
    if exposure.unproven_room is not None and exposure.unproven_room < allowed:
        allowed, tightest = exposure.unproven_room, UNPROVEN
    # Limits are held at the worst price that the order allows, not the one that it hopes for.
    most = shares_within(allowed, route.order(ONE), venue.fees(market_id))
    wanted = target / bet.cost - held
    sizes = {
        "": wanted if wanted >= LEAST_ADDITION * held else 0.0,
        "the stakes on related markets": wanted - exposure.related if exposure.related else inf,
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
