"""A run's state on disk, in two parts.

The crowd, which the record only sums up, is versioned data that later code reads. The rest is a
pickle that spares the code that wrote it a replay; other code takes that from the record.

A run that was restored from its record also keeps that state, its base: no replay reaches it.
"""

import copyreg
import json
import logging
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

import numpy as np
from pydantic import BaseModel

from swarmdesk.agents.crowd.saved import SavedCrowd, save_crowd
from swarmdesk.agents.desk.research.dossier import Dossier
from swarmdesk.core import folders
from swarmdesk.core.collector import without_collection
from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.state import Run
from swarmdesk.engine.worlds.world import World
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.quotes import Column

FORMAT = 1
HEADER, OBJECTS = "state.json", "objects.pickle"

log = logging.getLogger("swarmdesk")


class Snapshot(NamedTuple):
    ticks: int
    code: str
    digest: str
    crowd: SavedCrowd | None
    arrays: dict[str, Column]


def save(run: Run, code: str, pack: str, base: bool = False) -> None:
    path = _path(run.run_id, base)
    draft = path.with_suffix(".draft")
    crowd, arrays = save_crowd(run.crowd) if run.social else (None, {})
    header = {"format": FORMAT, "code": code, "pack": pack, "ticks": run.ticks}
    header |= {"digest": run.digest, "crowd": crowd and asdict(crowd)}
    try:
        path.parent.mkdir(exist_ok=True)
        with ZipFile(draft, "w") as archive:
            archive.writestr(HEADER, json.dumps(header))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.save(file, array)
            with archive.open(OBJECTS, "w", force_zip64=True) as file:
                freeze(run, file, arrays)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        log.warning("No checkpoint was saved (%s): a resume will take longer.", error.strerror)


def load(
    run_id: str,
    made_with: tuple[str, str],
    until: int,
    world_after: Callable[[int], World],
    settings_at: Callable[[int], Settings],
) -> Run | None:
    """The whole run, if this code saved it from this pack by that tick."""
    for base in (False, True):
        with _unless_damaged(run_id), ZipFile(_path(run_id, base)) as archive:
            header = json.loads(archive.read(HEADER))
            if (header["code"], header["pack"]) == made_with and (tick := header["ticks"]) <= until:
                with archive.open(OBJECTS) as file:
                    return thaw(file, world_after(tick), settings_at(tick), _arrays(archive))
    return None


def load_snapshot(
    run_id: str, until: int, bases: Sequence[bool] = (False, True)
) -> Snapshot | None:
    """The latest by that tick, whatever code saved it."""
    for base in bases:
        with _unless_damaged(run_id), ZipFile(_path(run_id, base)) as archive:
            header = json.loads(archive.read(HEADER))
            if header["format"] <= FORMAT and header["ticks"] <= until:
                crowd = header["crowd"] and revive(SavedCrowd, header["crowd"])
                made = (header[name] for name in ("ticks", "code", "digest"))
                return Snapshot._make((*made, crowd, _arrays(archive)))
    return None


def discard(run_id: str, base: bool = True) -> None:
    for suffix in (".zip", ".draft", ".pickle"):  # the last is the first release's
        _path(run_id, base=False).with_suffix(suffix).unlink(missing_ok=True)
    if base:
        _path(run_id, base).unlink(missing_ok=True)


def freeze(run: Run, file: IO[bytes], arrays: Mapping[str, Column] = {}) -> None:
    """The world, the settings and these arrays are left out, for `thaw` to put in."""
    names = {id(part): (name, None) for name, part in _replaceable(run.world, run.settings)}
    apart = names | {id(array): (name, array.dtype) for name, array in arrays.items()}

    class Freezer(pickle.Pickler):
        dispatch_table = copyreg.dispatch_table | {Dossier: _pack_dossier}

        def persistent_id(self, obj: Any) -> object:
            return apart.get(id(obj))

    with without_collection():
        Freezer(file, pickle.HIGHEST_PROTOCOL).dump(run)


def thaw(
    file: IO[bytes], world: World, settings: Settings, arrays: Mapping[str, Column] = {}
) -> Run:
    parts = dict(_replaceable(world, settings))

    class Thawer(pickle.Unpickler):
        def persistent_load(self, pid: tuple[str, Any]) -> object:
            name, dtype = pid  # a .npy file forgets the alignment that kernels are compiled for
            return parts[name] if dtype is None else arrays[name].view(dtype)

    with without_collection():
        run: Run = Thawer(file).load()
    return run


def _pack_dossier(dossier: Dossier) -> tuple[Any, ...]:
    """Its quotes grow with every tick, and pickle many times faster as plain rows."""
    rest, row = vars(dossier).copy(), attrgetter(*(field.name for field in fields(Quote)))
    rows = pickle.dumps(list(map(row, rest.pop("quotes"))), pickle.HIGHEST_PROTOCOL)
    return _unpack_dossier, (dossier.market, rows), rest


def _unpack_dossier(market: Market, rows: bytes) -> Dossier:
    return Dossier(market, list(starmap(Quote, pickle.loads(rows))))


@contextmanager
def _unless_damaged(run_id: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        pass
    except InputError:
        raise
    except Exception:  # a damaged pickle can raise anything
        log.warning("The checkpoint of run %s is damaged, so it is not used.", run_id)


def _arrays(archive: ZipFile) -> dict[str, Column]:
    names = (name for name in archive.namelist() if name.endswith(".npy"))
    return {Path(name).stem: np.lib.format.read_array(archive.open(name)) for name in names}


def _replaceable(world: World, settings: Settings) -> Iterator[tuple[str, object]]:
    yield "the world", world
    yield "the settings", settings
    yield from ((name, part) for name, part in settings if isinstance(part, BaseModel))


def _path(run_id: str, base: bool) -> Path:
    return folders.home() / "checkpoints" / f"{run_id}{'-base' * base}.zip"
