"""What a run takes over from the earlier runs of its journal."""

from swarmdesk.engine.config.recipe import JournalPin
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import reader
from swarmdesk.memory import journals


def pin_journal(name: str) -> JournalPin:
    # In this order, a run that ends in between is left out whole.
    unfinished = reader.unfinished_runs(name)
    length = journals.length(name)
    return JournalPin(length=length, unfinished=sorted(unfinished | reader.unfinished_runs(name)))


def inherit_lessons(run: Run, name: str, pin: JournalPin) -> None:
    world = run.world
    assert run.desk
    for lesson in journals.read_journal(name, pin.length):
        if lesson.world != "simulated" or lesson.world_id == world.world_id:
            run.desk.recall.add([lesson])  # of this very world, it would give the outcome away
        elif lesson.run_id not in pin.unfinished:
            run.desk.recall.add([lesson], counts_from=world.clock[0])
