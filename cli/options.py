"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from swarmdesk.core.errors import InputError

Feeds = Annotated[
    list[str] | None,
    typer.Option("--feed", metavar="URL", help="An RSS or Atom feed of news. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
RunName = Annotated[
    str,
    typer.Argument(metavar="RUN", help="A run's name or id, a unique prefix of an id, or 'last'."),
]
Seed = Annotated[int, typer.Option(help="The same seed and settings give the same run.")]
Agents = Annotated[int | None, typer.Option(help="The size of the crowd.")]
Ticks = Annotated[int | None, typer.Option(help="How many ticks to run.")]
Strategy = Annotated[
    str | None,
    typer.Option(metavar="FILE.py:NAME", help="Or module:name, or a built-in's name; unset: desk."),
]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="KEY=VALUE", help="A keyword of the strategy. Repeatable."),
]
NewName = Annotated[str | None, typer.Option("--name", help="A name to use in place of its id.")]
Configs = Annotated[
    list[Path] | None,
    typer.Option("--config", metavar="FILE", help="A TOML file of settings. Repeatable."),
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="One setting, after any --config. Repeatable."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="OURS=THEIRS", help="A table's name for one of our columns. Repeatable."
    ),
]
Timezone = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of a table's times that name none, such as Europe/Paris."),
]


def column_names(columns: list[str] | None) -> dict[str, str]:
    return overrides(columns, "--column", "time=created")


def overrides(
    sets: list[str] | None, flag: str = "--set", example: str = "debate.rounds=3"
) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in sets or ()]
    for key, equals, _ in pairs:
        if not equals:
            raise InputError(f"{flag} takes KEY=VALUE, such as {example}, not {key!r}.")
    return {key.strip(): value.strip() for key, _, value in pairs}


def chosen(
    sets: list[str] | None, strategy: str | None, params: list[str] | None
) -> dict[str, str]:
    """`--set`, and then the two options that stand for settings."""
    named = {"strategy.name": strategy} if strategy else {}
    given = overrides(params, "--param", "below=0.05")
    return overrides(sets) | named | {f"strategy.params.{key}": each for key, each in given.items()}
