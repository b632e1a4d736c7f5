"""A what-if as a TOML file that is meant to be read and corrected."""

import textwrap
from collections.abc import Iterator, Sequence

import tomli_w

from swarmdesk.engine.config.what_if import Claim, Entity, Relation
from swarmdesk.engine.config.world import WorldSettings

WIDTH = 98

HEAD = """\
[run]
ticks = 40
tick_hours = 6

[crowd]
agents = 1000
interest = 1 # everyone follows the one market

[crowd.types.influencer] # the accounts below are the only ones
share = 0
listens = false # they hold their line; true lets the crowd talk them round

[world]
{question}\
price = {price} # where the market opens: put in a real price, if there is one
seeds = {seeds} # the range of results spans this many runs
loyalty = {loyalty} # the share of the crowd that takes its lead from one of the accounts
doubt = {doubt} # how far each seed varies the stances and prominences below
"""
ENTITIES = (
    "WHO. An entity with a stance has an account. A stance runs from -1 (NO) to 1 (YES), and 0 is "
    "the opening price. Prominence is its weight in the draw for followers."
)
RELATIONS = (
    "THE GRAPH. An account and its followers follow and trust a `member`, an `ally` and, a little, "
    "whoever is `linked`. They distrust an `opponent`. Each tie holds both ways."
)
CLAIMS = (
    "OPENING POSTS. The crowd goes by the stance, not the words. Each seed posts them in an order "
    "of its own over the first ticks, unless you add `tick = N`."
)
PASSAGES = "THE PASSAGES that are cited above."


def scenario_text(world: WorldSettings, documents: Sequence[str], method: str) -> str:
    quotes = {passage.id: f"{passage.where}: {passage.text}" for passage in world.passages}

    def tables(name: str, items: Sequence[Entity | Relation | Claim]) -> Iterator[str]:
        for item in items:
            values = tomli_w.dumps(item.model_dump(exclude_none=True))
            quote = _comment(quotes.get(item.passage, ""), lines=2)
            yield f"[[world.{name}]]\n{values}{quote}"

    opening = (
        f"A what-if drawn from {', '.join(documents)}, by {method}. It is not a forecast. "
        "Extraction makes mistakes, so read the stances below and correct them."
    )
    question = tomli_w.dumps({"question": world.question})
    blocks = [
        _comment(opening),
        HEAD.format(**world.model_dump() | {"question": question}),
        _comment(ENTITIES),
        *tables("entities", world.entities),
        _comment(RELATIONS),
        *tables("relations", world.relations),
        _comment(CLAIMS),
        *tables("claims", world.claims),
        _comment(PASSAGES),
        *(f"[[world.passages]]\n{tomli_w.dumps(each.model_dump())}" for each in world.passages),
    ]
    return "\n".join(blocks)


def _comment(text: str, lines: int | None = None) -> str:
    """A line break in a file's name must not end the comment and start a setting."""
    safe = "".join(each if each.isprintable() else " " for each in text)
    wrapped = textwrap.wrap(safe, WIDTH, max_lines=lines, placeholder=" …")
    return "".join(f"# {line}\n" for line in wrapped)
