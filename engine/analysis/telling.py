"""A run's world, its strategy and what held that back, in words for terminal and report alike."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # every command imports this
    from swarmdesk.engine.analysis.summary import Summary
    from swarmdesk.engine.config.recipe import Provenance

DESK = "desk"
BRIEF = 2  # reasons for holding, where there were trades
LONGEST_VALUE = 40
LONGEST_NOTE = 300
WORLDS = {
    "simulated": "Its markets and news are invented, so its results say nothing of real markets.",
    "recorded": "Prices and outcomes are replayed from a pack, and every fill is on paper.",
    "live": "Prices and outcomes are read from Polymarket, and every fill is on paper.",
}


def is_invented(provenance: "Provenance | None") -> bool:
    return provenance is not None and provenance.origin != "real"


def world_name(world: str, provenance: "Provenance | None" = None) -> str:
    invented = provenance and is_invented(provenance) and f"{provenance.origin} pack"
    return (invented or f"{world} world").capitalize()


def world_caveat(world: str, provenance: "Provenance | None" = None) -> str:
    note = provenance.note if provenance else ""
    caveat = WORLDS["simulated" if is_invented(provenance) else world]
    return f"{caveat} {note[:LONGEST_NOTE]}{'…' * (len(note) > LONGEST_NOTE)}".rstrip()


def world_in_words(world: str, provenance: "Provenance | None" = None) -> str:
    return f"{world_name(world, provenance)}. {world_caveat(world, provenance)}"


def is_desk(summary: "Summary") -> bool:
    return summary.strategy.name == DESK and not summary.strategy.file


def label(name: str, params: Mapping[str, object]) -> str:
    """Such as `f.py:fade(below=0.05)`."""
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in params.items()}
    given = ", ".join(
        f"{key}={text[:LONGEST_VALUE]}{'…' * (len(text) > LONGEST_VALUE)}"
        for key, text in values.items()
    )
    return f"{name}({given})" if given else name


def strategy_label(summary: "Summary") -> str:
    return label(summary.strategy.name, summary.strategy.params)


def obstacles(summary: "Summary") -> Iterator[tuple[str, str]]:
    """Why there were not more trades, as titled lines."""
    kinds = {"Held": summary.holds, "Refused": summary.refusals, "Limited by": summary.limits}
    for title, counts in kinds.items():
        ranked = sorted(counts.items(), key=lambda each: (-each[1], each[0]))
        brief = summary.trades and title == "Held" and len(ranked) > BRIEF + 1
        shown = BRIEF if brief else len(ranked)
        parts = [f"{reason} ({count:,})" for reason, count in ranked[:shown]]
        if rest := sum(count for _, count in ranked[shown:]):
            parts.append(f"others ({rest:,})")
        if parts:
            yield title, "; ".join(parts)
    if summary.ticks and not (summary.trades or summary.refusals or is_desk(summary)):
        if summary.decisions:
            yield "No fills", "it only forecast, or no later quote met its orders"
        else:
            yield "No orders", "the strategy placed none"
