"""Where state and caches live."""

import os
from pathlib import Path

import platformdirs

from swarmdesk.core.errors import InputError


def home() -> Path:
    """The folder of runs, lessons and schedules."""
    folder = Path(os.environ.get("SWARMDESK_HOME") or platformdirs.user_data_dir("swarmdesk"))
    folder = folder.expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot keep state in {folder}: {error.strerror}. Set SWARMDESK_HOME to a folder."
        ) from error
    return folder


def cache() -> Path:
    """The folder of what can be made again: compiled kernels and embeddings."""
    return platformdirs.user_cache_path("swarmdesk", ensure_exists=True)
