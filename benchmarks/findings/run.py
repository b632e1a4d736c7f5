"""Runs every study and writes README.md here and docs/findings.md. A second run goes on."""

import argparse
import os
import shlex
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from page import Finding, summarise, write_page
from studies import STUDIES, Study, World

from swarmdesk import engine
from swarmdesk.cli.output import progress_bar
from swarmdesk.core import folders
from swarmdesk.core.streams import fingerprint
from swarmdesk.engine.config.layers import combine, scenario_layers, user_layers
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.experiments.metrics import DEFAULT_METRICS
from swarmdesk.engine.experiments.plan import Arm, Plan
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.runner import run_plan
from swarmdesk.engine.packs import generated
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.runs.launch import pack_source
from swarmdesk.engine.store.versions import code_hash
from swarmdesk.engine.worlds.building import pack_hash

PAGE = Path(__file__).with_name("README.md")
SUMMARY = Path(__file__).parents[2] / "docs" / "findings.md"
MISPRICING = {"space": -1.2, "weather": 1.2}
SIZES = {
    "seeds": (12, "seeds of the simulated world"),
    "pack_seeds": (1, "seeds on each pack"),
    "agents": (300, "the size of the crowd"),
    "ticks": (120, "the length of a simulated run"),
    "markets": (800, "markets in the planted pack"),
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", help="the real pack's folder")
    for name, (usual, about) in SIZES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=usual, help=about)
    parser.add_argument("--workers", type=int, help="local processes; default: one per core")
    parser.add_argument("--home", type=Path, help="where finished runs are kept; default: a cache")
    parser.add_argument("--out", type=Path, default=PAGE)
    return parser.parse_args()


@cache
def planted_pack(markets: int) -> str:
    folder = folders.home() / f"planted-{markets}"
    recipe = generated.Recipe(markets=markets, listings_per_day=8, mispricing=MISPRICING)
    write_pack(generated.generate_pack(0, recipe), folder)
    return str(folder)


def recipe_for(world: World, changes: dict[str, Any], options: argparse.Namespace) -> Recipe:
    if world == "simulated":
        own = user_layers((), changes, options.agents, options.ticks)
        settings = combine([*scenario_layers("default"), *own])
        return Recipe(world="simulated", source="default", seed=0, settings=settings)
    source = pack_source(options.pack) if world == "real" else planted_pack(options.markets)
    settings = combine(user_layers((), changes, options.agents, None))
    return Recipe(world="recorded", source=source, seed=0, settings=settings)


def find(study: Study, world: World, options: argparse.Namespace) -> Finding:
    def compare(arms: list[Arm]) -> Experiment:
        seeds = range(options.seeds if world == "simulated" else options.pack_seeds)
        plan = Plan(arms=arms, seeds=list(seeds), metrics=list(DEFAULT_METRICS))
        with progress_bar() as progress:
            return run_plan(plan, options.workers, progress=progress)

    print(f"{study.title}: {world}", file=sys.stderr)
    arms = [
        Arm(name=name, recipe=recipe_for(world, own, options)) for name, own in study.arms.items()
    ]
    default = Arm(name="default", recipe=recipe_for(world, {}, options))
    result = compare(arms)
    if arms[0].recipe == default.recipe:
        return Finding(study, world, result, result)
    others = [arm for arm in arms if arm.recipe != default.recipe]
    return Finding(study, world, result, compare([default, *others]))


def real_backtest(options: argparse.Namespace) -> engine.Summary:
    recipe = recipe_for("real", {}, options)
    name = fingerprint(code_hash(), pack_hash(recipe), recipe.model_dump_json())
    kept = folders.home() / f"backtest-{name}.json"
    if not kept.exists():
        summary = engine.backtest(options.pack, agents=options.agents)
        kept.write_text(summary.model_dump_json(), encoding="utf-8")
    return engine.Summary.model_validate_json(kept.read_text(encoding="utf-8"))


def method(options: argparse.Namespace, real: engine.Summary) -> str:
    averaged = "one seed" if options.pack_seeds == 1 else f"{options.pack_seeds} seeds, averaged"
    return (
        f"swarmdesk {version('swarmdesk')}, with a crowd of {options.agents:,} and otherwise the "
        f"default settings. The **simulated world** is the `default` scenario for {options.ticks} "
        f"ticks, over {options.seeds} seeds; it says nothing of real markets. The **planted pack** "
        f"is generated: {options.markets} markets on four topics, two of them mispriced by 1.2 in "
        f"log-odds, so that there is something to learn. The **real pack** is "
        f"`{Path(real.source).name}`: {real.markets} markets, {real.scored} of them scored. Packs "
        f"run on {averaged}, and their intervals come from resampling events."
    )


def command(options: argparse.Namespace) -> str:
    changed = [
        f"--{name.replace('_', '-')} {getattr(options, name)}"
        for name, (usual, _) in SIZES.items()
        if getattr(options, name) != usual
    ]
    pack = shlex.quote(f"path/to/{Path(pack_source(options.pack)).name}")
    return " ".join(["python benchmarks/findings/run.py", pack, *changed])


def main() -> None:
    options = arguments()
    os.environ["SWARMDESK_HOME"] = str(options.home or folders.cache() / "findings")
    os.environ.pop("SWARMDESK_DATABASE_URL", None)  # these runs are not the user's own
    try:
        real = real_backtest(options)
        findings = [find(study, world, options) for study in STUDIES for world in study.worlds]
    except engine.InputError as error:
        sys.exit(f"Error: {error}")
    page = write_page(findings, real, command(options), method(options, real))
    options.out.write_text(page, encoding="utf-8")
    if options.out == PAGE:
        SUMMARY.write_text(summarise(page, SUMMARY.read_text(encoding="utf-8")), encoding="utf-8")
    print(options.out)


if __name__ == "__main__":
    main()
