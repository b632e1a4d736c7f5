"""What a text is about, in the words that a person would use."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

WORD = re.compile(r"(?:[A-Z]\.){2,}|(?<!\w)[^\W\d_][\w'’-]*")
_FILLER = """
a about after all an and any anything are as at be been before between by can could desk did do
does during for from has have how i in into is it its know known learn learned learnt lesson
lessons market markets me my next of on or our over question questions should tell than that the
their there these they this those to under until us was we were what when whether which who will
with would you
"""
FILLER = frozenset(_FILLER.split())
SHARES = (0.4, 0.15)  # of a topic's questions that a word of its name is in, at the least
NEARLY_ALL = 0.9
JOINING = frozenset(("a", "an", "at", "by", "for", "in", "of", "on", "the", "to"))
PHRASES = 3
LONGEST = 70


def keywords(text: str) -> str:
    """Without its filler, since all that start with “Will the” look alike to an embedding."""
    return " ".join(word for word in WORD.findall(text) if word.casefold() not in FILLER) or text


@lru_cache(maxsize=10_000)
def stems(text: str) -> frozenset[str]:
    words = set(WORD.findall(text.casefold())) - FILLER
    return frozenset(re.sub(r"e?s$|e$", "", word) for word in words)


def name_topic(questions: Sequence[str], others: Sequence[str]) -> str:
    """The commonest phrases among the words that set these questions apart from the others."""
    inside, outside = _shares(questions), _shares(others)
    marked = {word: share for word, share in inside.items() if share > 2 * outside.get(word, 0)}
    usual = {word for word, share in inside.items() if share >= NEARLY_ALL}
    for least in SHARES:
        telling = {word for word, share in (marked or inside).items() if share >= least}
        phrases = Counter(_longest_run(question, telling, usual) for question in questions)
        if phrases[""] < len(questions) / 4 and len(telling) > 1:
            break
    names: list[str] = []
    for phrase, count in phrases.most_common():
        said = ", ".join(names)
        fits = not names or (count >= len(questions) / 8 and len(said + phrase) < LONGEST)
        if phrase.casefold() not in said.casefold() and fits and len(names) < PHRASES:
            names.append(phrase)
    name = ", ".join(names) or f"questions like “{questions[0]}”"
    return name[0].upper() + name[1:]


def _shares(questions: Sequence[str]) -> dict[str, float]:
    words = (set(WORD.findall(question.casefold())) - FILLER for question in questions)
    counts = Counter(word for each in words for word in each if len(word) > 1)
    return {word: count / len(questions) for word, count in counts.items()}


def _longest_run(question: str, telling: set[str], usual: set[str]) -> str:
    """With a telling word in it. Small words may join, but neither start nor end a phrase."""
    words, best, start, told = WORD.findall(question), "", None, False
    for place, word in enumerate(map(str.casefold, words)):
        if word in telling or word in usual:
            start, told = place if start is None else start, told or word in telling
            if told and len(phrase := " ".join(words[start : place + 1])) > len(best):
                best = phrase
        elif word not in JOINING:
            start, told = None, False
    return best
