"""What a run takes over from the earlier runs of its journal."""

from math import inf
from operator import attrgetter

from swarmdesk.engine.config.recipe import JournalPin
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import reader
from swarmdesk.memory import journals
from swarmdesk.memory.cases import Filed


def pin_journal(name: str) -> JournalPin:
    # In this order, a run that ends in between is left out whole.
    unfinished = reader.unfinished_runs(name)
    length = journals.length(name)
    return JournalPin(length=length, unfinished=sorted(unfinished | reader.unfinished_runs(name)))


def inherit_lessons(run: Run, name: str, pin: JournalPin) -> None:
    """Only the markets that the model can use are read: the newest by the start, and those that
    come to count during the run."""
    from swarmdesk.memory.recall import WINDOW  # slow to import, and only the desk needs it

    assert run.desk
    world, recall, start = run.world, run.desk.recall, run.world.clock[0]

    def elsewhere(filed: Filed) -> bool:
        """A lesson of this very world would give its outcome away, and waits for its time."""
        return world.kind == "simulated" and filed.world_id != world.world_id

    markets = journals.resolved_markets(name, pin.length)
    recall.inherited = {each.market_key for each in markets}
    timed = sorted((each for each in markets if not elsewhere(each)), key=attrgetter("counts_from"))
    past = [each for each in markets if elsewhere(each) and each.run_id not in pin.unfinished]
    past += [each for each in timed if each.counts_from <= start]
    last = inf if world.kind == "live" else world.clock[-1]
    later = [each for each in timed if start < each.counts_from <= last]
    for filed in journals.with_numbers(name, pin.length, [*past[-WINDOW:], *later]):
        recall.file(filed, start if elsewhere(filed) else None)
