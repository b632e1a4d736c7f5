"""A comparison as users read it."""

from typing import Any

from pydantic import BaseModel

from swarmdesk.engine.analysis.comparison.outlooks import PairedOutlook
from swarmdesk.engine.analysis.summary import Summary


class SettingChange(BaseModel, frozen=True):
    key: str
    first: Any
    second: Any
    words: list[str]


class PairedSkill(BaseModel, frozen=True):
    """On the markets that both runs scored."""

    markets: int
    events: int
    difference: float  # the second's skill less the first's
    interval: tuple[float, float] | None  # by bootstrap over events


class Comparison(BaseModel, frozen=True):
    """Two runs side by side, with their paired difference in skill, or in price and opinion."""

    first: Summary
    second: Summary
    same_digest: bool
    settings: list[SettingChange]
    diverged_at: str | None  # the time of the first decision that differs
    pnl_difference: float
    paired_skill: PairedSkill | None
    paired_outlook: PairedOutlook | None  # of two what-ifs
    findings: list[str]  # all of this, in sentences
