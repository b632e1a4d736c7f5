"""Printing: results on standard output, progress on standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

Result = TypeVar("Result")

# A post may hold escape codes, which a terminal would obey.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
PIPED_WIDTH = 120
STEPS = 500  # of a progress bar: an update costs as much as a quick tick


def show(result: Result, as_json: bool, render: Callable[[Result], None]) -> None:
    if as_json:
        from pydantic_core import to_json

        print(to_json(result, indent=2, ensure_ascii=True).decode())
    else:
        render(result)


def plain(text: object, style: str = "") -> Text:
    """Users' text is never read as markup."""
    return Text(CONTROL.sub(" ", str(text)), style)


def say(text: object = "", style: str = "") -> None:
    _console().print(plain(text, style), soft_wrap=True)


def print_error(cause: str) -> None:
    print(f"Error: {CONTROL.sub(' ', cause)}", file=sys.stderr)


def heading(text: str) -> None:
    say(f"\n{text}", "bold")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns without names have no header. The first is an id or a label, and is never cut."""
    grid = Table(box=None, pad_edge=False, show_header=any(columns))
    for place, name in enumerate(columns):
        grid.add_column(name, overflow="fold", no_wrap=not place, style="" if place else "cyan")
    for row in rows:
        grid.add_row(*(plain("–" if cell is None else cell) for cell in row))
    console = _console()
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def dollars(amount: float) -> str:
    return f"{'-' if amount < 0 else ''}${abs(amount):,.2f}"


def estimate(value: float | None, interval: tuple[float, float] | None) -> str:
    if value is None:
        return "none"
    figure = f"{value:+.2%}" if 0 < abs(value) < 0.0005 else f"{value:+.1%}"
    return figure + (f" ({interval[0]:+.1%} to {interval[1]:+.1%})" if interval else "")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; in a log, a line per stage."""
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with redirect_stdout(sys.stderr), bar:  # what a user's strategy prints is no result
        task = bar.add_task("Starting", total=None)
        (shown,) = bar.tasks

        def report(stage: str, done: int, total: int) -> None:
            if stage != shown.description and not console.is_terminal:
                console.print(f"{stage}…")
            if stage != shown.description or abs(done - shown.completed) >= total / STEPS:
                bar.update(task, description=stage, completed=done, total=total)

        yield report


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else PIPED_WIDTH)
