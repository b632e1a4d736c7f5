"""The `desk` settings."""

from pydantic import Field

from swarmdesk.core.settings import Section


class Weights(Section):
    """The log-odds that a unit of each kind of evidence starts with. Lessons move them."""

    momentum: float = Field(0.03, ge=-3, le=3, description="Per log-odds of recent price move")
    deadline: float = Field(0, ge=-3, le=3, description="For the favourite, as the close nears")
    related: float = Field(0, ge=-3, le=3, description="Per log-odds that an event's prices miss 1")
    sentiment: float = Field(0.08, ge=-3, le=3, description="Per unit of a platform's lean")
    gap: float = Field(0, ge=-3, le=3, description="Per unit by which Reddit leads Twitter")
    news: float = Field(0.1, ge=-3, le=3, description="Per unit of a news item's stance")
    report: float = Field(0.4, ge=-3, le=3, description="Per log-odds from price to reported odds")
    post: float = Field(0.03, ge=-3, le=3, description="Per unit of one post's stance")
    graph: float = Field(0.05, ge=-3, le=3, description="Per log-odds that a what-if's camp leans")
    signal: float = Field(
        0.4, ge=-3, le=3, description="Per log-odds from price to a user's signal"
    )


class Limits(Section):
    """Shares of equity, counted at cost. No seat can argue past them."""

    market: float = Field(0.05, ge=0, le=1, description="In one market")
    event: float = Field(0.1, ge=0, le=1, description="In the markets of one event")
    total: float = Field(0.6, ge=0, le=1, description="In all markets")
    drawdown: float = Field(0.3, ge=0, le=1, description="No buying this far below peak equity")
    depth: float = Field(
        0.25, ge=0, le=1, description="The share of the depth that one order takes"
    )


class RiskSettings(Section):
    spread: float = Field(
        2, ge=1, le=10, description="The aggressive seat opens at this multiple of `desk.kelly`"
    )
    step: float = Field(0.8, gt=0, le=1, description="What one worry leaves of a fraction")


class DeskSettings(Section):
    bankroll: float = Field(10_000, ge=1, le=1e9, description="The desk's dollars at the start")
    kelly: float = Field(0.25, ge=0, le=1, description="The neutral seat's fraction of Kelly")
    min_edge: float = Field(0.01, ge=0, le=1, description="The least edge per share, net of costs")
    min_stake: float = Field(5, gt=0, le=1e9, description="The smallest purchase, in dollars")
    patience_days: float = Field(
        3, ge=0, le=3_650, description="How long an order may rest, or wait for a newer quote"
    )
    rest_orders: bool = Field(True, description="Rest an order where taking would cost too much")
    exit_cost: float = Field(
        0.005,
        ge=0,
        le=0.25,
        description="The most paid per share, at 50¢, to sell once an edge is gone",
    )
    analysts: list[str] = Field(
        [], max_length=100, description="Your own analysts, by import path or entry point"
    )
    risk: RiskSettings = RiskSettings()
    weights: Weights = Weights()
    limits: Limits = Limits()
