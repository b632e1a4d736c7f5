"""Writes commands.md and settings.md from the code: `make docs`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from typer.main import get_command

from swarmdesk.cli.main import app
from swarmdesk.engine.config.settings import Settings

GENERATED = "`make docs` writes this page from the code."
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def pages() -> dict[str, str]:
    commands = ["# Commands", "", GENERATED, *_commands(get_command(app), "swarmdesk")]
    settings = [
        "# Settings",
        "",
        f"Set them with `--config FILE` or `--set KEY=VALUE`. {GENERATED}",
    ]
    for name, field in Settings.model_fields.items():
        settings += [
            "",
            f"## {name}",
            "",
            "| Key | Default | Takes | Meaning |",
            "| --- " * 4 + "|",
        ]
        settings += _settings(name, field, field.default)
    return {"commands.md": "\n".join(commands) + "\n", "settings.md": "\n".join(settings) + "\n"}


def _commands(command: Any, path: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, each in sorted(command.commands.items()):
            yield from _commands(each, f"{path} {name}")
        return
    yield from ("", f"## {path}", "", " ".join(command.help.split()), "")
    yield from ("| Takes | Default | Meaning |", "| --- " * 3 + "|")
    for each in command.params:
        named = each.param_type_name == "option"
        name = ", ".join(each.opts) if named else each.metavar or each.name.upper()
        default = "required" if each.required else _code(each.default)
        yield _row(f"`{name}`", "" if each.default is False else default, each.help or "")


def _settings(key: str, field: FieldInfo, default: object) -> Iterator[str]:
    if isinstance(default, BaseModel):
        for name, inner in type(default).model_fields.items():
            yield from _settings(f"{key}.{name}", inner, getattr(default, name))
        return
    limits = [
        f"{sign} {getattr(limit, name):g}"
        for limit in field.metadata
        for name, sign in BOUNDS.items()
        if hasattr(limit, name)
    ]
    takes = ", ".join([*_choices(field.annotation), *limits])
    yield _row(f"`{key}`", _code(default), takes, field.description or "")
    for model in dict.fromkeys(_models(field.annotation)):  # the tables of a list
        for name, inner in model.model_fields.items():
            value = None if inner.is_required() else inner.default
            yield from _settings(f"{key}[{model.__name__.lower()}].{name}", inner, value)


def _choices(kind: object) -> list[str]:
    if get_origin(kind) is Literal:
        return [f"`{choice}`" for choice in get_args(kind)]
    return [choice for inner in get_args(kind) for choice in _choices(inner)]


def _models(kind: object) -> list[type[BaseModel]]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return [kind]
    return [model for inner in get_args(kind) for model in _models(inner)]


def _code(value: object) -> str:
    plain = to_jsonable_python(value)
    if plain in (None, "", [], {}):
        return ""
    return f"`{plain if isinstance(plain, str) else json.dumps(plain)}`"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
