"""A fingerprint of the user's own code in a run: its strategy, its plug-ins and their imports."""

import ast
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from swarmdesk.agents.trading.loading import LIBRARIES, Strategy, is_file
from swarmdesk.core.errors import InputError
from swarmdesk.core.streams import fingerprint
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.runs.replaying import plugins_of

_imported: dict[Path, tuple[object, bytes]] = {}  # a module's spec, and its file when first seen


def own_code(settings: Settings, strategies: Mapping[str, Strategy]) -> str:
    """It names no path, so that a worker with the same files elsewhere agrees."""
    files: dict[Path, bytes] = {}
    for plugin in plugins_of(settings):
        if path := getattr(inspect.getmodule(plugin), "__file__", None):
            _follow(Path(path), Path.cwd(), files)
    for strategy in strategies.values():
        if is_file(strategy.name):  # it runs from the text that was read, and not from its file
            for each in _imports(strategy.source, Path(strategy.folder), Path(strategy.folder)):
                _follow(each, Path(strategy.folder), files)
        elif strategy.path and not strategy.pickled:
            _follow(Path(strategy.path), Path.cwd(), files)
        elif strategy.path:
            folder = Path(strategy.path).parent
            _check_imported(Path(strategy.path), strategy.source.encode(), unless="__main__")
            for each in _imports(strategy.source, folder, folder):
                _follow(each, folder, files)
    digests = (each.digest for each in strategies.values())
    return fingerprint(*digests, *sorted(fingerprint(text.hex()) for text in files.values()))


def _follow(path: Path, root: Path, files: dict[Path, bytes]) -> None:
    if path in files or not path.is_file():
        return
    files[path] = path.read_bytes()
    _check_imported(path, files[path])
    if not str(path).startswith(LIBRARIES):
        for each in _imports(files[path], root, path.parent):
            _follow(each, root, files)


def _imports(source: str | bytes, root: Path, package: Path) -> Iterator[Path]:
    """The files that its import statements could name, in the user's own folder."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                base, module = root, ""
                if isinstance(node, ast.ImportFrom):
                    module = node.module or ""
                    base = package.joinpath(*[".."] * (node.level - 1)) if node.level else root
                for alias in node.names:
                    folder = base.resolve()
                    for part in filter(None, f"{module}.{alias.name}".split(".")):
                        if part == "swarmdesk":
                            break
                        yield from (folder / f"{part}.py", folder / part / "__init__.py")
                        folder /= part


def _check_imported(path: Path, text: bytes, unless: str = "") -> None:
    """Python keeps a module as it was imported: its results must not be filed under newer text."""
    text = text.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    named = [each for name, each in sys.modules.copy().items() if name != unless]
    homes = (each for each in named if getattr(each, "__dict__", {}).get("__file__") == str(path))
    if module := next(homes, None):
        spec, first = _imported.get(path, (None, text))
        if spec is not None and spec is module.__spec__ and first != text:
            raise InputError(
                f"{path} has changed since this process imported it. Reload it, or start afresh."
            )
        _imported[path] = module.__spec__, text
