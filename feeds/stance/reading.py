"""A text's stance toward a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from swarmdesk.feeds.stance.odds import stated_odds

Label = Literal["for", "against", "neutral"]

_YES = re.compile(r"\b(?:expect yes|buying yes|resolved yes|likely|(?:going to|will) happen)\b")
_NO = re.compile(r"\b(?:expect no|buying no|resolved no|unlikely|no chance|no way)\b")
_NOT = re.compile(r"\b(?:not|never)\b|n['’]t\b")


@dataclass(frozen=True, slots=True)
class Reading:
    stance: float  # −1 to 1, toward YES; exactly 0 when the text takes no view
    odds: float | None = None  # the probability of YES, where the text states one


def read_stances(pairs: Sequence[tuple[str, str]]) -> list[Reading]:
    """A reading for each (text, question), which depends on that pair alone."""
    return [_read(text[:4000].replace(question, " ")) for text, question in pairs]


def label_of(stance: float) -> Label:
    return "for" if stance > 0 else "against" if stance < 0 else "neutral"


@lru_cache(maxsize=20_000)
def _read(text: str) -> Reading:
    sentences = [s for s in re.split(r"(?<=[.!?])\s+", text.lower()) if not s.endswith("?")]
    odds = stated_odds(" ".join(sentences))
    if odds is not None:
        return Reading(2 * odds - 1, odds)
    total = 0
    for sentence in sentences:
        if _NO.search(sentence):
            total -= 1
        elif _YES.search(sentence):
            total += -1 if _NOT.search(sentence) else 1
    return Reading(0.7 * ((total > 0) - (total < 0)))
