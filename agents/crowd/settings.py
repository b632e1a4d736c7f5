"""The `crowd` settings."""

from typing import Self

from pydantic import Field, model_validator

from swarmdesk.core.settings import Section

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
    outcome_trust: float = Field(
        0.1,
        ge=0,
        le=1,
        description="Gained or lost when an outcome proves an author right or wrong",
    )


class AgentType(Section):
    share: float = Field(ge=0, description="Its weight in the mix of agents")
    hears_early: bool = Field(False, description="Hears news before it is public")
    confidence: float = Field(0.5, ge=0.1, le=1, description="Confidence on a new topic")
    eagerness: float = Field(0.5, ge=0, le=1, description="More eager types take more rounds")
    posts: float = Field(0.08, ge=0, le=1, description="Chance of posting in a round")
    reach: float = Field(1, gt=0, le=1e6, description="Scales its chance of being followed")
    conforms: float = Field(1, ge=-10, le=10, description="Scales `crowd.conformity`")
    trades: float = Field(0.3, ge=0, le=1, description="Chance of looking at each of its markets")
    kelly: float = Field(0.05, ge=0, le=1, description="Its stake, as a fraction of Kelly")
    chases: float = Field(
        0, ge=-10, le=10, description="How much of the last move it expects again"
    )


class AgentTypes(Section):
    informed: AgentType = AgentType(
        share=0.1, hears_early=True, confidence=0.9, eagerness=1, conforms=0, trades=1, kelly=0.3
    )
    follower: AgentType = AgentType(share=0.89)
    influencer: AgentType = AgentType(share=0.01, confidence=0.8, eagerness=1, posts=0.7, reach=30)

    @model_validator(mode="after")
    def _someone_exists(self) -> Self:
        if not any(kind.share for _, kind in self):
            raise ValueError("at least one type needs a share above 0")
        return self


class CrowdSettings(Section):
    agents: int = Field(1_000, ge=1, le=MAX_AGENTS, description="The size of the crowd")
    activity: float = Field(0.5, ge=0, le=1, description="The share of agents that take each round")
    interest: float = Field(
        0.75, ge=0, le=1, description="Chance that an agent takes up a new market, room allowing"
    )
    diversity: float = Field(
        0.35, ge=0, le=5, description="Spread of first beliefs around the price, in log-odds"
    )
    conformity: float = Field(0.5, ge=0, le=10, description="How far a post's score sways a vote")
    tolerance: float = Field(
        0.4, gt=0, le=2, description="Distance in position at which agreement turns to disagreement"
    )
    votes: float = Field(
        0.3, ge=0, le=1, description="Chance of voting on a post felt strongly about"
    )
    reposts: float = Field(0.1, ge=0, le=1, description="Chance of reposting a tweet just liked")
    bankroll: float = Field(1_000, ge=0, le=100_000, description="Each agent's dollars")
    margin: float = Field(
        0.02, ge=0, le=1, description="The edge that an agent wants before it trades, at 50¢"
    )
    belief: BeliefRule = BeliefRule()
    types: AgentTypes = AgentTypes()
