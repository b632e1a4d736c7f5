"""Clauses that name the question's event, or its opposite."""

from collections.abc import Sequence

from swarmdesk.feeds.stance.claims import Claim
from swarmdesk.feeds.stance.clauses import Clause
from swarmdesk.feeds.stance.contests import view_of_contest
from swarmdesk.feeds.stance.lexicon import Term
from swarmdesk.feeds.stance.scenes import (
    DIRECT,
    INDIRECT,
    NEGATIONS,
    Scene,
    View,
    acting,
    actor_of,
    any_has,
    flips,
    foreign,
)

_NOUN_ENDINGS = ("tion", "sion", "ment", "val", "ure", "ance", "down", "fire", "ship", "ptcy")
_EMPTY_VERBS = frozenset([("be",), ("hav",), ("get",), ("do",), ("go",), ("happen",), ("mak",)])
_JUDGEMENTS = (
    "likely",
    "occur",
    "future",
    "well",
    "ill",
    "odds",
    "stop",
    "undo",
    "gain",
    *NEGATIONS,
)


def view_of_event(clause: Clause, scene: Scene) -> View | None:
    claim, terms = scene.claim, clause.terms
    cues = [
        at
        for at, term in enumerate(terms)
        if (_agreement(term, claim) or _takes_prize(terms, at, claim))
        and not (term.word.proper and term.names & claim.topic)
    ]
    fresh = [at for at in cues if not terms[at].names & claim.topic]
    # In "failed to block" the first cue only turns the second round.
    heads = [at for at in cues if not any(_turns(terms, at, other) for other in fresh)]
    nouns = {at for at in heads if _is_noun(terms, at, claim)}
    heads.sort(
        key=lambda at: (
            at not in fresh,
            at in nouns and not any_has(terms[at + 1 :], "stop", "unlikely", "refute"),
        )
    )
    for at in heads:
        if view := _view_of_cue(clause, at, at in nouns, scene):
            return view
    return None


def _agreement(term: Term, claim: Claim) -> float:
    """1 where the term is the event, −1 where it is the opposite, and less if by implication."""
    if term.stems == claim.verb and term.stems not in _EMPTY_VERBS:
        return DIRECT
    if term.has("opine"):  # "aides confirm"
        return 0.0
    for poles, weight in ((claim.poles, DIRECT), (claim.side_poles, INDIRECT)):
        for axis, pole in term.poles:
            if axis in poles:
                return weight if pole == poles[axis] else -weight
    return 0.0


def _takes_prize(terms: Sequence[Term], at: int, claim: Claim) -> bool:
    if "contest" not in claim.poles or not terms[at].has("gain") or at + 1 == len(terms):
        return False
    return bool(terms[at + 1].names & claim.rest - claim.rival)


def _turns(terms: Sequence[Term], at: int, other: int) -> bool:
    return (
        other > at
        and terms[at].has("stop", *NEGATIONS)
        and not any(
            term.has("preposition") and term.word.text not in ("to", "from", "of", "for")
            for term in terms[at + 1 : other]
        )
    )


def _is_noun(terms: Sequence[Term], at: int, claim: Claim) -> bool:
    term, following = terms[at], terms[at + 1 : at + 2]
    text = term.word.text
    if text.endswith("ed") and not term.word.determined:
        return False
    if term.word.determined or text.endswith(_NOUN_ENDINGS) or term.names & claim.topic:
        return True
    if any_has(following, "copula", "prospect", "future") or (
        any_has(following, "auxiliary") and at and terms[at - 1].names
    ):
        return True
    if at == 0:
        return bool(following) and len(term.stems) == 1 and not text.endswith("ing")
    before = terms[at - 1]
    if before.names and any_has(following, "stop", "unlikely"):
        return True
    if before.has("preposition") and before.word.text != "to":
        return not text.endswith("ing")
    # "A rate cut": a singular noun would have put an s on a verb.
    compound = before.word.determined and before.plain and not before.word.capital
    bare = term.stems == claim.verb and not text.endswith("s") and before.word.text[-1] != "s"
    return before.word.text in ("no", "any", "this") or (compound and bare)


