"""Extraction without a language model: names from a tagger, the rest by rules and stance."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from statistics import fmean

from swarmdesk.core.odds import clip, logit
from swarmdesk.engine.config.what_if import Claim, Entity, Relation
from swarmdesk.engine.tools.documents.cues import attitudes_in, speaker_of
from swarmdesk.engine.tools.documents.findings import Findings, inferred, source_of
from swarmdesk.engine.tools.documents.names import find_names
from swarmdesk.engine.tools.documents.reading import Sentence
from swarmdesk.engine.tools.documents.references import QUOTED, WHO, Cast, Skeleton, resolve
from swarmdesk.engine.worlds.what_if import FULL_STANCE
from swarmdesk.feeds.stance import read_stances
from swarmdesk.feeds.stance.claims import claim_of
from swarmdesk.feeds.stance.clauses import parse
from swarmdesk.feeds.ties import TieKind

WHOLE_QUOTE = 4  # words; fewer are a phrase, and need their sentence
LIST = 4  # a sentence that names more entities than this links none of them
ASIDE = 0.5  # what else a speaker says carries this share of their stance
FIRM = 0.55  # the reader gives less than this for a hint, and more for a plain statement

View = tuple[float, str]  # a stance, and its passage

_REPORTING = re.compile(r"^(?:said|says|wrote|added|told \S+(?: on \w+day)?|reported)(?: that)? ")


def extract(
    sentences: Sequence[Sentence],
    question: str,
    price: float,
    on_progress: Callable[[int, int], None],
) -> Findings:
    spans = find_names([sentence.text for sentence in sentences], on_progress)
    cast, skeletons = resolve(sentences, spans)
    claims = list(_claims(skeletons, cast, question, price))
    relations = [tie for skeleton in skeletons for tie in _relations(skeleton, cast)]
    firm, faint = defaultdict[str, list[View]](list), defaultdict[str, list[View]](list)
    for claim, is_firm in claims:
        if claim.stance:
            (firm if is_firm else faint)[claim.account].append((claim.stance, claim.passage))
    for name, view in _interests(skeletons, cast, question):
        firm[name].append(view)
    entities = [
        _holding(Entity(name=name, kind=kind, prominence=len(seen), passage=seen[0]), firm[name])
        for name, kind, seen in zip(cast.names, cast.kinds, cast.seen, strict=True)
        if seen
    ]
    # A faint reading is often wrong, so the graph has its say first.
    entities = [
        _holding(entity, faint[entity.name]) if entity.stance is None else entity
        for entity in inferred(entities, relations)
    ]
    held = {entity.name: entity.stance or 0 for entity in entities}
    posts = [
        claim if is_firm else _in_character(claim, held[claim.account]) for claim, is_firm in claims
    ]
    return Findings(entities, relations, posts)


def _holding(entity: Entity, views: Sequence[View]) -> Entity:
    if not views:
        return entity
    stance = round(fmean(value for value, _ in views), 2)
    _, passage = max(views, key=lambda view: view[0] * stance)
    return entity.model_copy(update={"stance": stance, "passage": passage})


def _in_character(claim: Claim, held: float) -> Claim:
    if claim.stance * held > 0:
        return claim
    return claim.model_copy(update={"stance": round(ASIDE * held, 2)})


def _claims(
    skeletons: Sequence[Skeleton], cast: Cast, question: str, price: float
) -> Iterator[tuple[Claim, bool]]:
    """Whatever a named speaker says, and the document's own firm views; and if each is firm."""
    last: tuple[int | None, int] = None, 0  # the latest speaker, and the number of that sentence
    for number, skeleton in enumerate(skeletons):
        sentence, text = skeleton.sentence, skeleton.sentence.text
        speaker, said = speaker_of(skeleton.text, cast)
        if speaker is None and QUOTED.fullmatch(said) and number - last[1] <= 2:
            speaker = last[0]
        said = _REPORTING.sub("", _spelled(said, cast))
        if speaker is None:
            stance, firm = _stance(said, question, price)
            if firm and _shares_words(said, question) and not _is_about_ties(skeleton, cast):
                account = source_of(sentence)
                yield Claim(account=account, text=text, stance=stance, passage=sentence.id), True
            continue
        last, name = (speaker, number), cast.names[speaker]
        quotes = " ".join(re.findall(r'["“]([^"“”]*)["”]?', text)).strip()
        if len(quotes.split()) >= WHOLE_QUOTE and quotes[0].isupper():
            text = re.sub(r",$", ".", quotes)
            said = re.sub(r"\bWe(?= are| will| can)", name.replace("\\", ""), text)
        stance, firm = _stance(said, question, price)
        yield Claim(account=name, text=text, stance=stance, passage=sentence.id), firm


def _stance(text: str, question: str, price: float = 0.5) -> tuple[float, bool]:
    [reading] = read_stances([(text, question)])
    if reading.odds is None:
        return round(reading.stance, 2), abs(reading.stance) >= FIRM
    return round(clip((logit(reading.odds) - logit(price)) / FULL_STANCE, -1, 1), 2), True


def _shares_words(text: str, question: str) -> bool:
    return bool(parse(text).names & claim_of(question).topic)


def _is_about_ties(skeleton: Skeleton, cast: Cast) -> bool:
    return any(isinstance(each.target, int) for each in attitudes_in(skeleton.text, cast))


def _interests(
    skeletons: Sequence[Skeleton], cast: Cast, question: str
) -> Iterator[tuple[str, View]]:
    """Those who want something lean toward whatever its success would mean for the question."""
    asked = set(re.findall(r"\w+", question))
    for name, kind, seen in zip(cast.names, cast.kinds, cast.seen, strict=True):
        if kind != "place" and name.split()[-1 if kind == "person" else 0] in asked and seen:
            stance, _ = _stance(f"{name} will win.", question)
            if stance:
                yield name, (stance, seen[0])
    for skeleton in skeletons:
        for attitude in attitudes_in(skeleton.text, cast):
            if isinstance(attitude.target, str) and _shares_words(attitude.target, question):
                stance, _ = _stance(f"{attitude.target} will go ahead.", question)
                if stance:
                    view = attitude.sign * stance, skeleton.sentence.id
                    yield cast.names[attitude.holder], view


def _relations(skeleton: Skeleton, cast: Cast) -> Iterator[Relation]:
    names, passage = cast.names, skeleton.sentence.id
    for member, group in skeleton.memberships:
        kind: TieKind = "ally" if cast.kinds[group] == "person" else "member"
        yield Relation(source=names[member], kind=kind, target=names[group], passage=passage)
    for attitude in attitudes_in(skeleton.text, cast):
        if isinstance(attitude.target, int):
            yield Relation(
                source=names[attitude.holder],
                kind="ally" if attitude.sign > 0 else "opponent",
                target=names[attitude.target],
                passage=passage,
            )
    for one, other in combinations(skeleton.named if len(skeleton.named) <= LIST else (), 2):
        yield Relation(source=names[one], kind="linked", target=names[other], passage=passage)


def _spelled(skeleton: str, cast: Cast) -> str:
    return re.sub(WHO, lambda match: cast.names[int(match[1])], skeleton)
