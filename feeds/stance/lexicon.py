"""Words grouped into terms, each with the tags that the two word lists give it."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from swarmdesk.feeds.stance.words import DETERMINERS, PAUSE, Word, stem, word_set

GAP, END = "*", "$"
MAX_GAP = 3
POLES = {"up": 1, "down": -1, "flat": 0}
# What may follow an entry that has to end its phrase.
_CLOSERS = word_set(
    ", and but now after this by before already as because until for at here today tonight soon"
    " anyway though so within next again since if when"
)
# A gap holds a short noun phrase, so none of these.
_NOT_IN_GAP = word_set(", and but not no never to is are was will that of in for")
# A term with one of these tags names no subject.
_GRAMMAR = word_set(
    "not unlikely refute likely yes hedge boost future unsure if though but join copula auxiliary"
    " preposition me person thing opine filler buy_yes buy_no pause odds"
)
_VIEWS = word_set("stop well ill occur prospect verb report wish")


@dataclass(frozen=True, slots=True)
class Term:
    """A word, or a phrase that acts as one."""

    word: Word  # the first
    stems: tuple[str, ...]
    tags: frozenset[str]
    poles: tuple[tuple[str, int], ...]  # (axis, pole)
    names: frozenset[str]  # the stems and aliases by which it can name a subject
    fields: frozenset[str]
    plain: bool  # a content word that bears on no view by itself

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)


Pattern = tuple[str, ...]


@dataclass(frozen=True)
class Lexicon:
    labels: dict[Pattern, frozenset[str]]
    phrases: dict[str, list[tuple[Pattern, Pattern]]]  # by first stem: (pattern, its stems)


def terms_of(words: Sequence[Word]) -> list[Term]:
    terms, at = [], 0
    while at < len(words):
        term, taken, skipped = _term_at(words, at)
        terms += [term, *map(_lone_term, skipped)]
        at += taken
    return terms


def _term_at(words: Sequence[Word], at: int) -> tuple[Term, int, list[Word]]:
    """The longest entry that starts here, the words it takes, and those in its gap."""
    lexicon, word = _lexicon(), words[at]
    ahead = {following.stem for following in words[at + 1 : at + MAX_GAP + 2]}
    best: tuple[Pattern, int, list[Word]] | None = None
    labels = frozenset[str]()
    for pattern, stems in lexicon.phrases.get(word.stem, ()):
        if best and len(stems) < len(best[0]):
            break
        if (len(stems) == 1 or stems[1] in ahead) and (found := _match(pattern, words, at)):
            best = best or (stems, *found)
            labels |= lexicon.labels[pattern]
    if best is None:
        return _lone_term(word), 1, []
    if len(best[0]) == 1:
        labels |= _labels_of(word)
    elif not (_is_grammar(best[0][-1]) or best[0][-1] in ("up", "down") or "filler" in labels):
        # "Reject the offer" is still a rejection, on the axes where the phrase says nothing.
        axes = {label.split(".")[0] for label in labels}
        poles = {label for label in _labels_of(word) if "." in label}
        labels |= {pole for pole in poles if pole.split(".")[0] not in axes}
    return _term(word, best[0], labels), best[1], best[2]


@lru_cache(maxsize=50_000)
def _lone_term(word: Word) -> Term:
    return _term(word, (word.stem,), _labels_of(word))


def _labels_of(word: Word) -> frozenset[str]:
    labels, none = _lexicon().labels, frozenset[str]()
    return labels.get((word.stem,), none) | labels.get(("=" + word.text,), none)


def _match(pattern: Pattern, words: Sequence[Word], at: int) -> tuple[int, list[Word]] | None:
    """How many words the pattern takes from `at`, and those in its gap."""
    for gap in range(1, MAX_GAP + 1) if GAP in pattern else (0,):
        place, skipped = at, list[Word]()
        for part in pattern:
            if part == GAP:
                skipped = list(words[place : place + gap])
                place += gap
                if any(word.text in _NOT_IN_GAP for word in skipped):
                    return None
            elif part == END:
                if place < len(words) and words[place].text not in _CLOSERS:
                    break
            elif place < len(words) and words[place].stem == part:
                place += 1
            else:
                break
        else:
            return place - at, skipped
    return None


def _term(word: Word, stems: tuple[str, ...], labels: frozenset[str]) -> Term:
    tags, poles, aliases, fields = _sort_labels(labels)
    if labels.isdisjoint(_GRAMMAR):
        own = [part for part in stems if len(stems) == 1 or not _is_grammar(part)]
        aliases = aliases.union(own)
    plain = bool(aliases) and not poles and tags.isdisjoint(_VIEWS)
    return Term(
        word, stems, tags, poles, aliases, fields, plain and word.text.lstrip("$")[:1].isalpha()
    )


def _is_grammar(part: str) -> bool:
    return not _lexicon().labels.get((part,), frozenset()).isdisjoint(_GRAMMAR)


@cache
def _sort_labels(
    labels: frozenset[str],
) -> tuple[frozenset[str], tuple[tuple[str, int], ...], frozenset[str], frozenset[str]]:
    poles = sorted(label.split(".") for label in labels if "." in label)
    return (
        labels,
        tuple((axis, POLES[pole]) for axis, pole in poles),
        frozenset(label for label in labels if label.startswith("~")),
        frozenset(label for label in labels if label.startswith("@")),
    )


@cache
def _lexicon() -> Lexicon:
    labels: defaultdict[Pattern, set[str]] = defaultdict(set)
    for label, entries in _lists():
        for entry in filter(str.strip, entries.split(",")):
            parts = [part for part in entry.split() if part not in DETERMINERS]
            labels[tuple(p if p[0] in "=*$" else stem(p) for p in parts)].add(label)
    labels[(PAUSE,)].add("pause")
    labels[("§",)].add("odds")
    phrases = defaultdict(list)
    stems = {pattern: tuple(p for p in pattern if p not in (GAP, END)) for pattern in labels}
    for pattern in sorted(labels, key=lambda pattern: -len(stems[pattern])):
        if len(pattern) > 1:
            phrases[pattern[0]].append((pattern, stems[pattern]))
    return Lexicon({key: frozenset(value) for key, value in labels.items()}, dict(phrases))


def _lists() -> Iterator[tuple[str, str]]:
    yield from _load("grammar.toml").items()
    subjects = _load("subjects.toml")
    for number, entries in enumerate(subjects["aliases"]):
        yield f"~{number}", entries
    for field, entries in subjects["fields"].items():
        yield f"@{field}", entries
    for side, entries in subjects["business"].items():
        yield side, entries
    for axis, poles in subjects["axes"].items():
        for pole, entries in poles.items():
            yield f"{axis}.{pole}", entries


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files("swarmdesk.feeds.stance") / name).read_text(encoding="utf-8"))
