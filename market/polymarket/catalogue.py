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
    # An event often has the slug of its first market, and then the whole event is meant.
    if not slug.isdecimal() and (event := client.get("gamma", f"/events/slug/{slug}", GammaEvent)):
        return listings_of(event)
    if record := _by_id(client, slug) if slug.isdecimal() else _by_slug(client, slug):
        return [listing] if (listing := listing_of(record)) else []
    return None


def market_by_id(client: Client, market_id: str) -> Listing | None:
    record = _by_id(client, slug_of(market_id))
    return listing_of(record) if record else None


def _by_id(client: Client, market_id: str) -> GammaMarket | None:
    """The reply for an id has no event or tags, and that for its slug has."""
    record = client.get("gamma", f"/markets/{market_id}", GammaMarket)
    whole = _by_slug(client, record.slug) if record and re.fullmatch(_SLUG, record.slug) else None
    return whole if whole and record and whole.id == record.id else record


def _by_slug(client: Client, slug: str) -> GammaMarket | None:
    return client.get("gamma", f"/markets/slug/{slug}", GammaMarket, {"include_tag": "true"})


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
        "version": ("v1", "v2"),  # unasked, it leaves out version 2
        "include_tag": "true",
        "tag_id": tag,
        "volume_num_min": filters.min_volume,
        "end_date_min": None if filters.ends_from is None else iso(filters.ends_from),
        "end_date_max": None if filters.ends_until is None else iso(filters.ends_until),
    }
    page = None
    for page in client.pages("gamma", "/markets/keyset", MarketPage, query, "after_cursor"):
        yield from (listing for record in page.markets if (listing := listing_of(record)))
    if page is None:
        raise client.down("gamma", "/markets/keyset", "HTTP 404")
