"""A new schedule, checked now so that its first slot holds no surprise."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session

from swarmdesk.core import folders
from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.config.arguments import check_seed
from swarmdesk.engine.config.layers import (
    Layer,
    combine,
    scenario_layers,
    strategy_layer,
    user_layers,
)
from swarmdesk.engine.config.recipe import Recipe
from swarmdesk.engine.config.settings import MAX_TICKS, Settings
from swarmdesk.engine.packs.poll import MAX_WATCHED
from swarmdesk.engine.schedules.registry import Schedule, all_schedules, is_what_if, view_schedule
from swarmdesk.engine.schedules.tables import ScheduleRow
from swarmdesk.engine.schedules.timing import slots_from
from swarmdesk.engine.state import params_of
from swarmdesk.engine.store import strategies
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.feeds.syndication import address_of
from swarmdesk.market.polymarket.catalogue import slug_of
from swarmdesk.memory import journals

KEEP, MAX_KEEP = 100, 10**9

log = logging.getLogger("swarmdesk")


def add_schedule(
    name: str,
    *,
    every: str | None = None,
    cron: str | None = None,
    timezone: str = "UTC",
    scenario: str | Path | None = None,
    advance: int | None = None,
    watch: Sequence[str] = (),
    feeds: Sequence[str] = (),
    pack: str | Path | None = None,
    keep: int = KEEP,
    seed: int = 0,
    agents: int | None = None,
    ticks: int | None = None,
    configs: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    strategy: str | Callable[..., object] | None = None,
    params: Mapping[str, object] | None = None,
) -> Schedule:
    """Store a schedule.

    Each slot simulates with the next seed, adds `advance` ticks to one run, or polls `watch`
    and the RSS or Atom `feeds`.
    """
    journals.check_name(name, "schedule")
    check_seed(seed)
    if watch and (scenario, advance, ticks) != (None, None, None):
        raise InputError(
            "--watch trades real markets: it takes no --scenario, --advance or --ticks."
        )
    if pack is not None and not watch:
        raise InputError("--pack is where a live schedule records what it sees: add --watch.")
    if feeds and not watch:
        raise InputError("--feed brings news to a live schedule: add --watch.")
    if advance is not None and (ticks is not None or not 1 <= advance <= MAX_TICKS):
        raise InputError(f"--advance takes 1 to {MAX_TICKS:,} ticks a slot, in place of --ticks.")
    if not 0 <= keep <= MAX_KEEP:
        raise InputError(f"--keep takes a number of slots, or 0 for all, not {keep}.")
    now = int(time.time())
    row = ScheduleRow(
        name=name,
        every=every,
        cron=cron,
        timezone=timezone,
        source=str(scenario or "default"),
        settings={},
        advance=advance,
        keep=keep,
        created_at=now,
        due_from=now,
        next_seed=seed,
    )
    if next(slots_from(row, now), None) is None:
        raise InputError(f"--cron {cron!r} never falls due.")
    own = Layer("the schedule", {"memory.journal": name})
    theirs = [*user_layers(configs, overrides, agents, ticks), strategy_layer(strategy, params)]
    theirs += [Layer("--feed", {"live.feeds": list(feeds)})] * bool(feeds)
    settings = _live(row, watch, pack, [own, *theirs]) if watch else _simulated(row, own, theirs)
    journals.check_journal(settings.memory.journal or name, "live" if watch else "simulated")
    chosen = strategies.found_or_kept(settings.strategy.name)
    params_of(chosen, settings)
    strategies.keep(chosen)
    row.settings = settings.model_dump(mode="json")
    try:
        with Session(database(), expire_on_commit=False) as session, session.begin():
            session.add(row)
    except IntegrityError as error:
        raise InputError(f"A schedule named {name!r} exists already.") from error
    if is_what_if(row):
        log.warning(
            "A what-if never resolves, so this schedule will score and learn nothing. A slot runs "
            "one seed: `swarmdesk simulate` gives the range over several."
        )
    return view_schedule(row)


def _simulated(row: ScheduleRow, own: Layer, theirs: Sequence[Layer]) -> Settings:
    settings = combine([own, *scenario_layers(row.source), *theirs])
    build_world(Recipe(world="simulated", source=row.source, seed=row.next_seed, settings=settings))
    return settings


def _live(
    row: ScheduleRow, watch: Sequence[str], pack: str | Path | None, layers: Sequence[Layer]
) -> Settings:
    if len(watch) > MAX_WATCHED:
        raise InputError(f"A schedule watches at most {MAX_WATCHED} markets or events.")
    folder = Path(pack or folders.home() / "packs" / fingerprint(row.name)).resolve()
    if folder.is_file():
        raise InputError(f"--pack takes a folder, and {folder} is a file.")
    row.watch, row.source = [slug_of(name) for name in watch], str(folder)
    for other in all_schedules():
        if other.watch and other.source == row.source and other.name != row.name:
            raise InputError(f"The schedule {other.name!r} records in {folder} already.")
    first, second = islice(slots_from(row, row.created_at), 2)
    hours = min(max(second - first, 60), 366 * DAY) / HOUR
    pace = Layer("the schedule", {"run.tick_hours": hours, "run.ticks": None})
    settings = combine([*layers, pace])
    for url in settings.live.feeds:
        address_of(url)
    return settings
