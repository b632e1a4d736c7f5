"""The `feeds` settings."""

from typing import Literal, Self

from pydantic import Field, model_validator

from swarmdesk.core.settings import Section

Site = Literal["twitter", "reddit", "polymarket"]
MAX_FEED = 200

Recommender = Literal[
    "hot", "best", "controversial", "chronological", "random", "interest", "trace"
]


class FeedSettings(Section):
    size: int = Field(20, ge=1, le=MAX_FEED, description="Posts that an agent reads in a round")
    platforms: list[Site] = Field(
        ["twitter", "reddit", "polymarket"], description="The feeds that exist; news always does"
    )
    recommender: Recommender = Field("hot", description="How platforms rank and pick posts")
    trace: str | None = Field(
        None, description="The trace.csv that the `trace` recommender replays"
    )
    keep_trace: bool = Field(False, description="Record who read what, for `runs export`")
    price_feedback: bool = Field(True, description="Post prices, large trades and outcomes")
    large_move: float = Field(
        0.05, gt=0, le=1, description="A price move this large is also posted on Twitter and Reddit"
    )
    large_trade: float = Field(250, gt=0, description="A trade of this many dollars is posted")
    lifetime: int = Field(4, ge=1, le=100, description="Ticks for which a post stays in the feeds")
    communities: list[str] = Field(
        ["PredictionMarkets", "Forecasting"],
        min_length=1,
        max_length=32,
        description="Subreddits, and circles on Twitter; each agent has one as its home",
    )
    homophily: float = Field(
        0.3, ge=0, le=1, description="How often an agent follows and browses within its community"
    )
    shown: int = Field(
        2, ge=0, le=50, description="Top crowd posts kept per market, platform and tick"
    )
    min_similarity: float = Field(
        0.4, gt=0, lt=1, description="Cosine at which a recorded post is about a market"
    )

    @model_validator(mode="after")
    def _a_replay_has_its_trace(self) -> Self:
        if (self.recommender == "trace") != (self.trace is not None):
            raise ValueError("feeds.recommender=trace and feeds.trace go together")
        return self
