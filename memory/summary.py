"""The rules that a set of lessons adds up to, as a run with default settings would fit them."""

from collections.abc import Mapping
from dataclasses import dataclass

from swarmdesk.core.times import Time
from swarmdesk.memory import journals
from swarmdesk.memory.cases import WINDOW
from swarmdesk.memory.journals import Conditions
from swarmdesk.memory.priors import Priors
from swarmdesk.memory.recall import Recall
from swarmdesk.memory.rule_writing import rules_of
from swarmdesk.memory.rules import Rule
from swarmdesk.memory.settings import MemorySettings


@dataclass(frozen=True)
class Findings:
    rules: list[Rule]  # the proven first, and then the likeliest
    pending: int  # markets that resolved early, and do not count yet


def find_rules(
    conditions: Conditions, simulated: bool, as_of: Time | None, weights: Mapping[str, float]
) -> Findings:
    """The lessons are of one kind of world. Without a time, it is that of the newest."""
    markets = list(
        {each.market_key: each for each in journals.resolved_markets(conditions)}.values()
    )
    if as_of is None:  # each simulated run has a clock of its own
        as_of = max(
            (each.counts_from if simulated else each.known_at for each in markets), default=0
        )
    counted = [each for each in markets if each.counts_from <= as_of]
    if not simulated:
        counted.sort(key=lambda each: each.counts_from)
    notes = {each.lesson_id: each.lesson for each in journals.notes([journals.KEPT])}
    recall = Recall(0, MemorySettings(), "", Priors(weights, simulated), note_ids=notes)
    for filed in journals.with_numbers(conditions, counted[-WINDOW:]):
        recall.file(filed, as_of)
    recall.advance(as_of)
    rules = rules_of(recall.readings, notes) if recall.readings else []
    rules.sort(key=lambda each: (not each.proven, -each.chance, -each.record.markets, each.name))
    return Findings(rules, len(markets) - len(counted))
