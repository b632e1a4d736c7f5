"""A market's past prices, each dated by when it was quoted."""

from dataclasses import dataclass
from itertools import dropwhile
from operator import attrgetter

from swarmdesk.core.times import DAY, HOUR, Time
from swarmdesk.market.markets import Quote
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.polymarket.client import Client, Query
from swarmdesk.market.polymarket.listings import Listing
from swarmdesk.market.polymarket.replies import HistoryPage, OlderHistory, Point

WIDTHS = {"12h": 12 * HOUR, "3h": 3 * HOUR, "30m": 1_800, "5m": 300, "1m": 60}
KEPT_FOR = {1_800: 90 * DAY, 300: 60 * DAY, 60: 7 * DAY}  # wider buckets are kept for good
WINDOW = 15 * DAY
PAGE = 10_000
PATH = "/v2/prices-history"
_TIME = attrgetter("timestamp")


@dataclass(frozen=True)
class History:
    quotes: list[Quote]
    closed_at: Time | None  # both are None while it is open
    resolved_at: Time | None


def read_history(client: Client, listing: Listing, width: int, now: Time) -> History:
    buckets, last_tick = _whole_life(client, listing, width) if listing.token_id else ([], None)
    closed_at = resolved_at = None
    if listing.closed:
        known = [time for time in (listing.closed_at, listing.decided_at) if time is not None]
        if last_tick and micros(last_tick.price or 0) in (0, ONE, listing.payout):
            known.append(last_tick.timestamp)
        # Without a date, all that is sure is that it has ended by now.
        closed_at = min(now, *known) if known else now
        resolved_at = min(now, max(known, default=now)) if listing.payout is not None else None
    end = now if closed_at is None else closed_at
    if width in KEPT_FOR and buckets:
        # An expired width gives an empty page, so the coarse prices stay for the time before.
        since = max(now - KEPT_FOR[width], buckets[0].timestamp, 1)
        if fine := _windows(client, listing, width, since, end):
            buckets = [each for each in buckets if each.timestamp < fine[0].timestamp] + fine
    # A bucket is stamped at its start, and holds the price then. That is only inferred for wide
    # ones, so none is kept that reaches past the close. No order can be priced at 0 or 1.
    prices = {
        each.timestamp: micros(each.price)
        for each in buckets
        if each.price and each.price < 1 and each.timestamp + each.resolution_seconds <= end
    }
    quotes = [Quote(listing.market.market_id, *each) for each in prices.items()]
    return History(without_placeholders(quotes), closed_at, resolved_at)


def without_placeholders(quotes: list[Quote]) -> list[Quote]:
    """Until its book has orders, a market shows 0.5."""
    return list(dropwhile(lambda quote: quote.price == ONE // 2, quotes))


def _whole_life(client: Client, listing: Listing, width: int) -> tuple[list[Point], Point | None]:
    """Coarse buckets, and the last point of no width: the payout, or else the latest tick."""
    token, coarse = listing.token_id, max(width, WIDTHS["3h"])
    points = _points(client, {"token_id": token, "interval": "max", "bucket_seconds": coarse})
    if points is None:
        query: Query = {"market": token, "interval": "max", "fidelity": coarse // 60}
        older = client.get("clob", "/prices-history", OlderHistory, query) or OlderHistory()
        points = [  # each is a sample of one second, but for a payout
            Point(timestamp=each.t, price=each.p, resolution_seconds=int(each.p not in (0, 1)))
            for each in older.history
        ]
    ticks = [each for each in points if not each.resolution_seconds and each.price is not None]
    return _buckets(points), max(ticks, key=_TIME, default=None)


def _windows(client: Client, listing: Listing, width: int, since: Time, end: Time) -> list[Point]:
    points: list[Point] = []
    for start in range(since, end, WINDOW):
        window = {"start": start, "end": min(end, start + WINDOW), "bucket_seconds": width}
        points += _points(client, {"token_id": listing.token_id, **window}) or []
    return _buckets(points)


def _buckets(points: list[Point]) -> list[Point]:
    """A resolved market's payout ends every window that is asked for, as a point of no width."""
    return sorted((each for each in points if each.resolution_seconds), key=_TIME)


def _points(client: Client, query: Query) -> list[Point] | None:
    """None is a 404."""
    pages = list(client.pages("data", PATH, HistoryPage, {**query, "limit": PAGE}, "cursor"))
    return [point for page in pages for point in page.data] if pages else None
