"""Answers that name nothing: "Buying NO", "not going to happen", "they won't"."""

from swarmdesk.feeds.stance.clauses import Clause
from swarmdesk.feeds.stance.scenes import DIRECT, INDIRECT, Scene, any_has, flips, foreign

_JUDGEMENTS = ("likely", "unlikely", "refute")


def trade_of(clause: Clause) -> int:
    for at, term in enumerate(clause.terms):
        if term.has("buy_yes", "buy_no"):
            return (1 if term.has("buy_yes") else -1) * flips(clause.terms[:at])
    return 0


def is_outright(clause: Clause) -> bool:
    return any(term.stems in (("happen",), ("occur",)) for term in clause.terms)


def verdict_of(clause: Clause, scene: Scene, replies: bool) -> float:
    """Toward whatever the clause answers.

    In a chatty text a loose "yes" may be about anything, unless it `replies` to a view given.
    """
    claim, terms, chatty = scene.claim, clause.terms, scene.chatty
    if foreign(terms, claim) or clause.names & claim.topic:
        return 0.0
    if any(term.poles and not term.has("occur", "filler", *_JUDGEMENTS) for term in terms):
        return 0.0
    texts = {term.word.text for term in terms}
    turn = flips(terms)
    if is_outright(clause):
        foretold = any_has(terms, "future", "not", "opine", "hedge", *_JUDGEMENTS)
        done = {"it", "happened"} <= texts and not chatty
        return DIRECT * turn if foretold or done or "happening" in texts else 0.0
    if chatty and not scene.near and not texts & {"likely", "unlikely"}:
        return 0.0
    if any_has(terms, "likely", "unlikely"):
        return DIRECT * turn
    if chatty and not replies:
        return 0.0
    if any_has(terms, "refute"):
        return DIRECT * turn
    if any_has(terms, "occur") and any_has(terms, "future", "not"):
        return DIRECT * turn
    core = [t for t in terms if t.has("yes", "not", "thing") or not t.has("filler", "boost")]
    if not core:
        return 0.0
    if core[-1].has("yes") or (len(core) <= 2 and core[-1].has("not")):
        return INDIRECT * turn
    if core[0].word.text == "not" and not any(term.names for term in core):
        return INDIRECT * turn  # "not this year"
    elided = core[-1].has("not", "future") and any_has(terms, "person", "thing")
    return INDIRECT * turn if elided and any_has(terms, "auxiliary", "copula") else 0.0
