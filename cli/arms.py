"""What `experiment` and `tune` share: their workers, and the tables that compare arms."""

from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.output import say, table

Workers = Annotated[int | None, typer.Option(help="Local processes. Default: one per core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
VERDICTS = {"unclear": "within luck", "same": "no change", "unknown": "too little to tell"}


def print_experiment(result: "engine.Experiment") -> None:
    from swarmdesk.engine.experiments.results import figure, figure_within

    seeds = f"seeds {result.seeds[0]} to {result.seeds[-1]}"
    seeds = seeds if len(result.seeds) > 1 else f"seed {result.seeds[0]}"
    say(f"Experiment {result.experiment_id}: {result.source}, {seeds}, {result.status}", "bold")
    if result.world == "simulated":
        say("A simulated world: its results say nothing of real markets.")
    else:
        say("A recorded world: seeds add no outcomes, so they are averaged and events resampled.")
    if result.status != "done":
        say(f"{result.runs_done} of {result.runs_planned} runs are done.")
        return
    others = [name for name in ("brier", "trades", "completeness") if name not in result.metrics]
    say()
    table(
        ("Arm", *(f"{name} (95% interval)" for name in result.metrics), *others),
        (
            (
                arm.name,
                *(figure_within(m, arm.values[m], arm.intervals[m]) for m in result.metrics),
                *(figure(name, arm.values[name]) for name in others),
            )
            for arm in result.arms
        ),
    )
    say()
    table(
        (f"Against {result.arm_names[0]}", "Metric", "Difference", f"{result.unit.title()}s", ""),
        (
            (
                each.arm,
                each.metric,
                figure_within(each.metric, each.difference, each.interval, signed=True),
                each.pairs,
                VERDICTS.get(each.verdict, each.verdict),
            )
            for each in result.comparisons
        ),
    )
    if (count := len(result.comparisons)) > 1:
        say(f"\nThe differences are paired, and their {count} intervals hold together at 95%.")
    else:
        say("\nThe difference is paired, with a 95% interval.")
