"""Finding markets: by name, by search, or by tag and date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time, iso
from swarmdesk.market.polymarket.client import Client, Query
from swarmdesk.market.polymarket.listings import Listing, listing_of, listings_of
from swarmdesk.market.polymarket.replies import GammaEvent, GammaMarket, MarketPage, SearchPage, Tag

Status = Literal["open", "closed", "all"]
PAGE = 100
_SLUG = r"\w[\w.-]*"
# A page's address is only taken apart, never opened.
_NAME = re.compile(
    rf"(?:(?:https?://)?[\w.]+(?:/[\w-]+)*?/(?:event|market|sports)/(?:{_SLUG}/)*)?({_SLUG})/?(?:[?#].*)?"
)


@dataclass(frozen=True)
class Filters:
    status: Status = "all"
    ends_from: Time | None = None  # the planned close
    ends_until: Time | None = None
    min_volume: float | None = None

    def admit(self, listing: Listing) -> bool:
        end = listing.market.closes_at
        return (
            self.status in ("all", "closed" if listing.closed else "open")
            and (self.ends_from is None or (end is not None and end >= self.ends_from))
            and (self.ends_until is None or (end is not None and end <= self.ends_until))
            and listing.volume >= (self.min_volume or 0)
        )


def slug_of(name: str) -> str:
    if not (parts := _NAME.fullmatch(name.strip())):
        raise InputError(
            f"{name!r} is not a market's id, a slug, or the address of a Polymarket page."
        )
    return parts[1]


def not_found(name: str) -> InputError:
    return InputError(
        f"Polymarket has no market or event {name!r}. A slug is the end of its page's address."
    )


def look_up(client: Client, name: str) -> list[Listing] | None:
    """A market, or all of an event's. None if Polymarket knows neither."""
    slug = slug_of(name)
    path = slug if slug.isdecimal() else f"slug/{slug}"
    # An event often has the slug of its first market, and then the whole event is meant.
    if not slug.isdecimal() and (event := client.get("gamma", f"/events/{path}", GammaEvent)):
        return listings_of(event)
    if record := client.get("gamma", f"/markets/{path}", GammaMarket):
        return [listing] if (listing := listing_of(record)) else []
    return None


def market_by_id(client: Client, market_id: str) -> Listing | None:
    record = client.get("gamma", f"/markets/{slug_of(market_id)}", GammaMarket)
    return listing_of(record) if record else None


def search(client: Client, text: str) -> Iterator[list[Listing]]:
    """Event by event, the best match first."""
    seen: set[str] = set()
    for number in count(1):
        query = {"q": text, "page": number if number > 1 else None}
        page = client.get("gamma", "/public-search", SearchPage, query)
        if page is None:
            raise client.down("gamma", "/public-search", "HTTP 404")
        events = [event for event in page.events if event.id not in seen]
        for event in events:
            seen.add(event.id)
            # A hit may lack its tags and some of its markets.
            whole = (
                client.get("gamma", f"/events/{slug_of(event.id)}", GammaEvent)
                if event.id
                else None
            )
            yield listings_of(whole or event)
        if not events or not page.pagination.has_more:
            return


def tag_id(client: Client, tag: str) -> str:
    if tag.isdecimal():
        return tag
    slug = slug_of("-".join(tag.lower().split()))
    if (found := client.get("gamma", f"/tags/slug/{slug}", Tag)) and found.id:
        return found.id
    raise InputError(
        f"Polymarket has no tag {tag!r}. Give a slug, such as politics, or a tag's id."
    )


def browse(client: Client, filters: Filters, tag: str | None, closed: bool) -> Iterator[Listing]:
    """The largest volume first. Open and closed markets are listed apart."""
    query: Query = {
        "closed": str(closed).lower(),
        "limit": PAGE,
        "order": "volumeNum",  # `volume` sorts as text
        "ascending": "false",
        "tag_id": tag,
        "volume_num_min": filters.min_volume,
        "end_date_min": None if filters.ends_from is None else iso(filters.ends_from),
        "end_date_max": None if filters.ends_until is None else iso(filters.ends_until),
    }
    cursor, followed = None, set()
    while True:
        page = client.get("gamma", "/markets/keyset", MarketPage, {**query, "after_cursor": cursor})
        if page is None or page.next_cursor in followed:
            cause = "HTTP 404" if page is None else "its pages go round in a circle"
            raise client.down("gamma", "/markets/keyset", cause)
        yield from (listing for record in page.markets if (listing := listing_of(record)))
        if not (cursor := page.next_cursor):
            return
        followed.add(cursor)
