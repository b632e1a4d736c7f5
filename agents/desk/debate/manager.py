"""The research manager: adds what survived the debate, in log-odds, to the market's price."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from swarmdesk.agents.desk.debate.theses import (
    WIDEST,
    WORTH_RAISING,
    counts_of,
    merged,
    shift_of,
    strengths,
)
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import LESSONS, Turn
from swarmdesk.core.odds import cents, clip, in_points, percent, shifted
from swarmdesk.core.records import quick_init
from swarmdesk.memory.patterns import NOTE


@quick_init
@dataclass(frozen=True, slots=True)
class Verdict:
    probability: float
    standing: dict[str, float]  # by evidence id, the multiple of its strength that counted
    for_yes: float
    for_no: float
    from_lessons: float
    turn: Turn
    capped: bool = False  # by `debate.max_shift`

    @property
    def contested(self) -> float:
        """The share of what stands that points against the rest."""
        whole = self.for_yes - self.for_no
        return min(self.for_yes, -self.for_no) / whole if whole else 0.0


def weigh(brief: Brief, heard: Sequence[Turn]) -> Turn:
    cited = {LESSONS}.union(*[turn.cites for turn in heard])
    notes = [each.evidence_id for each in brief.evidence if each.kind == NOTE and not each.push]
    cited.update(notes)
    standing = {
        each: 1.0 if each in cited or abs(strength) < WORTH_RAISING else 0.0
        for each, strength in strengths(brief).items()
    }
    for evidence_id, _, cut in upheld(heard):
        standing[evidence_id] *= 1 - cut
    for_yes, for_no, from_lessons = _sides(brief, standing)
    shift = round(clip(for_yes + for_no + from_lessons, -WIDEST, WIDEST), 6)
    probability = shifted(brief.price, shift)
    return Turn(
        "".join([f"Your note {each} bears on this, with no shift. " for each in notes])
        + _cuts(brief, standing)
        + _summing_up(brief, for_yes, for_no, probability),
        probability,
        cites=tuple([item.evidence_id for item in brief.evidence if item.evidence_id in cited]),
        weights=standing,
    )


def upheld(heard: Sequence[Turn]) -> list[tuple[str, str, float]]:
    """Each point that was raised: its evidence, its ground, and its cut after any defence."""
    if not (rebuttals := [each for turn in heard for each in turn.rebuttals]):
        return []
    relief = {(d.evidence_id, d.ground): d.relief for turn in heard for d in turn.defences}
    return [
        (r.evidence_id, r.ground, r.discount * (1 - relief.get((r.evidence_id, r.ground), 0.0)))
        for r in merged(rebuttals)
    ]


def verdict_of(brief: Brief, turn: Turn, max_shift: float) -> Verdict:
    """A protocol's last word. The bound is on the move, since many real prices are below 2¢."""
    assert turn.probability is not None
    probability, shift = turn.probability, shift_of(turn, brief)
    if abs(shift) > max_shift:
        probability = shifted(brief.price, clip(shift, -max_shift, max_shift))
        text = f"{turn.text} debate.max_shift holds that to {percent(probability)}."
        turn = replace(turn, text=text, probability=probability)
    standing = counts_of(turn, brief)
    return Verdict(probability, standing, *_sides(brief, standing), turn, abs(shift) > max_shift)


def _sides(brief: Brief, standing: Mapping[str, float]) -> tuple[float, float, float]:
    for_yes = for_no = 0.0
    for item in brief.evidence:
        if item.weight and abs(shift := item.shift) >= WORTH_RAISING:
            if (stands := shift * standing[item.evidence_id]) > 0:
                for_yes += stands
            else:
                for_no += stands
    lessons = brief.precedent.estimate.mean if brief.precedent else 0.0
    return for_yes, for_no, lessons * standing.get(LESSONS, 0.0)


def _cuts(brief: Brief, standing: Mapping[str, float]) -> str:
    cuts = [
        f"{share:.0%} of {item.evidence_id}"
        for item in brief.evidence
        if (share := standing[item.evidence_id]) != 1
    ]
    return f"The debate leaves {', '.join(cuts)}. " if cuts else ""


def _summing_up(brief: Brief, for_yes: float, for_no: float, probability: float) -> str:
    def alone(shift: float) -> str:
        return in_points(shifted(brief.price, clip(shift, -WIDEST, WIDEST)) - brief.price)

    text = "No evidence stands on either side."
    if for_yes or for_no:
        text = f"What stands for YES is worth {alone(for_yes)}, and for NO {alone(for_no)}."
    if (lessons := brief.precedent) and lessons.estimate.mean:
        text += (
            f" Lessons from {lessons.pattern} ({lessons.markets:g} markets) add "
            f"{alone(lessons.estimate.mean)}; that pattern is {lessons.estimate.chance:.0%} "
            "likely to be real."
        )
    return f"{text} From a price of {cents(brief.price)}, I forecast {percent(probability)}."
