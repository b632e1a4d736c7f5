"""A market's order book as a quote."""

from collections.abc import Iterable

from swarmdesk.core.times import Time
from swarmdesk.market.depth import Level, book_of, spell_side
from swarmdesk.market.markets import Quote
from swarmdesk.market.money import ONE, Micros, micros
from swarmdesk.market.polymarket.client import Client
from swarmdesk.market.polymarket.listings import Listing
from swarmdesk.market.polymarket.replies import Book, BookLevel

LEVELS_KEPT = 25  # a side
WIDE = ONE // 10  # past this spread Polymarket shows the last trade, not the midpoint


def read_quote(client: Client, listing: Listing, now: Time) -> Quote | None:
    if not listing.token_id:
        return None
    book = client.get("clob", "/book", Book, {"token_id": listing.token_id})
    return quote_of(book, listing.market.market_id, now, listing.last_trade) if book else None


def quote_of(book: Book, market_id: str, now: Time, last: Micros | None) -> Quote | None:
    """None where the book shows no price: it is empty or crossed, or is wide and never traded.

    `last` is Gamma's last trade: the book's own may be that of the other token.
    """
    # The docs and the service disagree on which end is the best, so neither is trusted.
    bids = sorted(_levels(book.bids), reverse=True)[:LEVELS_KEPT]
    asks = sorted(_levels(book.asks))[:LEVELS_KEPT]
    bid, ask = bids[0][0] if bids else 0, asks[0][0] if asks else ONE
    if not (bids or asks) or bid > ask:
        return None
    if ask - bid <= WIDE:
        price = (bid + ask) // 2
    elif last is None or last == ONE // 2:  # a token that never traded shows 0.5
        return None
    else:
        price = min(max(last, bid), ask)
    spelled = book_of(spell_side(bids), spell_side(asks), book.tick_size, book.min_order_size)
    return Quote(market_id, now, price, bid, ask, book=spelled)


def _levels(side: Iterable[BookLevel]) -> list[Level]:
    levels = ((micros(level.price), micros(level.size)) for level in side)
    return [(price, shares) for price, shares in levels if 0 < price < ONE and shares]
