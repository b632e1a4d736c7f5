"""Protocols in which fixed roles hand their work on."""

from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.turns import Turn

SIDES = ("bull", "bear")


def bull_bear(floor: Floor) -> Turn:
    """Both sides hear earlier rounds only, so neither gains by speaking first."""
    turns = floor.sealed("opening", SIDES)
    if len(turns) < len(SIDES):  # the other side's case alone would tilt the forecast
        return Turn(failure="one side gave no opening")
    for _ in range(floor.settings.rounds):
        if not (answers := floor.invite("rebuttal", SIDES, turns)):
            break
        turns += answers
    return floor.ask("verdict", "manager", turns)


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
