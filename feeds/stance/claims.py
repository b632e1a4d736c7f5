"""What a question asks, in the terms by which a clause can answer it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile

from swarmdesk.feeds.stance.lexicon import Term, terms_of
from swarmdesk.feeds.stance.verbs import find_verb
from swarmdesk.feeds.stance.words import amount, normalise, words_of

MAX_CHARACTERS = 500
_REACHING = ("reach", "hit", "cross", "touch", "break", "pass", "over", "least", "under", "to")
_COMPARISONS = {"above": 1, "over": 1, "below": -1, "under": -1}
_DIRECTIONS = {"higher": 1, "up": 1, "lower": -1, "down": -1, "unchanged": 0}
_FIRST_PLACE = ("best", "top", "most", "next", "largest", "highest", "first", "biggest")
_AVOIDING = ("avoid", "escape", "prevent", "avert")
_REGIMES = ("regime", "government", "coalition")


@dataclass(frozen=True)
class Claim:
    subject: frozenset[str]
    rest: frozenset[str]  # the names after the verb
    topic: frozenset[str]  # both
    rival: frozenset[str]  # the Y of "Will X beat Y?"
    verb: tuple[str, ...]
    poles: dict[str, int]  # by axis, the pole that the verb is on
    side_poles: dict[str, int]  # the poles that its nouns imply
    sign: int  # −1 where it asks whether something will not happen
    subject_stake: int  # 1 where good news for the subject makes the event likelier, else −1
    rest_stake: int
    proper: frozenset[str]  # the proper names in the subject
    threshold: float | None
    fields: frozenset[str]
    priced: bool  # it asks which way a price will go
    generic: bool  # and names no asset


@lru_cache(maxsize=4096)
def claim_of(question: str) -> Claim:
    terms, sign = _statement(terms_of(words_of(normalise(question[:MAX_CHARACTERS]))))
    at = find_verb(terms)
    before, verb, after = terms[:at], terms[at] if at < len(terms) else None, terms[at + 1 :]
    threshold = _threshold(terms)
    poles = _poles(before, verb, after, threshold) if verb else {}
    way = poles.get("level")
    harms = bool(poles) and way is None and max(poles.values()) < 0
    active = verb is not None and verb.has("hurts") and not verb.word.text.endswith("ed")
    transitive = active and bool(after) and bool(after[0].names)
    ends = harms and verb is not None and verb.has("stop", "undo")
    dated = takewhile(lambda term: term.word.text not in ("by", "after", "before"), after)
    side_poles = _side_poles(before, -1 if ends and not transitive else 1)
    side_poles |= _side_poles(list(dated), -1 if ends and transitive else 1)
    nouns = [term for term in before + after if term.names and not term.word.text[0].isdigit()]
    assets = any(term.has("asset") or term.word.text[0] == "$" for term in terms)
    priced = bool(way) and (assets or not nouns)
    initials = _initials(before)
    rest = _names([term for term in after if not term.word.text.isdigit()])
    return Claim(
        subject=_names(before) | initials,
        rest=rest,
        topic=_names(before) | initials | rest,
        rival=_rival(verb, after) if verb and poles.keys() & {"contest", "level"} else frozenset(),
        verb=verb.stems if verb else (),
        poles=poles,
        side_poles={axis: pole for axis, pole in side_poles.items() if axis not in poles},
        sign=sign,
        subject_stake=-1 if harms and not transitive else way or 1,
        rest_stake=-1 if harms else way or 1,
        proper=_names([term for term in before if term.word.capital]) | initials,
        threshold=None if way is None else threshold,
        fields=frozenset(field for term in terms for field in term.fields),
        priced=priced,
        generic=priced and all(term.has("any_asset", "level.up", "level.down") for term in nouns),
    )


def _statement(terms: list[Term]) -> tuple[list[Term], int]:
    """The question without its "will" and its negations, and −1 if those reverse it."""
    if [term.word.text for term in terms[-2:]] == ["or", "not"]:
        terms = terms[:-2]
    if terms and terms[0].has("auxiliary", "copula"):
        terms = terms[1:]
    kept, sign = [], 1
    for at, term in enumerate(terms):
        negates = term.has("not") and term.word.text != "without" and not term.word.proper
        if negates or (term.word.text in _AVOIDING and at + 1 < len(terms)):
            sign = -sign
        elif not term.has("future"):
            kept.append(term)
    return kept, sign


def _threshold(terms: Sequence[Term]) -> float | None:
    for before, term in pairwise(terms):
        compares = before.word.text in _REACHING or before.has("level.up", "level.down")
        value = amount(term.word.text)
        if compares and value is not None and not before.word.determined:  # not "the top 4"
            return value
    return None


def _poles(
    before: Sequence[Term], verb: Term, after: Sequence[Term], threshold: float | None
) -> dict[str, int]:
    """The verb's poles, less those that the rest of the question rules out."""
    poles, text = dict(verb.poles), verb.word.text
    if "level" in poles and any(t.has("rain.up") and not t.word.proper for t in before):
        return {"rain": 1}  # rain that falls is no decline
    for term in after:
        if term.word.text in _COMPARISONS and threshold is not None:
            return {"level": _COMPARISONS[term.word.text]}
        if term.word.text in _DIRECTIONS and (not poles or term.word.text.endswith("er")):
            return {"level": _DIRECTIONS[term.word.text]}
        if text in _REACHING and term.stems[-1] in ("high", "low"):
            return {"level": 1 if term.stems[-1] == "high" else -1}
    if threshold is not None:
        return {"level": poles.get("level") or 1}
    contested = "contest" in poles and text in ("win", "lose", "beat", "defeat")
    if contested and not any(term.has("asset") for term in before):
        return {"contest": poles["contest"]}
    first = any(term.word.text in _FIRST_PLACE for term in after[:2])
    if (first and (not poles or text == "take")) or (text == "top" and verb.word.determined):
        return {"contest": 1}
    if "level" not in poles:
        return poles
    if text in ("fall", "collapse") and any(term.word.text in _REGIMES for term in before):
        return {"lasting": -1, "office": -1}
    measured = any(term.has("asset", "measure") for term in [*before, *after])
    if measured or verb.has("moves") or len(poles) == 1:
        return {axis: pole for axis, pole in poles.items() if axis in ("level", "economy")}
    return {axis: pole for axis, pole in poles.items() if axis != "level"}


def _side_poles(terms: Sequence[Term], turn: int) -> dict[str, int]:
    return {
        axis: pole * turn
        for term in terms
        for axis, pole in term.poles
        if pole and term.names and not term.word.proper and axis not in ("level", "contest")
    }


def _rival(verb: Term, after: Sequence[Term]) -> frozenset[str]:
    links = [at for at, term in enumerate(after) if term.word.text in ("against", "vs", "versus")]
    if not links and not (verb.has("versus") and verb.stems not in (("los",), ("lead",))):
        return frozenset()
    return _names(list(takewhile(lambda term: term.names, after[links[0] + 1 if links else 0 :])))


def _initials(terms: Sequence[Term]) -> frozenset[str]:
    """BOJ for the Bank of Japan."""
    named = all(term.word.capital or term.word.text == "of" for term in terms)
    letters = "".join(part[0] for term in terms for part in term.stems)
    return frozenset([letters] if named and len(letters) > 2 else [])


def _names(terms: Sequence[Term]) -> frozenset[str]:
    return frozenset(name for term in terms for name in term.names)
