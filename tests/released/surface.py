"""What users' scripts can name: Python calls and results, commands, options and settings.

Run as a script, it prints the installed version's, as `surface.json` holds that of b1416a5.
"""

import inspect
import json
from typing import get_args, get_type_hints, is_typeddict

from pydantic import TypeAdapter
from typer.main import get_command

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.engine.config.settings import Settings


def parameters(function):
    found = {"positional": [], "keywords": [], "required": []}
    for name, each in inspect.signature(function).parameters.items():
        if each.kind is each.VAR_KEYWORD:
            unpacked = filter(is_typeddict, get_args(each.annotation))
            found["keywords"] += [key for keys in unpacked for key in get_type_hints(keys)]
            continue
        if each.kind is not each.KEYWORD_ONLY:
            found["positional"].append(name)
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            found["keywords"].append(name)
        if each.default is each.empty and each.kind is not each.VAR_POSITIONAL:
            found["required"].append(name)
    return found


def fields(kind, mode="serialization"):
    """The dotted path of every field, those of nested tables and of their lists too."""
    if issubclass(kind, Exception):
        return []
    schema = TypeAdapter(kind).json_schema(mode=mode)

    def paths(node, prefix):
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        for name, inner in node.get("properties", {}).items():
            yield prefix + name
            yield from paths(inner, f"{prefix}{name}.")
        items = [node.get("items"), node.get("additionalProperties")]
        for inner in [*items, *node.get("anyOf", []), *node.get("oneOf", [])]:
            if isinstance(inner, dict):
                yield from paths(inner, prefix)

    return sorted(set(paths(schema, "")))


def commands(command=None, path="swarmdesk"):
    command = command or get_command(app)
    options = [each for each in command.params if each.param_type_name == "option"]
    arguments = [each for each in command.params if each not in options]
    found = {
        path: {
            "options": [name for each in options for name in each.opts + each.secondary_opts],
            "arguments": len(arguments),
            "required": [each.opts[0] for each in options if each.required],
            "required_arguments": sum(each.required for each in arguments),
        }
    }
    for name, each in getattr(command, "commands", {}).items():
        found |= commands(each, f"{path} {name}")
    return found


def settings():
    return fields(Settings, "validation")


if __name__ == "__main__":
    public = {name: getattr(engine, name) for name in engine.__all__}
    surface = {
        "functions": {k: parameters(v) for k, v in public.items() if not inspect.isclass(v)},
        "classes": {k: fields(v) for k, v in public.items() if inspect.isclass(v)},
        "commands": commands(),
        "settings": settings(),
    }
    print(json.dumps(surface))
