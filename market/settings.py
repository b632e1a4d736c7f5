"""The `venue` settings."""

from typing import Literal

from pydantic import Field, field_validator

from swarmdesk.core.settings import Section

TICKS = (0.1, 0.01, 0.005, 0.0025, 0.001, 0.0001)


class VenueSettings(Section):
    kind: Literal["pool", "book"] = Field(
        "pool", description="Simulated: a constant-product pool, or a limit order book"
    )
    fee_rate: float | None = Field(
        None, ge=0, le=1, description="Taker fee rate where a market has none; unset: by date"
    )
    liquidity: float = Field(
        10, ge=0.01, le=10_000, description="Simulated: a market's depth, in dollars per agent"
    )
    tick: float = Field(0.01, description="Book: the price step, until a price nears 0 or 1")
    min_size: float = Field(
        5, ge=0.01, le=10_000, description="Book: the fewest shares in an order"
    )
    spread: float = Field(
        0.02,
        ge=0,
        le=0.5,
        description="At 50¢: the book's, and the least for a replayed quote with none",
    )
    depth: float = Field(
        2_000, gt=0, le=1e12, description="Replay: dollars that fill against one quote, each way"
    )
    impact: float = Field(
        0.02, ge=0, le=0.5, description="Replay: how far taking the whole depth moves a 50¢ price"
    )

    @field_validator("tick")
    @classmethod
    def _is_a_real_tick(cls, tick: float) -> float:
        if tick not in TICKS:
            raise ValueError(f"a tick is one of {', '.join(map(str, TICKS))}")
        return tick
