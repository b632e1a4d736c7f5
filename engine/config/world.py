"""The `world` settings, which shape a simulated world."""

from typing import Self

from pydantic import Field, model_validator

from swarmdesk.core.settings import Section
from swarmdesk.engine.config.what_if import (
    MAX_ENTITIES,
    Claim,
    Entity,
    Passage,
    Relation,
    check_references,
)


class Subject(Section):
    category: str
    questions: list[str] = Field(min_length=1, description="`{place}` stands for each place")
    bias: float = Field(
        0, ge=-5, le=5, description="How far its reporting overrates YES, in log-odds"
    )


class WorldSettings(Section):
    opening_markets: int = Field(8, ge=1, le=1_000, description="Markets open at the first tick")
    listing_every: float = Field(3, ge=0.01, description="Ticks from one new listing to the next")
    shortest: int = Field(
        12, ge=1, le=100_000, description="The shortest life of a market, in ticks"
    )
    longest: int = Field(36, ge=1, le=100_000, description="The longest")
    news_rate: float = Field(0.2, ge=0, le=1, description="Chance of news, per market and tick")
    news_noise: float = Field(
        0.15, ge=0, le=100, description="Its error, against what is left to learn"
    )
    news_lead: int = Field(1, ge=0, description="Ticks by which informed agents hear it first")
    slant: float = Field(1, ge=0, le=10, description="Scales every subject's `bias`")
    scoop_rate: float = Field(0.3, ge=0, le=1, description="Chance that a reporter tweets it early")
    rumour_rate: float = Field(
        0.04, ge=0, le=1, description="Chance of a rumour, per market and tick"
    )
    rumour_likes: int = Field(
        8, ge=0, le=1_000_000, description="The likes that a rumour starts with"
    )
    early_rate: float = Field(
        0.1, ge=0, le=1, description="Share of markets that end before their plan"
    )
    dispute_rate: float = Field(
        0.08, ge=0, le=1, description="Share whose payout waits on a dispute"
    )
    dispute_days: float = Field(5, gt=0, le=3_650, description="How long a dispute locks capital")
    split_rate: float = Field(0.1, ge=0, le=1, description="Share of disputes that are ruled 50/50")
    void_rate: float = Field(0.1, ge=0, le=1, description="Share of disputes that void the market")
    places: list[str] = Field(["Avonlea"], min_length=1, description="They fill in the questions")
    subjects: list[Subject] = Field([], description="What the markets are about")

    question: str | None = Field(
        None,
        min_length=1,
        max_length=500,
        description="Makes the world a what-if on this one question, in place of all the above",
    )
    price: float = Field(0.5, ge=0.01, le=0.99, description="A what-if's opening price")
    seeds: int = Field(1, ge=1, le=100, description="How many seeds `simulate` runs of a what-if")
    loyalty: float = Field(
        0.5, ge=0, le=1, description="The share of the crowd that takes its lead from an account"
    )
    doubt: float = Field(
        0.3, ge=0, le=2, description="How far each seed varies a what-if's stances and prominences"
    )
    entities: list[Entity] = Field([], max_length=MAX_ENTITIES, description="The graph's nodes")
    relations: list[Relation] = Field([], max_length=2_000, description="The graph's edges")
    claims: list[Claim] = Field([], max_length=2_000, description="The opening posts")
    passages: list[Passage] = Field([], max_length=5_000, description="The text that they cite")

    @model_validator(mode="after")
    def _lives_are_ordered(self) -> Self:
        if self.shortest > self.longest:
            raise ValueError(f"shortest ({self.shortest}) is above longest ({self.longest})")
        return self

    @model_validator(mode="after")
    def _the_what_if_is_whole(self) -> Self:
        if self.question is None and (self.entities or self.claims or self.seeds > 1):
            raise ValueError(
                "entities, claims and seeds belong to a what-if, which needs world.question; "
                "`swarmdesk experiment` runs other scenarios over several seeds"
            )
        check_references(self.entities, self.relations, self.claims, self.passages)
        return self
