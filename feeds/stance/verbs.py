"""Finding the word that carries a question's event, with no parser."""

from collections.abc import Sequence

from swarmdesk.feeds.stance.lexicon import Term

_LIGHT = ("be", "get", "have", "do", "go", "become")
_ENACTING = ("announce", "declare", "face", "file", "see")
_OUTCOMES = ("end", "succeed", "fail", "collapse", "pass", "continue", "last", "rise", "fall")


def find_verb(terms: Sequence[Term]) -> int:
    """Its place among the terms that follow "Will", or their number where there is none."""
    title_case = all(term.word.capital for term in terms if term.names)
    places = [
        at
        for at, term in enumerate(terms)
        if at
        and (term.poles or term.has("verb", "stop", "occur", "hurts"))
        and (title_case or not term.word.proper)
        and not term.word.determined
    ]
    for at in places:
        term = terms[at]
        if term.word.text in _LIGHT and len(term.stems) == 1:
            return _complement(terms, at)
        if term.word.text in _ENACTING and at + 1 in places and terms[at + 1].poles:
            return at + 1  # "announce layoffs"
        if term.word.text.endswith(("ing", "val", "eal", "ion")) and at != places[-1]:
            continue
        if at + 1 in places:  # in "the rocket launch succeed" the first is a noun
            following = terms[at + 1]
            if following.stems == ("happen",) and term.poles:
                return at
            if following.has("verb", "occur") or following.word.text in _OUTCOMES:
                continue
        if not terms[at - 1].has("preposition") or terms[at - 1].word.text == "to":
            return _unknown_verb(terms[:at], at) if _late(terms[:at]) else at
    events = [at for at, term in enumerate(terms) if term.poles and not term.word.proper]
    return _unknown_verb(terms, events[-1] if events else len(terms))


def _late(before: Sequence[Term]) -> bool:
    """A name, a small word and an article make a clause already: "X nominate a ..."."""
    linked = any(term.has("preposition") or term.word.text == "and" for term in before)
    return before[0].word.capital and not linked and any(t.word.determined for t in before[2:])


def _complement(terms: Sequence[Term], light: int) -> int:
    """The word that carries the meaning after "be", "get" or "have"."""
    for at in range(light + 1, len(terms)):
        term = terms[at]
        if term.has("preposition") and at > light + 1:
            break
        if not term.word.proper and (term.poles or term.word.text.endswith("ed")):
            return at
    return light


def _unknown_verb(terms: Sequence[Term], otherwise: int) -> int:
    """The small word after a name, or the last of a run of plain words."""
    for at in range(1, len(terms)):
        word, following = terms[at].word, terms[at + 1 : at + 2]
        if terms[at].names and word.text.isalpha() and not word.capital and not word.determined:
            after_name = terms[at - 1].word.capital and not terms[0].word.determined
            if after_name or not any(t.plain and not t.word.determined for t in following):
                return at
    return otherwise
