"""What a run takes over from the earlier runs of its journal."""

from math import inf
from operator import attrgetter
from typing import TYPE_CHECKING

from swarmdesk.core.times import Time
from swarmdesk.engine.config.recipe import JournalPin
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import reader
from swarmdesk.memory import journals
from swarmdesk.memory.cases import WINDOW, Filed

if TYPE_CHECKING:  # slow to import, and only the desk needs it
    from swarmdesk.memory.recall import Recall


def pin_journal(name: str) -> JournalPin:
    # In this order, a run that ends in between is left out whole.
    unfinished = reader.unfinished_runs(name)
    length = journals.length(name)
    return JournalPin(length=length, unfinished=sorted(unfinished | reader.unfinished_runs(name)))


def inherit_lessons(run: Run, name: str, pin: JournalPin) -> None:
    assert run.desk
    world = run.world
    last = inf if world.kind == "live" else world.clock[-1]
    simulated = world.kind == "simulated"
    inherit(run.desk.recall, name, pin, simulated=simulated, start=world.clock[0], last=last)


def inherit(
    recall: "Recall", name: str, pin: JournalPin, *, simulated: bool, start: Time, last: float
) -> None:
    """The notes, and only the markets that the model can use: the newest by the start, and those
    that come to count by the last tick."""

    def elsewhere(filed: Filed) -> bool:
        """A lesson of this very world would give its outcome away, and waits for its time."""
        return simulated and filed.world_id != recall.world_id

    stood = journals.as_it_stood(name, pin.length)
    markets = journals.resolved_markets(stood)
    recall.inherited = {each.market_key for each in markets}
    recall.take_notes(journals.notes(stood))
    timed = sorted((each for each in markets if not elsewhere(each)), key=attrgetter("counts_from"))
    past = [each for each in markets if elsewhere(each) and each.run_id not in pin.unfinished]
    past += [each for each in timed if each.counts_from <= start]
    later = [each for each in timed if start < each.counts_from <= last]
    for filed in journals.with_numbers(stood, [*past[-WINDOW:], *later]):
        recall.file(filed, start if elsewhere(filed) else None)
