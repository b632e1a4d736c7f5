"""The `desk` settings that hold for any strategy."""

from pydantic import Field

from swarmdesk.core.settings import Section


class Limits(Section):
    """Shares of equity, counted at cost. No seat can argue past them."""

    market: float = Field(0.05, ge=0, le=1, description="In one market")
    event: float = Field(0.1, ge=0, le=1, description="In the markets of one event")
    total: float = Field(0.6, ge=0, le=1, description="In all markets")
    drawdown: float = Field(0.3, ge=0, le=1, description="No buying this far below peak equity")
    depth: float = Field(
        0.25, ge=0, le=1, description="The share of the depth that one order takes"
    )


class TradingSettings(Section):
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
    limits: Limits = Limits()
