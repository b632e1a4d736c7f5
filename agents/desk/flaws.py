"""What can be said against a piece of evidence."""

from collections.abc import Iterator

from swarmdesk.agents.desk.brief import Brief, Evidence
from swarmdesk.agents.desk.debate_settings import Flaws
from swarmdesk.agents.desk.turns import Rebuttal
from swarmdesk.core.odds import cents, shifted
from swarmdesk.core.times import DAY, span

LEAST_DISCOUNT = 0.1

Objection = tuple[Rebuttal, str]  # with the words for it


def objections(item: Evidence, brief: Brief, flaws: Flaws) -> list[Objection]:
    return [
        (rebuttal, f"{line}: cut it by {rebuttal.discount:.0%}.")
        for rebuttal, line in _all(item, brief, flaws)
        if rebuttal.discount >= LEAST_DISCOUNT
    ]


def moved_its_way(item: Evidence) -> float:
    return item.moved if item.shift > 0 else -item.moved


def _all(item: Evidence, brief: Brief, flaws: Flaws) -> Iterator[Objection]:
    target = item.evidence_id
    if item.repeats:
        line = f"{target} only repeats {item.repeats}, and one source is not two"
        yield Rebuttal(target, "repeat", flaws.repeat), line
    if item.kind == "record":
        return  # its age and the price's move are in its strength already
    if item.kind == "momentum":
        line = f"{target} is a move that the price already holds"
        yield Rebuttal(target, "priced", flaws.momentum), line
    if (record := item.record) and record.markets >= 2 and record.estimate.mean < 0:
        line = (
            f"{target} is from {item.author}, who has done worse than the price "
            f"(right in {record.right} of {record.markets:.0f} markets)"
        )
        yield Rebuttal(target, "record", flaws.record), line
    if item.known_at is not None:
        age = brief.now - item.known_at
        line = f"{target} is {span(age)} old"
        yield Rebuttal(target, "old", 1 - 0.5 ** (age / (flaws.half_life_days * DAY))), line
        if (moved := moved_its_way(item)) > 0:
            then = cents(shifted(brief.price, -item.moved))
            line = f"Since {target} the price has already gone from {then} to {cents(brief.price)}"
            share = min(1.0, moved / max(item.claim, abs(item.shift)))
            yield Rebuttal(target, "priced", share), line
