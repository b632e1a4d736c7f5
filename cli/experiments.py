"""`experiment` and `experiments`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli import diagnosis, tuning
from swarmdesk.cli.arms import Scheduler, Workers, print_experiment
from swarmdesk.cli.options import (
    Agents,
    AsJson,
    Configs,
    Params,
    Sets,
    Strategy,
    Ticks,
    chosen,
)
from swarmdesk.cli.output import progress_bar, say, show, table
from swarmdesk.core.errors import InputError

Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the differences: .png, .svg or .pdf.")
]
Name = Annotated[
    str, typer.Argument(metavar="EXPERIMENT", help="An id, a unique prefix of one, or 'last'.")
]
# A value runs to the next comma that is outside brackets and quotes.
VALUE = re.compile(r""",((?:"[^"]*"|'[^']*'|\[(?:[^\[\]]|\[[^\[\]]*\])*\]|[^,])*)""")

app = typer.Typer()
stored = typer.Typer(help="Look at and finish experiments.", no_args_is_help=True)
app.add_typer(stored, name="experiments")
app.command()(diagnosis.diagnose)
app.command()(tuning.tune)


@app.command()
def experiment(
    source: Annotated[
        str, typer.Argument(metavar="SCENARIO_OR_PACK", help="A name, a TOML file or a folder.")
    ] = "default",
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="An arm per value. Repeat it for a grid."),
    ] = None,
    arms: Annotated[
        list[Path] | None,
        typer.Option("--arm", metavar="FILE", help="An arm's settings, as TOML. Repeatable."),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(help="How many seeds. Default: 10; on a pack 3, or 1 with no crowd."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The first seed.")] = 0,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="NAME",
            help="skill and pnl by default; or brier, market_brier, trades, fees, completeness, "
            "price. Repeatable.",
        ),
    ] = None,
    agents: Agents = None,
    ticks: Ticks = None,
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
    workers: Workers = None,
    scheduler: Scheduler = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Play stored runs again.")] = False,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Run several arms on the same seeds, and compare each with the first."""
    _check_plot(plot)
    with progress_bar() as progress:
        result = engine.experiment(
            source,
            vary=_varied(vary or []),
            arms=arms or (),
            seeds=seeds,
            seed=seed,
            metrics=metrics or (),
            agents=agents,
            ticks=ticks,
            start=start,
            until=until,
            score_from=score_from,
            configs=configs or (),
            overrides=chosen(sets, strategy, params),
            workers=workers,
            scheduler=scheduler,
            fresh=fresh,
            progress=progress,
        )
    _present(result, plot, as_json)


@stored.command("list")
def list_experiments(as_json: AsJson = False) -> None:
    """Every experiment, newest first."""
    show(engine.list_experiments(), as_json, _print_list)


@stored.command("show")
def show_experiment(name: Name = "last", plot: Plot = None, as_json: AsJson = False) -> None:
    """An experiment's result."""
    _check_plot(plot)
    _present(engine.get_experiment(name), plot, as_json)


@stored.command()
def resume(
    name: Name = "last",
    workers: Workers = None,
    scheduler: Scheduler = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Finish an interrupted experiment."""
    _check_plot(plot)
    with progress_bar() as progress:
        result = engine.resume_experiment(
            name, workers=workers, scheduler=scheduler, progress=progress
        )
    _present(result, plot, as_json)


def _varied(assignments: list[str]) -> dict[str, list[str]]:
    varied: dict[str, list[str]] = {}
    for assignment in assignments:
        key, equals, values = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--vary takes KEY=A,B, such as memory.mode=off,on, not {key!r}.")
        # The leading comma lets an empty first value, which means unset, match like the rest.
        varied.setdefault(key, []).extend(each.strip() for each in VALUE.findall(f",{values}"))
    return varied


def _check_plot(plot: Path | None) -> None:
    if plot:
        from swarmdesk.report.experiment_plot import check_plot_path

        check_plot_path(plot)


def _present(result: "engine.Experiment", plot: Path | None, as_json: bool) -> None:
    if plot:
        from swarmdesk.report.experiment_plot import save_plot

        save_plot(result, plot)
    show(result, as_json, print_experiment)


def _print_list(experiments: list["engine.Experiment"]) -> None:
    if not experiments:
        say("There are no experiments yet. Start one with `swarmdesk experiment`.")
        return
    table(
        ("Experiment", "Started", "Source", "Status", "Runs", "Arms"),
        (
            (
                each.experiment_id,
                each.started_at[:16],
                Path(each.source).name,
                each.status,
                f"{each.runs_done}/{each.runs_planned}",
                "; ".join(each.arm_names),
            )
            for each in experiments
        ),
    )