def _view_of_cue(clause: Clause, at: int, noun: bool, scene: Scene) -> View | None:
    claim, terms = scene.claim, clause.terms
    term, others = terms[at], terms[:at] + terms[at + 1 :]
    if noun and (term.stems == claim.verb or term.names & claim.topic):
        odds_move = any_has(others, "prospect") and any_has(others, "level.up", "level.down")
        if not odds_move and not any_has(others, *_JUDGEMENTS):
            return None  # a mere mention
    turn = _turn(terms, at, noun, claim)
    contested = "contest" in claim.poles and term.has("contest.up", "contest.down")
    if contested or _takes_prize(terms, at, claim):
        return view_of_contest(clause, at, turn, scene)
    value = _agreement(term, claim) * turn
    actor = actor_of(terms[:at], scene)
    if claim.priced and any_has(acting(terms, claim), "supply"):
        value *= -INDIRECT
    elif actor == "rival":
        value = -value
    return View(value, turn < 0) if _concerns(clause, at, scene) else None


def _turn(terms: Sequence[Term], at: int, noun: bool, claim: Claim) -> int:
    """−1 where the clause denies the cue, from before it or after it."""
    start = max((n for n in range(at) if terms[n].word.text == "with" and n > 1), default=0)
    before, after = acting(terms[start:at], claim), acting(terms[at + 1 :], claim)
    stops = ["stop"]
    if noun and "level" not in claim.poles:
        stops.append("undo")
    prospect = any_has(before, "prospect", "report") or any_has(after[:1], "prospect", "report")
    if prospect and "level" not in claim.poles:
        stops.append("level.down")
    turn = flips(before, *stops)
    if any_has(after[:1], "copula", "auxiliary"):
        after = [term for term in after if term.stems != ("surviv",)]  # a ban that survives stands
    if noun or prospect or (terms[at].word.text.endswith("ing") and any_has(after, "copula")):
        cut = next((n for n, t in enumerate(after) if t.word.text in ("with", "without")), None)
        return turn * flips(after[:cut], *stops, "ill", "level.down" if prospect else "")
    linked = next((n for n, term in enumerate(after) if term.has("copula")), len(after))
    if any_has(after[linked:], "unlikely", "refute", "likely", "occur"):
        return turn * flips(after[linked:])  # "that they will win is not true"
    empty = after and after[0].word.text in ("nothing", "no", "zero", "neither")
    return -turn if empty else turn


def _concerns(clause: Clause, at: int, scene: Scene) -> bool:
    """Whether the event in the clause is the question's, and not another of its kind."""
    claim, terms = scene.claim, clause.terms
    actor = actor_of(terms[:at], scene)
    strange = foreign(terms, claim)
    personal = any(term.word.text in ("my", "our") for term in terms)
    if actor == "writer":
        return bool(clause.names & claim.subject) and not personal and not terms[at - 1].has("me")
    if actor == "stranger" and scene.anonymous:
        # Someone else may speak of the thing that the question names, but not of "rates".
        return any(term.word.capital and term.names & claim.rest for term in terms)
    if terms[at].has("level.flat") and foreign(terms[at + 1 : at + 2], claim):
        return False  # "holds a meeting"
    if clause.names & claim.topic:
        return True
    if "level" in claim.poles:  # anything can rise or fall
        if at and terms[at - 1].names and actor == "nobody" and not scene.near:
            return False
        return actor in ("subject", "rest", "nobody") and strange <= scene.on_topic
    if scene.on_topic:
        return (actor != "stranger" or not claim.proper) and not personal
    if scene.other_field or personal:
        return False
    known = terms[at].stems == claim.verb and terms[at].word.determined  # "the ban"
    foretold = any_has(terms, "future", *NEGATIONS)
    return scene.near or strange <= (known or foretold)
