"""How a clause stands to a claim: whom it is about, and what in it is beside the point."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from swarmdesk.feeds.stance.claims import Claim
from swarmdesk.feeds.stance.lexicon import Term

# `subject`, `rest` and `rival` are parts of the question. It names neither an `other`, which is
# a thing, nor a `stranger`, which has a proper name.
Actor = Literal["subject", "rest", "rival", "stranger", "other", "writer", "nobody"]

DIRECT, INDIRECT, FAINT = 1.0, 0.6, 0.35
NEGATIONS = ("not", "unlikely", "refute")


@dataclass(frozen=True, slots=True)
class View:
    value: float  # toward the event, before the question's own negation
    negated: bool = False
    of_rival: bool = False  # inferred from someone else's fortune


@dataclass(frozen=True, slots=True)
class Scene:
    """What the rest of the text tells a clause."""

    claim: Claim
    names_subject: bool
    anonymous: bool  # the subject has a proper name, which the text never uses
    on_topic: bool  # it names some part of the question
    near: bool  # or at least shares its field
    other_field: bool
    chatty: bool  # it names several things that the question does not
    actor: Actor = "nobody"  # of the clause before, for pronouns
    speaking: bool = False  # the subject is being quoted, so that "I" is the subject


def any_has(terms: Iterable[Term], *tags: str) -> bool:
    return any(not term.tags.isdisjoint(tags) for term in terms)


def flips(terms: Iterable[Term], *also: str) -> int:
    """−1 after an odd number of negations."""
    return -1 if sum(term.has(*NEGATIONS, *also) for term in terms) % 2 else 1


def acting(terms: Iterable[Term], claim: Claim) -> list[Term]:
    """Without the question's own nouns, and adjectives as in "the delayed launch"."""
    return [
        term
        for term in terms
        if not term.names & claim.topic
        and not (term.word.determined and (term.word.text.endswith("ed") or term.has("undo")))
    ]


def foreign(terms: Iterable[Term], claim: Claim) -> int:
    """How many terms name something outside the question and its field."""
    return sum(
        term.plain
        and not term.names & claim.topic
        and not term.fields & claim.fields
        and term.stems != claim.verb
        and not term.word.text.endswith("ly")
        for term in terms
    )


def actor_of(terms: Sequence[Term], scene: Scene) -> Actor:
    """Who acts, given the terms that come before the action."""
    claim = scene.claim
    found: Actor | None = None
    for at in reversed(range(len(terms))):
        term = terms[at]
        if term.has("opine") and found:
            break
        if term.names & claim.rival:
            return "rival"
        if term.names & claim.subject:
            owner = terms[at - 1] if at else term  # as in "Apple shares"
            owned = owner is not term and owner.plain and owner.word.capital
            return "stranger" if owned and scene.anonymous and claim.priced else "subject"
        if term.names & claim.rest:
            found = found if found == "stranger" else "rest"
        elif term.plain:
            governed = at and terms[at - 1].has("preposition") and terms[at - 1].word.text != "of"
            if not governed and _is_name(term, claim):
                if "contest" in claim.poles:
                    return "stranger"
                found = "stranger"
            found = found or "other"
        elif term.has("person", "thing") and not found and term.word.text not in ("that", "there"):
            # With nothing to point back to, "she" is the subject and "it" is the event.
            unclaimed = scene.actor == "nobody" and scene.on_topic and term.has("person")
            return "subject" if unclaimed else scene.actor
        elif term.has("me") and not any_has(terms[at:], "opine", "unlikely"):
            if scene.speaking:
                return "subject"
            if term.word.text in ("my", "our") or not found:
                return "writer"
    return found or scene.actor


def _is_name(term: Term, claim: Claim) -> bool:
    """A capital that starts a sentence proves little, but in a contest it is mostly a name."""
    opens = term.word.capital and not term.word.text.endswith(("ing", "ly", "ed"))
    contender = (opens and not term.has("onlooker")) or term.has("opponent")
    return term.word.proper or ("contest" in claim.poles and contender)
