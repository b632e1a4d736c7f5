"""The shapes of Polymarket's replies. Any field of a market may be missing or null."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from swarmdesk.core.cells import parse_time
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time


def _array(value: object) -> object:
    return json.loads(value) if isinstance(value, str) else value


def _time(value: object) -> Time | None:
    """One market's odd date must not cost the page that it is on."""
    with suppress(InputError):
        return parse_time(str(value), "")
    return None


Texts = Annotated[list[str], BeforeValidator(_array)]  # most come as JSON inside a string
Moment = Annotated[Time | None, BeforeValidator(_time)]
Price = Annotated[Decimal, Field(ge=0, le=1)]
Size = Annotated[Decimal, Field(ge=0, lt=10**12)]
Seconds = Annotated[int, Field(ge=0, lt=10**11)]


class _Reply(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_missing(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value not in (None, "")}


class Tag(_Reply):
    id: str = ""
    slug: str = ""


class Fees(_Reply):
    rate: float | None = None
    exponent: float = 1


class EventHead(_Reply):
    id: str = ""
    slug: str = ""
    neg_risk: bool = False
    neg_risk_augmented: bool = False
    category: str = ""
    tags: list[Tag] = []


class GammaMarket(_Reply):
    id: str = ""
    slug: str = ""
    question: str = ""
    condition_id: str = ""
    description: str = ""
    category: str = ""
    group_item_title: str = ""
    outcomes: Texts = []
    outcome_prices: Annotated[list[Decimal], BeforeValidator(_array)] = []
    version: str = "v1"
    clob_token_ids: Texts = []
    position_ids: Texts = []
    end_date: Moment = None
    closed_time: Moment = None
    uma_end_date: Moment = None
    active: bool = False
    closed: bool = False
    accepting_orders: bool = False
    uma_resolution_status: str = ""
    resolution_status: str = ""
    fees_enabled: bool | None = None
    fee_schedule: Fees = Fees()
    fee_type: str = ""
    volume_num: float = 0
    last_trade_price: Decimal = Decimal(0)  # of the first outcome
    events: list[EventHead] = []
    tags: list[Tag] = []


class GammaEvent(EventHead):
    markets: list[GammaMarket] = []


class Paging(_Reply):
    has_more: bool = False
    next_cursor: str = ""


class Paged(_Reply):
    """Gamma puts the cursor at the top, and the Data API under `pagination`."""

    next_cursor: str = ""
    pagination: Paging = Paging()

    @property
    def cursor(self) -> str | None:
        """None on the last page."""
        if "has_more" in self.pagination.model_fields_set:
            return self.pagination.next_cursor if self.pagination.has_more else None
        return self.next_cursor or self.pagination.next_cursor or None


class MarketPage(Paged):
    markets: list[GammaMarket]


class SearchPage(_Reply):
    events: list[GammaEvent] = []
    pagination: Paging = Paging()


class BookLevel(_Reply):
    price: Price
    size: Size


class Book(_Reply):
    bids: list[BookLevel] = []
    asks: list[BookLevel] = []
    tick_size: Price | None = None
    min_order_size: Size | None = None


class Point(_Reply):
    timestamp: Seconds
    price: Price | None = None
    resolution_seconds: Seconds = 0


class HistoryPage(Paged):
    data: list[Point] = []


class OlderPoint(_Reply):
    t: Seconds
    p: Price | None = None


class OlderHistory(_Reply):
    history: list[OlderPoint] = []


class PublicTrade(_Reply):
    """Its price and side are those of the outcome that was traded."""

    timestamp: Moment = None
    condition_id: str = ""
    proxy_wallet: str = ""
    side: str = ""
    price: Price = Decimal(0)
    size: Size = Decimal(0)
    token_id: str = ""
    asset: str = ""  # version 1's name for the token
    outcome: str = ""
    outcome_index: int | None = None
    transaction_hash: str = ""


class TradePage(Paged):
    data: list[PublicTrade]


class Profile(_Reply):
    name: str = ""
    pseudonym: str = ""


class GammaComment(_Reply):
    id: str = ""
    body: str = ""
    created_at: Moment = None
    updated_at: Moment = None
    user_address: str = ""
    profile: Profile = Profile()


class CommentPage(Paged):
    comments: list[GammaComment] = []
