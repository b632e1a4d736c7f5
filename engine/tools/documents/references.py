"""Works out who is meant by each name, "the union" and "she", and whom a title ties them to.

A sentence becomes a skeleton, in which ⟨7⟩ stands for the seventh entity.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from swarmdesk.engine.config.what_if import EntityKind
from swarmdesk.engine.tools.documents.names import Span
from swarmdesk.engine.tools.documents.reading import Sentence

WHO = r"⟨(\d+)⟩"
QUOTED = re.compile(r'"[^"]*(?:"|$)')

_ROLE = (
    r"(?i:chair\w*|president|chief|executive|ceo|cfo|director|secretary|leader|head|boss|founder"
    r"|manager|coach|captain|spokes\w+|analyst|economist|strategist|officer|minister|governor"
    r"|commissioner|candidate|adviser|advisor|lawyer|professor|researcher|general|owner|official"
    r"|member|senator|mp|ambassador|envoy|negotiator|striker|partner|scientist|engineer"
    r"|mayor|councill?or|treasurer|judge)"
)
_TITLE = rf"(?:[\w-]+ ){{0,2}}{_ROLE}"
_MEMBERSHIPS = (
    re.compile(rf"⟨(?P<group>\d+)⟩(?:'s?)? {_TITLE},? (?:[A-Z]\w+\. )?⟨(?P<member>\d+)⟩"),
    re.compile(rf"⟨(?P<member>\d+)⟩, (?:the |an? )?⟨(?P<group>\d+)⟩(?:'s?)? {_TITLE}"),
    re.compile(
        rf"⟨(?P<member>\d+)⟩,? (?:who (?:leads|heads|runs|chairs)|whose|of|from"
        rf"|{_TITLE}(?: of \w+)? (?:of|at|for|with|from)) (?:the )?⟨(?P<group>\d+)⟩"
    ),
    re.compile(rf"{_ROLE} (?:of|at|for) (?:the )?⟨(?P<group>\d+)⟩, ⟨(?P<member>\d+)⟩"),
)
_BARE_TITLE = re.compile(r"^(?=(?:Chief executive|CEO|Chair\w*|Spokes\w+|Director|Founder) ⟨)")
_GROUPS = "company|firm|group|operator|agency|regulator|bank|fund|club|party|union|organi[sz]ation"
_DESCRIBED_AS_GROUP = re.compile(rf", (?:an?|the) (?:[\w-]+ ){{0,2}}(?:{_GROUPS}|charity)[,.]")
_ANAPHOR = re.compile(
    rf'"[^"]*(?:"|$)|{WHO}|\b(?P<word>[Hh]e|[Ss]he|[Hh]is|[Hh]er(?= {_TITLE})|[Ii]ts(?= {_TITLE})'
    r"|^It(?= (?:also |has )?(?:said|says|expects|opposes|supports|backs|warned))"
    rf"|[Tt]he (?P<noun>{_GROUPS}|association|federation|council|commission|committee|ministry))\b"
)


@dataclass
class Cast:
    names: list[str] = field(default_factory=list)
    kinds: list[EntityKind] = field(default_factory=list)
    seen: list[list[str]] = field(default_factory=list)  # by entity, the sentences that refer to it
    recent: list[int] = field(default_factory=list)  # every reference so far
    subjects: list[int] = field(default_factory=list)  # the first of each sentence


@dataclass(frozen=True, slots=True)
class Skeleton:
    sentence: Sentence
    text: str  # a person's title and group are folded into the person
    memberships: list[tuple[int, int]]
    named: list[int]


def resolve(
    sentences: Sequence[Sentence], spans: Sequence[Sequence[Span]]
) -> tuple[Cast, list[Skeleton]]:
    spans = [_corrected(each.text, found) for each, found in zip(sentences, spans, strict=True)]
    cast, meanings = _gather(sentences, spans)
    skeletons = []
    for sentence, found in zip(sentences, spans, strict=True):
        text = sentence.text.translate(str.maketrans("“”’⟨⟩", '""\'<>'))
        pieces, at = [], 0
        for span in found:
            meant = meanings[_key(text[span.start : span.end])]
            entity = next((each for each in reversed(cast.recent) if each in meant), meant[0])
            pieces += [text[at : span.start], f"⟨{entity}⟩"]
            at = span.end
        text = _follow_anaphors(_BARE_TITLE.sub("Its ", "".join([*pieces, text[at:]])), cast)
        named = list(dict.fromkeys(map(int, re.findall(WHO, text))))
        text, memberships = _fold_titles(text, cast)
        for entity in named:
            cast.seen[entity].append(sentence.id)
        leading = [int(each) for each in re.findall(WHO, QUOTED.sub("", text))]
        cast.subjects += [each for each in leading if cast.kinds[each] != "place"][:1]
        skeletons.append(Skeleton(sentence, text, memberships, named))
    return cast, skeletons


def _corrected(text: str, spans: Sequence[Span]) -> list[Span]:
    """A tagger may take a title for a name of its own, or a group for a person."""
    return [
        replace(span, kind="organisation") if _DESCRIBED_AS_GROUP.match(text, span.end) else span
        for span in spans
        if not re.fullmatch(_ROLE, text[span.start : span.end])
    ]


def _key(name: str) -> tuple[str, ...]:
    words = re.findall(r"\w+", re.sub(r"['’]s$|\.", "", name.casefold()))
    return tuple(words[1:] if words[:1] == ["the"] else words)


def _gather(
    sentences: Sequence[Sentence], spans: Sequence[Sequence[Span]]
) -> tuple[Cast, dict[tuple[str, ...], list[int]]]:
    """The entities by their fullest names, and those that each spelling could mean."""
    spellings, votes = defaultdict(list), defaultdict[tuple[str, ...], Counter[EntityKind]](Counter)
    for sentence, found in zip(sentences, spans, strict=True):
        for span in found:
            name = sentence.text[span.start : span.end]
            spellings[_key(name)].append(re.sub(r"['’]s$", "", name))
            votes[_key(name)][span.kind] += 1
    cast, meanings = Cast(), {}
    for key in sorted(spellings, key=lambda key: -len(key)):
        kind = max(votes[key], key=lambda kind: (votes[key][kind], kind != "person"))
        meanings[key] = [
            entity
            for entity, name in enumerate(cast.names)
            if _shortens(key, kind, name, cast.kinds[entity])
        ] or [len(cast.names)]
        if meanings[key] == [len(cast.names)]:
            cast.names.append(min(spellings[key], key=str.isupper))
            cast.kinds.append(kind)
            cast.seen.append([])
    return cast, meanings


def _shortens(key: tuple[str, ...], kind: EntityKind, name: str, its_kind: EntityKind) -> bool:
    full = _key(name)
    initials = "".join(word[0] for word in full if word not in ("of", "for", "and", "the"))
    if len(full) > 1 and its_kind != "person" and key in ((initials,), (f"{initials}a",)):
        return True
    ends = key in (full[: len(key)], full[-len(key) :])
    # A place is not the group that is named after it; a lone word's other kinds are often muddled.
    return ends and "place" not in (kind, its_kind) and (kind == its_kind or len(key) == 1)


def _follow_anaphors(text: str, cast: Cast) -> str:
    here: list[int] = []

    def meant(match: re.Match[str]) -> str:
        if match[1]:
            here.append(int(match[1]))
        if not match["word"]:
            return match[0]
        word, noun = match["word"].lower(), match["noun"]
        kind = "person" if word in ("he", "she", "his", "her") else "organisation"
        likely = [*here, *reversed(cast.subjects[-4:]), *reversed(cast.recent[-8:])]
        if noun:
            called = (e for e in reversed(cast.recent + here) if noun in _key(cast.names[e]))
            likely = [*called, *(likely if re.fullmatch(_GROUPS, noun) else ())]
        entity = next((each for each in likely if cast.kinds[each] == kind), None)
        if entity is None:
            return match[0]
        here.append(entity)
        return f"⟨{entity}⟩" + ("'s" if word in ("his", "her", "its") else "")

    text = _ANAPHOR.sub(meant, text)
    cast.recent += here
    return text


def _fold_titles(text: str, cast: Cast) -> tuple[str, list[tuple[int, int]]]:
    memberships = []

    def folded(match: re.Match[str]) -> str:
        member, group = int(match["member"]), int(match["group"])
        if cast.kinds[member] != "person" or member == group:
            return match[0]
        if cast.kinds[group] == "organisation" or f"⟨{group}⟩'s" in match[0]:
            memberships.append((member, group))
        return f"⟨{member}⟩"

    for pattern in _MEMBERSHIPS:
        text = pattern.sub(folded, text)
    return text, memberships
