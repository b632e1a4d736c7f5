"""All that a run is made from. It is stored with the run, which can then be played again."""

from typing import Any, Literal, get_args

from pydantic import BaseModel

from swarmdesk.core.times import Time
from swarmdesk.engine.config.settings import Settings

SAMPLE = "sample"
Origin = Literal["simulated", "generated", "real"]
ORIGINS: tuple[Origin, ...] = get_args(Origin)


class Provenance(BaseModel, frozen=True):
    """Where a pack's data came from."""

    origin: Origin
    note: str


class Stage(BaseModel, frozen=True):
    """The settings that a fork had before it branched off."""

    until_tick: int
    settings: Settings


class JournalPin(BaseModel, frozen=True):
    """The named journal as it stood when the run began."""

    length: int
    unfinished: list[str]  # the runs whose lessons did not count yet


class Recipe(BaseModel, frozen=True):
    world: str  # its kind
    source: str  # the scenario's name, or the pack's folder
    seed: int
    settings: Settings
    start: Time | None = None
    until: Time | None = None
    score_from: Time | None = None
    earlier: list[Stage] = []
    pin: JournalPin | None = None
    companions: list[str] = []  # the runs of a what-if's other seeds
    control: str | None = None  # the run of the same desk with memory off
    provenance: Provenance | None = None  # as its pack stated it

    @property
    def forked_at(self) -> int:
        return max((stage.until_tick for stage in self.earlier), default=0)

    def settings_at(self, tick: int) -> Settings:
        staged = (stage.settings for stage in self.earlier if tick < stage.until_tick)
        return next(staged, self.settings)

    def columns(self) -> dict[str, Any]:
        """As a run's row holds it."""
        rest = self.model_dump(mode="json")
        return {name: rest.pop(name) for name in COLUMNS} | {"recipe": rest}


COLUMNS = ("world", "source", "seed", "settings")


def provenance_of(world: str, source: str, recipe: dict[str, Any]) -> Provenance | None:
    """`recipe` is as it is stored."""
    if (world, source) == ("recorded", SAMPLE):
        flaws = "Its flaws are planted: space markets are overpriced, and one author is reliable."
        return Provenance(origin="generated", note=flaws)
    return Provenance(**stated) if (stated := recipe.get("provenance")) else None
