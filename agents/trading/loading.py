"""Finds a user's strategy, keeps its source, and points its mistakes at their own file and line."""

import difflib
import hashlib
import inspect
import linecache
import pickle
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from swarmdesk.agents.trading.strategies import READY
from swarmdesk.core import host
from swarmdesk.core.errors import InputError

Function = Callable[..., object]

DESK_NAME = "desk"
IN_PYTHON = "<python>:"  # starts the name of a function that was handed over as it is
MAX_SOURCE_BYTES = 10_000_000
LIBRARIES = tuple({sys.prefix, sys.base_prefix})

_handed: dict[str, "Strategy"] = {}  # by name
_first_read = WeakKeyDictionary[Function, tuple[CodeType, str]]()


class StrategyError(InputError):
    """A mistake in the user's own code."""


@dataclass
class Strategy:
    name: str
    path: str = ""  # of its file, if it has one of the user's
    source: str = ""
    pickled: bytes = b""  # a function that was handed over, with all that it refers to
    _function: Function | None = field(default=None, compare=False, repr=False)
    package: str | None = None  # of a `module:name` that is run from `source`, as a file is

    @property
    def digest(self) -> str:
        own = self.source.encode(errors="replace") + self.pickled
        return hashlib.sha256(own).hexdigest() if own else ""

    @property
    def function(self) -> Function:
        self._function = self._function or _build(self)
        return self._function

    @cached_property
    def folder(self) -> str:
        """Where its own imports are looked for."""
        return str(Path(self.path).parent if is_file(self.name) else Path.cwd())

    @cached_property
    def imports_late(self) -> bool:
        """Whether a call may import. Otherwise its folder need not be on the path at each tick."""
        return bool(re.search(r"(?m)^[ \t]+(from \S+ )?import |import_module", self.source))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_function": None}


def is_file(name: str) -> bool:
    return name.rpartition(":")[0].lower().endswith(".py")


