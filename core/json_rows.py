"""JSON objects, one to a line or in arrays, as the rows of a table."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from swarmdesk.core.errors import InputError

SUFFIXES = (".json", ".jsonl", ".ndjson")


def json_rows(path: Path, lines: Iterable[str]) -> Iterator[dict[str, str]]:
    """A field of an inner object is `outer.inner`. An API's page has its rows under `data`."""
    rest = iter(lines)
    for number, line in enumerate(rest, 1):
        if line.strip() in ("[", "{", "[{"):  # one reply, saved with indents
            line = "".join(chain([line], rest))
        try:
            found = json.loads(line) if line.strip() else []
            if isinstance(found, dict) and isinstance(found.get("data"), list):
                found = found["data"]
            yield from (
                dict(_cells(each)) for each in (found if isinstance(found, list) else [found])
            )
        except (ValueError, AttributeError, RecursionError):
            cause = "It is not a JSON object or an array of them, or is cut off."
            raise InputError(f"{path}, line {number}: {cause}") from None


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.")
        elif isinstance(value, str):  # JSON can hold half of an emoji, and UTF-8 cannot
            yield prefix + name, value.encode(errors="replace").decode()
        else:
            yield prefix + name, "" if value is None else json.dumps(value, ensure_ascii=False)
