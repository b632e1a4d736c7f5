"""What a run had to assume because its data did not say."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel

from swarmdesk.engine.analysis.history import History
from swarmdesk.market.events import BY_WORDING
from swarmdesk.market.fees import fee_schedule
from swarmdesk.market.money import units
from swarmdesk.market.quotes import MISSING


class AssumedFees(BaseModel, frozen=True):
    markets: int  # those without a rate of their own
    source: Literal["setting", "date"]  # `venue.fee_rate`, or Polymarket's rates at the time
    lowest_rate: float
    highest_rate: float


class AssumedSpread(BaseModel, frozen=True):
    quotes: int  # those without a bid or an ask
    spread: float  # at 50¢


class AssumedDepth(BaseModel, frozen=True):
    depth: float
    impact: float


class Assumptions(BaseModel, frozen=True):
    fees: AssumedFees | None
    spread: AssumedSpread | None
    depth: AssumedDepth | None
    grouped_by_wording: int  # markets


def assumptions(history: History) -> Assumptions:
    venue, markets = history.settings.venue, history.markets.values()
    spread = depth = None
    if history.run.world == "recorded":  # a live run trades only against books
        quotes = history.prices
        bare = len(quotes)
        if quotes.bid is not None and quotes.ask is not None:
            bare = int(((quotes.bid == MISSING) | (quotes.ask == MISSING)).sum())
        if bare:
            spread = AssumedSpread(quotes=bare, spread=venue.spread)
        if quotes.book is None or not quotes.book.all():
            depth = AssumedDepth(depth=venue.depth, impact=venue.impact)
    guessed = Counter(each.event_id for each in markets if each.event_id.startswith(BY_WORDING))
    grouped = sum(size for size in guessed.values() if size > 1)
    return Assumptions(fees=_fees(history), spread=spread, depth=depth, grouped_by_wording=grouped)


def _fees(history: History) -> AssumedFees | None:
    setting = history.settings.venue.fee_rate
    unrated = {name: each for name, each in history.markets.items() if each.fee_rate is None}
    # An assumed rate goes by category and date alone, so one market speaks for each pair.
    cases = {
        (market.category, decision.time): market
        for decision in history.decisions
        if (market := unrated.get(decision.market_id))
    }
    rates = [fee_schedule(market, time, setting).rate for (_, time), market in cases.items()]
    if not rates:
        return None
    return AssumedFees(
        markets=len(unrated),
        source="date" if setting is None else "setting",
        lowest_rate=units(min(rates)),
        highest_rate=units(max(rates)),
    )
