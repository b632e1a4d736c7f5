"""A text as clauses, with how firmly each is asserted. None of this depends on the question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from swarmdesk.feeds.stance.lexicon import Term, terms_of
from swarmdesk.feeds.stance.odds import quoted_price, stated_chance
from swarmdesk.feeds.stance.words import asks, normalise, split_sentences, words_of

CONCEDED = 0.3  # the weight of what comes after "although" or before "but"
REPORTED = 0.6
HEDGED, BOOSTED = 0.6, 1.3

LONGEST = 60  # terms in a clause; the rules look at pairs of them
_BREAKS = ("pause", "join", "but", "though", "if")


@dataclass(frozen=True, slots=True)
class Clause:
    terms: tuple[Term, ...]
    names: frozenset[str]
    weight: float  # 0 where it is asked, supposed or wished
    floated: bool  # put up for an answer: asked, wished, or someone else's claim
    chance: float | None = None  # the probability that it gives to its own content


@dataclass(frozen=True, slots=True)
class Parse:
    clauses: tuple[Clause, ...]
    names: frozenset[str]
    fields: frozenset[tuple[str, tuple[str, ...]]]  # each with the stems that point to it
    price: float | None  # a quoted price of YES


@lru_cache(maxsize=8192)
def parse(text: str) -> Parse:
    clauses: list[Clause] = []
    price = None
    for sentence in split_sentences(normalise(text.replace("§", " "))):
        found, quote = _parse_sentence(sentence)
        clauses += found
        price = price if quote is None else quote
    return Parse(
        tuple(clauses),
        frozenset(name for clause in clauses for name in clause.names),
        frozenset(
            (f, term.stems) for clause in clauses for term in clause.terms for f in term.fields
        ),
        price,
    )


@lru_cache(maxsize=8192)  # reposts and stock phrases repeat sentences in texts that differ
def _parse_sentence(sentence: str) -> tuple[tuple[Clause, ...], float | None]:
    asked, chance, quote = asks(sentence), None, None
    if not asked:
        quote = quoted_price(sentence)
        sentence, chance = stated_chance(sentence) or (sentence, None)
    return tuple(_clauses(terms_of(words_of(sentence)), asked, chance)), quote


def _clauses(terms: Sequence[Term], asked: bool, chance: float | None) -> Iterator[Clause]:
    parts = list(_split(terms))
    last_but = max((at for at, (link, _) in enumerate(parts) if "but" in link), default=0)
    unsure = False
    for at, (link, part) in enumerate(parts):
        tags = frozenset(tag for term in part for tag in term.tags)
        unsure = "unsure" in tags or (unsure and "but" not in link)
        wished = "wish" in tags and tags.isdisjoint(("stop", "refute", "not"))
        weight = float(not (asked or unsure or wished or "if" in link or "remember" in tags))
        for applies, factor in (
            ("though" in link or at < last_but, CONCEDED),
            ("report" in tags, REPORTED),
            ("hedge" in tags, HEDGED),
            ("boost" in tags, BOOSTED),
        ):
            weight *= factor if applies else 1
        yield Clause(
            tuple(part),
            frozenset(name for term in part for name in term.names),
            weight,
            asked or wished or "report" in tags or at < last_but or "if" in link,
            chance if "odds" in tags else None,
        )


def _split(terms: Sequence[Term]) -> Iterator[tuple[frozenset[str], list[Term]]]:
    """Each clause, after the tags of the words that link it to the one before."""
    link, part = frozenset[str](), list[Term]()
    for at, term in enumerate(terms):
        if term.has(*_BREAKS) and not _binds(terms, at):
            if part:
                yield link, part
                link, part = frozenset(), []
            link |= term.tags
        else:
            part.append(term)
            if len(part) == LONGEST:
                yield link, part
                part = []
    if part:
        yield link, part


def _binds(terms: Sequence[Term], at: int) -> bool:
    """A break word that breaks nothing here, as in "Israel and Hamas" or "not yet signed"."""
    if not 0 < at < len(terms) - 1:
        return False
    before, text, after = terms[at - 1], terms[at].word.text, terms[at + 1]
    if text == "and":
        return before.plain and after.plain and (at < 3 or before.word.capital & after.word.capital)
    return text in ("yet", "so") and before.has("not", "copula")
