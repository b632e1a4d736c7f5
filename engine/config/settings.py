"""Every setting of a run, in one tree."""

from pathlib import Path

from pydantic import Field, JsonValue, field_validator

from swarmdesk.agents.crowd.settings import CrowdSettings, VoiceSettings
from swarmdesk.agents.desk.debate_settings import DebateSettings
from swarmdesk.agents.desk.settings import DeskSettings
from swarmdesk.agents.models.settings import LlmSettings, SpendingSettings
from swarmdesk.agents.trading.loading import is_file
from swarmdesk.core.settings import Section
from swarmdesk.core.times import HOUR
from swarmdesk.engine.config.interventions import Intervention
from swarmdesk.engine.config.world import WorldSettings
from swarmdesk.feeds.settings import FeedSettings
from swarmdesk.market.settings import VenueSettings
from swarmdesk.memory.settings import MemorySettings

MAX_TICKS = 1_000_000
MAX_FEEDS = 100


class RunSettings(Section):
    ticks: int | None = Field(
        None, ge=1, le=MAX_TICKS, description="How many ticks to run; unset: a pack's whole length"
    )
    tick_hours: float = Field(24, ge=1 / 60, le=24 * 366, description="The length of a tick")
    baselines: bool = Field(True, description="Play the simple strategies beside it")
    control: bool = Field(False, description="`simulate` also runs the desk with memory off")

    @property
    def tick_seconds(self) -> int:
        return round(self.tick_hours * HOUR)


class StrategySettings(Section):
    name: str = Field("desk", description="A built-in's name, `FILE.py:NAME` or `module:name`")
    params: dict[str, JsonValue] = Field({}, description="Its keywords, as `strategy.params.KEY`")
    desk: bool = Field(False, description="It calls `ctx.desk`, where its code does not show that")

    @field_validator("name")
    @classmethod
    def _holds_in_any_folder(cls, name: str) -> str:
        path, _, function = name.rpartition(":")
        return f"{Path(path).expanduser().absolute()}:{function}" if is_file(name) else name


class LiveSettings(Section):
    trades: bool = Field(True, description="A live poll records the markets' public trades")
    comments: bool = Field(True, description="A live poll records their events' comments")
    feeds: list[str] = Field(
        [], max_length=MAX_FEEDS, description="The RSS or Atom feeds that a live poll reads"
    )


class Settings(Section):
    run: RunSettings = RunSettings()
    strategy: StrategySettings = StrategySettings()
    world: WorldSettings = WorldSettings()
    venue: VenueSettings = VenueSettings()
    live: LiveSettings = LiveSettings()
    feeds: FeedSettings = FeedSettings()
    crowd: CrowdSettings = CrowdSettings()
    debate: DebateSettings = DebateSettings()
    desk: DeskSettings = DeskSettings()
    memory: MemorySettings = MemorySettings()
    llm: LlmSettings = LlmSettings()
    spending: SpendingSettings = SpendingSettings()
    voices: VoiceSettings = VoiceSettings()
    interventions: list[Intervention] = Field([], max_length=10_000)
