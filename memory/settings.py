"""The `memory` settings."""

from typing import Literal

from pydantic import Field

from swarmdesk.core.settings import Section


class MemorySettings(Section):
    mode: Literal["on", "off", "shuffled"] = Field(
        "on", description="`shuffled` deals outcomes to the wrong situations, as a control"
    )
    journal: str | None = Field(
        None, description="A named journal carries lessons from run to run; unset: the run's own"
    )
    openness: float = Field(
        0.15, gt=0, lt=1, description="The chance, before any lesson, that a pattern is real"
    )
