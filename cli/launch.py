"""`simulate` and `backtest`."""

from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import (
    Agents,
    AsJson,
    Configs,
    NewName,
    Params,
    Seed,
    Sets,
    Strategy,
    Ticks,
    chosen,
)
from swarmdesk.cli.output import progress_bar, show
from swarmdesk.cli.summary import show_ended
from swarmdesk.core.collector import collect_seldom


def simulate(
    scenario: Annotated[str, typer.Argument(help="A built-in name or a TOML file.")] = "default",
    seed: Seed = 0,
    agents: Agents = None,
    ticks: Ticks = None,
    seeds: Annotated[
        int | None, typer.Option(help="For a what-if: how many seeds its range spans.")
    ] = None,
    configs: Configs = None,
    sets: Sets = None,
    strategy: Strategy = None,
    params: Params = None,
    name: NewName = None,
    as_json: AsJson = False,
) -> None:
    """Run a simulated world."""
    collect_seldom()
    with progress_bar() as progress:
        summary = engine.simulate(
            scenario,
            seed=seed,
            agents=agents,
            ticks=ticks,
            seeds=seeds,
            configs=configs or (),
            overrides=chosen(sets, strategy, params),
            name=name,
            progress=progress,
        )
    show_ended(summary, as_json)


def backtest(
    pack: Annotated[str, typer.Argument(help="A folder of CSV files, or 'sample'.")],
    seed: Seed = 0,
    agents: Agents = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="T", help="Earlier history is seen, not traded.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="T", help="No tick is later.")] = None,
    score_from: Annotated[
        str | None, typer.Option(metavar="T", help="Earlier decisions only warm the desk up.")
    ] = None,
    configs: Configs = None,
    sets: Sets = None,
    strategy: Strategy = None,
    params: Params = None,
    name: NewName = None,
    as_json: AsJson = False,
) -> None:
    """Run the same loop on recorded prices and posts."""
    collect_seldom()
    with progress_bar() as progress:
        summary = engine.backtest(
            pack,
            seed=seed,
            agents=agents,
            start=start,
            until=until,
            score_from=score_from,
            configs=configs or (),
            overrides=chosen(sets, strategy, params),
            name=name,
            progress=progress,
        )
    show_ended(summary, as_json)


def prompt(
    run: Annotated[str | None, typer.Argument(help="Unset: the built-in template.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the template of a language model's instructions, to copy and edit."""
    show(engine.get_prompt(run), as_json, lambda text: print(text, end=""))
