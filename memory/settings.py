"""The `memory` settings."""

from typing import Literal

from pydantic import Field

from swarmdesk.core.settings import Section

Similarity = Literal["text", "numbers", "both"]


class MemorySettings(Section):
    mode: Literal["on", "off", "shuffled"] = Field(
        "on", description="`shuffled` deals outcomes to the wrong situations, as a control"
    )
    journal: str | None = Field(
        None, description="A named journal carries lessons from run to run; unset: the run's own"
    )
    similarity: Similarity = Field(
        "both", description="Markets are alike by their wording, by price and time left, or both"
    )
    openness: float = Field(
        0.5,
        gt=0,
        lt=1,
        description="The chance, before any lesson, that there is anything to learn",
    )
