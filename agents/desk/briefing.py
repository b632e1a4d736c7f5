"""Numbers the analysts' findings, and weighs them by the lessons of the side that they favour."""

from swarmdesk.agents.desk.analysts import ANALYSTS, View
from swarmdesk.agents.desk.brief import Brief, Evidence
from swarmdesk.agents.desk.settings import Weights
from swarmdesk.memory.lessons import Role
from swarmdesk.memory.recall import Recalled
from swarmdesk.memory.similarity import Situation


def write_brief(view: View, situation: Situation, weights: Weights) -> Brief:
    evidence = [item for analyst in ANALYSTS for item in analyst(view)]
    recalled: dict[tuple[str, str], Recalled] = {}
    for number, item in enumerate(evidence):
        item.evidence_id = f"E{number + 1}"
        item.repeats = next((old.evidence_id for old in evidence[:number] if _same(old, item)), "")
        item.weight = item.usual_weight = _usual_weight(item, view, weights)
        lessons = item.record
        if item.kind != "record" and (lessons := view.recall.weight(keeper(item.push), item.cue)):
            item.weight += lessons.estimate.mean
        if lessons:
            recalled[lessons.role, lessons.cue] = lessons
    market = view.dossier.market
    return Brief(
        market.market_id,
        market.question,
        view.now,
        view.price,
        situation.days_left,
        tuple(evidence),
        view.recall.similar("manager", situation),
        tuple(recalled.values()),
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


def _same(earlier: Evidence, later: Evidence) -> bool:
    if not later.author or earlier.push * later.push <= 0:
        return False
    return earlier.author == later.author or earlier.words == later.words
