"""What Gamma's record of a market means."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

from swarmdesk.core.times import Time
from swarmdesk.market.fees import POLYMARKET
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, Micros, micros
from swarmdesk.market.polymarket.replies import EventHead, GammaEvent, GammaMarket

# Those with a fee of their own, the narrower before the wider.
CATEGORIES = (
    "geopolitics",
    "elections",
    "mentions",
    "sports",
    "crypto",
    "weather",
    "economics",
    "finance",
    "tech",
    "culture",
    "politics",
)
_SYNONYMS = {"economy": "economics", "pop-culture": "culture", "mention-markets": "mentions"}
_UNNAMED = re.compile(
    r"(?:Person|Individual|Candidate|Player|Team|Club|Company|Party|Country|Movie|Artist|Option"
    r"|Placeholder) (?:[A-Z]{1,2}|\d+)"
)
_HALF = Decimal("0.5")
TWIN = "polyv2-"  # starts the slug of a market's copy on version 2 of the exchange


@dataclass(frozen=True)
class Listing:
    market: Market
    name: str  # for messages
    token_id: str  # of YES; empty if it has none
    tradable: bool
    closed: bool
    closed_at: Time | None
    decided_at: Time | None
    payout: Micros | None  # None while open, and where the result is unknown
    volume: float
    fee_unknown: bool  # it charges a fee, and does not say how much
    last_trade: Micros | None  # of YES
    condition_id: str
    is_yes: Mapping[
        str, bool
    ]  # by each name of an outcome: its token, its label, `#` and its place
    alone: bool  # as far as is known, its event has no other market


def listing_of(record: GammaMarket, event: EventHead | None = None) -> Listing | None:
    """None for what is no bet on yes or no: a placeholder, or a market without two outcomes."""
    event = event or next(iter(record.events), EventHead())
    if not record.id or len(record.outcomes) != 2 or _is_placeholder(record, event):
        return None
    labels = [label.strip().casefold() for label in record.outcomes]
    yes = labels.index("yes") if "yes" in labels else 0
    question = record.question.strip() or record.slug or record.id
    if labels[yes] != "yes":
        question += f" (YES = {record.outcomes[yes].strip()})"
    tokens = record.position_ids if record.version == "v2" else record.clob_token_ids
    rate, exponent = _fee(record)
    market = Market(
        record.id,
        question,
        record.description.strip(),
        _category(record, event),
        event.id,
        record.end_date,
        rate,
        exponent,
        venue=POLYMARKET,
    )
    last = micros(record.last_trade_price) if 0 < record.last_trade_price < 1 else None
    return Listing(
        market,
        name=record.slug or record.id,
        token_id=tokens[yes] if len(tokens) == 2 else "",
        tradable=record.active and record.accepting_orders and not record.closed,
        closed=record.closed,
        closed_at=record.closed_time if record.closed else None,
        decided_at=record.uma_end_date if record.closed else None,
        payout=_payout(record, yes),
        volume=record.volume_num,
        fee_unknown=bool(record.fees_enabled) and rate is None,
        last_trade=last and (ONE - last if yes else last),
        condition_id=record.condition_id,
        is_yes={
            name: place == yes
            for names in (tokens, labels, ("#0", "#1"))
            for place, name in enumerate(names)
            if name
        },
        alone=len(event.markets) == 1
        if isinstance(event, GammaEvent)
        else event.slug == record.slug,
    )


def listings_of(event: GammaEvent) -> list[Listing]:
    found = [listing for record in event.markets if (listing := listing_of(record, event))]
    # An augmented event can gain outcomes, so those named so far need not add up to 1.
    whole = len(found) == len(event.markets) > 1 and not event.neg_risk_augmented
    ranked = sorted(found, key=lambda each: (-each.volume, each.name.startswith(TWIN)))
    kept = {each.market.market_id for each in without_twins(ranked)}
    exclusive = event.neg_risk and whole and len(kept) > 1 and bool(event.id)
    return [as_exclusive(each, exclusive) for each in found if each.market.market_id in kept]


def without_twins(listings: Iterable[Listing]) -> Iterator[Listing]:
    """A market and its twin are one bet, so only the first of them is kept."""
    slugs: dict[str, str] = {}
    for listing in listings:
        if slugs.setdefault(listing.name.removeprefix(TWIN), listing.name) == listing.name:
            yield listing


def as_exclusive(listing: Listing, exclusive: bool) -> Listing:
    return replace(listing, market=replace(listing.market, exclusive=exclusive))


def _is_placeholder(record: GammaMarket, event: EventHead) -> bool:
    unopened = not record.active and not record.closed
    return event.neg_risk_augmented and (
        unopened or bool(_UNNAMED.fullmatch(record.group_item_title))
    )


def _payout(record: GammaMarket, yes: int) -> Micros | None:
    prices = record.outcome_prices
    statuses = {record.uma_resolution_status, record.resolution_status}
    if not record.closed or len(prices) != 2 or statuses & {"requested", "proposed", "disputed"}:
        return None
    if sorted(prices) == [0, 1]:
        return micros(prices[yes])
    # An empty book shows as 0.5 too.
    return ONE // 2 if prices == [_HALF, _HALF] and statuses & {"resolved", "settled"} else None


def _fee(record: GammaMarket) -> tuple[float | None, int]:
    fees = record.fee_schedule
    if record.fees_enabled is False:
        return 0.0, 1
    if fees.rate is None or not 0 <= fees.rate <= 1 or fees.exponent not in (1, 2, 3, 4):
        return None, 1
    return fees.rate, int(fees.exponent)


def _category(record: GammaMarket, event: EventHead) -> str:
    names = {tag.slug for tag in (*record.tags, *event.tags)} | {record.fee_type.split("_")[0]}
    names = {_SYNONYMS.get(name, name) for name in names}
    known = (name.title() for name in CATEGORIES if name in names)
    return next(known, record.category or event.category).strip()
