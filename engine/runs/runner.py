"""Takes a run to its summary, from its first tick or from where it stopped."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy.exc import OperationalError

from swarmdesk.agents.models import recording, templates
from swarmdesk.agents.models.errors import Halted
from swarmdesk.agents.trading.loading import StrategyError
from swarmdesk.core import locks
from swarmdesk.core.errors import InputError
from swarmdesk.core.progress import Progress, silent
from swarmdesk.engine.analysis.model_estimate import announce
from swarmdesk.engine.analysis.model_use import check_models
from swarmdesk.engine.analysis.summary import work_out
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.lessons.inheritance import pin_journal
from swarmdesk.engine.lessons.rulebook import rules_by_journal
from swarmdesk.engine.runs.replaying import (
    first_state,
    last_state,
    made_with,
    restored,
    warn_of_changes,
    with_due_settings,
)
from swarmdesk.engine.runs.restoring import check_prices
from swarmdesk.engine.state import Run, params_of, uses_desk
from swarmdesk.engine.store import checkpoints, reader, writer
from swarmdesk.engine.store.past import Past, copy_past
from swarmdesk.engine.store.reader import recipe_of
from swarmdesk.engine.store.strategies import strategies_of
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.engine.worlds.world import World
from swarmdesk.memory import journals
from swarmdesk.memory.journals import LessonFilter

COMMIT_SECONDS = 0.25  # ticks that are quicker than this share a transaction
STATE_SHARE = 0.05  # of a run's time, at most, goes on saving `ctx.state`
SMALL_STATE = 4096  # bytes: up to this, it is cheap enough to save at every tick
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
    name: str | None = None,
) -> str:
    """Start a run, and return its id. One that is `long_lived` ends with a checkpoint."""
    run_id, report = run_id or new_run_id(), progress or silent
    check_name(name)
    check_models(recipe.settings)
    # All that can fail on input comes before the first write.
    world = _prepare(recipe, report, new=parent is None)
    if recipe.pin is None and (journal := recipe.settings.memory.journal) is not None:
        journals.check_journal(journal, world.kind)
        recipe = recipe.model_copy(update={"pin": pin_journal(journal)})
    recipe = _with_models_pinned(recipe)
    announce(recipe.settings, world)
    run = first_state(run_id, recipe, world, forked=parent is not None)
    row = RunRow(
        run_id=run_id,
        **recipe.columns(),
        **made_with(recipe),
        parent=parent.run_id if parent else None,
        journal=run.journal,
        name=name,
        started_at=int(time.time()),
    )
    if parent:
        changes = warn_of_changes(parent, recipe_of(parent))
        if recipe.forked_at and parent.pruned and changes:  # nothing is left to check or to copy
            reader.check_whole(parent)
        if recipe.forked_at and not parent.pruned and parent.pack_hash != row.pack_hash:
            check_prices(parent, world, recipe.forked_at)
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
        world_after = partial(_prepare, recipe, report)
        run, was_restored = last_state(row, recipe, world_after, report, long_lived)
        row = writer.reopen_run(run, row, recipe.columns() | made_with(recipe))
        if was_restored:
            _save_base(run, row)
        _finish(run, row, recipe, report, long_lived)


def check_name(name: str | None) -> None:
    if name is not None:
        journals.check_name(name, "run")
        if name == "last" or any(run.name == name for run in reader.all_runs()):
            raise InputError(f"The name {name!r} is taken. Give the run another.")


def _prepare(recipe: Recipe, report: Progress, done: int = 0, new: bool = False) -> World:
    strategies = strategies_of(recipe)
    with_desk = uses_desk(recipe.settings, strategies)  # it loads the user's code
    params_of(strategies[recipe.settings.strategy.name], recipe.settings)  # a fork would fail late
    world = build_world(recipe, done, new=new)
    if with_desk or world.kind == "simulated":
        from swarmdesk.engine.runs.preparing import prepare_agents

        prepare_agents(recipe, world, with_desk, report, done)
    elif recipe.settings.interventions:
        raise InputError("Interventions act on the crowd, which runs only for the desk here.")
    return world


def _save_base(run: Run, row: RunRow) -> None:
    checkpoints.discard(run.run_id)
    checkpoints.save(run, row.code_hash, row.pack_hash, base=True)


def _with_models_pinned(recipe: Recipe) -> Recipe:
    """`last` would soon mean another run, and the built-in template may change."""
    settings, llm = recipe.settings, recipe.settings.llm
    if not llm.seated:
        return recipe
    replay = llm.replay and reader.find_run(llm.replay).run_id
    llm = llm.model_copy(update={"replay": replay, "prompt": llm.prompt or templates.built_in()})
    return recipe.model_copy(update={"settings": settings.model_copy(update={"llm": llm})})


def _finish(run: Run, row: RunRow, recipe: Recipe, report: Progress, long_lived: bool) -> None:
    long_lived = long_lived or (recipe.world == "live" and not row.parent)
    with _failure_recorded(row):
        run, summary = _run_ticks(run, row, recipe, report), None
        ended = reader.find_run(run.run_id)
        ending = {"status": "done"}
        if failure := run.gateway.failure:
            ending = {"status": "failed", "error": failure}
        if long_lived:  # a summary would cost each slot more than the one before
            checkpoints.save(run, row.code_hash, row.pack_hash)
        else:
            summary = work_out(ended).model_dump(mode="json") | ending
        writer.update_run(row, **ending, summary=summary)
    if not long_lived:
        checkpoints.discard(run.run_id, base=False)
    if ended.lessons > (row.lessons if long_lived else 0):
        from swarmdesk.memory.index import is_far_behind, sync_index

        if is_far_behind():
            report("Indexing lessons", 0, 1)
            sync_index()
            rules_by_journal(LessonFilter(journal=row.journal))  # so that a search need not wait


def _run_ticks(run: Run, row: RunRow, recipe: Recipe, report: Progress) -> Run:
    total, started = len(run.world.clock), time.perf_counter() - row.seconds
    commit_due, checkpoint_due = 0.0, time.perf_counter() + CHECKPOINT_SECONDS
    waiting: list[writer.Played] = []
    # A tick that fails may have changed `ctx.state`, so only ticks whose state was saved are whole.
    own_state, whole = b"", 0
    parent = reader.run_by_id(row.parent) if row.parent and run.ticks < recipe.forked_at else None
    past = Past(parent, done=row) if parent and not parent.pruned else None
    try:
        while run.ticks < total:
            report("Ticks", run.ticks, total)
            run = with_due_settings(run, recipe)
            record = tick(run)
            if parent and past and run.ticks <= recipe.forked_at and not past.agrees(record):
                waiting, whole = [], 0
                run = _take_parents_past(parent, row, recipe, run.ticks)
                past = Past(parent, done=row)
                continue
            waiting.append(writer.played(run, record, time.perf_counter() - started))
            due = (now := time.perf_counter()) > min(commit_due, checkpoint_due)
            if due or len(own_state) <= SMALL_STATE or run.ticks == total:
                own_state, whole = run.broker.dump_state(), len(waiting)
            if due:
                commit_due = now + max(COMMIT_SECONDS, (time.perf_counter() - now) / STATE_SHARE)
                writer.commit_ticks(row, waiting, own_state)
                whole = 0
            if now > checkpoint_due and run.ticks < total:
                run = with_due_settings(run, recipe)
                checkpoints.save(run, row.code_hash, row.pack_hash)
                cost = time.perf_counter() - now
                checkpoint_due = now + max(CHECKPOINT_SECONDS, cost / CHECKPOINT_SHARE)
    finally:
        writer.commit_ticks(row, waiting[:whole], own_state)
    writer.update_run(row, seconds=time.perf_counter() - started)
    report("Ticks", total, total)
    return run


def _take_parents_past(parent: RunRow, fork: RunRow, recipe: Recipe, strayed: int) -> Run:
    """Up to the fork or, if this code restored the parent before that, up to there."""
    ticks, digest, world = recipe.forked_at, "", build_world(recipe)
    snapshot = checkpoints.load_snapshot(parent.run_id, ticks, bases=[True])
    if (
        snapshot
        and snapshot.ticks >= strayed
        and snapshot.code == parent.code_hash == fork.code_hash
    ):
        ticks, digest = snapshot.ticks, snapshot.digest
    else:
        snapshot = checkpoints.load_snapshot(parent.run_id, ticks)
    log.warning(
        "Played again, run %s differs from its record. The fork copies its first %d ticks.",
        parent.run_id,
        ticks,
    )
    copy_past(parent, fork, world.world_id, ticks, digest)
    run = restored(reader.find_run(fork.run_id), recipe, world, snapshot)
    _save_base(run, fork)
    return run


@contextmanager
def _failure_recorded(row: RunRow) -> Iterator[None]:
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        stopped = isinstance(error, KeyboardInterrupt | Halted)
        cause = (
            str(error)
            if stopped or isinstance(error, StrategyError)
            else f"{type(error).__name__}: {getattr(error, 'orig', error)}"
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
