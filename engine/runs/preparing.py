"""What a run with a crowd needs before its first tick. It loads the compiler."""

from functools import partial

from swarmdesk.agents.crowd.warm_up import compiling_kernels
from swarmdesk.core.embeddings import embed
from swarmdesk.core.progress import Progress
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.runs.capacity import check_capacity
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.engine.worlds.interventions import check_interventions
from swarmdesk.engine.worlds.recorded import RecordedWorld
from swarmdesk.engine.worlds.world import World


def prepare_agents(
    recipe: Recipe, world: World, with_desk: bool, report: Progress, done: int = 0
) -> None:
    """`world` is as it stands after `done` ticks."""
    plans = [plan for plan in recipe.settings.interventions if plan.tick >= done]
    check_capacity(recipe.settings, len(world.clock))
    check_interventions(plans, build_world(recipe) if done and plans else world)
    with compiling_kernels():
        if isinstance(world, RecordedWorld) and world.trades:
            report("Reading trades", 0, 1)
            world.trades()  # a bad row is an error before the run is stored
        report("Embedding texts", 0, 1)
        embed(world.texts() if with_desk else [], partial(report, "Embedding texts"))
        report("Loading kernels", 0, 1)
