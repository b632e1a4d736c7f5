"""The `desk` settings."""

from pydantic import Field

from swarmdesk.agents.trading.settings import TradingSettings
from swarmdesk.core.settings import Section


class Weights(Section):
    """The model's priors: the log-odds that a unit of each kind of evidence starts with."""

    momentum: float = Field(0, ge=-3, le=3, description="Per log-odds of recent price move")
    deadline: float = Field(0, ge=-3, le=3, description="For the favourite, as the close nears")
    related: float = Field(0, ge=-3, le=3, description="Per log-odds that an event's prices miss 1")
    sentiment: float = Field(0.08, ge=-3, le=3, description="Per unit of a platform's lean")
    gap: float = Field(0, ge=-3, le=3, description="Per unit by which Reddit leads Twitter")
    news: float = Field(0.1, ge=-3, le=3, description="Per unit of a news item's stance")
    report: float = Field(0.4, ge=-3, le=3, description="Per log-odds from price to reported odds")
    post: float = Field(0.03, ge=-3, le=3, description="Per unit of one post's stance")
    trade: float = Field(0.02, ge=-3, le=3, description="For the side that a large trade took")
    flow: float = Field(0.02, ge=-3, le=3, description="Per unit of a day's order imbalance")
    graph: float = Field(
        0.05, ge=-3, le=3, description="Per log-odds that a what-if's coalition leans"
    )
    signal: float = Field(
        0.4, ge=-3, le=3, description="Per log-odds from price to a user's signal"
    )
    view: float = Field(
        0.5, ge=-3, le=3, description="Per log-odds that a language model sees beyond the evidence"
    )


class RiskSettings(Section):
    spread: float = Field(
        2, ge=1, le=10, description="The aggressive seat opens at this multiple of `desk.kelly`"
    )
    step: float = Field(0.8, gt=0, le=1, description="What one worry leaves of a fraction")


class DeskSettings(TradingSettings):
    analysts: list[str] = Field(
        [], max_length=100, description="Your own analysts, by import path or entry point"
    )
    caution: float = Field(
        1, ge=0, le=10, description="Standard deviations taken off an edge before it is staked"
    )
    unproven: float = Field(
        0.02, ge=0, le=1, description="The share of equity that edges without a record may risk"
    )
    risk: RiskSettings = RiskSettings()
    weights: Weights = Weights()
