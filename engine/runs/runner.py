"""Takes a run to its summary, from its first tick or from where it stopped."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy.exc import OperationalError

from swarmdesk.agents.crowd.warm_up import compiling_kernels
from swarmdesk.agents.models import recording
from swarmdesk.agents.models.errors import Halted
from swarmdesk.core import locks
from swarmdesk.core.embeddings import embed
from swarmdesk.core.progress import Progress, silent
from swarmdesk.engine.analysis.model_use import announce, check_models
from swarmdesk.engine.analysis.summary import work_out
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.lessons.inheritance import pin_journal
from swarmdesk.engine.runs.capacity import check_capacity
from swarmdesk.engine.runs.replaying import (
    first_state,
    last_state,
    made_with,
    restored,
    warn_of_changes,
    with_due_settings,
)
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import checkpoints, reader, writer
from swarmdesk.engine.store.past import Past, copy_past
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.engine.worlds.interventions import check_interventions
from swarmdesk.engine.worlds.world import World
from swarmdesk.memory import journals
from swarmdesk.memory.index import is_far_behind, sync_index

COMMIT_SECONDS = 0.25  # ticks that are quicker than this share a transaction
CHECKPOINT_SECONDS = 20.0
CHECKPOINT_SHARE = 0.02  # of a run's time

log = logging.getLogger("swarmdesk")


def new_run_id() -> str:
    return secrets.token_hex(6)


def execute(
    recipe: Recipe,
    progress: Progress | None = None,
    *,
    run_id: str | None = None,
    parent: RunRow | None = None,
    long_lived: bool = False,
) -> str:
    """Start a run, and return its id. One that is `long_lived` ends with a checkpoint."""
    run_id, report = run_id or new_run_id(), progress or silent
    check_models(recipe.settings)
    world = _prepare(recipe, report)  # all that can fail on input comes before the first write
    if recipe.pin is None and (name := recipe.settings.memory.journal) is not None:
        journals.check_journal(name, world.kind)
        recipe = recipe.model_copy(update={"pin": pin_journal(name)})
    recipe = _with_replay_found(recipe)
    announce(recipe.settings, world)
    run = first_state(run_id, recipe, world, forked=parent is not None)
    row = RunRow(
        run_id=run_id,
        **recipe.columns(),
        **made_with(recipe),
        parent=parent.run_id if parent else None,
        journal=run.desk.journal_ref.journal,
        started_at=int(time.time()),
    )
    if parent:
        warn_of_changes(parent, recipe)
    with _in_charge_of(run_id):
        for source in dict.fromkeys((recipe.settings.llm.replay, row.parent)):
            if source:
                recording.copy(source, run_id)
        row.number = writer.create_run(run, row)
        _finish(run, row, recipe, report, long_lived)
    return run_id


def take_up(
    row: RunRow, recipe: Recipe, progress: Progress | None = None, *, long_lived: bool = False
) -> None:
    """Go on from the last committed tick. The recipe may differ in what is still to come."""
    report = progress or silent
    with _in_charge_of(row.run_id):
        row = reader.find_run(row.run_id)  # another process may have had it until now
        check_models(recipe.settings)
        warn_of_changes(row, recipe)
        run = last_state(row, recipe, partial(_prepare, recipe, report), report, long_lived)
        upgraded = (columns := made_with(recipe))["code_hash"] != row.code_hash
        row = writer.reopen_run(row, len(run.world.clock), recipe.columns() | columns)
        if upgraded:  # this code cannot replay the ticks before
            checkpoints.save(run, row.code_hash, row.pack_hash)
        _finish(run, row, recipe, report, long_lived)


def _prepare(recipe: Recipe, report: Progress, done: int = 0) -> World:
    world, plans = build_world(recipe, done), recipe.settings.interventions
    check_capacity(recipe.settings, len(world.clock))
    check_interventions(plans, build_world(recipe) if done and plans else world)
    with compiling_kernels():
        report("Embedding texts", 0, 1)
        embed(world.texts(), partial(report, "Embedding texts"))
        report("Loading kernels", 0, 1)
    return world


def _with_replay_found(recipe: Recipe) -> Recipe:
    """`llm.replay` is stored as a whole id, since `last` would soon mean another run."""
    settings = recipe.settings
    if not settings.llm.replay:
        return recipe
    llm = settings.llm.model_copy(update={"replay": reader.find_run(settings.llm.replay).run_id})
    return recipe.model_copy(update={"settings": settings.model_copy(update={"llm": llm})})


def _finish(run: Run, row: RunRow, recipe: Recipe, report: Progress, long_lived: bool) -> None:
    long_lived = long_lived or (recipe.world == "live" and not row.parent)
    with _failure_recorded(row):
        run, summary = _run_ticks(run, row, recipe, report), None
        ended = reader.find_run(run.run_id)
        if long_lived:  # neither its checkpoint nor its slots may grow with its past
            checkpoints.save(run, row.code_hash, row.pack_hash)
        else:
            summary = work_out(ended).model_dump(mode="json") | {"status": "done"}
        writer.update_run(row, status="done", summary=summary)
    if not long_lived:
        checkpoints.discard(run.run_id)
    if ended.lessons > (row.lessons if long_lived else 0) and is_far_behind():
        report("Indexing lessons", 0, 1)
        sync_index()


def _run_ticks(run: Run, row: RunRow, recipe: Recipe, report: Progress) -> Run:
    total, started = len(run.world.clock), time.perf_counter() - row.seconds
    commit_due, checkpoint_due = 0.0, time.perf_counter() + CHECKPOINT_SECONDS
    waiting: list[writer.Played] = []
    parent = reader.run_by_id(row.parent) if row.parent and run.ticks < recipe.forked_at else None
    if parent := parent if parent and not parent.pruned else None:
        past = Past(parent, done=row)
    try:
        while run.ticks < total:
            report("Ticks", run.ticks, total)
            run = with_due_settings(run, recipe)
            record = tick(run)
            if parent and run.ticks <= recipe.forked_at and not past.agrees(record):
                waiting.clear()
                run = _take_parents_past(parent, row, recipe)
                continue
            waiting.append(writer.played(run, record, time.perf_counter() - started))
            if (now := time.perf_counter()) > min(commit_due, checkpoint_due):
                writer.commit_ticks(row, waiting)
                commit_due = now + COMMIT_SECONDS
            if now > checkpoint_due and run.ticks < total:
                checkpoints.save(run, row.code_hash, row.pack_hash)
                cost = time.perf_counter() - now
                checkpoint_due = now + max(CHECKPOINT_SECONDS, cost / CHECKPOINT_SHARE)
    finally:
        writer.commit_ticks(row, waiting)
    writer.update_run(row, seconds=time.perf_counter() - started)
    report("Ticks", total, total)
    return run


def _take_parents_past(parent: RunRow, fork: RunRow, recipe: Recipe) -> Run:
    log.warning(
        "Played again, run %s differs from its record. The fork copies its first %d ticks.",
        parent.run_id,
        recipe.forked_at,
    )
    copy_past(parent, fork, recipe.forked_at)
    return restored(reader.find_run(fork.run_id), recipe, build_world(recipe), parent.run_id)


@contextmanager
def _failure_recorded(row: RunRow) -> Iterator[None]:
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        stopped = isinstance(error, KeyboardInterrupt | Halted)
        cause = (
            str(error) if stopped else f"{type(error).__name__}: {getattr(error, 'orig', error)}"
        )
        with suppress(OperationalError):  # a full disk refuses this write too
            writer.update_run(row, status="interrupted" if stopped else "failed", error=cause)
        log.warning("Run %s stopped. `swarmdesk runs resume %s` finishes it.", *[row.run_id] * 2)
        raise


@contextmanager
def _in_charge_of(run_id: str) -> Iterator[None]:
    with locks.holding(run_id, f"Run {run_id} is running in another process."):
        yield
        locks.forget(run_id)
