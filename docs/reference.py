"""Writes commands.md, settings.md and python.md from the code: `make docs`."""

import inspect
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from typer.main import get_command

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.engine.config.settings import Settings

GENERATED = "`make docs` writes this page from the code."
COMMANDS = """\
# Commands

Each follows `swarmdesk`, and takes `--help`. All but {without} take `--json`, to print one JSON
document. Exit 2 means bad usage or input. `--option=value` shows a default.
`swarmdesk --install-completion` sets up your shell. {generated}

## Shared arguments and options

They mean this wherever a command names them without a meaning of its own.
"""
SETTINGS = f"""\
# Settings

Later layers win: these defaults, the scenario, each `--config FILE`, each `--set KEY=VALUE`.
A line gives `key=default` and the range, in which a round bracket excludes its end. `key[].name`
belongs to each table of a list, and `key[kind].name` to those of that `kind`. Under `NAME`,
those whose default differs follow in brackets. {GENERATED}"""
PYTHON = f"""\
# Python

These names in `swarmdesk.engine` are the API, which the commands use too. Every other module is
internal, but for those that [extending](extending.md) names. Results have the fields that `--json`
prints. `…` stands for keyword arguments, which `help()` lists. Long calls take `progress`, which is
called with a stage, how much of it is done, and of how much. {GENERATED}

```python
from swarmdesk import engine

run = engine.simulate("default", seed=1, agents=200, ticks=40, overrides={{"debate.rounds": 3}})
print(run.skill, run.skill_interval, run.pnl)
print(engine.explain(run.run_id).ruling)

fork = engine.fork_run(run.run_id, at=20, overrides={{"debate.protocol": "vote"}})
print(engine.compare_runs(run.run_id, fork.run_id).paired_skill)

for lesson in engine.search_lessons("election upset", role="manager", limit=3):
    print(lesson.lesson)
```"""
# A heading, and the packages whose names go under it. Any others come last.
TOPICS = {
    "Runs": ("runs",),
    "Results": ("analysis",),
    "Packs": ("packs", "polymarket"),
    "Lessons": ("lessons",),
    "Experiments and tuning": ("experiments", "tuning"),
    "Schedules": ("schedules",),
}
OTHERS = "Tools and errors"


def pages() -> dict[str, str]:
    lines = {"commands.md": _commands(), "settings.md": _settings(), "python.md": _python()}
    return {name: "\n".join(page) + "\n" for name, page in lines.items()}


def _commands() -> Iterator[str]:
    commands = dict(_leaves(get_command(app)))
    uses = Counter(
        (_name(each), each.help)
        for command in commands.values()
        for each in command.params
        if each.help and _name(each) != "--json"
    )
    shared: dict[str, str] = {}
    for (name, meaning), count in uses.most_common():
        if count > 1:
            shared.setdefault(name, meaning)
    without = [
        f"`{path}`" for path, each in commands.items() if "--json" not in map(_name, each.params)
    ]
    yield COMMANDS.format(without=", ".join(without), generated=GENERATED)
    yield from (f"- `{name}`: {meaning}" for name, meaning in sorted(shared.items()))
    group = None
    for path, command in commands.items():
        if group != (group := path.split()[0]):
            yield f"\n## {group}"
        taken = [each for each in command.params if _name(each) != "--json"]
        own = [each for each in taken if each.help and shared.get(_name(each)) != each.help]
        usage = [
            _usage(each)
            for each in sorted(taken, key=_is_option)
            if each not in own or not _is_option(each)
        ]
        yield f"\n`{' '.join([path, *usage])}`: {' '.join(command.help.split())}"
        if own:
            yield ""
        for each in own:
            yield f"- `{_usage(each) if _is_option(each) else _name(each)}`: " + (
                f"Required. {each.help}" if each.required and _is_option(each) else each.help
            )


