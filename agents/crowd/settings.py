"""The `crowd` settings."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from swarmdesk.core.settings import Section
from swarmdesk.feeds.settings import Site

MAX_AGENTS = 10_000_000


class BeliefRule(Section):
    """nudge = (stance − position) × trust × proof × novelty × step / resistance."""

    step: float = Field(0.08, ge=0, le=1, description="How far one post can move a position")
    base_proof: float = Field(0.3, ge=0, le=1, description="Social proof of a post with no likes")
    proof_per_like: float = Field(0.07, ge=0, description="Social proof per like, up to 1 in all")
    new_argument: float = Field(1.5, ge=0, le=10, description="Novelty of a new argument")
    seen_argument: float = Field(0.5, ge=0, le=10, description="Novelty of one already seen")
    base_resistance: float = Field(0.3, gt=0, description="Resistance with no confidence")
    confident_resistance: float = Field(0.7, ge=0, description="Added at full confidence")
    confidence_per_like: float = Field(0.03, ge=0, description="Per net like on one's own post")
    max_confidence_change: float = Field(0.15, ge=0, description="The most that one post adds")
    stranger_trust: float = Field(0.5, ge=0, le=1, description="Trust in an unknown author")
    like_trust: float = Field(0.05, ge=0, le=1, description="Gained by a like, lost by a dislike")
    follow_trust: float = Field(
        0.1, ge=0, le=1, description="Gained by a follow, lost by an unfollow"
    )
    mute_trust: float = Field(0.2, ge=0, le=1, description="Lost by a mute")
    outcome_trust: float = Field(
        0.1,
        ge=0,
        le=1,
        description="Gained or lost when an outcome proves an author right or wrong",
    )


class AgentType(Section):
    share: float = Field(ge=0, le=1e9, description="Its weight in the mix of agents")
    reads: list[Site] = Field(["twitter", "reddit", "polymarket"], description="Where it reads")
    listens: bool = Field(True, description="Posts move its beliefs")
    hears_early: bool = Field(False, description="Hears news before it is public")
    confidence: float = Field(0.5, ge=0.1, le=1, description="Confidence on a new topic")
    eagerness: float = Field(0.5, ge=0, le=1, description="More eager types take more rounds")
    posts: float = Field(0.08, ge=0, le=1, description="Chance of posting in a round")
    reach: float = Field(1, gt=0, le=1e6, description="Scales its chance of being followed")
    conforms: float = Field(1, ge=-10, le=10, description="Scales `crowd.conformity`")
    trades: float = Field(0.3, ge=0, le=1, description="Chance of looking at each of its markets")
    kelly: float = Field(0.02, ge=0, le=1, description="Its stake, as a fraction of Kelly")
    chases: float = Field(
        0, ge=-10, le=10, description="How much of the recent move it expects again"
    )


class AgentTypes(Section):
    informed: AgentType = AgentType(
        share=0.1, hears_early=True, confidence=0.9, eagerness=1, conforms=0, trades=1, kelly=0.5
    )
    follower: AgentType = AgentType(share=0.76)
    contrarian: AgentType = AgentType(share=0.06, confidence=0.8, conforms=-1, chases=-0.3)
    momentum: AgentType = AgentType(
        share=0.05, reads=["twitter", "polymarket"], eagerness=0.9, trades=0.8, chases=0.6
    )
    influencer: AgentType = AgentType(share=0.01, confidence=0.8, eagerness=1, posts=0.7, reach=30)
    bot: AgentType = AgentType(
        share=0.02,
        reads=["twitter", "reddit"],
        listens=False,
        eagerness=1,
        posts=0.5,
        conforms=0,
        trades=0,
    )

    @model_validator(mode="after")
    def _someone_exists(self) -> Self:
        if not any(kind.share for _, kind in self):
            raise ValueError("at least one type needs a share above 0")
        return self


TYPE_NAMES = list(AgentTypes.model_fields)


class CrowdSettings(Section):
    agents: int = Field(1_000, ge=1, le=MAX_AGENTS, description="The size of the crowd")
    activity: float = Field(0.5, ge=0, le=1, description="The share of agents that take each round")
    rhythm: float = Field(0.6, ge=0, le=1, description="How far activity swings over the day")
    one_platform: float = Field(
        0.3, ge=0, le=1, description="The share of agents that read just one of their platforms"
    )
    interest: float = Field(
        0.75, ge=0, le=1, description="Chance that an agent takes up a new market, room allowing"
    )
    diversity: float = Field(
        0.35, ge=0, le=5, description="Spread of first beliefs around the price, in log-odds"
    )
    partisanship: float = Field(
        0, ge=0, le=5, description="How far communities lean apart on a new market, in log-odds"
    )
    outspoken: float = Field(
        0.5, ge=0, le=1, description="How far agents keep quiet unless they differ from the price"
    )
    conformity: float = Field(0.5, ge=0, le=10, description="How far a post's score sways a vote")
    tolerance: float = Field(
        0.4, gt=0, le=2, description="Distance in position at which agreement turns to disagreement"
    )
    votes: float = Field(
        0.3, ge=0, le=1, description="Chance of voting on a post felt strongly about"
    )
    reposts: float = Field(0.1, ge=0, le=1, description="Chance of reposting a tweet just liked")
    quotes: float = Field(0.01, ge=0, le=1, description="Chance of quoting a tweet reacted to")
    comments: float = Field(0.02, ge=0, le=1, description="Chance of answering a post reacted to")
    follows: float = Field(
        0.03, ge=0, le=1, description="Chance of following a tweet's author on a like"
    )
    unfollows: float = Field(0.1, ge=0, le=1, description="Chance of unfollowing on a disagreement")
    mutes: float = Field(0.02, ge=0, le=1, description="Chance of muting on a disagreement")
    searches: float = Field(0.05, ge=0, le=0.5, description="Chance that a round includes a search")
    trend_views: float = Field(0.05, ge=0, le=0.5, description="Chance that it includes the trends")
    sample: int = Field(
        8, ge=0, le=1_000, description="Agents whose beliefs are kept at every tick"
    )
    bankroll: float = Field(1_000, ge=0, le=100_000, description="Each agent's dollars")
    margin: float = Field(
        0.02, ge=0, le=1, description="The edge that an agent wants before it trades, at 50¢"
    )
    trend_memory: float = Field(
        0, ge=0, lt=1, description="How much of a price move still counts as recent a tick later"
    )
    belief: BeliefRule = BeliefRule()
    types: AgentTypes = AgentTypes()


class VoiceSettings(Section):
    agents: list[Annotated[int, Field(ge=0)]] = Field(
        [], max_length=100, description="The agents, by number, that speak through a model"
    )
    every: int = Field(1, ge=1, description="Ticks from one turn of theirs to the next")
