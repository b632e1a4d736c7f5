"""Looking at scenarios without running them."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from pydantic import BaseModel

from swarmdesk.engine.config.layers import SCENARIOS, combine, scenario_layers
from swarmdesk.engine.config.settings import Settings


class Scenario(BaseModel, frozen=True):
    """A scenario, as the `scenario` commands show it."""

    name: str  # what `simulate` takes
    description: str  # the comment that opens its file
    text: str
    settings: Settings  # with every default filled in
    warnings: list[str]


def list_scenarios() -> list[Scenario]:
    """The built-in scenarios."""
    return [get_scenario(path.stem) for path in sorted(SCENARIOS.glob("*.toml"))]


def get_scenario(scenario: str | Path) -> Scenario:
    """Read a built-in scenario or a TOML file."""
    layers = scenario_layers(scenario)
    settings, lines = combine(layers), layers[-1].lines
    comment = takewhile(lambda line: line.startswith("#"), lines)
    return Scenario(
        name=str(scenario),
        description=" ".join(line.lstrip("# ") for line in comment),
        text="\n".join(lines),
        settings=settings,
        warnings=list(_warnings(settings)),
    )


def check_scenario(scenario: str | Path) -> Scenario:
    """Raise whatever `simulate` would raise before its first tick."""
    from swarmdesk.engine.config.recipe import Recipe
    from swarmdesk.engine.runs.capacity import check_capacity  # these load the compiler
    from swarmdesk.engine.worlds.building import build_world
    from swarmdesk.engine.worlds.interventions import check_interventions

    found = get_scenario(scenario)
    world = build_world(Recipe(world="simulated", source="", seed=0, settings=found.settings))
    check_capacity(found.settings, len(world.clock))
    check_interventions(found.settings.interventions, world)
    return found


def _warnings(settings: Settings) -> Iterator[str]:
    world, ticks = settings.world, settings.run.ticks or 0
    for name, plans in (("Claim", world.claims), ("Intervention", settings.interventions)):
        for number, plan in enumerate(plans, 1):
            if plan.tick is not None and plan.tick >= ticks:
                yield f"{name} {number} is at tick {plan.tick}, and the last tick is {ticks - 1}."
    if world.question is None:
        return
    stances = [each.stance or 0 for part in (world.entities, world.claims) for each in part]
    silent = [
        side for side, sign in (("YES", 1), ("NO", -1)) if all(sign * s <= 0 for s in stances)
    ]
    if silent:
        yield f"No account or claim leans {' or '.join(silent)}. Check their stances."
