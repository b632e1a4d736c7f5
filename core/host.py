"""Process-wide switches that we need for a while, and then leave as the host had them."""

import csv
import logging
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, _GeneratorContextManager, contextmanager, suppress
from functools import wraps
from typing import TypeVarTuple

Given = TypeVarTuple("Given")


def stop_telemetry() -> None:
    """For the whole process and its children, so it is for commands to call.

    The library switches it off at each use instead. Chroma is told by its settings, and
    pydantic-ai checks its version only when an `Agent` runs, which we never make.
    """
    os.environ["ANONYMIZED_TELEMETRY"] = "False"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"


def shared(
    change: Callable[[*Given], Iterator[None]],
) -> Callable[[*Given], "_GeneratorContextManager[None]"]:
    """As `contextmanager`, for uses that overlap: the first makes the change, the last undoes it.

    Otherwise a second thread would take the first one's change for the host's own setting.
    """
    lock = threading.RLock()  # the collector may close a generator that is a user, at any point
    users, undo = Counter[tuple[*Given]](), dict[tuple[*Given], ExitStack]()

    @wraps(change)
    def use(*given: *Given) -> Iterator[None]:
        with lock:
            if not users[given]:
                undo[given] = ExitStack()
                undo[given].enter_context(contextmanager(change)(*given))
            users[given] += 1
        try:
            yield
        finally:
            with lock:
                users[given] -= 1
                if not users[given]:
                    undo.pop(given).close()

    return contextmanager(use)


@shared
def importing_from(folder: str) -> Iterator[None]:
    """After the installed packages."""
    if folder in sys.path:
        yield
        return
    sys.path.append(folder)
    yield
    with suppress(ValueError):  # the imported code may have removed it
        del sys.path[-1 - sys.path[::-1].index(folder)]


@shared
def variable(name: str, value: str) -> Iterator[None]:
    usual, os.environ[name] = os.environ.get(name), value
    yield
    if usual is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = usual


@shared
def csv_field_limit(characters: int) -> Iterator[None]:
    usual = csv.field_size_limit(characters)
    yield
    csv.field_size_limit(usual)


@shared
def log_level(logger: str, level: int) -> Iterator[None]:
    log = logging.getLogger(logger)
    usual = log.level
    log.setLevel(level)
    yield
    log.setLevel(usual)


@shared
def torch_threads_restored() -> Iterator[None]:
    """The count that one thread sets is also the one that later threads start with."""
    import torch

    usual = torch.get_num_threads()
    yield
    torch.set_num_threads(usual)


@shared
def no_hub_telemetry() -> Iterator[None]:
    """The hub reads its variable only when first imported, which the host may have done."""
    from huggingface_hub import constants

    usual, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    yield
    constants.HF_HUB_DISABLE_TELEMETRY = usual


@shared
def loading_models() -> Iterator[None]:
    """Through transformers, without telemetry or progress bars."""
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )
    from transformers.utils import logging as bars

    had_bars, hub_had_bars = bars.is_progress_bar_enabled(), not are_progress_bars_disabled()
    bars.disable_progress_bar()  # the hub's too
    with no_hub_telemetry():
        yield
    if had_bars:
        bars.enable_progress_bar()
    if hub_had_bars == are_progress_bars_disabled():
        (enable_progress_bars if hub_had_bars else disable_progress_bars)()
