"""The two ways to start a run."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.arguments import check_seed, optional_time
from swarmdesk.engine.configuration import combine, scenario_layers, user_layers
from swarmdesk.engine.packs.generated import sample_pack
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.runner import Progress, execute
from swarmdesk.engine.settings import MAX_TICKS
from swarmdesk.engine.summary import Summary
from swarmdesk.engine.worlds.recorded import replay
from swarmdesk.engine.worlds.simulated import simulated_world

log = logging.getLogger("swarmdesk")


def simulate(
    scenario: str | Path = "default",
    *,
    seed: int = 0,
    agents: int | None = None,
    ticks: int | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Run a simulated world: a built-in scenario, or a TOML file."""
    settings = combine(
        [*scenario_layers(scenario), *user_layers(configs, overrides, agents, ticks)]
    )
    world = simulated_world(seed, settings)
    return execute(world, str(scenario), seed, settings, None, progress)


def backtest(
    pack: str | Path,
    *,
    seed: int = 0,
    agents: int | None = None,
    start: str | datetime | None = None,
    until: str | datetime | None = None,
    score_from: str | datetime | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Run the same loop on a recorded pack: a folder of CSV files, or `sample`."""
    check_seed(seed)
    settings = combine(user_layers(configs, overrides, agents, None))
    built_in = pack == "sample" and not Path(pack, "markets.csv").exists()
    contents = sample_pack() if built_in else read_pack(Path(pack))
    step = settings.run.tick_seconds
    world = replay(contents, step, optional_time(start, "--from"), optional_time(until, "--until"))
    if (ticks := settings.run.ticks) and ticks < len(world.clock):
        log.warning("run.ticks stops this backtest after %d of %d ticks.", ticks, len(world.clock))
        world = replace(world, clock=world.clock[:ticks])
    scored_from = optional_time(score_from, "--score-from")
    if scored_from is not None and scored_from > world.clock[-1]:
        raise InputError(f"--score-from is after the last tick, at {iso(world.clock[-1])}.")
    if len(world.clock) > MAX_TICKS:
        raise InputError(
            f"From {iso(world.clock[0])} to {iso(world.clock[-1])} is over {MAX_TICKS:,} ticks. "
            "Check the pack's times, or raise run.tick_hours."
        )
    source = "sample" if built_in else str(Path(pack).resolve())
    return execute(world, source, seed, settings, scored_from, progress)
