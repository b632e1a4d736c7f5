"""The portfolio manager: buy, sell or hold."""

from dataclasses import dataclass

from swarmdesk.agents.desk.account import DESK, Account
from swarmdesk.agents.desk.limits import room
from swarmdesk.agents.desk.risk import Proposal, share_of_edge
from swarmdesk.agents.desk.settings import DeskSettings
from swarmdesk.core.odds import cents
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, micros, units
from swarmdesk.market.orders import Order, other
from swarmdesk.market.venue import Venue, worst_cost

LOT = ONE // 100  # sizes have two decimals


@dataclass(frozen=True, slots=True)
class Ruling:
    text: str
    order: Order | None = None
    stake: Micros = 0  # the order's size in dollars, at the quote


def rule(
    market: Market,
    proposal: Proposal,
    fraction: float,
    account: Account,
    venue: Venue,
    settings: DeskSettings,
) -> Ruling:
    bet = proposal.bet
    if bet.edge > 0 and venue.ledger.holding(DESK, market.market_id).of(other(bet.token)):
        return _exit(market, proposal, venue, settings)
    if not proposal.worthwhile:
        return Ruling(
            f"Hold. {bet.token.upper()} costs {cents(bet.cost)} with spread and fee, and is worth "
            f"{cents(bet.chance)}: short of the {cents(settings.min_edge)} edge that I need."
        )
    return _enter(market, proposal, fraction, account, venue, settings)


def _exit(market: Market, proposal: Proposal, venue: Venue, settings: DeskSettings) -> Ruling:
    """An edge on one token means that the other sells for more than it is worth."""
    market_id, bet = market.market_id, proposal.bet
    token, worth = other(bet.token), 1 - bet.chance
    limit = ONE - _limit(market_id, bet.chance, 0.0, venue)
    depth = int(venue.depth(market_id, "sell", token, limit) * settings.limits.depth)
    held = venue.ledger.holding(DESK, market_id).of(token)
    shares = min(held, depth // LOT * LOT)
    if shares < held and units(shares) * (1 - bet.cost) < settings.min_stake:
        return Ruling(f"Hold. I would sell our {token.upper()}, but there is too little depth.")
    text = (
        f"Sell {units(shares):,.2f} of our {units(held):,.2f} {token.upper()}: it fetches "
        f"{cents(1 - bet.cost)} after costs and is worth only {cents(worth)}."
    )
    order = Order(DESK, market_id, "sell", token, shares, limit)
    return Ruling(text, order, int(shares * (1 - bet.cost)))


def _enter(
    market: Market,
    proposal: Proposal,
    fraction: float,
    account: Account,
    venue: Venue,
    settings: DeskSettings,
) -> Ruling:
    market_id, bet = market.market_id, proposal.bet
    text = f"The risk seats average {fraction:.0%} of a Kelly stake of {bet.kelly:.1%}"
    if (lessons := proposal.lessons.get("portfolio")) and (real := share_of_edge(lessons)) < 1:
        fraction *= real
        text += f", and my lessons keep {real:.0%} of that"
    target = fraction * bet.kelly * account.equity
    held = venue.ledger.holding(DESK, market_id).of(bet.token)
    text += f": ${target / ONE:,.0f}" + (
        f", with ${units(held) * bet.cost:,.0f} held." if held else "."
    )
    limit = _limit(market_id, bet.chance, settings.min_edge / 2, venue)
    allowed, tightest = room(market, account, venue, settings.limits)
    # Limits are held at the worst price that the order allows, not the one that it hopes for.
    per_share = worst_cost(
        Order(DESK, market_id, "buy", bet.token, ONE, limit), venue.fees(market_id)
    )
    sizes = {
        "": target / bet.cost - held,
        tightest: allowed * ONE / (per_share + 10),
        "the depth": venue.depth(market_id, "buy", bet.token, limit) * settings.limits.depth,
    }
    binding = min(sizes, key=sizes.__getitem__)
    shares = int(sizes[binding]) // LOT * LOT
    stake = int(shares * bet.cost)
    if stake < micros(settings.min_stake):
        cause = f"{binding} leaves no room" if binding else "that is too little to add"
        return Ruling(f"{text} Hold: {cause}.")
    text += f" Buy {units(shares):,.2f} {bet.token.upper()} at up to {cents(units(limit))}"
    text += f", capped by {binding}." if binding else "."
    return Ruling(text, Order(DESK, market_id, "buy", bet.token, shares, limit), stake)


def _limit(market_id: str, chance: float, margin: float, venue: Venue) -> Micros:
    """The highest price that still leaves the margin after the fee."""
    worth = int((chance - margin) * ONE)
    worth = max(1, min(worth, ONE - 1))
    return max(1, worth - venue.fees(market_id).on(ONE, worth))
