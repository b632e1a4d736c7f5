"""`explain`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, RunName
from swarmdesk.cli.output import dollars, heading, say, show, table
from swarmdesk.cli.reasoning import figure, print_moves, print_turns, print_verdict
from swarmdesk.core.odds import cents

if TYPE_CHECKING:
    from swarmdesk.agents.desk.turns import Turn

STRONGEST = 5  # lessons shown, beside the nearest one of each pattern


def explain(
    run: RunName = "last",
    decision_id: Annotated[int | None, typer.Argument(help="Unset: the largest trade.")] = None,
    stages: Annotated[
        bool, typer.Option("--stages", help="Draw its stages, and who heard whom.")
    ] = False,
    full: Annotated[
        bool,
        typer.Option("--full", help="All the evidence and lessons, and every turn."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """One decision: its reason, what moved the forecast, and how it ended."""
    render = _draw if stages else _print_transcript if full else _print_decision
    show(engine.explain(run, decision_id), as_json, render)


def _print_decision(decision: "engine.Explanation") -> None:
    _print_title(decision)
    if not _undebated(decision):
        print_moves(decision)
    _print_result(decision)
    _print_origin(decision)
    if not _undebated(decision):
        say("--full shows both debates and the lessons recalled.", "dim")


def _print_transcript(decision: "engine.Explanation") -> None:
    if _undebated(decision):
        _print_decision(decision)
        return
    _print_title(decision)
    _print_evidence(decision)
    if decision.beyond_evidence:
        say(
            f"The forecast lies {decision.beyond_evidence:+.3f} in log-odds from what stands: a "
            "seat's own view, or debate.max_shift.",
            "dim",
        )
    _print_recall(decision)
    print_turns(f"Debate ({decision.protocol})", decision.debate)
    print_turns("Risk", decision.risk_debate)
    if not decision.failure:
        heading("The desk's advice" if decision.strategy else "Portfolio manager")
        say(decision.ruling)
    _print_result(decision)
    _print_origin(decision)


def _undebated(decision: "engine.Explanation") -> bool:
    return not (decision.protocol or decision.failure)


def _print_title(decision: "engine.Explanation") -> None:
    say(decision.question, "bold")
    print_verdict(decision)


def _print_origin(decision: "engine.Explanation") -> None:
    cause = f"by {decision.strategy}" if decision.strategy else f"on {decision.trigger}"
    say(
        f"\nDecision {decision.decision_id} of run {decision.run_id}, in a {decision.world} world: "
        f"market {decision.market_id} at {decision.time}, {cause}.",
        "dim",
    )


def _draw(decision: "engine.Explanation") -> None:
    if _undebated(decision):
        _print_decision(decision)
        return
    _print_title(decision)
    stages = [
        ("brief", [f"{len(decision.evidence)} pieces of evidence at {cents(decision.price)}"]),
        *_stages(decision.debate, ""),
        *_stages(decision.risk_debate, "risk "),
        ("portfolio", [decision.action or "no decision"]),
    ]
    say()
    for place, (name, lines) in enumerate(stages, 1):
        last = place == len(stages)
        say(f"● {name}", "bold")
        for line in lines:
            say(f"{' ' if last else '│'}   {line}")


def _stages(turns: Sequence["Turn"], prefix: str) -> Iterator[tuple[str, list[str]]]:
    for (_, stage, sealed), group in groupby(turns, lambda t: (t.round, t.stage, t.sealed)):
        lines = [
            f"{turn.number:>2} {turn.seat:<13}{figure(turn):<19} "
            + (f"← {', '.join(map(str, turn.saw))}" if turn.saw else "")
            for turn in group
        ]
        yield prefix + stage + " (sealed)" * sealed, [line.rstrip() for line in lines]


def _print_evidence(decision: "engine.Explanation") -> None:
    heading("Evidence")
    if not decision.evidence:
        say("None beyond the price.")
        return
    table(
        ("Id", "Origin", "Points", "Log-odds", "Stands", "Finding"),
        (
            (
                item.evidence_id,
                item.origin,
                f"{item.points:+.1f}",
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
    recalls = sorted(decision.recalled, key=lambda each: -abs(each.moved))
    table(
        ("Role", "On", "From", "Markets", "Real", "Correction", "Moved"),
        (
            (
                each.role,
                each.cue,
                each.pattern,
                f"{each.markets:g}",
                f"{each.chance:.0%}",
                f"{each.correction:+.3f}",
                f"{each.moved:+.3f}" if each.shares else None,
            )
            for each in recalls
        ),
    )
    # One lesson may stand behind several patterns. Those on sizing move the stake instead.
    lessons = {lesson.lesson_id: lesson for each in recalls for lesson in each.lessons}
    moved: dict[str, float] = defaultdict(float)
    for each in recalls:
        for lesson_id, share in each.shares.items():
            moved[lesson_id] += share
    cited = dict.fromkeys(each.lessons[0].lesson_id for each in recalls if each.lessons)
    strongest = sorted(lessons, key=lambda lesson_id: -abs(moved.get(lesson_id, 0)))
    shown = [
        lessons[each] for place, each in enumerate(strongest) if each in cited or place < STRONGEST
    ]
    say()
    table(
        ("Lesson", "Role", "Moved", "Text"),
        (
            (
                each.lesson_id[:8],
                each.role,
                f"{moved[each.lesson_id]:+.3f}" if each.lesson_id in moved else None,
                f"“{each.question}” {each.lesson}",
            )
            for each in shown
        ),
    )
    rest = f" --json has all {len(lessons)} lessons." if len(shown) < len(lessons) else ""
    say(f"Moved: the change in the forecast, in log-odds.{rest}", "dim")


def _print_result(decision: "engine.Explanation") -> None:
    heading("Result")
    rows = [("Order", "None.")]
    if order := decision.order:
        terms = f"{order.shares:,.2f} {order.token.upper()}, limit {cents(order.limit)}"
        terms += ", resting" if order.kind in ("GTD", "GTC") else ", taking"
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
