"""A run's state on disk. It only saves time: without it, the run is replayed from its recipe."""

import hashlib
import logging
import pickle
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel

from swarmdesk.core import folders
from swarmdesk.core.collector import without_collection
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.state import Run
from swarmdesk.engine.worlds.world import World

LAYERS = ("core", "market", "feeds", "memory", "agents", "engine")

log = logging.getLogger("swarmdesk")


@cache
def code_hash() -> str:
    """The version number alone would miss an edit to a checkout."""
    root, total = Path(__file__).parents[2], hashlib.sha256()
    for layer in LAYERS:
        for path in sorted((root / layer).rglob("*.py")):
            total.update(path.read_bytes())
    return total.hexdigest()


def save(run: Run, pack: str) -> None:
    path = _path(run.run_id)
    draft = path.with_suffix(".draft")
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            pickle.dump((code_hash(), pack, run.ticks), file)
            freeze(run, file)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        log.warning("No checkpoint was saved (%s): a resume will take longer.", error.strerror)


def load(run_id: str, pack: str, ticks: range, world: World, settings: Settings) -> Run | None:
    """The checkpoint, if this code made it from this pack at one of these ticks."""
    try:
        with _path(run_id).open("rb") as file:
            made_by, made_from, tick = pickle.load(file)
            if (made_by, made_from) != (code_hash(), pack) or tick not in ticks:
                return None
            run = thaw(file, world, settings)
    except FileNotFoundError:
        return None
    except Exception:  # a damaged pickle can raise anything
        log.warning("The checkpoint of run %s is damaged, so it is replayed.", run_id)
        return None
    for now in world.clock[: run.ticks]:
        world.arrivals(now)
    return run


def discard(run_id: str) -> None:
    _path(run_id).unlink(missing_ok=True)
    _path(run_id).with_suffix(".draft").unlink(missing_ok=True)


def freeze(run: Run, file: BinaryIO) -> None:
    """The world and the settings are left out, so that `thaw` can put others in their place."""
    names = {id(part): name for name, part in _replaceable(run.world, run.settings)}

    class Freezer(pickle.Pickler):
        def persistent_id(self, obj: Any) -> str | None:
            return names.get(id(obj))

    with without_collection():
        Freezer(file, pickle.HIGHEST_PROTOCOL).dump(run)


def thaw(file: BinaryIO, world: World, settings: Settings) -> Run:
    parts = dict(_replaceable(world, settings))

    class Thawer(pickle.Unpickler):
        def persistent_load(self, pid: str) -> object:
            return parts[pid]

    with without_collection():
        run: Run = Thawer(file).load()
    return run


def _replaceable(world: World, settings: Settings) -> Iterator[tuple[str, object]]:
    yield "the world", world
    yield "the settings", settings
    yield from ((name, part) for name, part in settings if isinstance(part, BaseModel))


def _path(run_id: str) -> Path:
    return folders.home() / "checkpoints" / f"{run_id}.pickle"
