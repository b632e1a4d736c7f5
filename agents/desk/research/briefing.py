"""Numbers the analysts' findings, and gives each the weight that the model has for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from swarmdesk.agents.desk.research.analysts import ANALYSTS, View
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.core.odds import in_points, shifted
from swarmdesk.feeds.posts import Origin
from swarmdesk.memory.lessons import Role
from swarmdesk.memory.notes import Note
from swarmdesk.memory.patterns import AUTHOR, FAINT, NOTE, PRICE, VIEW, Recalled
from swarmdesk.memory.similarity import Situation

if TYPE_CHECKING:  # reading a stored run need not load the compiler
    from swarmdesk.memory.recall import Recall


def write_brief(view: View, situation: Situation, extra: Sequence[Evidence] = ()) -> Brief:
    evidence: list[Evidence] = []
    for analyst in ANALYSTS:
        evidence += analyst(view)
    evidence += extra
    recall = view.recall
    if recall.notes:
        notes = recall.notes_on(view.dossier.market.question, situation)
        evidence += [_cite_note(note, view) for note in notes]
    behind: dict[tuple[str, str], tuple[Recalled, float]] = {}  # with the push that they bear on
    for number, item in enumerate(evidence):
        item.evidence_id = f"E{number + 1}"
        if item.author:
            item.repeats = _repeated(item, evidence[:number])
        if item.kind == "record":  # its push is in log-odds already
            item.weight = item.usual_weight = 1.0
            lessons = item.record
        else:
            item.weight = item.usual_weight = recall.priors.of(cue := item.cue).mean
            if lessons := recall.weight(keeper(item.push), cue):
                item.weight += lessons.estimate.mean
        if lessons and abs(lessons.estimate.mean * (lever := _lever(lessons, item))) >= FAINT:
            name = lessons.role, lessons.cue
            behind[name] = lessons, lever + (behind[name][1] if name in behind else 0.0)
    market = view.dossier.market
    return Brief(
        market.market_id,
        market.question,
        view.now,
        view.price,
        situation.days_left,
        tuple(evidence),
        recall.similar(situation),
        tuple([_applied(*each) for each in behind.values()]),
        recall.rebuttal_weights(),
    )


def with_views(recall: "Recall", origin: Origin, brief: Brief, views: Mapping[str, float]) -> Brief:
    """`views` are in log-odds, by the language model that holds each."""
    evidence, recalled = list(brief.evidence), list(brief.recalled)
    for name, push in views.items():
        sentence = (
            f"{name} sees more for {'YES' if push > 0 else 'NO'} than the other evidence holds: "
            f"{in_points(shifted(brief.price, push) - brief.price)} at face value."
        )
        item = Evidence(VIEW, origin, f"the own view of {name}", sentence, push, variant=name)
        item.evidence_id = f"E{len(evidence) + 1}"
        item.weight = item.usual_weight = recall.priors.of(item.cue).mean
        if lessons := recall.weight(keeper(push), item.cue):
            item.weight += lessons.estimate.mean
            item.sentence += (
                f" (Right in {lessons.right} of {lessons.markets:.0f} markets, where the odds "
                f"implied {lessons.expected:.0f}.)"
            )
            recalled.append(_applied(lessons, push))
        evidence.append(item)
    return replace(brief, evidence=tuple(evidence), recalled=tuple(recalled))


def moved_by(recalled: Recalled, brief: Brief, standing: Mapping[str, float]) -> float:
    """The log-odds that these lessons added to the forecast, after the debate's rebuttals."""
    if recalled.cue == PRICE:
        return recalled.shift
    return recalled.estimate.mean * sum(
        _lever(recalled, item) * standing.get(item.evidence_id, 1.0) for item in brief.evidence
    )


def keeper(push: float) -> Role:
    """The role that recalls the record of evidence that points this way."""
    return "bull" if push > 0 else "bear"


def _cite_note(note: Note, view: View) -> Evidence:
    sentence = f"Your note {note.lesson_id[:8]}: {note.text}"
    return Evidence(NOTE, view.origin, "your note", sentence, note.push, variant=note.lesson_id)


def _repeated(item: Evidence, earlier: Sequence[Evidence]) -> str:
    for each in earlier:
        if (each.author == item.author or each.words == item.words) and each.push * item.push > 0:
            return each.evidence_id
    return ""


def _applied(lessons: Recalled, lever: float) -> Recalled:
    shares = tuple(round(share * lever, 4) for share in lessons.shares)
    return Recalled(
        lessons.role,
        lessons.cue,
        lessons.pattern,
        lessons.markets,
        lessons.estimate,
        lessons.lesson_ids,
        lessons.right,
        lessons.expected,
        round(lessons.estimate.mean * lever, 4),
        shares,
    )


def _lever(lessons: Recalled, item: Evidence) -> float:
    """What a correction of 1 adds to the log-odds through this item."""
    if (lessons.role, lessons.cue) == (keeper(item.push), item.cue):
        return item.push
    if item.kind == "record" and lessons.cue == AUTHOR + item.author:
        return item.push / lessons.estimate.mean
    return 0.0
