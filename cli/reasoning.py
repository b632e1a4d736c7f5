"""A decision's reasons, for `explain` and `ask`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from swarmdesk.cli.output import dollars, heading, say, table
from swarmdesk.core.odds import cents, percent

if TYPE_CHECKING:
    from swarmdesk.agents.desk.turns import Turn
    from swarmdesk.engine.analysis.reasoning import Reasoning

MOVES_SHOWN = 5
NOTE = "Your note"


def print_verdict(decision: "Reasoning", of_stake: str = "") -> None:
    if decision.failure or decision.action is None:
        say(f"No decision, since {decision.failure}.", "bold")
        return
    side, _, token = decision.action.partition("_")
    action = f"{side.title()} {dollars(decision.stake)} of {token.upper()}{of_stake}"
    odds = f"Price {cents(decision.price)}"
    if decision.probability is not None:
        odds += f", forecast {percent(decision.probability)}"
    say(f"{action if token else 'Hold'}. {odds}.", "bold")
    say(decision.reason or decision.ruling)


def print_moves(decision: "Reasoning") -> None:
    if decision.failure:
        return
    if not decision.moves:
        say("Nothing moved the forecast from the price.")
        return
    heading("What moved the forecast, in points")
    rest = [each for each in decision.moves[MOVES_SHOWN:] if not each.cause.startswith(NOTE)]
    rows = [(f"{each.points:+.1f}", each.cause) for each in decision.moves if each not in rest]
    if rest:
        smaller = f"{len(rest)} smaller thing{'s' * (len(rest) > 1)}."
        rows.append((f"{sum(each.points for each in rest):+.1f}", smaller))
    table(("", ""), rows)


def print_turns(title: str, turns: Sequence["Turn"]) -> None:
    if turns := [turn for turn in turns if turn.text != "Nothing to add."]:
        heading(title)
        table(("", "", ""), [(f"{t.number:>2} {t.seat}", t.stage, _words(t)) for t in turns])


def _words(turn: "Turn") -> str:
    """A model, or a user's seat, need not put into words what its turn does."""
    words = f"FAILED: {turn.failure}" if turn.failure else turn.text
    notes = []
    if turn.model:
        notes = [turn.model, *_points(turn)]
    elif (turn.fraction or turn.probability is not None) and figure(turn) not in words:
        notes = [figure(turn)]
    return f"{words} [{'; '.join(notes)}]".lstrip() if notes else words


def _points(turn: "Turn") -> Iterator[str]:
    if not (turn.failure or turn.rebuttals) and (said := figure(turn)):
        yield said
    if turn.cites:
        yield f"cites {' '.join(turn.cites)}"
    for each in turn.rebuttals:
        yield f"cuts {each.evidence_id} by {each.discount:.0%} ({each.ground})"
    for point in turn.defences:
        yield f"answers {point.relief:.0%} of the cut to {point.evidence_id} ({point.ground})"


def figure(turn: "Turn") -> str:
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
