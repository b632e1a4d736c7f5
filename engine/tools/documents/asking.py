"""Extraction by a language model. It points at sentences, and never writes a claim's words."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from swarmdesk.agents.models import recording
from swarmdesk.agents.models.errors import NoAnswer
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.agents.models.replies import Shape
from swarmdesk.agents.models.settings import Model
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.config.what_if import Claim, Entity, Relation
from swarmdesk.engine.tools.documents.findings import Findings, source_of
from swarmdesk.engine.tools.documents.reading import Sentence
from swarmdesk.feeds.ties import TieKind

PART = 3_000  # characters of the documents in one request
INSTRUCTIONS = """\
You read part of a document for a simulation of opinion on a yes/no question. Reply with one JSON \
object with three lists, drawn only from the numbered passages.
entities: each named person, organisation or place that has a stake in the question, as {name, \
kind, stance, passage}. Use its fullest name in the text, or its name in known_names.
relations: {source, kind, target, passage} between those names. kind is member (works for or \
belongs to), ally, opponent or linked.
claims: each passage that gives a reason to expect YES or NO, as {speaker, stance, passage}. \
speaker is one of the names, or null where the document itself speaks.
A stance runs from -1 (surely NO) to 1 (surely YES). It is about the question's answer, and not \
about mood. Give an entity null if the text shows none. passage is a passage's id."""

Name = Annotated[str, Field(min_length=1, max_length=200)]
Stance = Annotated[float, Field(ge=-1, le=1)]


class Named(Shape):
    name: Name
    kind: Literal["person", "organisation", "place"]
    stance: Stance | None
    passage: str


class Tied(Shape):
    source: Name
    kind: TieKind
    target: Name
    passage: str


class Said(Shape):
    speaker: Name | None
    stance: Stance
    passage: str


class Extraction(Shape):
    entities: list[Named] = Field(max_length=60)
    relations: list[Tied] = Field(max_length=100)
    claims: list[Said] = Field(max_length=100)


def extract(
    sentences: Sequence[Sentence],
    question: str,
    settings: Settings,
    on_progress: Callable[[int, int], None],
) -> Findings:
    """Replies are recorded until it ends, so a second try after a cap or Ctrl-C pays once."""
    model: Model = settings.llm
    tape = f"documents-{fingerprint(question, *(sentence.text for sentence in sentences))}"
    gateway, parts = Gateway(tape, settings.llm, settings.spending), list(_parts(sentences))
    gateway.check([model])
    replies: list[Extraction] = []
    for part in parts:
        on_progress(len(replies), len(parts))
        data = {
            "question": question,
            "known_names": sorted({each.name for reply in replies for each in reply.entities}),
            "passages": {sentence.id: sentence.text for sentence in part},
        }
        try:
            replies.append(gateway.ask(model, INSTRUCTIONS, data, Extraction))
        except NoAnswer as error:
            recording.forget(tape)
            raise InputError(
                f"{model.name} gave no usable reply for {part[0].document}, {part[0].place}: "
                f"{error}. Try another model, or leave llm.name unset to extract offline."
            ) from error
    recording.forget(tape)
    return _grounded(replies, sentences)


def _parts(sentences: Sequence[Sentence]) -> Iterator[list[Sentence]]:
    part: list[Sentence] = []
    for sentence in sentences:
        size = sum(len(each.text) for each in part)
        # Pronouns need their paragraph, so a part ends with one where it can.
        if size > 2 * PART or (size > PART and sentence.paragraph != part[-1].paragraph):
            yield part
            part = []
        part.append(sentence)
    yield part


def _grounded(replies: Sequence[Extraction], sentences: Sequence[Sentence]) -> Findings:
    """Without the names and passages that the documents do not hold."""
    cited = {sentence.id: sentence for sentence in sentences}
    words = _words(" ".join(sentence.text for sentence in sentences))
    poll_log: dict[str, list[Named]] = defaultdict(list)
    for each in (named for reply in replies for named in reply.entities):
        if each.passage in cited and set() < _words(each.name) <= words:
            poll_log[each.name].append(each)
    relations = [
        Relation(**tie.model_dump())
        for reply in replies
        for tie in reply.relations
        if tie.passage in cited and {tie.source, tie.target} <= poll_log.keys()
    ]
    claims = [
        Claim(
            account=said.speaker or source_of(cited[said.passage]),
            text=cited[said.passage].text,
            stance=round(said.stance, 2),
            passage=said.passage,
        )
        for reply in replies
        for said in reply.claims
        if said.passage in cited and said.speaker in (None, *poll_log)
    ]
    given = sum(len(each.entities) + len(each.relations) + len(each.claims) for each in replies)
    if lost := given - sum(map(len, poll_log.values())) - len(relations) - len(claims):
        logging.getLogger("swarmdesk").warning(
            "Left out %d of the model's %d findings, for an unknown name or passage.", lost, given
        )
    entities = [_entity(seen, relations, claims) for seen in poll_log.values()]
    return Findings(entities, relations, claims)


def _entity(seen: Sequence[Named], ties: Sequence[Relation], claims: Sequence[Claim]) -> Entity:
    name, views = seen[0].name, [each.stance for each in seen if each.stance is not None]
    own = [claim for claim in claims if claim.account == name]
    views = views or [claim.stance for claim in own]
    return Entity(
        name=name,
        kind=seen[0].kind,
        stance=round(fmean(views), 2) if views else None,
        prominence=len(seen) + len(own) + sum(name in (tie.source, tie.target) for tie in ties),
        passage=max(seen, key=lambda each: abs(each.stance or 0)).passage,
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
