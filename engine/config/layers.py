"""Settings from layers: the defaults, a scenario, `--config` files, then single overrides."""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_origin

import numpy as np
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from swarmdesk.agents.trading.loading import hand_over
from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.settings import Settings

SCENARIOS = Path(__file__).parent / "scenarios"
PARAMS = "strategy.params."  # any key may follow
MAX_FILE_BYTES = 10_000_000


@dataclass(frozen=True)
class Layer:
    source: str
    values: dict[str, Any]  # by dotted key
    lines: list[str] = field(default_factory=list)


def scenario_layers(scenario: str | Path) -> list[Layer]:
    """A built-in name or a TOML file, over the default scenario."""
    built_in = {path.stem: path for path in sorted(SCENARIOS.glob("*.toml"))}
    path = built_in.get(str(scenario), Path(scenario))
    if not path.is_file():
        raise InputError(
            f"No scenario {str(scenario)!r}: it is neither a file nor one of {', '.join(built_in)}."
        )
    return [read_layer(built_in["default"]), read_layer(path)]


def user_layers(
    configs: Sequence[str | Path],
    overrides: Mapping[str, object] | None,
    agents: int | None,
    ticks: int | None,
    seeds: int | None = None,
) -> list[Layer]:
    flags = [
        Layer(flag, {key: value})
        for flag, key, value in (
            ("--agents", "crowd.agents", agents),
            ("--ticks", "run.ticks", ticks),
            ("--seeds", "world.seeds", seeds),
        )
        if value is not None
    ]
    return [*map(read_layer, configs), override_layer(overrides or {}), *flags]


def strategy_layer(
    strategy: str | Callable[..., object] | None, params: Mapping[str, object] | None
) -> Layer:
    """As the Python API takes them. Its parameters have their types already."""
    values = dict(_flatten(to_jsonable_python(params or {}, fallback=_plain), PARAMS))
    if strategy is not None:
        values["strategy.name"] = strategy if isinstance(strategy, str) else hand_over(strategy)
    return Layer("params", values)


def own_layer(settings: Settings, leaving_out: set[str] | None = None) -> Layer:
    return Layer("the run", dict(_flatten(settings.model_dump(exclude=leaving_out))))


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"A parameter is a number, text, list or dict, not {type(value).__name__}.")


def read_layer(path: str | Path) -> Layer:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: a settings file may hold {MAX_FILE_BYTES:,} bytes at most.")
        text = Path(path).read_text(encoding="utf-8-sig")
        return Layer(str(path), dict(_flatten(tomllib.loads(text))), text.splitlines())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not UTF-8 TOML: {error}.") from error
    except InputError:
        raise
    except ValueError as error:  # Python's own limit on digits
        raise InputError(f"{path} has a number with thousands of digits.") from error


def override_layer(overrides: Mapping[str, object]) -> Layer:
    """Values may be given as the text that follows `--set KEY=`."""
    kinds = dict(_kinds(Settings))
    values = {
        key: _guessed(value) if key.startswith(PARAMS) else _typed(value, kinds.get(key))
        for key, value in _flatten(overrides)
    }
    return Layer("--set", values)


def combine(layers: Sequence[Layer]) -> Settings:
    tree, kinds = Settings().model_dump(), dict(_kinds(Settings))
    for layer in layers:
        for key, value in layer.values.items():
            if key not in kinds and not key.startswith(PARAMS):
                raise InputError(
                    f"{_where(key, layer)}: unknown setting {key!r}.{_hint(key, kinds)}"
                )
            try:
                repr(value)  # in hexadecimal, a number gets past the parser's limit
            except ValueError:
                raise InputError(f"{_where(key, layer)}: {key} has thousands of digits.") from None
            *sections, name = key.split(".")
            table = tree
            for section in sections:
                table = table.setdefault(section, {})
            table[name] = value
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise InputError(_explain(error, layers)) from error


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _kinds(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, info in model.model_fields.items():
        kind = info.annotation
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from _kinds(kind, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", kind


def _typed(value: object, kind: object) -> object:
    """pydantic reads numbers and booleans from text by itself; lists and quotes are left."""
    if not isinstance(value, str):
        return value
    if value.startswith(("[", '"', "'")):
        try:
            return tomllib.loads(f"value = {value}")["value"]
        except (ValueError, RecursionError):
            value = value.strip("[]")  # a shell has eaten the quotes of its items
    if get_origin(kind) is list:
        return [item.strip() for item in value.split(",") if item.strip()]
    return value or None


def _guessed(value: object) -> object:
    """A strategy's parameter has no declared type, so text is read as TOML where it is that."""
    if not isinstance(value, str):
        return value
    spelled = (
        value.lower()
        if value.lower() in ("true", "false")
        else re.sub(r"^(-?)\.", r"\g<1>0.", value)
    )
    try:
        found = tomllib.loads(f"value = {spelled}")["value"]
    except (ValueError, RecursionError):
        return value
    return found if isinstance(found, int | float | str | list) else value


def _hint(key: str, known: Mapping[str, object]) -> str:
    endings = [name for name in known if name.endswith(f".{key}")]
    nearest = endings or difflib.get_close_matches(key, known, n=1, cutoff=0.4)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def _where(key: str, layer: Layer) -> str:
    """The source and, in a file, the line that sets the key under its own table's heading."""
    table = ""
    for number, line in enumerate(layer.lines, 1):
        if heading := re.match(r"\s*\[+\s*([\w.]+)", line):
            table = f"{heading[1]}."
        elif (name := re.match(r"\s*([\w.-]+)\s*=", line)) and table + name[1] == key:
            return f"{layer.source}, line {number}"
    return layer.source


def _explain(error: ValidationError, layers: Sequence[Layer]) -> str:
    problem = error.errors()[0]
    path = ".".join(map(str, problem["loc"]))
    cause = problem["msg"].removeprefix("Value error, ")
    if not isinstance(problem["input"], dict):
        cause += f", not {problem['input']!r:.80}"
    for layer in reversed(layers):
        for key in layer.values:
            if f"{path}.".startswith(f"{key}.") or key.startswith(f"{path}."):
                return f"{_where(key, layer)}: {path}: {cause}."
    return f"{path}: {cause}."
