"""The research manager: adds what survived the debate, in log-odds, to the market's price."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmdesk.agents.desk.brief import Brief
from swarmdesk.agents.desk.turns import Turn, next_round
from swarmdesk.core.odds import cents, clip, percent, shifted

MAX_SHIFT = 3.0  # bounds the move, not the probability: many real prices are below 2¢


@dataclass(frozen=True, slots=True)
class Verdict:
    probability: float
    standing: dict[str, float]  # by evidence id, the share that survived
    for_yes: float
    for_no: float
    from_lessons: float
    turn: Turn


def weigh(brief: Brief, turns: Sequence[Turn]) -> Verdict:
    standing = {item.evidence_id: 1.0 for item in brief.evidence}
    relief = {
        (defence.evidence_id, defence.ground): defence.relief
        for turn in turns
        for defence in turn.defences
    }
    for rebuttal in (rebuttal for turn in turns for rebuttal in turn.rebuttals):
        answered = relief.get((rebuttal.evidence_id, rebuttal.ground), 0.0)
        standing[rebuttal.evidence_id] *= 1 - rebuttal.discount * (1 - answered)
    cited = {evidence_id for turn in turns for evidence_id in turn.cites}
    counted = [item for item in brief.evidence if item.evidence_id in cited]
    shifts = [item.shift * standing[item.evidence_id] for item in counted]
    for_yes = sum(shift for shift in shifts if shift > 0)
    for_no = sum(shift for shift in shifts if shift < 0)
    from_lessons = brief.precedent.estimate.mean if brief.precedent else 0.0
    shift = round(clip(for_yes + for_no + from_lessons, -MAX_SHIFT, MAX_SHIFT), 6)
    probability = shifted(brief.price, shift)
    turn = Turn(
        "manager",
        next_round(turns),
        _summing_up(brief, for_yes, for_no, probability),
        tuple(item.evidence_id for item in counted),
        probability=probability,
    )
    return Verdict(probability, standing, for_yes, for_no, from_lessons, turn)


def _summing_up(brief: Brief, for_yes: float, for_no: float, probability: float) -> str:
    text = "No evidence stands on either side."
    if for_yes or for_no:
        text = f"What stands is {for_yes:+.3f} for YES and {for_no:+.3f} for NO, in log-odds."
    if (lessons := brief.precedent) and lessons.estimate.mean:
        text += (
            f" Lessons from {lessons.pattern} ({lessons.markets:g} markets' worth) add "
            f"{lessons.estimate.mean:+.3f}; that pattern is {lessons.estimate.chance:.0%} "
            "likely to be real."
        )
    return f"{text} From a price of {cents(brief.price)}, I forecast {percent(probability)}."
