"""Opens the home's Chroma collection: in its folder, or on a server."""

import logging
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from filelock import FileLock

from swarmdesk.core import files, folders
from swarmdesk.core.database import database_url
from swarmdesk.core.embeddings import model_name
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint

if TYPE_CHECKING:
    from chromadb import Collection
    from chromadb.api import ClientAPI

Result = TypeVar("Result")

URL_VARIABLE = "SWARMDESK_CHROMA_URL"
IN_USE = "in-use"  # a file that outlives a process which died with the folder open

log = logging.getLogger("swarmdesk")


def server() -> str | None:
    """Its address, if there is one."""
    if not (url := os.environ.get(URL_VARIABLE)):
        return None
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.username is None:
            _ = parts.port  # raises if it is no number
            return url.rstrip("/")
    except ValueError:
        pass
    raise InputError(f"{URL_VARIABLE} must look like http://host:8000.")


def folder() -> Path:
    return folders.home() / "index"


def lock() -> FileLock:
    return FileLock(folders.home() / "index.lock")


def collection_name() -> str:
    """Named after the database and the model, so that neither ever mixes with another."""
    return f"{_prefix()}{fingerprint(model_name())}"


def with_collection(work: Callable[["Collection"], Result]) -> Result:
    """The embedded store bears one process at a time, and may not survive that one's death."""
    with lock():
        if url := server():
            with connected(url) as client:
                return work(_collection(client))
        if not (folder() / IN_USE).exists():
            try:
                return _in_folder(work)
            except BaseException as error:
                if not is_damage(error):
                    raise
        log.warning("The lesson index was damaged. Rebuilding it from the database.")
        _remove_folder()
        return _in_folder(work)


def drop() -> None:
    """All of this database's collections, whichever model made them."""
    with lock():
        if not (url := server()):
            _remove_folder()
            return
        with connected(url) as client:
            for collection in client.list_collections():
                if collection.name.startswith(_prefix()):
                    client.delete_collection(collection.name)


def is_damage(error: BaseException) -> bool:
    """Damage shows as many types, a panic of Chroma's core among them."""
    return not isinstance(error, KeyboardInterrupt | SystemExit | InputError)


@contextmanager
def connected(url: str) -> Iterator["ClientAPI"]:
    import chromadb
    import httpx

    try:
        client = chromadb.HttpClient(
            url, settings=chromadb.config.Settings(anonymized_telemetry=False)
        )
        with client:  # type: ignore[attr-defined]
            yield client
    except InputError:
        raise
    except (ValueError, httpx.HTTPError, chromadb.errors.ChromaError) as error:
        raise InputError(
            f"The Chroma server at {url} failed: {error}\nStart it with `chroma run`, or unset "
            f"{URL_VARIABLE} to keep the index in the home."
        ) from error


@contextmanager
def opened(path: Path) -> Iterator["ClientAPI"]:
    import chromadb
    from chromadb.api.shared_system_client import SharedSystemClient

    try:
        client = chromadb.PersistentClient(
            path, chromadb.config.Settings(anonymized_telemetry=False)
        )
        with client:  # type: ignore[attr-defined]
            yield client
    finally:
        # Or a failed opening would be handed out again. `clear_system_cache` would also break
        # the host's own clients.
        SharedSystemClient._identifier_to_system.pop(str(path), None)
        SharedSystemClient._identifier_to_refcount.pop(str(path), None)


def _in_folder(work: Callable[["Collection"], Result]) -> Result:
    folder().mkdir(exist_ok=True)
    (folder() / IN_USE).touch()
    try:
        with opened(folder()) as client:
            result = work(_collection(client))
    except BaseException as error:
        if not is_damage(error):  # it was closed in good order, so Ctrl-C costs no rebuild
            (folder() / IN_USE).unlink()
        raise
    (folder() / IN_USE).unlink()
    return result


def _remove_folder() -> None:
    """Moved first, so that half a folder is never taken for an index."""
    rubbish = folder().with_name("index.old")
    shutil.rmtree(rubbish, ignore_errors=True)
    if folder().is_dir():
        shutil.rmtree(folder().rename(rubbish))
    folder().unlink(missing_ok=True)


def _collection(client: "ClientAPI") -> "Collection":
    return client.get_or_create_collection(
        collection_name(),
        configuration={"hnsw": {"space": "cosine", "ef_search": 400}},
        metadata={"model": model_name()},
        embedding_function=None,
    )


def _prefix() -> str:
    if not server():  # the folder is the home's own, wherever the home is moved
        return "lessons-"
    url, token = database_url(), ""
    if url.get_backend_name() == "sqlite":  # homes on two machines may have the same path
        path = folders.home() / "index.name"
        with FileLock(path.with_suffix(".name.lock")):
            if not path.exists():
                files.write_text(path, secrets.token_hex(8))
            token = path.read_text()
    return f"lessons-{fingerprint(str(url), token)}-"