def find_strategy(name: str) -> Strategy:
    """Raises FileNotFoundError if it is not there now, for the caller to try a kept copy."""
    if name == DESK_NAME or name in READY:
        return Strategy(name)
    if name.startswith(IN_PYTHON):
        if name not in _handed:
            raise FileNotFoundError(name)
        return _handed[name]
    if is_file(name):
        return Strategy(name, path := name.rpartition(":")[0], read_source(path))
    if name.lower().endswith(".py"):
        raise InputError(f"Name the function too, as in {name}:my_strategy.")
    if ":" not in name:
        nearest = difflib.get_close_matches(name, [DESK_NAME, *READY], n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "Name your own as FILE.py:NAME."
        raise InputError(f"There is no strategy {name!r}, only desk, {', '.join(READY)}. {hint}")
    if strategy := _in_module(name):
        return strategy
    strategy = Strategy(name)
    strategy.path, strategy.source = _home_of(strategy.function)
    return strategy


def hand_over(function: Function) -> str:
    """Returns the name under which the settings can hold it."""
    if not callable(function):
        raise InputError(f"A strategy is a function or the name of one, not {function!r:.60}.")
    pickled = b""
    with suppress(Exception):  # then it runs here, but no other process can take the run up
        pickled = cloudpickle.dumps(function)
    strategy = Strategy("", *_home_of(function), pickled, function)
    mark = strategy.digest[:12] if pickled else f"{id(function):x}"
    strategy.name = f"{IN_PYTHON}{getattr(function, '__name__', 'strategy')}@{mark}"
    _handed[strategy.name] = strategy
    return strategy.name


def read_source(path: str) -> str:
    try:
        if Path(path).stat().st_size > MAX_SOURCE_BYTES:
            raise InputError(f"{path}: a strategy's file may hold {MAX_SOURCE_BYTES:,} bytes.")
        return Path(path).read_text("utf-8-sig")
    except FileNotFoundError:
        raise
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the strategy {path}: {error}.") from error


def bound(strategy: Strategy, params: Mapping[str, object]) -> dict[str, object]:
    """The parameters as the function takes them."""
    signature = inspect.signature(strategy.function)
    try:
        signature.bind(None, **params)
    except TypeError as error:
        takes = ", ".join(list(signature.parameters)[1:]) or "no parameter"
        raise InputError(
            f"The strategy {title(strategy.name)} takes ctx and {takes}: {error}."
        ) from error
    for name, each in signature.parameters.items():
        if each.annotation in (int, float, "int", "float") and isinstance(params.get(name), str):
            raise InputError(
                f"The strategy {title(strategy.name)} takes a number for {name}, "
                f"not {params[name]!r:.60}."
            )
    # On a command line, the name of a signal may look like a number.
    texts = [name for name, each in signature.parameters.items() if isinstance(each.default, str)]
    numbers = (name for name in texts if type(params.get(name)) in (int, float))
    return dict(params) | {name: str(params[name]) for name in numbers}


def taken_by(strategy: Strategy, params: Mapping[str, object]) -> dict[str, object]:
    if strategy.name == DESK_NAME:
        return {}
    takes = inspect.signature(strategy.function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in takes.values())
    return {name: value for name, value in params.items() if takes_any or name in takes}


def title(name: str) -> str:
    if is_file(name):
        return Path(name).name
    return name.removeprefix(IN_PYTHON).partition("@")[0]


def asks_the_desk(function: Function) -> bool:
    """Whether it, or any of the user's code that it refers to, has `.desk` in it."""
    waiting, seen = list[object]([function]), set[int]()
    while waiting:
        if id(item := waiting.pop()) in seen:
            continue
        seen.add(id(item))
        if inspect.isfunction(item) and not item.__code__.co_filename.startswith(LIBRARIES):
            names = set(_names(item.__code__))
            if "desk" in names:
                return True
            waiting += inspect.getclosurevars(item).nonlocals.values()
            referred = [item.__globals__[name] for name in names & item.__globals__.keys()]
            modules = [vars(each) for each in referred if inspect.ismodule(each)]
            waiting += [
                *referred,
                *(each[name] for each in modules for name in names & each.keys()),
            ]
        elif inspect.isclass(item):
            waiting += vars(item).values()
        elif callable(item):  # a method, a partial, a decorator's wrapper or an object
            inner = ("__func__", "__self__", "func", "__wrapped__")
            waiting += [type(item), *(getattr(item, name, None) for name in inner)]
    return False


def mistake(strategy: Strategy, error: BaseException, when: str) -> StrategyError:
    frames = traceback.extract_tb(error.__traceback__)
    ours = str(Path(__file__).parents[2])
    places = [
        (frame.filename, frame.lineno, frame.line)
        for frame in frames
        if frame.filename == strategy.path
        or not frame.filename.startswith((*LIBRARIES, ours, "<frozen"))
    ]
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places.append((error.filename or strategy.path, error.lineno, (error.text or "").strip()))
        cause = f"SyntaxError: {error.msg}"
    where = " via ".join(f"{name}, line {line} (`{text}`)" for name, line, text in places[:-4:-1])
    return StrategyError(f"The strategy failed {when}{', in ' * bool(where)}{where}: {cause}")


def _in_module(name: str) -> Strategy | None:
    """If the module's own file defines it. An import would run that file as it once was."""
    module, _, function = name.rpartition(":")
    with suppress(Exception), host.importing_from(str(Path.cwd())):  # importing will say why
        spec = find_spec(module)
        if module != "__main__" and spec and spec.origin and spec.origin.endswith(".py"):
            source, wanted = read_source(spec.origin), re.escape(function)
            if function.isidentifier() and re.search(rf"(?m)^(def {wanted}\b|{wanted} *=)", source):
                return Strategy(name, spec.origin, source, package=spec.parent)
    return None


def _build(strategy: Strategy) -> Function:
    name = strategy.name
    if name in READY:
        return READY[name]
    if name in _handed:
        return _handed[name].function
    if name.startswith(IN_PYTHON) and not strategy.pickled:
        raise InputError(
            f"The function {title(name)} cannot be pickled, so only its process has it."
        )
    try:
        with host.importing_from(strategy.folder):
            if strategy.pickled:
                found = pickle.loads(strategy.pickled)
            elif is_file(name) or strategy.package is not None:
                found = _execute(strategy).get(name.rpartition(":")[2])
            else:
                found = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise mistake(strategy, error, "to load") from error
    if not callable(found):
        raise InputError(
            f"There is no function {name.rpartition(':')[2]!r} in {name.rpartition(':')[0]}."
        )
    if inspect.isgeneratorfunction(found) or inspect.iscoroutinefunction(found):
        raise InputError(f"The strategy {title(name)} must be a plain function of ctx.")
    return found  # type: ignore[no-any-return]


def _execute(strategy: Strategy) -> dict[str, Any]:
    """In a module of its own, so that no run sees what another left in its globals."""
    module, lines = ModuleType(f"strategy_{strategy.digest[:12]}"), strategy.source.splitlines(True)
    module.__file__, module.__package__ = strategy.path, strategy.package
    linecache.cache[strategy.path] = (len(strategy.source), None, lines, strategy.path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(strategy.source, strategy.path, "exec"), vars(module))
    finally:
        del sys.modules[module.__name__]
    return vars(module)


def _home_of(function: Function) -> tuple[str, str]:
    """Its file with all that is in it or, from a notebook, its own lines alone."""
    with suppress(OSError, TypeError, InputError):
        if Path(path := inspect.getsourcefile(function) or "").is_file():
            return path, _source_as_run(function, path)
        return "", inspect.getsource(function)
    return "", ""


def _source_as_run(function: Function, path: str) -> str:
    """An edit to its file does not reach a function that is already imported."""
    if not inspect.isfunction(function):
        return read_source(path)
    code, source = _first_read.get(function, (None, ""))
    if code is not function.__code__:  # a notebook's autoreload swaps the code in place
        _first_read[function] = function.__code__, (source := read_source(path))
    return source


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
        elif constant == "desk":
            yield constant
