"""`runs`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, Configs, NewName, RunName, Sets, overrides
from swarmdesk.cli.output import dollars, estimate, progress_bar, say, show, table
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
    show(summary, as_json, print_summary)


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
    runs, changes = (comparison.first, comparison.second), comparison.settings
    table(
        ("", *(run.run_id for run in runs)),
        [
            ("World", *(f"{run.world}: {Path(run.source).name}, seed {run.seed}" for run in runs)),
            *((each.key, f"{each.first!s:.60}", f"{each.second!s:.60}") for each in changes),
            ("Ticks", *(f"{run.ticks:,}, {run.status}" for run in runs)),
            ("Trades", *(f"{run.trades:,}" for run in runs)),
            ("Profit", *(dollars(run.pnl) for run in runs)),
            ("Skill", *(estimate(run.skill, run.skill_interval) for run in runs)),
            ("Lessons", *(f"{run.lessons:,}" for run in runs)),
        ],
    )
    say()
    if comparison.same_digest:
        say("They have the same digest: every decision, price and lesson agrees.", "bold")
        return
    if comparison.diverged_at:
        say(f"They first differ at {comparison.diverged_at}.")
    if paired := comparison.paired_skill:
        low, high = paired.interval or (0, 0)
        say(
            f"On the {paired.markets:,} markets that both scored, the second's skill differs by "
            f"{estimate(paired.difference, paired.interval)}: "
            f"{'within luck' if low <= 0 <= high else 'more than luck'}.",
            "bold",
        )
    else:
        say("No paired difference can be given: they share no scored market, or one was pruned.")


def _print_runs(runs: list["engine.Summary"]) -> None:
    if not runs:
        say("There are no runs yet. Start one with `swarmdesk simulate`.")
        return
    table(
        ("Run", "Started", "World", "Source", "Seed", "Status", "Ticks", "Profit", "Skill"),
        (
            (
                run.run_id,
                run.started_at[:16],
                run.world,
                Path(run.source).name,
                run.seed,
                run.status,
                run.ticks,
                dollars(run.pnl),
                None if run.skill is None else f"{run.skill:+.1%}",
            )
            for run in runs
        ),
    )
