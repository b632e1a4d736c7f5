"""What an experiment's runs are made from, read once: a later edit changes none of them."""

from dataclasses import dataclass, field
from pathlib import Path

from swarmdesk.agents.trading.loading import IN_PYTHON, Strategy
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.engine.analysis.model_estimate import announce
from swarmdesk.engine.analysis.model_use import check_models
from swarmdesk.engine.config.recipe import SAMPLE, Recipe
from swarmdesk.engine.experiments.sources import own_code
from swarmdesk.engine.packs.layout import TABLES
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.state import params_of, uses_desk
from swarmdesk.engine.store.strategies import found_or_kept
from swarmdesk.engine.worlds.building import build_world, pack_hash, pack_of, recorded_world
from swarmdesk.engine.worlds.recorded import RecordedWorld
from swarmdesk.engine.worlds.world import World


@dataclass
class Inputs:
    """All of the recipes that it is asked about have one source."""

    pack_mark: str = ""  # of the pack as it was read
    strategies: dict[str, Strategy] = field(default_factory=dict)
    _pack: Pack | None = None
    _worlds: dict[object, RecordedWorld] = field(default_factory=dict)
    _code: dict[str, str] = field(default_factory=dict)

    def world(self, recipe: Recipe, new: bool = False) -> World:
        """A recorded one is shared, and must be copied before it is played."""
        if recipe.world != "recorded":
            return build_world(recipe)
        if self._pack is None:
            self.pack_mark, self._pack = _mark(recipe), pack_of(recipe)
            if _mark(recipe) != self.pack_mark:
                raise InputError(f"The pack {recipe.source} changed while it was being read.")
        run = recipe.settings.run
        key = (run.tick_seconds, run.ticks, recipe.start, recipe.until, recipe.score_from)
        if key not in self._worlds:
            self._worlds[key] = recorded_world(recipe, self._pack, new=new)
        if (trades := self._worlds[key].trades) and self.uses_desk(recipe):
            trades()  # here, since a worker may be on a machine without the pack
        return self._worlds[key]

    def strategy(self, recipe: Recipe) -> dict[str, Strategy]:
        if (name := recipe.settings.strategy.name) not in self.strategies:
            self.strategies[name] = found_or_kept(name)
        return {name: self.strategies[name]}

    def code(self, recipe: Recipe) -> str:
        key = recipe.settings.model_dump_json()
        if key not in self._code:
            self._code[key] = own_code(recipe.settings, self.strategy(recipe))
        return self._code[key]

    def uses_desk(self, recipe: Recipe) -> bool:
        return uses_desk(recipe.settings, self.strategy(recipe))

    def has_crowd(self, recipe: Recipe) -> bool:
        return recipe.world == "simulated" or self.uses_desk(recipe)

    @property
    def portable(self) -> bool:
        """A function that cannot be pickled can neither go to a worker nor be known again."""
        return all(s.pickled for s in self.strategies.values() if s.name.startswith(IN_PYTHON))

    def checked_world(self, recipe: Recipe) -> World:
        settings = recipe.settings
        if settings.llm.replay:
            raise InputError("llm.replay repeats one run: use it with `simulate` or `backtest`.")
        check_models(settings)
        params_of(self.strategy(recipe)[settings.strategy.name], settings)
        world = self.world(recipe, new=True)
        if self.has_crowd(recipe) or settings.interventions:  # these load the compiler
            from swarmdesk.engine.runs.capacity import check_capacity
            from swarmdesk.engine.worlds.interventions import check_interventions

            check_capacity(settings, len(world.clock))
            check_interventions(settings.interventions, world)
        announce(settings, world)
        return world


def _mark(recipe: Recipe) -> str:
    """The files' contents alone would miss a table that was put aside under another name."""
    found = () if recipe.source == SAMPLE else (each.find(Path(recipe.source)) for each in TABLES)
    return fingerprint(pack_hash(recipe), *(path.name for path in found if path))
