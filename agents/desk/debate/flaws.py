"""What can be said against a piece of evidence."""

from collections.abc import Iterator

from swarmdesk.agents.desk.debate_settings import Flaws
from swarmdesk.agents.desk.research.brief import Brief, Evidence
from swarmdesk.agents.desk.turns import Rebuttal
from swarmdesk.core.odds import cents, shifted
from swarmdesk.core.times import DAY, span

LEAST_DISCOUNT = 0.1

Objection = tuple[Rebuttal, str]  # with the words for it


def objections(item: Evidence, brief: Brief, flaws: Flaws) -> list[Objection]:
    return [objection(item, brief, *found) for found in grounds(item, brief, flaws)]


def grounds(item: Evidence, brief: Brief, flaws: Flaws) -> list[tuple[str, float]]:
    """Each with its discount. They are put into words apart, since few are ever spoken."""
    return [
        (ground, min(1.0, usual * brief.rebuttal_weights.get(ground, 1.0)))
        for ground, usual in _all(item, brief, flaws)
        if usual >= LEAST_DISCOUNT
    ]


def objection(item: Evidence, brief: Brief, ground: str, discount: float) -> Objection:
    line = f"{_words(item, brief, ground)}: cut it by {discount:.0%}."
    return Rebuttal(item.evidence_id, ground, discount), line


def moved_its_way(item: Evidence) -> float:
    return item.moved if item.shift > 0 else -item.moved


def _all(item: Evidence, brief: Brief, flaws: Flaws) -> Iterator[tuple[str, float]]:
    if item.repeats:
        yield "repeat", flaws.repeat
    if item.kind == "record":
        return  # its age and the price's move are in its strength already
    if item.kind == "momentum":
        yield "priced", flaws.momentum
    if (record := item.record) and record.markets >= 2 and record.estimate.mean < 0:
        yield "record", flaws.record
    if item.known_at is not None:
        yield "old", 1 - 0.5 ** ((brief.now - item.known_at) / (flaws.half_life_days * DAY))
        if (moved := moved_its_way(item)) > 0:
            yield "priced", min(1.0, moved / max(item.claim, abs(item.shift)))


def _words(item: Evidence, brief: Brief, ground: str) -> str:
    target = item.evidence_id
    if ground == "repeat":
        return f"{target} only repeats {item.repeats}, and one source is not two"
    if ground == "record" and (record := item.record):
        return (
            f"{target} is from {item.author}, who has done worse than the price "
            f"(right in {record.right} of {record.markets:.0f} markets)"
        )
    if ground == "old" and item.known_at is not None:
        return f"{target} is {span(brief.now - item.known_at)} old"
    if item.kind == "momentum":
        return f"{target} is a move that the price already holds"
    then = cents(shifted(brief.price, -item.moved))
    return f"Since {target} the price has already gone from {then} to {cents(brief.price)}"
