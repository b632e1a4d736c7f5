"""Which code a run was made with, and the ticks at which that changed."""

import hashlib
import inspect
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from swarmdesk.core.times import iso
from swarmdesk.engine.store import reader, tables

LAYERS = ("core", "market", "feeds", "memory", "agents", "engine")
SHIPPED = (".py", ".toml", ".gz", ".json", ".jinja")  # scenarios and stance weights shape a run too


class Upgrade(BaseModel, frozen=True):
    tick: int  # the ticks that were done before it
    after: str  # the time of the last of them
    old: str  # the version, and the start of its code's hash
    new: str


@cache
def code_hash() -> str:
    """The version number alone would miss an edit to a checkout."""
    total = hashlib.sha256()
    for layer in LAYERS:
        total.update(hash_folder(Path(str(files(f"swarmdesk.{layer}")))))
    return total.hexdigest()


def hash_folder(folder: Path) -> bytes:
    total = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.suffix in SHIPPED):
        total.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return total.digest()


def hash_with(plugins: Iterable[Callable[..., object]], strategy: str) -> str:
    """Our code, and the files that hold a user's own: `strategy` is the digest of one."""
    sources = "".join(_source(plugin) for plugin in plugins) + strategy
    return hashlib.sha256((code_hash() + sources).encode()).hexdigest() if sources else code_hash()


@cache  # a file that is edited later is not the code that this process runs
def _source(plugin: Callable[..., object]) -> str:
    path = getattr(inspect.getmodule(plugin), "__file__", None)
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if path else ""


def label(version: str, code: str) -> str:
    return f"{version}+{code[:8]}"


def upgrades(run: tables.RunRow) -> list[Upgrade]:
    return [
        Upgrade(tick=row.tick, after=iso(row.time), old=row.old, new=row.new)
        for row in reader.rows(tables.UpgradeRow, run)
    ]
