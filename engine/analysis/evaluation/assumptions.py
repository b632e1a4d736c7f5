"""What a run had to assume because its data did not say."""

from collections import Counter, defaultdict
from typing import Literal

from pydantic import BaseModel

from swarmdesk.engine.analysis.history import History
from swarmdesk.market.events import BY_WORDING
from swarmdesk.market.fees import POLYMARKET, RATES, fee_schedule, venue_of
from swarmdesk.market.money import units
from swarmdesk.market.quotes import MISSING


class VenueFees(BaseModel, frozen=True):
    venue: str
    known: bool  # if not, no fee was charged
    markets: int
    lowest_rate: float
    highest_rate: float


class AssumedFees(BaseModel, frozen=True):
    markets: int  # those without a rate of their own
    # `venue.fee_rate`, Polymarket's rates at the time, or those of each market's venue
    source: Literal["setting", "date", "venue"]
    lowest_rate: float
    highest_rate: float
    venues: list[VenueFees] = []  # where the source is "venue"


class AssumedSpread(BaseModel, frozen=True):
    quotes: int  # those without a bid or an ask
    spread: float  # at 50¢
    widens: bool = False  # to the mean of the pack's real spreads, as those become known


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
            spread = AssumedSpread(
                quotes=bare, spread=venue.spread, widens=venue.spread > 0 and bare < len(quotes)
            )
        if quotes.book is None or not quotes.book.all():
            depth = AssumedDepth(depth=venue.depth, impact=venue.impact)
    guessed = Counter(each.event_id for each in markets if each.event_id.startswith(BY_WORDING))
    grouped = sum(size for size in guessed.values() if size > 1)
    return Assumptions(fees=_fees(history), spread=spread, depth=depth, grouped_by_wording=grouped)


def _fees(history: History) -> AssumedFees | None:
    setting = history.settings.venue.fee_rate
    unrated = {name: each for name, each in history.markets.items() if each.fee_rate is None}
    # An assumed rate goes by venue, category and date alone, so one market speaks for each case.
    cases = {
        (venue_of(market), market.category, decision.time): market
        for decision in history.decisions
        if (market := unrated.get(decision.market_id))
    }
    rates = defaultdict[str, set[float]](set)
    for (venue, _, time), market in cases.items():
        rates[venue].add(units(fee_schedule(market, time, setting).rate))
    if not rates:
        return None
    counts = Counter(map(venue_of, unrated.values()))
    venues = [
        VenueFees(
            venue=venue,
            known=venue in (POLYMARKET, *RATES),
            markets=counts[venue],
            lowest_rate=min(each),
            highest_rate=max(each),
        )
        for venue, each in sorted(rates.items())
    ]
    by_venue = setting is None and counts.keys() != {POLYMARKET}
    return AssumedFees(
        markets=len(unrated),
        source="venue" if by_venue else "date" if setting is None else "setting",
        lowest_rate=min(each.lowest_rate for each in venues),
        highest_rate=max(each.highest_rate for each in venues),
        venues=venues if by_venue else [],
    )
