"""The strongest patterns in a set of lessons, as recall itself would weigh them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from swarmdesk.core.times import Time
from swarmdesk.memory.lessons import Lesson
from swarmdesk.memory.patterns import AUTHOR, PRICE, Pattern, kind_in_words
from swarmdesk.memory.priors import Priors
from swarmdesk.memory.recall import Recall
from swarmdesk.memory.settings import MemorySettings
from swarmdesk.memory.similarity import TILTED


@dataclass(frozen=True)
class Findings:
    patterns: list[Pattern]  # likeliest first
    pending: int  # lessons whose numbers do not count yet


def find_patterns(
    lessons: Sequence[Lesson], as_of: Time | None, weights: Mapping[str, float]
) -> Findings:
    """The lessons are of one kind of world. Without a time, it is that of the newest."""
    simulated = lessons[0].world == "simulated"  # each of its runs has a clock of its own
    recall = Recall(0, MemorySettings(), "", Priors(weights, simulated), window=False)
    recall.add(lessons)
    if as_of is None:
        as_of = max(each.counts_from if simulated else each.known_at for each in lessons)
    recall.advance(as_of)
    ranked = sorted(recall.patterns(), key=lambda each: (-each.chance, -each.markets, each.cue))
    return Findings(ranked, sum(each.counts_from > as_of for each in lessons))


def describe(found: Pattern) -> str:
    record = f"{found.right} of {found.markets}, where prices implied {found.expected:.0f}"
    if found.cue == PRICE:
        winner = "The favourite" if found.pattern.endswith(TILTED) else "YES"
        return f"{winner} won {record}: {found.pattern}."
    if found.cue.startswith(AUTHOR):
        return f"{found.cue.removeprefix(AUTHOR)} was right in {record}."
    return f"Going by {kind_in_words(found.cue)} was right in {record}."
