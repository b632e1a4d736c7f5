"""Protocols in which fixed roles hand their work on."""

from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.research.brief import Brief
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.streams import key

SIDES = ("bull", "bear")


def bull_bear(floor: Floor) -> Turn:
    """Both sides hear earlier rounds only, and a coin decides whose turn is heard last."""
    step = _order(floor.brief)
    turns = floor.sealed("opening", SIDES)[::step]
    if len(turns) < len(SIDES):  # the other side's case alone would tilt the forecast
        return Turn(failure="one side gave no opening")
    for _ in range(floor.settings.rounds):
        if not (answers := floor.invite("rebuttal", SIDES, turns)):
            break
        turns += answers[::step]
    return floor.ask("verdict", "manager", turns)


def _order(brief: Brief) -> int:
    """The coin picks the favourite's side or the other, so a mirrored market is mirrored here."""
    lean = round(brief.price - 0.5, 9) or next((each.push for each in brief.evidence), 0.0)
    return 1 if (key(0, "debate.order", brief.market_id, brief.now) % 2 == 0) == (lean < 0) else -1


def refine(floor: Floor) -> Turn:
    """The panel's first seat drafts, and revises until a review has no objection."""
    author = floor.panel[0]
    draft = floor.each("draft", [(author, ())], sealed=True)[0]
    reviews: list[Turn] = []
    for _ in range(0 if draft.failure else floor.settings.rounds):
        review = floor.ask("review", "reviewer", [*reviews, draft])
        if not review.rebuttals:
            break
        reviews.append(review)
        revision = floor.ask("revision", author, [draft, review])
        if revision.failure:
            break
        draft = revision
    return draft
