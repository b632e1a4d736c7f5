"""Reads stored JSON. A field that it lacks means what `stored_defaults.json` says.

That file only grows. A class's own defaults are for new objects, and may change.
"""

import dataclasses
import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, TypeAdapter
from pydantic_core import from_json, to_json

Stored = TypeVar("Stored")
Filler = Callable[[Any], Any]

DEFAULTS = Path(__file__).with_name("stored_defaults.json")  # by class, then by field


def revive(kind: type[Stored], data: Any) -> Stored:
    """`data` is parsed JSON."""
    adapter, fill = _reader(kind)  # type: ignore[arg-type]
    revived: Stored = adapter.validate_python(fill(data))
    return revived


def as_builtin(value: Any) -> Any:
    """For msgspec, which writes no subclass of a number or a text, such as numpy's."""
    return from_json(to_json(value))


def fields_of(kind: Any) -> dict[str, Any]:
    """The types of a model's or a dataclass's fields. Any other type has none."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {info.alias or name: info.annotation for name, info in kind.model_fields.items()}
    return get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}


def classes_in(kind: Any) -> Iterator[type]:
    """Every model and dataclass that a value of this type may hold."""
    if fields := fields_of(kind):
        yield kind
    for inner in (*fields.values(), *get_args(kind)):
        yield from classes_in(inner)


@cache
def _reader(kind: Any) -> tuple[TypeAdapter[Any], Filler]:
    return TypeAdapter(kind), _filler(kind)


@cache
def _defaults() -> dict[str, dict[str, Any]]:
    return dict(json.loads(DEFAULTS.read_bytes()))


def _filler(kind: Any) -> Filler:
    origin, inner = get_origin(kind), [each for each in get_args(kind) if each is not NoneType]
    if origin is Annotated or (origin in (Union, UnionType) and len(inner) == 1):
        return _filler(inner[0])
    if origin in (Union, UnionType):  # of classes that a `kind` field tells apart
        fillers = {
            tag: _filler(each) for each in inner for tag in get_args(fields_of(each).get("kind"))
        }
        return lambda data: fillers[data["kind"]](data) if fillers else data
    if origin in (dict, Mapping):
        fill = _filler(inner[1])
        return lambda data: data and {name: fill(each) for name, each in data.items()}
    if origin:
        fill = _filler(inner[0])
        return lambda data: data and [fill(each) for each in data]
    listed = _defaults().get(kind.__name__, {})
    defaults = {name: listed[name] for name in fields_of(kind) if name in listed}
    nested = {
        name: _filler(each) for name, each in fields_of(kind).items() if any(classes_in(each))
    }

    def fill_fields(data: Any) -> Any:
        if not isinstance(data, dict):
            return data  # None, or else for validation to refuse
        whole = defaults | data
        return whole | {name: fill(whole[name]) for name, fill in nested.items() if name in whole}

    return fill_fields
