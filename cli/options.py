"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from swarmdesk.core.errors import InputError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
RunName = Annotated[
    str, typer.Argument(metavar="RUN", help="A run's id, a unique prefix of one, or 'last'.")
]
Seed = Annotated[int, typer.Option(help="The same seed and settings give the same run.")]
Agents = Annotated[int | None, typer.Option(help="The size of the crowd.")]
Ticks = Annotated[int | None, typer.Option(help="How many ticks to run.")]
Configs = Annotated[
    list[Path] | None,
    typer.Option("--config", metavar="FILE", help="A TOML file of settings. Repeatable."),
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="One setting, after any --config. Repeatable."),
]


def overrides(sets: list[str] | None) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in sets or ()]
    for key, equals, _ in pairs:
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as debate.rounds=3, not {key!r}.")
    return {key.strip(): value.strip() for key, _, value in pairs}
