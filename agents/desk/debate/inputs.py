"""A debate as the model sees it: how much of each cue stood."""

from collections.abc import Sequence

from swarmdesk.agents.desk.debate.manager import Verdict, upheld
from swarmdesk.agents.desk.debate.theses import shift_of
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.memory.patterns import AUTHOR, GROUNDS, SEATS_VIEW, rebuttal_cue

OWN_VIEW = 0.01  # in log-odds: less than this is faint evidence and rounding


def inputs_of(brief: Brief, verdict: Verdict) -> dict[str, float]:
    """By cue. What a user's seat or protocol added beyond the evidence is a cue too."""
    inputs: dict[str, float] = {}
    for item in brief.evidence:
        cue, push = item.cue, item.push * verdict.standing[item.evidence_id]
        if item.kind == "record" and item.record:
            cue, push = AUTHOR + item.author, push / item.record.estimate.mean
        inputs[cue] = inputs.get(cue, 0.0) + push
    view = shift_of(verdict.turn, brief) - verdict.for_yes - verdict.for_no - verdict.from_lessons
    if abs(view) >= OWN_VIEW and not verdict.capped:
        inputs[SEATS_VIEW] = view
    return inputs


def rebuttal_inputs(
    brief: Brief, verdict: Verdict, turns: Sequence[Turn]
) -> tuple[dict[str, float], float]:
    """By cue, what one more unit of a ground's weight would add to the forecast. Also the log-odds
    that take back out what their learned weights have done already."""
    inputs: dict[str, float] = {}
    offset, shifts = 0.0, {item.evidence_id: item.shift for item in brief.evidence}
    for evidence_id, ground, cut in upheld(turns):
        if evidence_id in shifts and ground in GROUNDS and 0 < cut < 1:
            weight = brief.rebuttal_weights.get(ground, 1.0)
            lever = -shifts[evidence_id] * verdict.standing[evidence_id] * cut / (1 - cut) / weight
            inputs[rebuttal_cue(ground)] = inputs.get(rebuttal_cue(ground), 0.0) + lever
            offset -= (weight - 1) * lever
    return inputs, offset
