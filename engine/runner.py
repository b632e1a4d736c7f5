"""Takes a run from its first tick to its summary, committing as it goes."""

import logging
import secrets
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from swarmdesk.agents.crowd.warm_up import compiling_kernels
from swarmdesk.core.embeddings import embed
from swarmdesk.core.times import Time
from swarmdesk.engine.capacity import check_capacity
from swarmdesk.engine.interventions.apply import check_interventions
from swarmdesk.engine.run import Run, new_run
from swarmdesk.engine.settings import Settings
from swarmdesk.engine.store import reader, writer
from swarmdesk.engine.store.liveness import alive
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.summary import Summary, summarise
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.world import World
from swarmdesk.memory import journals
from swarmdesk.memory.index import sync_index

Progress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much

log = logging.getLogger("swarmdesk")


def new_run_id() -> str:
    return secrets.token_hex(6)


def execute(
    world: World,
    source: str,
    seed: int,
    settings: Settings,
    score_from: Time | None,
    progress: Progress | None,
    run_id: str | None = None,
) -> Summary:
    report = progress or (lambda stage, done, total: None)
    # All that can fail on the user's input comes before the first write.
    if settings.memory.journal is not None:
        journals.check_journal(settings.memory.journal, world.kind)
    check_capacity(settings, len(world.clock))
    check_interventions(settings.interventions, world)
    with compiling_kernels():
        report("Embedding texts", 0, 1)
        embed(world.texts(), partial(report, "Embedding texts"))
        report("Loading kernels", 0, 1)
    run = new_run(run_id or new_run_id(), seed, settings, world, score_from)
    row = RunRow(
        run_id=run.run_id,
        world=world.kind,
        source=source,
        seed=seed,
        settings=settings.model_dump(mode="json"),
        version=version("swarmdesk"),
        journal=run.desk.notebook.journal,
        journal_length=_load_journal(run),
        started_at=int(time.time()),
    )
    with alive(run.run_id):
        number = writer.create_run(run, row)
        try:
            _run_ticks(run, number, report)
        except KeyboardInterrupt:
            writer.update_run(number, status="interrupted")
            log.warning("Run %s was interrupted after %d ticks.", run.run_id, run.ticks)
            raise
        except Exception as error:
            writer.update_run(number, status="failed", error=f"{type(error).__name__}: {error}")
            raise
        summary = summarise(reader.find_run(run.run_id)).model_copy(update={"status": "done"})
        writer.update_run(number, status="done", summary=summary.model_dump(mode="json"))
    if summary.lessons:
        report("Indexing lessons", 0, 1)
        sync_index()
    return summary


def _run_ticks(run: Run, number: int, report: Progress) -> None:
    total, started = len(run.world.clock), time.perf_counter()
    while run.ticks < total:
        report("Ticks", run.ticks, total)
        writer.commit_tick(number, run, tick(run), time.perf_counter() - started)
    writer.update_run(number, seconds=time.perf_counter() - started)
    report("Ticks", total, total)


def _load_journal(run: Run) -> int:
    """Hand the desk the named journal as it stands now. Returns its length."""
    memory, world = run.settings.memory, run.world
    if memory.journal is None or memory.mode == "off":
        return 0
    lessons = journals.read_journal(memory.journal)
    unfinished = reader.unfinished_runs()
    for lesson in lessons:
        if lesson.world != "simulated" or lesson.world_id == world.world_id:
            run.desk.recall.add([lesson])  # of this very world, it would give the outcome away
        elif lesson.run_id not in unfinished:
            run.desk.recall.add([lesson], counts_from=world.clock[0])
    return len(lessons)
