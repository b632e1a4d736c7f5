"""Clauses that do not name the event, but say how things go for those involved in it."""

from swarmdesk.feeds.stance.clauses import Clause
from swarmdesk.feeds.stance.scenes import (
    FAINT,
    INDIRECT,
    Actor,
    Scene,
    View,
    acting,
    actor_of,
    any_has,
    flips,
    foreign,
)

_FORTUNES = ("well", "ill", "stop")
_GOOD = ("level.up", "success.up", "economy.up", "contest.up", "good_news")
_BAD = (
    "level.down",
    "success.down",
    "economy.down",
    "contest.down",
    "approval.down",
    "ban.down",
    "schedule.down",
    "office.down",
    "taking_part.down",
    "verdict.down",
    "bad_news",
)


def view_of_fortune(clause: Clause, scene: Scene) -> View | None:
    claim, terms = scene.claim, clause.terms
    if scene.other_field and not scene.names_subject:
        return None
    prospect = any_has(terms, "prospect")
    moves = ("level.up", "level.down") if prospect and "level" not in claim.poles else ()
    live = acting(terms, claim)
    cues = [t for t in live if t.has(*_FORTUNES, *moves, "likely", "unlikely", "occur", "odds")]
    if not cues:
        return None
    term = max(reversed(cues), key=lambda cue: cue.has(*_FORTUNES, *moves))
    at = terms.index(term)
    actor = actor_of(terms[:at], scene)
    if not _concerns(clause, at, actor, scene) or not (
        clause.names & claim.topic or term.has(*_FORTUNES, *moves)
    ):
        return None  # a bare "unlikely" is a verdict
    turn = flips(acting(terms[:at], claim), "stop")
    bad = term.has("ill", "stop", "unlikely") or (term.has("level.down") and not term.has("well"))
    value = -turn if bad else turn
    if actor in ("nobody", "other", "stranger") and clause.names & claim.topic:
        actor = "subject" if clause.names & claim.subject else "rest"
    elif actor == "nobody" and any_has(terms, "person"):
        actor = "subject"
    if actor == "rival":
        value *= -claim.subject_stake
    elif term.has(*_FORTUNES) and not prospect and actor in ("subject", "rest"):
        value *= claim.subject_stake if actor == "subject" else claim.rest_stake
    return View(value * INDIRECT, turn < 0)


def _concerns(clause: Clause, at: int, actor: Actor, scene: Scene) -> bool:
    claim, terms = scene.claim, clause.terms
    strange = foreign(terms, claim)
    term, following = terms[at], terms[at + 1 : at + 3]
    if actor == "writer" or any(t.word.text == "my" for t in following):
        return False
    if term.has("stop") and foreign(following[:1], claim) and not clause.names & claim.rest:
        return False  # "X cancels a rally" stops something else
    if term.has("occur") and not term.has("well") and strange > 1:
        return False
    if actor == "stranger" and scene.anonymous and not clause.names & claim.rest:
        return False
    if clause.names & claim.subject:
        return True
    if clause.names & claim.topic:
        contender = actor == "stranger" and "contest" in claim.poles
        return not contender and (scene.names_subject or not claim.proper or strange <= 1)
    return actor != "stranger" and strange <= scene.near


def view_of_restatement(clause: Clause, scene: Scene) -> View | None:
    """The question's own nouns, denied or foretold: "No album this year"."""
    claim, terms = scene.claim, clause.terms
    if not clause.names & claim.topic or foreign(terms, claim) > 1:
        return None
    both = bool(clause.names & claim.rest) and (scene.names_subject or not claim.subject)
    for at, term in enumerate(terms):
        if term.has("not", "refute") and actor_of(terms[:at], scene) != "writer":
            denied = any(t.names & claim.topic for t in terms[at : at + 4])
            if both or (denied and term.word.text == "no"):
                return View(FAINT * flips(terms), negated=True)
    nothing_else = all(term.names & claim.topic or not term.names for term in terms)
    return View(FAINT) if both and nothing_else and any_has(terms, "future") else None


def view_of_drift(clause: Clause, scene: Scene) -> View | None:
    """The last resort: the subject gains, loses or cannot do something, whatever it is."""
    claim, terms = scene.claim, clause.terms
    if not clause.names & (claim.subject | claim.rival) or "level" in claim.poles:
        return None
    live = acting(terms, claim)
    cues = [term for term in live if term.has(*_GOOD) != term.has(*_BAD) and not term.word.proper]
    cues = cues or [term for term in live if term.has("not")][-1:]
    if not cues or any(term.word.text == "my" for term in terms):
        return None
    at = terms.index(cues[0])
    actor = actor_of(terms[:at], scene)
    if cues[0].has("not"):  # as in "I can't see X ..."
        actor = actor_of(terms, scene) if any_has(terms[at:], "opine") else actor
    elif cues[0].word.determined or at == 0:
        return None
    if actor not in ("subject", "rival") or (not cues[0].has("not") and foreign(terms, claim) > 1):
        return None
    value = flips(acting(terms[: at + 1], claim)) * (-1 if cues[0].has(*_BAD) else 1)
    return View(FAINT * value * claim.subject_stake * (1 if actor == "subject" else -1))
