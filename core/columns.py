"""A table that has been read: its columns as texts, numbers or times."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TypeVar

from swarmdesk.core import cells
from swarmdesk.core.cells import shown
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import Time

T = TypeVar("T")

LARGEST = 10**12  # in millionths it still fits 64 bits
NOTHING = frozenset({"", "-", "na", "n/a", "null", "none", "nat", "<na>"})
_SHORTENED, _SCALES = re.compile(r"(-?\d{1,3}(?:[.,]\d\d?)?) ?([kKmM])"), {"k": 10**3, "m": 10**6}


def cell_error(path: Path, line: int, column: str, cause: str) -> InputError:
    return InputError(f"{path}, row {line}, column {column}: {cause}")


@dataclass(frozen=True)
class Table:
    """Each method gives a value per row. An optional column that the file lacks is all empty."""

    path: Path
    separator: str
    lines: Sequence[int]  # where each row starts in the file
    cells: dict[str, Sequence[str]]
    names: Mapping[str, str] = field(default_factory=dict)  # the file's, where they are not ours

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, index: int, column: str, cause: str) -> InputError:
        return cell_error(self.path, self.lines[index], self.names.get(column, column), cause)

    def texts(self, column: str) -> list[str]:
        return self.filled(column, [text or None for text in self.cells[column]])

    def filled(self, column: str, values: Sequence[T | None]) -> list[T]:
        """The values of a column in which every row needs one."""
        present = [value for value in values if value is not None]
        if len(present) < len(values):
            raise self.error(values.index(None), column, "A value is needed, and there is none.")
        return present

    def times(self, column: str, zone: tzinfo | None = None) -> list[Time | None]:
        return self._settled(column, partial(cells.time_readings, zone=zone), cells.ambiguous_time)

    def counts(self, column: str) -> list[int | None]:
        """Whole numbers, also as a page shortens them: 1.2K."""

        def in_full(text: str) -> str:
            if not (short := _SHORTENED.fullmatch(text)):
                return "" if text == "NaN" else text
            return str(int(Decimal(short[1].replace(",", ".")) * _SCALES[short[2].lower()]))

        full = replace(self, cells={column: list(map(in_full, self.cells[column]))})
        return [None if each is None else int(each) for each in full.numbers(column, whole=True)]

    def numbers(
        self,
        column: str,
        low: int = -LARGEST,
        high: int = LARGEST,
        *,
        whole: bool = False,
        words: Mapping[str, int] | None = None,
    ) -> list[Decimal | None]:
        """`words` are lower-case names for numbers, such as yes for 1."""

        def read(text: str) -> dict[str, Decimal]:
            if words and text.casefold() in words:
                return {cells.PLAIN: Decimal(words[text.casefold()])}
            if words and not any(map(str.isdigit, text)):
                raise InputError(f"{shown(text)} is not {', '.join(words)} or a number.")
            readings = {
                style: value
                for style, value in cells.number_readings(text).items()
                if low <= value <= high and not (whole and value % 1)
            }
            if not readings:
                kind = "a whole number " if whole else ""
                raise InputError(f"{shown(text)} is not {kind}between {low:,} and {high:,}.")
            return readings

        def doubt(text: str) -> str:
            return (
                f"{shown(text)} is ambiguous: its mark may be a decimal one or group thousands. "
                "Write it like 1234 or 1.2340."
            )

        # Where commas part the cells, 1.234 is what every program writes; 1,234 stays in doubt,
        # unless it is a count, which nobody writes with three decimals by hand.
        def usual(text: str) -> str | None:
            if self.separator == "," and "," not in text:
                return cells.POINT
            return (cells.POINT if "," in text else cells.COMMA) if whole else None

        return self._settled(column, read, doubt, usual)

    def _settled(
        self,
        column: str,
        read: Callable[[str], dict[str, T]],
        doubt: Callable[[str], str],
        usual: Callable[[str], str | None] = lambda text: None,
    ) -> list[T | None]:
        """A cell with two readings follows the cells of its column that have only one."""
        texts = self.cells[column]
        values: dict[str, T] = {}
        unsure: dict[str, dict[str, T]] = {}
        proofs: dict[str, str] = {}
        for text in dict.fromkeys(texts):
            if text.casefold() in NOTHING:
                continue
            try:
                readings = read(text)
            except InputError as error:
                raise self.error(texts.index(text), column, str(error)) from None
            if len(readings) > 1:
                unsure[text] = readings
            else:
                [(proven, values[text])] = readings.items()
                proofs.setdefault(proven, text)
        proofs.pop(cells.PLAIN, None)
        for text, readings in unsure.items():
            style = next(iter(proofs), usual(text))
            if style is None or len(proofs) > 1:
                mixed = " and ".join(
                    f"{name} in row {self.lines[texts.index(proof)]}"
                    for name, proof in proofs.items()
                )
                cause = doubt(text) + (f" The column has {mixed}." if mixed else "")
                raise self.error(texts.index(text), column, cause)
            values[text] = readings[style]
        return [values.get(text) for text in texts]
