"""A market's past prices, each dated by when it could first have been known."""

from dataclasses import dataclass
from itertools import dropwhile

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


@dataclass(frozen=True)
class History:
    quotes: list[Quote]
    closed_at: Time | None  # both are None while it is open
    resolved_at: Time | None


def read_history(client: Client, listing: Listing, width: int, now: Time) -> History:
    points = _points(client, listing, width, now) if listing.token_id else []
    closed_at = resolved_at = None
    if listing.closed:
        known = [time for time in (listing.closed_at, listing.decided_at) if time is not None]
        # The latest real tick has no width either, so the price must be the payout too.
        last, payouts = points[-1] if points else None, (0, ONE, listing.payout)
        if last and not last.resolution_seconds and micros(last.price or 0) in payouts:
            known.append(points.pop().timestamp)
        # Without a date, all that is sure is that it has ended by now.
        closed_at = min(now, *known) if known else now
        resolved_at = min(now, max(known, default=now)) if listing.payout is not None else None
    # A bucket is stamped at its start, and holds prices up to its end.
    prices = {each.timestamp + each.resolution_seconds: micros(each.price or 0) for each in points}
    end = now + 1 if closed_at is None else closed_at
    quotes = [
        Quote(listing.market.market_id, time, price)
        for time, price in sorted(prices.items())
        if time < end
    ]
    return History(without_placeholders(quotes), closed_at, resolved_at)


def without_placeholders(quotes: list[Quote]) -> list[Quote]:
    """Until its book has orders, a market shows 0.5."""
    return list(dropwhile(lambda quote: quote.price == ONE // 2, quotes))


def _points(client: Client, listing: Listing, width: int, now: Time) -> list[Point]:
    token, coarse = listing.token_id, max(width, WIDTHS["3h"])
    points = _pages(client, {"token_id": token, "interval": "max", "bucket_seconds": coarse})
    if points is None:
        query: Query = {"market": token, "interval": "max", "fidelity": coarse // 60}
        older = client.get("clob", "/prices-history", OlderHistory, query) or OlderHistory()
        points = [Point(timestamp=each.t, price=each.p) for each in older.history]
    elif width in KEPT_FOR and points:
        # An expired width gives an empty page, so the coarse prices stay for the time before.
        fine: list[Point] = []
        end = min(now, listing.closed_at or now)
        for start in range(max(now - KEPT_FOR[width], points[0].timestamp, 1), end, WINDOW):
            window = {"start": start, "end": min(end, start + WINDOW), "bucket_seconds": width}
            fine += _pages(client, {"token_id": token, **window}) or []
        since = fine[0].timestamp if fine else now
        points = fine + [
            each
            for each in points
            if each.timestamp + each.resolution_seconds <= since or not each.resolution_seconds
        ]
    return sorted((each for each in points if each.price is not None), key=_order)


def _order(point: Point) -> tuple[Time, bool]:
    return point.timestamp, not point.resolution_seconds


def _pages(client: Client, query: Query) -> list[Point] | None:
    points: list[Point] = []
    cursor, followed = None, set()
    while page := client.get("data", PATH, HistoryPage, {**query, "limit": PAGE, "cursor": cursor}):
        points += page.data
        if not page.pagination.has_more:
            return points
        if not (cursor := page.pagination.next_cursor) or cursor in followed:
            break
        followed.add(cursor)
    if page or cursor:
        raise client.down("data", PATH, "it has more of a history, and gives no way to reach it")
    return None
