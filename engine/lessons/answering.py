"""Which lessons answer a question."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from swarmdesk.core.embeddings import Vectors, embed
from swarmdesk.memory.lessons import Lesson
from swarmdesk.memory.rules import SOURCES, Rule
from swarmdesk.memory.subjects import keywords

NEAR_TOPIC, NEAR_OTHER = 0.25, 0.45  # cosines. The others' few words are near to much
NAMED = 0.9  # the score of a rule that is asked for by name
PROVEN_BONUS, RUNNER_UP = 0.05, 0.1
MOST = 3

_WHO = re.compile(
    r"\b(who|whom|whose|sources?|authors?|accounts?|tipsters?|wallets?|signals?)\b", re.I
)
_BAD = re.compile(
    r"\b(unreliable|untrustworthy|mislead\w*|liars?|lie[sd]|lying|wrong|worst|bad|distrust|ignore"
    r"|avoid|not (?:be )?(?:reliable|trust\w*|believe\w*))\b|n['’]t\b",
    re.I,
)
_GOOD = re.compile(r"\b(reliable|trust\w*|believe|right|best|good|insiders?|follow|listen)\b", re.I)

Answer = tuple[float, str, Rule]  # a score, a journal, and a rule of it


def asks_for_sources(text: str) -> str:
    """The verdict that it asks for; empty if it is about something else."""
    if _WHO.search(text) or len(keywords(text).split()) == 1:
        return "down" if _BAD.search(text) else "up" if _GOOD.search(text) else ""
    return ""


def answers(text: str, rules: Mapping[str, Sequence[Rule]]) -> list[Answer]:
    """Best first. Where several journals have a rule on one thing, the longest record speaks."""
    longest: dict[tuple[str, str], tuple[str, Rule]] = {}
    for journal, held in rules.items():
        for rule in held:
            key = rule.subject, rule.name
            if key not in longest or rule.record.markets > longest[key][1].record.markets:
                longest[key] = journal, rule
    if wanted := asks_for_sources(text):
        sources = [each for each in longest.values() if each[1].subject in SOURCES]
        sources.sort(key=lambda each: -abs(each[1].weight))
        return [(NAMED, *each) for each in sources if each[1].verdict == wanted]
    query = embed([keywords(text)])[0] if longest else np.zeros(0)
    scored = [(_score(text, query, rule), journal, rule) for journal, rule in longest.values()]
    scored.sort(key=lambda each: -each[0])
    near = [each for each in scored if each[0]]
    notes = [each for each in near if each[2].subject == "note"]  # they follow their topic's rule
    rest = [each for each in near if each not in notes]
    return [*(each for each in rest[:MOST] if each[0] >= rest[0][0] - RUNNER_UP), *notes[:MOST]]


def _score(text: str, query: Vectors, rule: Rule) -> float:
    """Zero if it is not close."""
    name = rule.name.partition(" (")[0].partition(",")[0]
    if rule.subject != "rebuttal" and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.I):
        return NAMED if rule.subject in SOURCES else NAMED - 2 * RUNNER_UP
    if rule.subject in SOURCES:
        return 0.0
    cosine = float(query @ embed([keywords(rule.name)])[0])
    if rule.vector:
        cosine = max(cosine - RUNNER_UP, float(query @ np.array(rule.vector)))
    near = cosine >= (NEAR_TOPIC if rule.vector else NEAR_OTHER)
    return round(min(1.0, cosine + PROVEN_BONUS * rule.proven), 4) if near else 0.0


def are_close(text: str, lessons: Sequence[Lesson]) -> list[bool]:
    """Whether each is about that subject, or else of the kind that is described."""
    if asks_for_sources(text) or not lessons:
        return [False] * len(lessons)
    query = embed([keywords(text)])[0]
    subjects = embed([each.question for each in lessons]) @ query
    kinds = embed([each.gist for each in lessons]) @ query
    return list(map(bool, (subjects >= NEAR_TOPIC) | (kinds >= NEAR_OTHER)))
