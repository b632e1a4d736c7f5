"""Figures in a clause, set against the threshold in the question."""

from swarmdesk.feeds.stance.clauses import Clause
from swarmdesk.feeds.stance.scenes import DIRECT, INDIRECT, Scene, View, actor_of, any_has, flips
from swarmdesk.feeds.stance.words import amount

WIDEST = 3  # a figure further from the threshold than this factor measures something else
_SIDES = {"above": 1, "over": 1, "past": 1, "below": -1, "under": -1}


def view_of_amount(clause: Clause, scene: Scene) -> View | None:
    claim, terms = scene.claim, clause.terms
    if not claim.threshold or not scene.on_topic or not claim.poles["level"]:
        return None
    way = claim.poles["level"]
    for at, term in enumerate(terms):
        value = amount(term.word.text)
        if value is None or not 1 / WIDEST < value / claim.threshold < WIDEST:
            continue
        before = terms[:at]
        link = before[-1].word.text if before else ""
        side = _SIDES.get(link, 0)
        moves = any_has(before, "level.up", "level.down")
        change = term.word.text[-1] == "%" and any_has(before[-1:], "level.up", "level.down")
        if link in ("from", "by") or (change and not side):
            continue
        if actor_of(before, scene) in ("stranger", "writer") and not clause.names & claim.subject:
            continue
        gap = (value - claim.threshold) * way
        turn = flips(before) if moves else flips(before, "stop")
        if gap == 0 and side:
            return View(DIRECT * side * way * turn, turn < 0)
        if gap == 0 and not moves and any_has(terms, "verb", "future", "likely", "unlikely", "not"):
            turn *= flips(terms[at:])
            return View(DIRECT * turn, turn < 0)
        if gap > 0 and turn > 0 and side != -way:
            return View(DIRECT)
        if gap < 0 and not moves:
            return View(-INDIRECT)
    return None
