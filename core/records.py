"""Frozen dataclasses that are cheap to build."""

from dataclasses import MISSING, fields
from functools import update_wrapper
from typing import Any, TypeVar

Record = TypeVar("Record", bound=type)

_INIT = """
def __init__(self, {arguments}):
    if type(self) is not _frozen:  # a subclass may have another layout
        return _usual(self, {arguments})
    _set(self, "__class__", _thawed)
    {assignments}
    self.__class__ = _frozen
"""


def quick_init(frozen: Record) -> Record:
    """For a dataclass with `frozen=True, slots=True` and no `__post_init__`.

    Its usual `__init__` calls `object.__setattr__` for every field, at some 100 ns each. This one
    fills the slots while the object belongs to a mutable class of the same layout.
    """
    kind: Any = frozen
    names, usual = [each.name for each in fields(kind)], kind.__init__
    factories = {each.name: each.default_factory for each in fields(kind)}
    defaults = dict(zip(reversed(names), reversed(usual.__defaults__ or ()), strict=False))
    assignments = "; ".join(
        f"self.{name} = {name}"
        if factory is MISSING
        else f"self.{name} = _make[{name!r}]() if {name} is _unset[{name!r}] else {name}"
        for name, factory in factories.items()
    )
    source = _INIT.format(arguments=", ".join(names), assignments=assignments)
    scope: dict[str, Any] = {
        "_frozen": frozen,
        "_thawed": type(kind.__name__, (), {"__slots__": kind.__slots__}),
        "_usual": usual,
        "_make": factories,
        "_unset": defaults,
        "_set": object.__setattr__,
    }
    exec(source, scope)
    scope["__init__"].__defaults__ = usual.__defaults__
    kind.__init__ = update_wrapper(scope["__init__"], usual)
    return frozen
