"""What people do on Polymarket: a market's public trades and an event's comments, newest first."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.polymarket.client import Client, Query
from swarmdesk.market.polymarket.listings import Listing
from swarmdesk.market.polymarket.replies import CommentPage, PublicTrade, TradePage
from swarmdesk.market.trades import Trade, wallet_name

TRADES, COMMENTS = "/v2/trades", "/comments/keyset"


class Comment(NamedTuple):
    written_at: Time
    edited_at: Time  # the same, if it never was
    author: str
    text: str


def read_trades(client: Client, listing: Listing) -> Iterator[tuple[str, Time, Trade]]:
    """Each with a key and its time. The API ignores a start or an end, so the caller stops."""
    query: Query = {"condition": listing.condition_id, "limit": 500}
    page, copies, second = None, Counter[str](), 0
    for page in client.pages("data", TRADES, TradePage, query, "cursor"):
        if {row.condition_id.lower() for row in page.data} - {"", listing.condition_id.lower()}:
            raise client.down("data", TRADES, "it lists the trades of other markets")
        found = [(row, trade) for row in page.data if (trade := _trade(row, listing))]
        if page.data and not found:
            raise client.down("data", TRADES, "no trade on a page has a shape that is known")
        for row, trade in found:
            if trade.known_at != second:
                copies, second = Counter(), trade.known_at
            copies[content := fingerprint(row.transaction_hash, *trade)] += 1  # two can be alike
            yield f"{content}.{copies[content]}", trade.known_at, trade
    if page is None:
        raise client.down("data", TRADES, "HTTP 404")


def read_comments(client: Client, event_id: str) -> Iterator[tuple[str, Time, Comment]]:
    query: Query = {
        "parent_entity_type": "Event",
        "parent_entity_id": event_id,
        "order": "createdAt",
        "ascending": "false",
        "limit": 100,
    }
    page = None
    for page in client.pages("gamma", COMMENTS, CommentPage, query, "after_cursor"):
        for row in page.comments:
            if (written := row.created_at) is not None:
                author = row.user_address or row.profile.name or row.profile.pseudonym
                comment = Comment(written, max(written, row.updated_at or 0), author, row.body)
                yield row.id or fingerprint(written, author), written, comment
    if page is None:
        raise client.down("gamma", COMMENTS, "HTTP 404")


def _trade(row: PublicTrade, listing: Listing) -> Trade | None:
    names = (row.token_id, row.asset, row.outcome.strip().casefold(), f"#{row.outcome_index}")
    of_yes = next((listing.is_yes[name] for name in names if name in listing.is_yes), None)
    side, price, shares = row.side.casefold(), micros(row.price), micros(row.size)
    if of_yes is None or row.timestamp is None or side not in ("buy", "sell"):
        return None
    if not (price and shares):
        return None
    return Trade(
        listing.market.market_id,
        row.timestamp,
        price if of_yes else ONE - price,
        shares,
        (side == "buy") == of_yes,
        sys.intern(wallet_name(row.proxy_wallet)),
    )
