"""`diagnose`."""

from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, RunName
from swarmdesk.cli.output import say, show, table
from swarmdesk.core.odds import cents, percent

TRUTHS = {
    "hidden": "held against the simulated world's hidden truth",
    "outcome": "held against their markets' outcomes, luck and all",
}


def diagnose(
    run: RunName = "last",
    decision_id: Annotated[int | None, typer.Argument(help="Grade this decision alone.")] = None,
    as_json: AsJson = False,
) -> None:
    """Grade a run's decisions, and name the step at which its desk most often fails."""
    if decision_id is None:
        show(engine.diagnose(run), as_json, _print_diagnosis)
    else:
        show(engine.diagnose_decision(run, decision_id), as_json, _print_grade)


def _print_diagnosis(found: "engine.Diagnosis") -> None:
    counts = f"{found.graded:,} of {found.decisions:,} decisions"
    say(f"Run {found.run_id}: {counts}, {TRUTHS[found.truth]}", "bold")
    if not found.graded:
        say("Nothing can be graded until a market that got a decision has an outcome.")
        return
    say()
    table(
        ("Step", "Passed", "Failed", "Locked", "Skipped", "Pass rate", "Failed, for example"),
        (
            (
                f"{'↳ ' if step.needs else '  '}{step.label}",
                *(f"{n:,}" for n in (step.passed, step.failed, step.locked, step.skipped)),
                f"{step.passed / tried:.0%}" if (tried := step.passed + step.failed) else None,
                ", ".join(map(str, step.examples)),
            )
            for step in found.steps
        ),
    )
    say()
    kinds = (
        f"{action} {each.completeness:.0%} of {each.decisions:,}"
        for action, each in found.by_action.items()
    )
    longest = " → ".join(found.longest_unfinished_path) or "none"
    table(
        ("", ""),
        (
            ("Completeness", f"{found.completeness:.1%}; {found.complete:,} passed every step"),
            ("Per action", f"{found.completeness_per_action:.2%} for each turn or ruling"),
            ("By ruling", ", ".join(kinds)),
            ("Unfinished", f"{found.mean_unfinished_path:.1f} steps on average; longest {longest}"),
        ),
    )
    for step in found.steps:
        if step.name == found.weakest_step:
            say(f"\nThe desk most often fails at: {step.label.lower()}.", "bold")
            say(f"Look at {found.advice}.")
            say(f"To see a case: swarmdesk diagnose {found.run_id} {step.examples[0]}")


def _print_grade(grade: "engine.Grade") -> None:
    say(f"Decision {grade.decision_id}: {grade.action}, {grade.market_id}, {grade.time}", "bold")
    odds = f"Price {cents(grade.price)}, forecast {percent(grade.probability)}"
    say(f"{odds}, truth {percent(grade.truth)}.\n")
    table(
        ("Step", "State", "Why"),
        (
            (
                f"{'↳ ' if place else '  '}{step.label}",
                step.state + (", but met" if step.state == "locked" and step.met else ""),
                step.note,
            )
            for place, step in enumerate(grade.steps)
        ),
    )
    say(
        f"\nCompleteness {grade.completeness:.0%}, or {grade.completeness_per_action:.1%} for each "
        f"of {grade.actions} actions. "
        f"Unfinished: {' → '.join(grade.longest_unfinished_path) or 'nothing'}."
    )
