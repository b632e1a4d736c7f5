"""`runs`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Configs, RunName, Sets, overrides
from swarmdesk.cli.output import dollars, progress_bar, say, show, table
from swarmdesk.cli.summary import print_summary

app = typer.Typer(help="Look at, finish, branch and delete runs.", no_args_is_help=True)


@app.command("list")
def list_runs(as_json: AsJson = False) -> None:
    """Every run, newest first."""
    show(engine.list_runs(), as_json, _print_runs)


@app.command("show")
def show_run(
    run: RunName = "last",
    config_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save its settings, for --config.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """A run's summary."""
    summary = engine.get_run(run)
    if config_out:
        engine.write_settings(summary.run_id, config_out)
    show(summary, as_json, print_summary)


@app.command()
def export(
    run: RunName, folder: Annotated[Path, typer.Argument(metavar="DIR")], as_json: AsJson = False
) -> None:
    """Write a run as CSV files, which are also a pack."""
    show(engine.export_run(run, folder), as_json, lambda paths: say("\n".join(map(str, paths))))


@app.command()
def resume(run: RunName = "last", sets: Sets = None, as_json: AsJson = False) -> None:
    """Finish a stopped run. --set may raise its limits, such as run.ticks."""
    with progress_bar() as progress:
        summary = engine.resume_run(run, overrides=overrides(sets), progress=progress)
    show(summary, as_json, print_summary)


@app.command()
def fork(
    run: RunName,
    at: Annotated[int, typer.Option(metavar="TICK", help="How many ticks the two runs share.")],
    configs: Configs = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Repeat a run up to a tick, and go on with other settings."""
    with progress_bar() as progress:
        summary = engine.fork_run(
            run, at=at, configs=configs or (), overrides=overrides(sets), progress=progress
        )
    show(summary, as_json, print_summary)


def _print_runs(runs: list["engine.Summary"]) -> None:
    if not runs:
        say("There are no runs yet. Start one with `swarmdesk simulate`.")
        return
    table(
        ("Run", "Started", "World", "Source", "Seed", "Status", "Ticks", "Profit", "Skill"),
        (
            (
                run.run_id, run.started_at[:16], run.world, Path(run.source).name, run.seed,
                run.status, run.ticks, dollars(run.pnl),
                None if run.skill is None else f"{run.skill:+.1%}",
            )
            for run in runs
        ),
    )  # fmt: skip
