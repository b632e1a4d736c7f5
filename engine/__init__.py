"""The Python API. The names in `__all__` are public; every other module is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarmdesk.core.errors import InputError
    from swarmdesk.engine.explanation import Explanation, explain
    from swarmdesk.engine.export import export_run
    from swarmdesk.engine.launch import backtest, simulate
    from swarmdesk.engine.lessons import LessonView, get_lesson, list_lessons, search_lessons
    from swarmdesk.engine.runs import get_run, list_runs, write_settings
    from swarmdesk.engine.schedules.book import (
        Schedule,
        Slot,
        add_schedule,
        list_schedules,
        schedule_history,
    )
    from swarmdesk.engine.schedules.service import serve
    from swarmdesk.engine.summary import Summary

__all__ = [
    "Explanation",
    "InputError",
    "LessonView",
    "Schedule",
    "Slot",
    "Summary",
    "add_schedule",
    "backtest",
    "explain",
    "export_run",
    "get_lesson",
    "get_run",
    "list_lessons",
    "list_runs",
    "list_schedules",
    "schedule_history",
    "search_lessons",
    "serve",
    "simulate",
    "write_settings",
]

_HOMES = {
    "core.errors": ("InputError",),
    "engine.explanation": ("Explanation", "explain"),
    "engine.export": ("export_run",),
    "engine.launch": ("backtest", "simulate"),
    "engine.lessons": ("LessonView", "get_lesson", "list_lessons", "search_lessons"),
    "engine.runs": ("get_run", "list_runs", "write_settings"),
    "engine.schedules.book": (
        "Schedule",
        "Slot",
        "add_schedule",
        "list_schedules",
        "schedule_history",
    ),
    "engine.schedules.service": ("serve",),
    "engine.summary": ("Summary",),
}


def __getattr__(name: str) -> object:
    """Import on first use: `--help` and `runs list` must not wait for numba."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"swarmdesk.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
