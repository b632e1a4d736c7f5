"""What a slot does. Begun again after a crash, it goes on from where it was."""

import time
from pathlib import Path

from sqlmodel import col

from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.core.times import iso
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.packs.poll import Poll, poll
from swarmdesk.engine.runs.restoring import Diverged
from swarmdesk.engine.runs.retention import prune_run, thin_run
from swarmdesk.engine.runs.runner import execute, take_up
from swarmdesk.engine.schedules.registry import change_schedule
from swarmdesk.engine.schedules.slots import change_slot, slot_rows
from swarmdesk.engine.schedules.tables import ScheduleRow, SlotRow
from swarmdesk.engine.store import reader, writer
from swarmdesk.engine.store.reader import recipe_of
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.market.polymarket.client import VenueDown

PRUNED_AT_ONCE = 20


def work_slot(schedule: ScheduleRow, slot: SlotRow) -> None:
    _make_room(schedule)  # first, since the disk may be full
    run = reader.run_by_id(slot.run_id or "")
    recipe = _recipe(schedule, slot, run)
    if schedule.watch:
        change_slot(slot, error=" ".join(_poll(schedule, run, recipe.settings).failures))
    if run is None:
        execute(recipe, run_id=slot.run_id, long_lived=schedule.long_lived)
    elif schedule.long_lived or run.status != "done":
        try:
            take_up(run, recipe, long_lived=schedule.long_lived)
        except Diverged as error:
            change_schedule(schedule.name, run_id=None)
            raise Diverged(f"{error} The schedule's next slot begins a new run.") from error
    if (ended := reader.run_by_id(slot.run_id or "")) and ended.status == "failed":
        raise InputError(ended.error)


def _recipe(schedule: ScheduleRow, slot: SlotRow, run: RunRow | None) -> Recipe:
    # The run's own come first: `runs resume` may have raised a spending cap in them.
    settings = revive(Settings, run.settings if run else schedule.settings)
    if schedule.advance:
        length = settings.run.model_copy(update={"ticks": slot.ticks})
        settings = settings.model_copy(update={"run": length})
    if run:
        return recipe_of(run).model_copy(update={"settings": settings})
    world = "live" if schedule.watch else "simulated"
    return Recipe(world=world, source=schedule.source, seed=slot.seed, settings=settings)


def _poll(schedule: ScheduleRow, run: RunRow | None, settings: Settings) -> Poll:
    now = int(time.time()) + 1  # two polls cannot share a second
    time.sleep(max(0, now - time.time()))
    folder, step = Path(schedule.source), settings.run.tick_seconds
    try:
        return poll(folder, schedule.watch or [], now, sources=settings.live, step=step)
    except VenueDown as error:
        cause = f"The venue was down at {iso(now)}, so nothing was traded: {error}"
        if run:
            summary = run.summary and run.summary | {"error": cause}
            writer.update_run(run, error=cause, summary=summary)
        raise InputError(cause) from error


def _make_room(schedule: ScheduleRow) -> None:
    """Leave whole only what the latest `keep` slots did, the one about to run among them."""
    if not schedule.keep:
        return
    worked = col(SlotRow.schedule) == schedule.name, col(SlotRow.run_id).is_not(None)
    slots = slot_rows(*worked, latest=PRUNED_AT_ONCE, skip=schedule.keep)
    old = {slot.run_id: slot for slot in slots}
    for run_id, slot in old.items():
        run = reader.run_by_id(run_id or "")
        if run and schedule.long_lived:
            thin_run(run, slot.ticks or 0)
        elif run and not run.pruned and run.status != "running":
            prune_run(run)
