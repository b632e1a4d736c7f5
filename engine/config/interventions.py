"""The `[[interventions]]` of a scenario."""

from typing import Annotated, Literal

from pydantic import Field

from swarmdesk.core.settings import Section


class _Timed(Section):
    tick: int = Field(ge=0, description="When it begins; the first tick is 0")


class _OnMarket(_Timed):
    market: str | None = Field(None, description="Its id; unset: the open one that closes last")


class Story(_OnMarket):
    kind: Literal["news", "rumour"]
    text: str | None = Field(
        None, min_length=1, max_length=10_000, description="Unset: stock words"
    )
    probability: float | None = Field(
        None, ge=0, le=1, description="The chance that it states; unset: the text's, or 90%"
    )
    account: str | None = Field(
        None, min_length=1, description="A type of agent, meaning its most followed, or any name"
    )
    platform: Literal["twitter", "reddit", "news"] | None = Field(
        None, description="Unset: news for news, and for a rumour Twitter, or else Reddit"
    )
    community: str = Field("", description="One of `feeds.communities`; unset: any")
    votes: int = Field(0, ge=-(10**9), le=10**9, description="Bought: up above 0, down below")


class Campaign(_OnMarket):
    kind: Literal["bots"]
    share: float = Field(0.05, gt=0, le=1, description="The share of accounts that bots take over")
    probability: float = Field(0.95, ge=0, le=1, description="The chance that they push")
    ticks: int = Field(8, ge=1, description="How long it lasts")


class Silence(_Timed):
    kind: Literal["silence"]
    account: str = Field(min_length=1, description="As for a story")
    ticks: int | None = Field(None, ge=1, description="How long it lasts; unset: for good")


Intervention = Annotated[Story | Campaign | Silence, Field(discriminator="kind")]
