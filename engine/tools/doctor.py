"""Checks what swarmdesk stands on, and says how to mend it."""

import logging
import os
import shutil
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Literal

from pydantic import BaseModel
from sqlalchemy.exc import DatabaseError, OperationalError

from swarmdesk.core import embeddings, encoders, folders, host, locks
from swarmdesk.core.database import URL_VARIABLE, database, database_url
from swarmdesk.core.errors import InputError
from swarmdesk.core.kernel_cache import damaged_kernels
from swarmdesk.engine.schedules.health import service_health
from swarmdesk.engine.schedules.registry import all_schedules
from swarmdesk.engine.schedules.slots import SERVICE_LOCK
from swarmdesk.engine.store import reader
from swarmdesk.engine.tools.documents import names
from swarmdesk.memory.index import index_state

GB = 1e9
LOW_SPACE, NO_SPACE = 1 * GB, 0.01 * GB

Status = Literal["ok", "warning", "failed"]
Finding = tuple[Status, str, str]


class Check(BaseModel, frozen=True):
    """One of the doctor's checks, and how it went."""

    name: str
    status: Status
    found: str
    remedy: str


def doctor() -> list[Check]:
    """Check the installation. It mends nothing and downloads nothing."""
    checks = [_check("Disk", _disk), _check("Database", _database)]
    if checks[-1].status != "failed":
        stored = {"Runs": _runs, "Schedules": _schedules, "Lesson index": _index}
        checks += [_check(name, examine) for name, examine in stored.items()]
    return [
        *checks,
        _check("Embedding model", _embedding_model),
        _check("Caches", _caches),
        _check("Extraction model", lambda: _model(names, "the first `scenario new`")),
    ]


def _check(name: str, examine: Callable[[], Finding]) -> Check:
    try:
        status, found, remedy = examine()
    except InputError as error:  # its message holds the remedy
        status, found, remedy = "failed", str(error), ""
    return Check(name=name, status=status, found=found, remedy=remedy)


def _disk() -> Finding:
    free = shutil.disk_usage(folders.home()).free
    found = f"{free / GB:,.1f} GB free at {folders.home()}"
    if free > LOW_SPACE:
        return "ok", found, ""
    remedy = "Free some space: `swarmdesk runs delete`, or a lower `schedule add --keep`."
    return "warning" if free > NO_SPACE else "failed", found, remedy


def _database() -> Finding:
    url = database_url()
    embedded = url.get_backend_name() == "sqlite"
    place = url.database if embedded else url.set(query={})  # a query may hold a password
    salvage = "Restore a copy of it, or salvage its rows with the `sqlite3` command's `.recover`."
    try:
        with database().connect() as connection:
            state = connection.exec_driver_sql(
                "PRAGMA quick_check(1)" if embedded else "SELECT 'ok'"
            )
            damage = state.scalar_one()
    except OperationalError as error:
        remedy = "Check its permissions." if embedded else f"Start it, or correct {URL_VARIABLE}."
        return "failed", f"{place}: {error.orig}", remedy
    except DatabaseError as error:
        damage = error.orig
    return ("ok", f"{place}", "") if damage == "ok" else ("failed", f"{place}: {damage}", salvage)


def _runs() -> Finding:
    runs = reader.all_runs()
    stopped = [run for run in runs if run.status in ("interrupted", "failed") and not run.pruned]
    if not stopped:
        return "ok", f"{len(runs):,} stored", ""
    remedy = f"`swarmdesk runs resume {stopped[0].run_id}` finishes the latest."
    return "warning", f"{len(stopped):,} of {len(runs):,} stopped early", remedy


def _schedules() -> Finding:
    active = sum(not schedule.paused for schedule in all_schedules())
    if failing := service_health().failing:
        remedy = "`swarmdesk schedule history NAME` shows why."
        return "warning", f"the last slot failed for {', '.join(failing)}", remedy
    if active and not locks.is_held(SERVICE_LOCK):
        remedy = "Start `swarmdesk serve`, unless cron calls `swarmdesk schedule run-due`."
        return "warning", f"{active:,} active, and no service is running", remedy
    return "ok", f"{active:,} active", ""


def _index() -> Finding:
    state = index_state()
    found = (
        f"{state.status}, with {state.indexed:,} of {state.points:,} entries, at {state.location}"
    )
    return "ok" if state.status in ("level", "behind") else "failed", found, state.advice


def _embedding_model() -> Finding:
    name = embeddings.model_name()
    if encoders.onnx_folder(name):
        encoders.encoder(name)
        return "ok", name, ""
    if name == encoders.DEFAULT_MODEL:
        remedy = f"It comes with the first run. {encoders.LOCAL_COPY}"
        return "warning", f"{name} is not here yet", remedy
    if not find_spec("sentence_transformers"):
        remedy = f"pip install '.[torch]', or unset {encoders.MODEL_VARIABLE}."
        return "failed", f"{name} needs sentence-transformers", remedy
    return _model(encoders, "the first run")


def _caches() -> Finding:
    if damage := embeddings.cache_damage():
        path = folders.cache() / embeddings.CACHE
        return "warning", f"{path} is damaged: {damage}", "The next run makes it again."
    import_module("swarmdesk.agents.crowd.warm_up")  # it imports every kernel
    if damaged := damaged_kernels():
        found = f"{len(damaged):,} of the kernels' files are damaged, such as {damaged[0]}"
        return "warning", found, "The next run with a crowd makes them again."
    return "ok", str(folders.cache()), ""


def _model(user: ModuleType, first_use: str) -> Finding:
    """`user` is the module that names the model's variable and its default."""
    if not find_spec("torch"):
        return "ok", "not installed: only `scenario new` needs it, from the extra `torch`", ""
    from huggingface_hub import try_to_load_from_cache
    from transformers import AutoModel

    name = os.environ.get(user.MODEL_VARIABLE) or user.DEFAULT_MODEL
    copy = f"set {user.MODEL_VARIABLE} to the folder of a copy"
    try:
        if not Path(name).exists() and not try_to_load_from_cache(name, "config.json"):
            return "warning", f"{name} is not here yet", f"It comes with {first_use}; or {copy}."
        with host.loading_models(), host.log_level("transformers", logging.ERROR):
            AutoModel.from_pretrained(name, local_files_only=True)
    except Exception as error:  # damaged weights raise many types
        return "failed", f"{name} does not load: {error}", f"Download it again, or {copy}."
    return "ok", name, ""
