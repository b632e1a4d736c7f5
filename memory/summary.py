"""The strongest patterns in a set of lessons, as recall itself would weigh them."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmdesk.core.times import Time
from swarmdesk.memory.lessons import Lesson
from swarmdesk.memory.patterns import AUTHOR, EDGE, PRICE, Pattern
from swarmdesk.memory.recall import Recall
from swarmdesk.memory.settings import MemorySettings


@dataclass(frozen=True)
class Findings:
    patterns: list[Pattern]  # likeliest first
    pending: int  # lessons whose numbers do not count yet


def find_patterns(lessons: Sequence[Lesson], as_of: Time | None) -> Findings:
    """The lessons are of one kind of world. Without a time, it is that of the newest."""
    recall = Recall(0, MemorySettings(), "")
    recall.add(lessons)
    if as_of is None:
        simulated = lessons[0].world == "simulated"  # each of its runs has a clock of its own
        as_of = max(each.counts_from if simulated else each.known_at for each in lessons)
    recall.advance(as_of)
    ranked = sorted(recall.patterns(), key=lambda each: (-each.chance, -each.markets, each.cue))
    # The seats that size a bet mostly learn from the same bets, and would each say the same.
    distinct: dict[object, Pattern] = {}
    for each in ranked:
        distinct.setdefault((each.pattern, each.markets) if each.cue == EDGE else each, each)
    return Findings(list(distinct.values()), len(recall.pending))


def describe(found: Pattern) -> str:
    record = f"{found.right} of {found.markets}, where {{}} implied {found.expected:.0f}"
    if found.cue == PRICE:
        winner = (
            "The favourite" if "favourite's side" in found.pattern.rpartition("”")[2] else "YES"
        )
        return f"{winner} won {record.format('prices')}: {found.pattern}."
    if found.cue == EDGE:
        return f"The side that we backed won {record.format('our forecasts')}: {found.pattern}."
    if found.cue.startswith(AUTHOR):
        return f"{found.cue.removeprefix(AUTHOR)} was right in {record.format('the odds')}."
    kind, _, origin = found.cue.rpartition("/")
    side = "YES" if found.role == "bull" else "NO"
    subject = f"Evidence for {side} of the kind “{kind}” ({origin})"
    return f"{subject} was right in {record.format('its usual weight')}."
