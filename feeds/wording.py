"""The text of the Polymarket feed's posts."""

from swarmdesk.core.odds import cents
from swarmdesk.market.markets import Resolution
from swarmdesk.market.money import ONE, units
from swarmdesk.market.orders import Fill
from swarmdesk.market.trades import Trade


def price_move(question: str, before: float, after: float) -> str:
    verb = "jumps" if after > before else "drops"
    return f"“{question}” {verb} from {cents(before)}. YES is at {cents(after)}."


def large_trade(question: str, fill: Fill, price: float) -> str:
    verb = "bought" if fill.side == "buy" else "sold"
    trade = f"${units(fill.cash):,.0f} of {fill.token.upper()} {verb}"
    return f"Large trade on “{question}”: {trade}. YES is at {cents(price)}."


def bet(trade: Trade) -> str:
    return f"bet ${trade.stake:,.0f} on {'YES' if trade.buy else 'NO'}."


def public_trade(question: str, trade: Trade) -> str:
    who = f"wallet {trade.wallet}" if trade.wallet else "a taker"
    return f"Large trade on “{question}” at {cents(units(trade.price))}: {who} {bet(trade)}"


def outcome(question: str, resolution: Resolution) -> str:
    if resolution.void:
        return f"“{question}” was declared void."
    return f"“{question}” resolved {ruling(units(resolution.payout))}."


def ruling(payout: float) -> str:
    named = {ONE: "YES", 0: "NO", ONE // 2: "50/50"}
    return named.get(round(payout * ONE), f"at {cents(payout)}")
