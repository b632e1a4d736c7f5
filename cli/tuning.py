"""`tune`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.arms import Scheduler, Workers, print_experiment
from swarmdesk.cli.options import Agents, AsJson, Configs, Sets, Ticks, overrides
from swarmdesk.cli.output import progress_bar, say, show, table
from swarmdesk.core.errors import InputError

WITH_REPLAY = {"replay", "out", "workers", "scheduler", "as_json"}


def tune(
    context: typer.Context,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The desk, for --config. Its log goes beside it.")
    ],
    scenario: Annotated[str, typer.Argument(help="A built-in name or a TOML file.")] = "default",
    params: Annotated[
        list[str] | None,
        typer.Option(
            "--param",
            metavar="KEY[=LOW:HIGH]",
            help="A setting to train, or a glob of them. Repeatable. Default: the main weights, "
            "desk.kelly and desk.min_edge.",
        ),
    ] = None,
    reward: Annotated[str, typer.Option(help="growth (of the bankroll) or skill.")] = "growth",
    updates: Annotated[int, typer.Option(help="How often the policy moves.")] = 12,
    batch: Annotated[int, typer.Option(help="Runs per update.")] = 16,
    group: Annotated[int, typer.Option(help="Runs that share a seed.")] = 4,
    test_seeds: Annotated[int, typer.Option(help="Unseen seeds for the gain.")] = 20,
    seed: Annotated[int, typer.Option(help="Picks the training's worlds and tries.")] = 0,
    agents: Agents = None,
    ticks: Ticks = None,
    configs: Configs = None,
    sets: Sets = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="LOG", help="Repeat, or finish, a logged training.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train the desk's numeric settings on simulated runs, and test them on unseen seeds."""
    sources = {name: context.get_parameter_source(name) for name in context.params}
    given = {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
    if replay and given - WITH_REPLAY:
        raise InputError("A log holds its own settings: --replay takes only --out and the workers.")
    with progress_bar() as progress:
        if replay:
            result = engine.replay_tuning(
                replay, out=out, workers=workers, scheduler=scheduler, progress=progress
            )
        else:
            result = engine.tune(
                scenario,
                out=out,
                params=params or (),
                reward=reward,
                updates=updates,
                batch=batch,
                group=group,
                test_seeds=test_seeds,
                seed=seed,
                agents=agents,
                ticks=ticks,
                configs=configs or (),
                overrides=overrides(sets),
                workers=workers,
                scheduler=scheduler,
                progress=progress,
            )
    show(result, as_json, _print_tuning)


def _print_tuning(result: "engine.Tuning") -> None:
    say(
        f"Trained for {result.reward} on {result.rollouts_used} runs, to version {result.updates}; "
        f"{result.rollouts_dropped} came too late.\n",
        "bold",
    )
    changes = result.settings.items()
    table(("Setting", "Start", "Tuned"), ((k, f"{c.start:g}", f"{c.tuned:g}") for k, c in changes))
    say("\nOn seeds that it never trained on:")
    print_experiment(result.test)
    metric = "skill" if result.reward == "skill" else "pnl"
    (gain,) = (each for each in result.test.comparisons if each.metric == metric)
    if gain.verdict != "higher":
        say(f"This test shows no gain in {metric}, so there is no case for the tuned desk yet.")
    say(f"\nUse it with --config {result.config}. The order of arrival is in {result.log}.")
