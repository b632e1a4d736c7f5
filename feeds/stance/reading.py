"""A text's stance toward a question."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from swarmdesk.feeds.stance.claims import claim_of
from swarmdesk.feeds.stance.clauses import parse
from swarmdesk.feeds.stance.rules import judge
from swarmdesk.feeds.stance.tone import tone

Label = Literal["for", "against", "neutral"]

HEAD, TAIL = 3000, 1000  # the characters read of a long text, whose view opens or closes it
SHORTEST_QUESTION = 8  # a shorter one could turn up in a text by chance
STRONGEST = 0.9  # words alone never amount to certainty
FAINTEST = 0.1  # a score below this is no view

_INVERTED = re.compile(r"(?:Will|Does|Did|Is|Are|Can) \S+ \S")
_CASHTAG = re.compile(r"\$[A-Z]")


@dataclass(frozen=True, slots=True)
class Reading:
    stance: float  # −1 to 1, toward YES; exactly 0 when the text takes no view
    odds: float | None = None  # the probability of YES, where the text states one


def read_stances(pairs: Sequence[tuple[str, str]]) -> list[Reading]:
    """A reading for each (text, question), which depends on that pair alone."""
    # Pairs that share a text are read together, so that its parse is still in the cache.
    readings = {pair: _read_pair(*pair) for pair in sorted(set(pairs))}
    return [readings[pair] for pair in pairs]


def label_of(stance: float) -> Label:
    return "for" if stance > 0 else "against" if stance < 0 else "neutral"


def _read_pair(text: str, question: str) -> Reading:
    question = question.strip()
    said = text.replace(f"“{question}”", "\n")
    if len(question) >= SHORTEST_QUESTION:
        said = said.replace(question, "\n")
        if _INVERTED.match(question):  # it asks even without its question mark
            said = said.replace(question.rstrip("?"), "\n")
    quoted = said != text
    if len(said) > HEAD + TAIL:
        said = _ends(said)
    return _read(said, question, quoted)


def _ends(text: str) -> str:
    """Without the sentences that the cuts break, which may have lost a "not"."""
    head, tail = text[:HEAD], text[-TAIL:]
    return f"{head.rpartition('. ')[0] or head}.\n{tail.partition('. ')[2] or tail}"


@lru_cache(maxsize=20_000)
def _read(text: str, question: str, quoted: bool) -> Reading:
    claim, parsed = claim_of(question), parse(text)
    judgement = judge(parsed, claim, quoted)
    if judgement.odds is not None:
        return Reading(2 * judgement.odds - 1, judgement.odds)
    decided = abs(judgement.score) >= FAINTEST
    by_rules = Reading(STRONGEST * math.tanh(judgement.score) if decided else 0.0)
    if not claim.priced or not any(clause.weight for clause in parsed.clauses):
        return by_rules
    about = claim.generic or quoted or bool(parsed.names & (claim.proper or claim.subject))
    # The model knows market talk better than the rules, but not whose price is meant.
    market_talk = claim.generic or (claim.threshold is None and _CASHTAG.search(text))
    if not about or (decided and (judgement.explicit or not market_talk)):
        return by_rules
    leaning = tone(text)
    return Reading(STRONGEST * leaning * claim.poles["level"] * claim.sign if leaning else 0.0)
