"""`explain`."""

from typing import Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, RunName
from swarmdesk.cli.output import dollars, heading, say, show, table
from swarmdesk.core.odds import cents, percent


def explain(
    run: RunName = "last",
    decision_id: Annotated[int | None, typer.Argument(help="Unset: the largest trade.")] = None,
    as_json: AsJson = False,
) -> None:
    """One decision: its evidence, lessons, debates, order and outcome."""
    show(engine.explain(run, decision_id), as_json, _print_decision)


def _print_decision(decision: "engine.Explanation") -> None:
    say(decision.question, "bold")
    say(
        f"Decision {decision.decision_id} of run {decision.run_id}, in a {decision.world} world, "
        f"at {decision.time}.\nMarket {decision.market_id} at {cents(decision.price)}; forecast "
        f"{percent(decision.probability)}; {decision.action}."
    )
    _print_evidence(decision)
    _print_recall(decision)
    for title, turns in (("Bull and bear", decision.debate), ("Risk", decision.risk_debate)):
        heading(title)
        table(("", ""), [(turn.seat, turn.text) for turn in turns])
    heading("Portfolio manager")
    say(decision.ruling)
    _print_result(decision)


def _print_evidence(decision: "engine.Explanation") -> None:
    heading("Evidence")
    if not decision.evidence:
        say("None beyond the price.")
        return
    table(
        ("Id", "Origin", "Log-odds", "Stands", "Finding"),
        (
            (
                item.evidence_id,
                item.origin,
                f"{item.shift:+.3f}",
                f"{item.standing:.0%}",
                item.sentence,
            )
            for item in decision.evidence
        ),
    )


def _print_recall(decision: "engine.Explanation") -> None:
    heading("Recalled lessons")
    if not decision.recalled:
        say("None.")
        return
    table(
        ("Role", "On", "From", "Markets", "Correction"),
        (
            (each.role, each.cue, each.pattern, f"{each.markets:g}", f"{each.correction:+.3f}")
            for each in decision.recalled
        ),
    )
    strongest = sorted(decision.recalled, key=lambda each: -abs(each.correction))
    nearest = {each.role: each.lessons[0] for each in reversed(strongest) if each.lessons}
    say()
    table(
        ("Lesson", "Role", "Text"),
        (
            (lesson.lesson_id[:8], lesson.role, f"“{lesson.question}” {lesson.lesson}")
            for lesson in reversed(nearest.values())
        ),
    )


def _print_result(decision: "engine.Explanation") -> None:
    heading("Result")
    rows = [("Order", "None.")]
    if order := decision.order:
        terms = f"{order.shares:,.2f} {order.token.upper()}, limit {cents(order.limit)}"
        terms += ", resting" if order.kind == "GTD" else ", taking"
        fills = [
            f"{fill.shares:,.2f} at {cents(fill.price)}, fee {dollars(fill.fee)}, at {fill.time}"
            for fill in decision.fills
        ]
        rows = [
            ("Order", f"{order.side} {terms}"),
            *(("Fill", fill) for fill in fills or ["None."]),
        ]
    outcome = "Still open."
    if decision.outcome:
        outcome = f"YES paid {dollars(decision.outcome.payout)} at {decision.outcome.resolved_at}"
        outcome += ": the market was void" if decision.outcome.void else ""
    table(("", ""), [*rows, ("Outcome", outcome)])
