"""Contests, where one side's win is the other's loss."""

from collections.abc import Sequence

from swarmdesk.feeds.stance.clauses import Clause
from swarmdesk.feeds.stance.lexicon import Term
from swarmdesk.feeds.stance.scenes import (
    DIRECT,
    FAINT,
    INDIRECT,
    Scene,
    View,
    actor_of,
    any_has,
    foreign,
)


def view_of_contest(clause: Clause, at: int, turn: int, scene: Scene) -> View | None:
    """The term `at` is a win or a loss, and `turn` is −1 where the clause denies it."""
    claim, terms = scene.claim, clause.terms
    term, before, after = terms[at], terms[:at], terms[at + 1 :]
    if scene.other_field and not scene.names_subject:
        return None
    wins = _wins(term, before, after) * turn
    value = wins * claim.poles["contest"]
    actor = actor_of(before, scene)
    if actor == "writer":
        return None
    named_after = next((n for n, t in enumerate(after) if t.names & claim.subject), None)
    named_before = any(t.names & claim.subject for t in before)
    if named_after is not None and not (named_before and actor == "subject"):
        links = {t.word.text for t in after[:named_after]}
        opposed = term.has("versus") or not links.isdisjoint(("against", "over", "to"))
        if opposed and "for" not in links:
            return View(-value)
        if actor not in ("stranger", "rival"):
            return View(value)
    if actor == "subject":
        return View(value)
    if actor == "rival":
        return View(-value)
    if actor == "stranger":
        strange = foreign([t for t in before if not t.word.capital], claim) + foreign(after, claim)
        if scene.on_topic or strange <= scene.near:
            # With several contenders, one rival's loss says little.
            return View(-value * (INDIRECT if wins > 0 else FAINT), of_rival=True)
    elif scene.names_subject or not foreign(terms, claim):
        return View(value * (DIRECT if actor == "nobody" else INDIRECT))
    return None


def _wins(term: Term, before: Sequence[Term], after: Sequence[Term]) -> int:
    """1 where the one who acts comes off better: "X beat Y", but not "X was beaten"."""
    if not term.has("contest.up", "gain"):
        return -1
    if not term.has("versus") or term.stems[0] in ("lead", "win", "ahead", "dominat", "too"):
        return 1
    text = term.word.text
    has_object = bool(after) and bool(after[0].names or after[0].has("person", "filler"))
    helped = any_has(before[-2:], "copula") or any(t.stems == ("get",) for t in before[-2:])
    passive = text.endswith(("ed", "en", "ept")) and (helped or not has_object)
    by = bool(after) and after[0].word.text == "by"
    return -1 if passive or by or (text == "defeat" and not has_object) else 1
