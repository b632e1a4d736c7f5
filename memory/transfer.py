"""Lessons as a file, oldest first, in the format that its name asks for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    field_validator,
)
from pydantic_core import from_json, to_json

from swarmdesk.core import files
from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import read_table, write_table
from swarmdesk.core.times import from_datetime, iso
from swarmdesk.memory import journals
from swarmdesk.memory.lessons import (
    ANY_WORLD,
    Lesson,
    LessonWorld,
    Numbers,
    Occasion,
    Role,
    name_lesson,
)
from swarmdesk.memory.notes import MAX_SHIFT

MAX_LINE = 20_000_000  # characters; a market with 100,000 authors takes half of that
OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".tsv", ".html", ".pdf", ".yaml", ".yml", ".xml")
TIMES = ("known_at", "counts_from")
MAX_LOG_ODDS = 1_000.0

Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]

_LESSON = TypeAdapter(Lesson)


class _Line(BaseModel):
    """A lesson's id is left out, since it depends on the journal that holds it."""

    journal: Text
    run_id: Text
    world: LessonWorld
    world_id: Text
    market_key: Text
    market_id: Text
    event: Text
    question: Text
    role: Role
    occasion: Occasion
    known_at: AwareDatetime
    counts_from: AwareDatetime
    situation: Text
    lesson: Text
    gist: Text
    decision_id: int = Field(ge=0, lt=2**31)
    numbers: Numbers
    control: bool = False

    @field_validator("world", "role", "occasion", mode="before")
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return word.lower() if isinstance(word, str) else word

    @field_validator("numbers")
    @classmethod
    def _in_range(cls, numbers: Numbers) -> Numbers:
        if not all(0 <= each <= 1 for each in (numbers.price, numbers.forecast, numbers.outcome)):
            raise ValueError("price, forecast and outcome lie between 0 and 1")
        sizes = (size for seen in numbers.observations for size in (seen.base, seen.push))
        if not all(abs(size) <= MAX_LOG_ODDS for size in sizes):
            raise ValueError(f"base and push are log-odds within ±{MAX_LOG_ODDS:g}")
        if not abs(numbers.shift) <= MAX_SHIFT:
            raise ValueError(f"a shift is within ±{MAX_SHIFT} points")
        if samples := numbers.samples:
            columns = [samples.log_odds, samples.offsets, *samples.inputs.values()]
            if {len(samples.days_left), *map(len, columns)} != {len(samples.decision_ids)}:
                raise ValueError("each column of the samples has a value for each of decision_ids")
            if not all(abs(size) <= MAX_LOG_ODDS for column in columns for size in column):
                raise ValueError(f"the samples are log-odds within ±{MAX_LOG_ODDS:g}")
        return numbers


def write_lessons(lessons: Sequence[Lesson], path: Path, rules: Sequence[str] = ()) -> None:
    """Only Markdown has the rules."""
    suffix, lines = path.suffix.lower(), map(_line, lessons)
    if suffix in OTHER_FORMATS:
        raise InputError(f"Lessons are written as .csv, .json, .jsonl or .md, not as {suffix}.")
    with suppress(OSError):  # writing there then names the cause
        path.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".csv":
        write_table(path, list(_Line.model_fields), map(_cells, lines))
        return
    with files.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_markdown(lessons, rules) if suffix == ".md" else _json(lines, suffix))


def _line(lesson: Lesson) -> _Line:
    times = {"known_at": iso(lesson.known_at), "counts_from": iso(lesson.counts_from)}
    return _Line.model_validate(_LESSON.dump_python(lesson) | times)


def _cells(line: _Line) -> list[object]:
    values = line.model_dump(mode="json")
    return [*(values | {"numbers": to_json(values["numbers"]).decode()}).values()]


def _json(lines: Iterable[_Line], suffix: str) -> Iterable[str]:
    texts = (line.model_dump_json() for line in lines)
    return (
        ["[\n", ",\n".join(texts), "\n]\n"]
        if suffix == ".json"
        else (f"{each}\n" for each in texts)
    )


def _markdown(lessons: Sequence[Lesson], rules: Sequence[str]) -> Iterator[str]:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>&#|~]", r"\\\g<0>", " ".join(text.split()))

    yield "# Lessons\n"
    notes = [f"{each.situation}: {each.lesson}" for each in lessons if each.occasion == "note"]
    cases = [f"{e.situation} The {e.role}: {e.lesson}" for e in lessons if e.occasion != "note"]
    for title, texts in (("Rules", rules), ("Notes", notes), ("Cases", cases)):
        if texts:
            yield f"\n## {title}\n\n"
            yield from (f"- {plain(text)}\n" for text in texts)


def read_lessons(path: Path, journal: str | None) -> list[Lesson]:
    """For that journal, or else for those that the file names."""
    if path.suffix.lower() == ".md":
        raise InputError(f"{path} has no numbers. Export to .jsonl, .json or .csv to import.")
    try:
        return [_parse(text, journal, f"{path}, {where}") for where, text in _entries(path)]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each lesson as JSON, with its place. Version 0.1 wrote JSON Lines under any name."""
    with path.open(encoding="utf-8-sig") as file:
        opening = file.read(1_000).lstrip()[:1]
        file.seek(0)
        if opening == "[":
            try:
                items = from_json(file.read())
            except ValueError as error:
                raise InputError(f"{path} is not JSON: {error}.") from error
            yield from ((f"lesson {n}", to_json(each).decode()) for n, each in enumerate(items, 1))
        elif opening not in ("{", "") and path.suffix.lower() == ".csv":
            table = read_table(path, list(_Line.model_fields))
            times = {name: table.filled(name, table.times(name)) for name in TIMES}
            for row, line in enumerate(table.lines):
                cells = {name: column[row] for name, column in table.cells.items()}
                cells |= {name: iso(column[row]) for name, column in times.items()}
                numbers = cells.pop("numbers") or "null"
                yield f"row {line}", f'{to_json(cells).decode()[:-1]},"numbers":{numbers}}}'
        else:
            lines = enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1)
            yield from ((f"line {number}", line) for number, line in lines if line.strip())


def store_lessons(lessons: Sequence[Lesson]) -> int:
    """All or none. Returns how many were new to their journals."""
    with database().begin() as connection:
        for name, world in sorted({(lesson.journal, lesson.world) for lesson in lessons}):
            journals.check_name(name, "journal")
            journals.open_journal(connection, name, world)
        return journals.append(connection, lessons)


def _parse(text: str, journal: str | None, where: str) -> Lesson:
    if len(text) >= MAX_LINE:
        raise InputError(f"{where} is over {MAX_LINE:,} characters long.")
    try:
        line = _Line.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise InputError(
            f"{where}: {cause}. Each line is a lesson, as `swarmdesk lessons export` writes it."
        ) from error
    if line.counts_from < line.known_at:
        raise InputError(f"{where}: counts_from is before known_at, which would be look-ahead.")
    if (line.world == ANY_WORLD) != (line.occasion == "note"):
        raise InputError(f"{where}: a note's world is {ANY_WORLD!r}, and no other lesson's is.")
    if line.control and journal is not None:
        raise InputError(f"{where}: a control run's lesson cannot join another journal.")
    name = line.journal if journal is None else journal
    changed = {
        "journal": name,
        "lesson_id": name_lesson(name, line.market_key, line.role, line.occasion),
        "known_at": from_datetime(line.known_at),
        "counts_from": from_datetime(line.counts_from),
    }
    return _LESSON.validate_python(dict(line) | changed)
