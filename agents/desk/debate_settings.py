"""The `debate` settings."""

from typing import Literal

from pydantic import Field, field_validator

from swarmdesk.core.settings import Section

Aggregation = Literal["log-odds", "majority", "confidence", "median", "track-record"]
Topology = Literal["everyone", "ring", "star", "tree"]
Review = Literal["self", "lessons", "calibration", "principles"]


class Flaws(Section):
    """How much of a piece of evidence falls to each kind of rebuttal."""

    repeat: float = Field(0.8, ge=0, le=1, description="A repost, or the same author again")
    record: float = Field(0.6, ge=0, le=1, description="Its author has done worse than the price")
    momentum: float = Field(0.5, ge=0, le=1, description="A move that the price already holds")
    half_life_days: float = Field(2, gt=0, le=3_650, description="The age at which half falls")
    relief: float = Field(0.5, ge=0, le=1, description="What a defence wins back of a rebuttal")
    per_turn: int = Field(2, ge=1, le=100, description="Rebuttals that bull or bear makes a turn")


class Outlook(Section):
    """How a panel seat weighs each family of evidence, as a multiple of its usual strength."""

    market: float = Field(0.75, ge=0, le=10, description="Price action, time left, related markets")
    news: float = Field(0.75, ge=0, le=10, description="News, reported odds and users' signals")
    social: float = Field(0.75, ge=0, le=10, description="Posts, and the mood on each platform")
    history: float = Field(0.75, ge=0, le=10, description="Lessons, and authors with a record")
    scrutiny: int = Field(2, ge=0, le=100, description="Pieces that it checks for flaws in a turn")
    openness: float = Field(0.3, ge=0, le=1, description="How far it moves toward those it hears")


class Outlooks(Section):
    generalist: Outlook = Outlook(market=1, news=1, social=1, history=1, openness=0.4)
    chartist: Outlook = Outlook(market=1.75, scrutiny=1, openness=0.2)
    reporter: Outlook = Outlook(news=1.75, scrutiny=3)
    pollster: Outlook = Outlook(social=1.75, scrutiny=1, openness=0.5)
    historian: Outlook = Outlook(history=1.75, scrutiny=3, openness=0.2)


class Plugins(Section):
    """Your own seat in a role, by import path or entry point."""

    bull: str | None = Field(None, description="Argues for YES")
    bear: str | None = Field(None, description="Argues for NO")
    manager: str | None = Field(None, description="Forecasts after bull and bear")
    reviewer: str | None = Field(None, description="Objects to a draft in `refine`")
    judge: str | None = Field(None, description="Compares two theses, or rules on one")
    editor: str | None = Field(None, description="Joins the drafts in `fusion`")
    proposer: str | None = Field(None, description="Proposes theses in `search`")
    specialist: str | None = Field(None, description="Is recruited in `dynamic`")
    aggressive: str | None = Field(None, description="Argues for a large stake")
    conservative: str | None = Field(None, description="Argues for a small stake")
    neutral: str | None = Field(None, description="Weighs the edge against the risk")
    portfolio: str | None = Field(None, description="Has the last word on the stake")


class Triggers(Section):
    """With none set, the desk meets on every fresh quote. Otherwise any one convenes it."""

    price_jump: float | None = Field(
        None, gt=0, le=1, description="The price has moved this far since the last meeting"
    )
    posts: int | None = Field(None, ge=1, description="This many posts on the market in one tick")
    close_days: float | None = Field(
        None, gt=0, le=36_500, description="The market closes within this many days"
    )
    every_hours: float | None = Field(
        None, gt=0, le=876_000, description="At listing, and this long after the last meeting"
    )


class Routing(Section):
    """A contested or large decision is heard again, by another protocol or other models."""

    protocol: str | None = Field(None, description="Of the second debate; unset: the same")
    contested: float | None = Field(
        None, gt=0, le=0.5, description="This share of what stands points against the rest"
    )
    stake: float | None = Field(
        None, gt=0, description="The forecast calls for this many dollars, at `desk.kelly`"
    )


class DebateSettings(Section):
    protocol: str = Field(
        "bull-bear", description="The shape of the debate: a built-in name, or your own"
    )
    rounds: int = Field(
        2, ge=0, le=20, description="Rounds of rebuttal or revision; 0: opening statements only"
    )
    panel: list[str] = Field(
        list(Outlooks.model_fields),
        min_length=1,
        max_length=20,
        description="The seats that forecast, in every protocol but bull-bear and search",
    )
    aggregation: Aggregation = Field("log-odds", description="How forecasts are pooled")
    topology: Topology = Field("everyone", description="Who hears whom in `debate`")
    stop: Literal["rounds", "agreement", "judge"] = Field(
        "rounds", description="What may end `debate` before its last round"
    )
    agreement: float = Field(
        0.02, ge=0, le=3, description="Forecasts this close, in log-odds, are the same"
    )
    review: Review = Field("self", description="Where the review in `refine` comes from")
    principles: list[str] = Field(
        ["corroborate", "fresh", "long-shots"],
        max_length=50,
        description="For that review: built-in names or, for a model, any sentences",
    )
    tolerance: float = Field(
        0.15, ge=0, le=10, description="The share of the evidence that a judge lets be misweighed"
    )
    boost: float = Field(
        0.1, ge=0, le=2, description="What `fusion` adds, as a share, when all drafts agree"
    )
    theses: int = Field(12, ge=1, le=81, description="How many theses `search` proposes")
    tested: int = Field(3, ge=1, le=81, description="How many of them it tests on past markets")
    budget: int = Field(8, ge=1, le=200, description="The most turns in `open-floor`")
    record_weight: float = Field(
        0.5, ge=0, le=10, description="A seat's log-weight per unit of log score over the price"
    )
    max_shift: float = Field(
        3, gt=0, le=14, description="The furthest that a forecast lies from the price, in log-odds"
    )
    flaws: Flaws = Flaws()
    seats: Outlooks = Outlooks()
    plugins: Plugins = Plugins()
    triggers: Triggers = Triggers()
    routing: Routing = Routing()

    @field_validator("panel")
    @classmethod
    def _each_sits_once(cls, panel: list[str]) -> list[str]:
        if len(set(panel)) < len(panel):
            raise ValueError("a seat may be listed only once")
        return panel
