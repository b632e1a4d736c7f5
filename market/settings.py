"""The `venue` settings."""

from pydantic import Field

from swarmdesk.core.settings import Section


class VenueSettings(Section):
    fee_rate: float | None = Field(
        None, ge=0, le=1, description="Taker fee rate where a market has none; unset: by date"
    )
    liquidity: float = Field(
        10, ge=0.01, le=10_000, description="Simulated: a pool's subsidy, in dollars per agent"
    )
    spread: float = Field(
        0.02, ge=0, le=0.5, description="Replay: the spread at 50¢ where a quote has no bid or ask"
    )
    depth: float = Field(
        2_000, gt=0, le=1e12, description="Replay: dollars that fill against one quote, each way"
    )
    impact: float = Field(
        0.02, ge=0, le=0.5, description="Replay: how far taking the whole depth moves a 50¢ price"
    )
