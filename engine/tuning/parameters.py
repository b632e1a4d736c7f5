"""The settings that are trained, and the scale on which each is explored."""

import math
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import filter as matching

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.settings import Settings

DESK_SECTIONS = ("desk", "debate", "memory")
# Rewards are shares of the bankroll, and a desk must not learn to loosen its limits unasked.
NEVER, ONLY_BY_NAME = "desk.bankroll", "desk.limits."
MARGIN = 1e-4  # inside a bound that is itself not allowed
SHORT_RANGE = 10


class Parameter(BaseModel, frozen=True):
    key: str
    start: float
    step: float  # the deviation of the values tried
    low: float | None
    high: float | None
    whole: bool

    @property
    def reach(self) -> tuple[float, float]:
        """Its bounds, in steps from the start."""
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return (low - self.start) / self.step, (high - self.start) / self.step

    def at(self, steps: float) -> float:
        value = float(f"{self.start + steps * self.step:.4g}") if steps else self.start
        value = value if self.low is None else max(value, self.low)
        value = value if self.high is None else min(value, self.high)
        return round(value) if self.whole else value


def choose_parameters(settings: Settings, patterns: Sequence[str]) -> list[Parameter]:
    """A pattern is a key or a glob, and may end in `=LOW:HIGH`."""
    known = {
        parameter.key: parameter
        for section in DESK_SECTIONS
        for parameter in _numeric(getattr(settings, section), section)
        if parameter.key != NEVER
    }
    chosen: dict[str, Parameter] = {}
    for pattern in patterns:
        name, _, bounds = (part.strip() for part in pattern.partition("="))
        named = name.startswith(ONLY_BY_NAME)
        keys = [key for key in matching(known, name) if named or not key.startswith(ONLY_BY_NAME)]
        if not keys:
            hint = "".join(f" Did you mean {key!r}?" for key in get_close_matches(name, known, 1))
            raise InputError(f"--param {name!r} names no numeric setting that can be tuned.{hint}")
        chosen |= {key: _within(known[key], bounds) if bounds else known[key] for key in keys}
    return list(chosen.values())


def with_values(settings: Settings, values: Mapping[str, float]) -> Settings:
    tree = settings.model_dump()
    for key, value in values.items():
        *sections, name = key.split(".")
        table = tree
        for section in sections:
            table = table[section]
        table[name] = value
    return Settings.model_validate(tree)


def _numeric(section: BaseModel, prefix: str) -> Iterator[Parameter]:
    for name, info in type(section).model_fields.items():
        value, key = getattr(section, name), f"{prefix}.{name}"
        if isinstance(value, BaseModel):
            yield from _numeric(value, key)
        elif info.annotation in (int, float):
            whole = info.annotation is int
            margin = 1 if whole else MARGIN
            low, high = _bound(info, "ge", "gt", margin), _bound(info, "le", "lt", -margin)
            span = math.inf if low is None or high is None else high - low
            least = span / 60 if span <= SHORT_RANGE and not whole else 1
            step = max(abs(value) / 2, least)
            yield Parameter(key=key, start=value, step=step, low=low, high=high, whole=whole)


def _bound(info: FieldInfo, closed: str, strict: str, margin: float) -> float | None:
    for rule in info.metadata:
        if hasattr(rule, closed):
            return float(getattr(rule, closed))
        if hasattr(rule, strict):
            return float(getattr(rule, strict)) + margin
    return None


def _within(parameter: Parameter, bounds: str) -> Parameter:
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise InputError(f"--param {parameter.key} takes a range such as =0.1:0.5, not {bounds!r}.")
    if (parameter.low is not None and low < parameter.low) or (
        parameter.high is not None and high > parameter.high
    ):
        raise InputError(
            f"--param {parameter.key}: the setting lies from {parameter.low} to {parameter.high}."
        )
    start = min(max(parameter.start, low), high)
    step = (high - low) / 6
    return parameter.model_copy(update={"low": low, "high": high, "start": start, "step": step})
