"""What `experiment` and `tune` share: their workers, and the tables that compare arms."""

from typing import TYPE_CHECKING, Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.output import say, table
from swarmdesk.engine.analysis.telling import world_in_words

if TYPE_CHECKING:
    from swarmdesk.engine.experiments.results import Holdout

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
    say(world_in_words(result.world, result.provenance))
    if result.world != "simulated":
        averaged = "Seeds add no outcomes, so they are averaged. " * (len(result.seeds) > 1)
        say(f"{averaged}Its events are resampled for the intervals.")
    if result.status != "done":
        say(f"{result.runs_done} of {result.runs_planned} runs are done.")
        return
    others = [name for name in ("brier", "trades", "completeness") if name not in result.metrics]
    others = [name for name in others if any(arm.values[name] is not None for arm in result.arms)]
    if result.holdout:
        _print_holdout(result.holdout, result.metrics)
        say("\nOver the whole pack:", "bold")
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


def _print_holdout(holdout: "Holdout", metrics: list[str]) -> None:
    from swarmdesk.engine.experiments import wording
    from swarmdesk.engine.experiments.results import figure

    names = wording.holdout_columns(holdout, metrics)
    say(f"{wording.on_the_split(holdout)}\n")
    table(
        ("Arm", *(f"{name} {side}" for name in names for side in ("in", "out")), ""),
        (
            (
                arm.name,
                *(figure(m, side[m]) for m in names for side in (arm.in_sample, arm.out_of_sample)),
                "best in sample" * (arm.name == holdout.best),
            )
            for arm in holdout.arms
        ),
    )
    say()
    for line in wording.on_the_best(holdout):
        say(line, "bold")
