"""What was found in the documents, and the steps that any way of finding it ends with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from swarmdesk.engine.config.what_if import Claim, Entity, Passage, Relation
from swarmdesk.engine.tools.documents.reading import Sentence
from swarmdesk.feeds.ties import TieKind

KEPT_ENTITIES, KEPT_CLAIMS = 50, 80  # more would be past reading and correcting
# The share of one account's stance that passes along a tie, to an account that shows none.
CONTAGION: dict[TieKind, float] = {"member": 0.8, "ally": 0.6, "opponent": -0.5}
STEPS = 3


@dataclass(frozen=True)
class Findings:
    entities: list[Entity]  # with a stance only where the text shows one
    relations: list[Relation]
    claims: list[Claim]


def source_of(sentence: Sentence) -> str:
    """The account that posts what a document says in its own voice."""
    return f"Report: {Path(sentence.document).stem[:100]}"


def completed(found: Findings, sentences: Sequence[Sentence]) -> tuple[Findings, list[Passage]]:
    """Cut to size, with an account for every stakeholder, and the passages that are cited."""
    relations = _distinct(found.relations)
    involved = {claim.account for claim in found.claims} | {
        name for tie in relations if tie.kind != "linked" for name in (tie.source, tie.target)
    }
    involved |= {entity.name for entity in found.entities if entity.stance is not None}
    ranked = sorted(found.entities, key=lambda each: (each.name not in involved, -each.prominence))
    entities = [each for each in ranked if each.name in involved or each.prominence > 1]
    entities = entities[:KEPT_ENTITIES]
    sources = dict.fromkeys(name for name in map(source_of, sentences) if name in involved)
    names = {entity.name for entity in entities}
    relations = [tie for tie in relations if {tie.source, tie.target} <= names]
    entities = [
        each.model_copy(update={"stance": 0.0})
        if each.stance is None and each.name in involved
        else each
        for each in inferred(entities, relations)
    ] + [Entity(name=name, kind="source") for name in sources]
    posted = list(dict.fromkeys(c for c in found.claims if c.account in names | sources.keys()))
    strongest = sorted(posted, key=lambda claim: -abs(claim.stance))[:KEPT_CLAIMS]
    claims = [claim for claim in posted if claim in strongest]
    cited = {each.passage for part in (entities, relations, claims) for each in part}
    passages = [
        Passage(id=each.id, where=f"{each.document}, {each.place}", text=each.text)
        for each in sentences
        if each.id in cited
    ]
    return Findings(entities, relations, claims), passages


def _distinct(relations: Sequence[Relation]) -> list[Relation]:
    """One for each pair: the first that says more than that they were named together."""
    pairs: dict[frozenset[str], Relation] = {}
    for tie in sorted(relations, key=lambda tie: tie.kind == "linked"):
        if tie.source != tie.target:
            pairs.setdefault(frozenset((tie.source, tie.target)), tie)
    return list(pairs.values())


def inferred(entities: Sequence[Entity], relations: Sequence[Relation]) -> list[Entity]:
    """Those who show no stance take one from their groups, allies and opponents."""
    by_name = {entity.name: entity for entity in entities}
    for _ in range(STEPS):
        stances = {name: each.stance for name, each in by_name.items() if each.stance}
        for name, entity in by_name.items():
            if entity.stance is None and (pulls := list(_pulls(name, relations, stances))):
                stance = round(fmean(pull for pull, _ in pulls), 2)
                _, passage = max(pulls, key=lambda pull: pull[0] * stance)
                by_name[name] = entity.model_copy(update={"stance": stance, "passage": passage})
    return list(by_name.values())


def _pulls(
    name: str, relations: Sequence[Relation], stances: dict[str, float]
) -> Iterator[tuple[float, str]]:
    for tie in relations:
        other = {tie.source: tie.target, tie.target: tie.source}.get(name)
        if other in stances and tie.kind in CONTAGION:
            yield CONTAGION[tie.kind] * stances[other], tie.passage
