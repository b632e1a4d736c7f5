"""`explain`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from swarmdesk import engine
from swarmdesk.cli.options import AsJson, RunName
from swarmdesk.cli.output import dollars, heading, say, show, table
from swarmdesk.core.odds import cents, percent

if TYPE_CHECKING:
    from swarmdesk.agents.desk.turns import Turn

STRONGEST = 5  # lessons shown, beside the nearest one of each pattern


def explain(
    run: RunName = "last",
    decision_id: Annotated[int | None, typer.Argument(help="Unset: the largest trade.")] = None,
    stages: Annotated[
        bool, typer.Option("--stages", help="Draw its stages, and who heard whom.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """One decision: its evidence, lessons, debates, order and outcome."""
    show(engine.explain(run, decision_id), as_json, _draw if stages else _print_decision)


def _print_decision(decision: "engine.Explanation") -> None:
    _print_title(decision)
    if _undebated(decision):
        _print_result(decision)
        return
    _print_evidence(decision)
    if decision.beyond_evidence:
        say(
            f"The forecast lies {decision.beyond_evidence:+.3f} in log-odds from what stands: a "
            "seat's own view, debate.max_shift or the event's other markets.",
            "dim",
        )
    _print_recall(decision)
    _print_turns(f"Debate ({decision.protocol})", decision.debate)
    _print_turns("Risk", decision.risk_debate)
    if not decision.failure:
        heading("The desk's advice" if decision.strategy else "Portfolio manager")
        say(decision.ruling)
    _print_result(decision)


def _undebated(decision: "engine.Explanation") -> bool:
    return not (decision.protocol or decision.failure)


def _print_title(decision: "engine.Explanation") -> None:
    say(decision.question, "bold")
    result = decision.action or f"no decision, since {decision.failure}"
    if decision.probability is not None:
        whose = "the desk's " if decision.strategy and decision.protocol else ""
        result = f"{whose}forecast {percent(decision.probability)}; {result}"
    cause = f"by {decision.strategy}" if decision.strategy else f"on {decision.trigger}"
    say(
        f"Decision {decision.decision_id} of run {decision.run_id}, in a {decision.world} world, "
        f"at {decision.time}, {cause}.\n"
        f"Market {decision.market_id} at {cents(decision.price)}; {result}."
    )


def _print_turns(title: str, turns: Sequence["Turn"]) -> None:
    if turns:
        heading(title)
        table(("", "", ""), [(f"{t.number:>2} {t.seat}", t.stage, _words(t)) for t in turns])


def _words(turn: "Turn") -> str:
    """A model, or a user's seat, need not put into words what its turn does."""
    words = f"FAILED: {turn.failure}" if turn.failure else turn.text
    notes = []
    if turn.model:
        notes = [turn.model, *_moves(turn)]
    elif (turn.fraction or turn.probability is not None) and _figure(turn) not in words:
        notes = [_figure(turn)]
    return f"{words} [{'; '.join(notes)}]".lstrip() if notes else words


def _moves(turn: "Turn") -> Iterator[str]:
    if not (turn.failure or turn.rebuttals) and (figure := _figure(turn)):
        yield figure
    if turn.cites:
        yield f"cites {' '.join(turn.cites)}"
    for each in turn.rebuttals:
        yield f"cuts {each.evidence_id} by {each.discount:.0%} ({each.ground})"
    for point in turn.defences:
        yield f"answers {point.relief:.0%} of the cut to {point.evidence_id} ({point.ground})"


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
            f"{turn.number:>2} {turn.seat:<13}{_figure(turn):<19} "
            + (f"← {', '.join(map(str, turn.saw))}" if turn.saw else "")
            for turn in group
        ]
        yield prefix + stage + " (sealed)" * sealed, [line.rstrip() for line in lines]


def _figure(turn: "Turn") -> str:
    if turn.failure:
        return "failed"
    if turn.fraction is not None:
        return f"{turn.fraction:.0%} of Kelly"
    if turn.probability is not None:
        return percent(turn.probability)
    if turn.choice or turn.seat == "judge":
        return f"upholds {turn.choice}" if turn.choice else "rejects"
    rebutted = dict.fromkeys(rebuttal.evidence_id for rebuttal in turn.rebuttals)
    return f"rebuts {' '.join(rebutted)}" if rebutted else ""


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
