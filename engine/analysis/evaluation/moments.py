"""The desk's decision moments: what was known at each, and what the venue had on offer."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.history import History, known_by
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.liquidity import unpack_offers
from swarmdesk.market.fees import FeeSchedule, fee_schedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import ONE, Micros, units
from swarmdesk.market.orders import Token
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.market.settings import VenueSettings


class Offers(Protocol):
    """What can be bought of either token. To sell one is to buy the other."""

    def best(self, token: Token) -> Micros: ...

    def depth(self, token: Token, limit: Micros) -> Micros: ...

    def cost(self, token: Token, shares: Micros) -> Micros:
        """Before the fee, for shares within the depth."""


@dataclass(slots=True)
class ReplayOffers:
    """Asks a scratch replay venue, so that the rules are the ones that the desk met."""

    venue: ReplayVenue
    market: Market
    quote: Quote

    def best(self, token: Token) -> Micros:
        return self._listed().quote(self.market.market_id).offer(token)

    def depth(self, token: Token, limit: Micros) -> Micros:
        return self._listed().depth(self.market.market_id, "buy", token, limit)

    def cost(self, token: Token, shares: Micros) -> Micros:
        return self._listed().supply(self.market.market_id, token).cost(shares)

    def _listed(self) -> ReplayVenue:
        self.venue.list_market(self.market, self.quote)
        return self.venue


@dataclass(frozen=True, slots=True)
class Terms:
    """One chance to trade."""

    time: Time
    quote: Quote  # with its bid and ask
    fees: FeeSchedule
    offers: Offers


@dataclass(frozen=True, slots=True)
class Moment:
    market: Market
    terms: Terms
    price: float
    price_before: float  # at the quote before
    belief: float | None  # the crowd's mean
    posted_at: Time  # the newest recorded post that the crowd may have read about it


def replayed_terms(venue: ReplayVenue, market: Market, quote: Quote, now: Time) -> Terms:
    venue.list_market(market, quote)
    fees = fee_schedule(market, now, venue.settings.fee_rate)
    return Terms(now, venue.quote(market.market_id), fees, ReplayOffers(venue, market, quote))


def scratch_venue(settings: VenueSettings) -> ReplayVenue:
    return ReplayVenue(Ledger(), settings)


def read_moments(history: History) -> list[Moment]:
    run, settings = history.run, history.settings.venue
    rows = reader.rows(tables.BeliefRow, run, "market_id", "time", "mean")
    beliefs = {(row.market_id, row.time): row.mean for row in rows}
    stored = {row.decision_id: row.offers_json for row in reader.rows(tables.OffersRow, run)}
    posted: dict[str, list[Time]] = defaultdict(lambda: [0])
    for row in reader.rows(tables.PostRow, run, "market_id", "known_at", origin="recorded"):
        posted[row.market_id].append(row.known_at)

    venue, moments = scratch_venue(settings), []
    for decision_id, now, market_id, price, _ in history.decisions:
        market, quotes = history.markets[market_id], history.quotes[market_id]
        known = known_by(quotes, now)
        if history.simulated:  # the stored quote is from the tick's end, after the desk's trade
            offers = unpack_offers(stored[decision_id])
            bid, ask = ONE - offers.best("no"), offers.best("yes")
            quote = Quote(market_id, now, round(price * ONE), bid, ask)
            terms = Terms(now, quote, fee_schedule(market, now, settings.fee_rate), offers)
        else:
            terms = replayed_terms(venue, market, quotes[known - 1], now)
        before = units(quotes[known - 2].price) if known > 1 else price
        # A post that names no market may bear on any.
        newest = max(_latest(posted[market_id], now), _latest(posted[""], now))
        moments.append(Moment(market, terms, price, before, beliefs.get((market_id, now)), newest))
    return moments


def _latest(times: list[Time], now: Time) -> Time:
    return times[bisect_right(times, now, lo=1) - 1]
