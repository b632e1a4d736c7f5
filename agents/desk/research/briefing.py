"""Numbers the analysts' findings, and weighs them by the lessons of the side that they favour."""

from collections.abc import Mapping, Sequence

from swarmdesk.agents.desk.research.analysts import ANALYSTS, View
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.settings import Weights
from swarmdesk.memory.lessons import Role
from swarmdesk.memory.patterns import AUTHOR, PRICE, Recalled
from swarmdesk.memory.similarity import Situation


def write_brief(
    view: View, situation: Situation, weights: Weights, extra: Sequence[Evidence] = ()
) -> Brief:
    evidence: list[Evidence] = []
    for analyst in ANALYSTS:
        evidence += analyst(view)
    evidence += extra
    recalled: dict[tuple[str, str], Recalled] = {}
    behind: dict[tuple[str, str], list[Evidence]] = {}
    for number, item in enumerate(evidence):
        item.evidence_id = f"E{number + 1}"
        if item.author:
            item.repeats = _repeated(item, evidence[:number])
        item.weight = item.usual_weight = _usual_weight(item, view, weights)
        if lessons := view.recall.weight(keeper(item.push), item.cue):
            item.weight += lessons.estimate.mean
            recalled[lessons.role, lessons.cue] = lessons
            behind.setdefault((lessons.role, lessons.cue), []).append(item)
        if item.record and item.kind == "record":
            recalled[item.record.role, item.record.cue] = item.record
            behind.setdefault((item.record.role, item.record.cue), []).append(item)
    market = view.dossier.market
    return Brief(
        market.market_id,
        market.question,
        view.now,
        view.price,
        situation.days_left,
        tuple(evidence),
        view.recall.similar("manager", situation),
        tuple([_applied(lessons, behind[name]) for name, lessons in recalled.items()]),
    )


def moved_by(recalled: Recalled, brief: Brief, standing: Mapping[str, float]) -> float:
    """The log-odds that these lessons added to the forecast, after the debate's rebuttals."""
    if recalled.cue == PRICE:
        return recalled.shift
    return recalled.estimate.mean * sum(
        _lever(recalled, item) * standing.get(item.evidence_id, 1.0) for item in brief.evidence
    )


def keeper(push: float) -> Role:
    """The role whose lessons keep track of evidence that points this way."""
    return "bull" if push > 0 else "bear"


def _usual_weight(item: Evidence, view: View, weights: Weights) -> float:
    if item.kind == "record":
        return 1.0  # its push is in log-odds already
    if item.origin == "synthetic" and view.origin == "recorded":
        return 0.0  # our own invention knows nothing of the real world until lessons show it does
    return float(getattr(weights, item.kind.partition(":")[0]))


def _repeated(item: Evidence, earlier: Sequence[Evidence]) -> str:
    for each in earlier:
        if (each.author == item.author or each.words == item.words) and each.push * item.push > 0:
            return each.evidence_id
    return ""


def _applied(lessons: Recalled, evidence: Sequence[Evidence]) -> Recalled:
    lever = sum(_lever(lessons, item) for item in evidence)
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