def _leaves(command: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield path.strip(), command
        return
    for name, each in sorted(command.commands.items()):
        yield from _leaves(each, f"{path} {name}")


def _is_option(parameter: Any) -> bool:
    return parameter.param_type_name == "option"


def _name(parameter: Any) -> str:
    if _is_option(parameter):
        return "/".join(parameter.opts)
    return (parameter.metavar or parameter.name.upper()).replace("[", "").replace("]", "")


def _usage(parameter: Any) -> str:
    name = _name(parameter)
    text = name if parameter.default is False else _with_default(name, parameter.default)
    if _is_option(parameter):
        return f"{text} {parameter.metavar or 'VALUE'}" if parameter.required else text
    return text if parameter.required else f"[{text}]"


def _settings() -> Iterator[str]:
    yield SETTINGS
    for name, field in Settings.model_fields.items():
        yield f"\n## {name}\n"
        yield from _setting(name, field, field.default)


def _setting(key: str, field: FieldInfo, default: object) -> Iterator[str]:
    if isinstance(default, BaseModel):
        yield from _table(key, default)
        return
    if field.description or not _models(field.annotation):
        yield _line(_with_default(key, default), field, field.description)
    said = set()
    for model in dict.fromkeys(_models(field.annotation)):  # the tables of a list
        parent = key.partition(".")[0]
        if isinstance(Settings.model_fields[parent].default, model):
            left_out = Settings.model_fields[parent].annotation.model_fields.keys()
            left_out -= model.model_fields.keys()
            but = " and ".join(f"`{name}`" for name in sorted(left_out))
            yield f"- `{key}[]`: Takes every key of `{parent}` but {but}"
            continue
        kinds = _choices(model.model_fields["kind"].annotation) if key == parent else []
        for name, inner in model.model_fields.items():
            if kinds and name == "kind":
                continue
            label = f"{key}[{'|'.join(kinds)}].{name}"
            value = None if inner.is_required() else inner.default
            repeated = (name, inner.description) in said
            said.add((name, inner.description))
            yield _line(_with_default(label, value), inner, "" if repeated else inner.description)


def _table(key: str, table: BaseModel) -> Iterator[str]:
    fields = type(table).model_fields
    parts = {name: getattr(table, name) for name in fields}
    kind, *other_kinds = {type(part) for part in parts.values()}
    if other_kinds or len(parts) == 1 or not issubclass(kind, BaseModel):
        for name, field in fields.items():
            yield from _setting(f"{key}.{name}", field, parts[name])
        return
    # Tables with the same keys, such as the types of agent, are said once.
    yield f"- `{key}.NAME`: " + ", ".join(f"`{name}`" for name in parts)
    for name, field in kind.model_fields.items():
        values = {part: _value(getattr(each, name)) for part, each in parts.items()}
        usual = Counter(values.values()).most_common(1)[0][0]
        others = ", ".join(f"`{part}={value}`" for part, value in values.items() if value != usual)
        meaning = f"{field.description} ({others})" if others else field.description
        yield "  " + _line(f"{key}.NAME.{name}={usual}", field, meaning)


def _line(key: str, field: FieldInfo, meaning: str | None) -> str:
    choices = ", ".join(_choices(field.annotation))
    takes = f" ({choices})" if choices else _range(field)
    return f"- `{key}`{takes}" + (f": {meaning}" if meaning else "")


def _range(field: FieldInfo) -> str:
    bounds = {
        name: f"{getattr(limit, name):g}".replace("e+0", "e").replace("e+", "e")
        for limit in field.metadata
        for name in ("ge", "gt", "le", "lt")
        if hasattr(limit, name)
    }
    low = f"[{bounds['ge']}" if "ge" in bounds else f"({bounds.get('gt', '-∞')}"
    high = f"{bounds['le']}]" if "le" in bounds else f"{bounds.get('lt', '∞')})"
    return f" {low},{high}" if bounds else ""


def _choices(kind: object) -> list[str]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [choice for inner in get_args(kind) for choice in _choices(inner)]


def _models(kind: object) -> list[type[BaseModel]]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return [kind]
    return [model for inner in get_args(kind) for model in _models(inner)]


def _with_default(name: str, default: object) -> str:
    value = _value(default)
    return f"{name}={value}" if value else name


def _value(value: object) -> str:
    """As `--set` takes it."""
    plain = to_jsonable_python(value)
    if plain in (None, {}):
        return ""
    if isinstance(plain, list):
        return ",".join(map(_value, plain))
    return plain if isinstance(plain, str) else json.dumps(plain).removesuffix(".0")


def _python() -> Iterator[str]:
    yield PYTHON
    public = {name: getattr(engine, name) for name in engine.__all__}
    topic_of = {package: topic for topic, packages in TOPICS.items() for package in packages}
    for topic in [*TOPICS, OTHERS]:
        yield f"\n## {topic}\n"
        for name in sorted(public, key=str.swapcase):  # functions first
            if topic_of.get(public[name].__module__.split(".")[2], OTHERS) == topic:
                yield f"- `{_call(name, public[name])}`: {_first_paragraph(name, public[name])}"


def _call(name: str, thing: Any) -> str:
    if inspect.isclass(thing):
        return name
    taken = inspect.signature(thing).parameters.values()
    shown = [
        _parameter(each)
        for each in taken
        if each.kind is each.POSITIONAL_OR_KEYWORD
        or (each.kind is each.KEYWORD_ONLY and each.default is each.empty)
    ]
    return f"{name}({', '.join(shown + ['…'] * (len(shown) < len(taken)))})"


def _parameter(each: inspect.Parameter) -> str:
    if each.default is not each.empty:
        return f"{each.name}={each.default!r}"
    return f"{each.name}=" if each.kind is each.KEYWORD_ONLY else each.name


def _first_paragraph(name: str, thing: Any) -> str:
    # A dataclass without a docstring is given its signature as one.
    if not thing.__doc__ or thing.__doc__.startswith(f"{name}("):
        raise ValueError(f"engine.{name} is public, so it needs a docstring for python.md.")
    return " ".join(inspect.cleandoc(thing.__doc__).partition("\n\n")[0].split())


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
