"""`runs`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Configs, NewName, RunName, Sets, overrides
from swarmdesk.cli.output import dollars, estimate, progress_bar, say, show, table
from swarmdesk.cli.summary import print_summary, show_ended
from swarmdesk.engine.analysis.telling import is_desk, strategy_label, world_name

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
    show_ended(summary, as_json)


@app.command()
def fork(
    run: RunName,
    at: Annotated[int, typer.Option(metavar="TICK", help="How many ticks the two runs share.")],
    configs: Configs = None,
    sets: Sets = None,
    name: NewName = None,
    as_json: AsJson = False,
) -> None:
    """Repeat a run up to a tick, and go on with other settings."""
    with progress_bar() as progress:
        summary = engine.fork_run(
            run,
            at=at,
            configs=configs or (),
            overrides=overrides(sets),
            name=name,
            progress=progress,
        )
    show_ended(summary, as_json)


@app.command()
def compare(
    run: RunName,
    other: Annotated[str, typer.Argument(help="The run to set beside it.")],
    as_json: AsJson = False,
) -> None:
    """What differs between two runs, and whether it is more than luck."""
    show(engine.compare_runs(run, other), as_json, _print_comparison)


@app.command()
def delete(run: RunName, as_json: AsJson = False) -> None:
    """Delete a run. Its lessons stay."""
    show(engine.delete_run(run), as_json, _print_deleted)


def _print_deleted(run: "engine.Summary") -> None:
    say(f"Deleted run {run.run_id}.")
    if run.lessons:
        say(f"Its lessons stay in the journal {run.journal}: see `swarmdesk lessons forget`.")


def _print_comparison(comparison: "engine.Comparison") -> None:
    runs = comparison.first, comparison.second
    scored = [run for run in runs if not run.what_if]
    desk = any(map(is_desk, scored))
    rows = [
        (
            "World",
            *(
                f"{world_name(run.world, run.provenance)}: {Path(run.source).name}, seed {run.seed}"
                for run in runs
            ),
        ),
        *([] if all(map(is_desk, runs)) else [("Strategy", *map(strategy_label, runs))]),
        ("Ticks", *(f"{run.ticks:,}, {run.status}" for run in runs)),
    ]
    if scored:
        rows.append(("Trades", *(f"{run.trades:,}" for run in runs)))
        rows.append(("Profit", *(dollars(run.pnl) for run in runs)))
    if desk or any(run.scored for run in scored):
        rows.append(("Skill", *(estimate(run.skill, run.skill_interval) for run in runs)))
    if desk or any(run.lessons for run in scored):
        rows.append(("Lessons", *(f"{run.lessons:,}" for run in runs)))
    table(("", *(run.name or run.run_id for run in runs)), rows)
    say()
    for change in comparison.settings:
        for words in change.words if change.key != "strategy.name" else ():
            say(f"{change.key}: {words}")
    if comparison.diverged_at:
        say(f"They first differ at {comparison.diverged_at}.")
    for sentence in comparison.findings:
        say(sentence, "bold")


def _print_runs(runs: list["engine.Summary"]) -> None:
    if not runs:
        say("There are no runs yet. Start one with `swarmdesk simulate`.")
        return
    columns: dict[str, list[object]] = {
        "Run": [run.run_id for run in runs],
        "Name": [run.name for run in runs],
        "Started": [run.started_at[:16] for run in runs],
        "World": [run.world for run in runs],
        "Source": [Path(run.source).name for run in runs],
        "Strategy": [run.strategy.name for run in runs],
        "Seed": [run.seed for run in runs],
        "Status": [run.status for run in runs],
        "Ticks": [run.ticks for run in runs],
        "Profit": [dollars(run.pnl) for run in runs],
        "Skill": [None if run.skill is None else f"{run.skill:+.1%}" for run in runs],
    }
    if not any(columns["Name"]):
        del columns["Name"]
    if all(map(is_desk, runs)):
        del columns["Strategy"]
    elif not any(columns["Skill"]):
        del columns["Skill"]
    table(list(columns), zip(*columns.values(), strict=True))
