"""The parts of a what-if, as a scenario file lists them under `world`."""

import difflib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import Field

from swarmdesk.core.settings import Section
from swarmdesk.feeds.posts import AGENT_PREFIX, PRICE_AUTHOR
from swarmdesk.feeds.ties import TieKind

MAX_ENTITIES = 200
EntityKind = Literal["person", "organisation", "place", "source", "other"]


class Passage(Section):
    id: str = Field(min_length=1, max_length=40)
    where: str = Field("", max_length=500, description="The document, and its page or line")
    text: str = Field(min_length=1, max_length=10_000)


class Entity(Section):
    name: str = Field(min_length=1, max_length=200)
    kind: EntityKind = "other"
    stance: float | None = Field(
        None, ge=-1, le=1, description="Its starting lean, from NO to YES; unset: it has no account"
    )
    prominence: float = Field(1, gt=0, le=1e6, description="Its weight in the draw for followers")
    passage: str = Field("", description="The one behind its stance, or else the first to name it")


class Relation(Section):
    source: str
    kind: TieKind
    target: str
    passage: str = ""


class Claim(Section):
    account: str = Field(description="The entity that posts it")
    text: str = Field(min_length=1, max_length=10_000)
    stance: float = Field(0, ge=-1, le=1, description="From NO to YES; 0 moves nobody")
    tick: int | None = Field(None, ge=0, description="Unset: each seed draws an early one")
    platform: Literal["twitter", "reddit", "news"] | None = Field(
        None, description="Unset: news for a source, and both Twitter and Reddit for the rest"
    )
    passage: str = ""


def check_references(
    entities: Sequence[Entity],
    relations: Sequence[Relation],
    claims: Sequence[Claim],
    passages: Sequence[Passage],
) -> None:
    """Raises ValueError, for the validator that calls it."""
    names, ids = [entity.name for entity in entities], [passage.id for passage in passages]
    for what, keys in (("entities", names), ("passages", ids)):
        for key, count in Counter(keys).items():
            if count > 1:
                raise ValueError(f"{count} {what} are called {key!r}")
    known = {"", *ids}
    for entity in entities:
        if entity.name == PRICE_AUTHOR or entity.name.startswith(AGENT_PREFIX):
            raise ValueError(f"the name {entity.name!r} is taken by the simulation's own accounts")
        _look_up(entity.passage, known, f"the entity {entity.name!r}", "passages")
    for number, relation in enumerate(relations, 1):
        _look_up(relation.source, names, f"relation {number}", "entities")
        _look_up(relation.target, names, f"relation {number}", "entities")
        _look_up(relation.passage, known, f"relation {number}", "passages")
        if relation.source == relation.target:
            raise ValueError(f"relation {number} ties {relation.source!r} to itself")
    for number, claim in enumerate(claims, 1):
        _look_up(claim.account, names, f"claim {number}", "entities")
        _look_up(claim.passage, known, f"claim {number}", "passages")


def _look_up(key: str, known: Collection[str], who: str, among: str) -> None:
    if key not in known:
        nearest = difflib.get_close_matches(key, sorted(known), n=1)
        hint = f" (the nearest is {nearest[0]!r})" if nearest else ""
        raise ValueError(f"{who} names {key!r}, which is not among the {among}{hint}")
