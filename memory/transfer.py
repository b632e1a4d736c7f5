"""Lessons as a file: JSON Lines, a lesson to a line, oldest first."""

from collections.abc import Sequence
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

from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import from_datetime, iso
from swarmdesk.memory import journals
from swarmdesk.memory.lessons import Lesson, Numbers, Occasion, Role, WorldKind, name_lesson

MAX_LINE = 20_000_000  # characters; a market with 100,000 authors takes half of that
MAX_LOG_ODDS = 1_000.0

Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]

_LESSON = TypeAdapter(Lesson)


class _Line(BaseModel):
    """A lesson's id is left out, since it depends on the journal that holds it."""

    journal: Text
    run_id: Text
    world: WorldKind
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

    @field_validator("numbers")
    @classmethod
    def _in_range(cls, numbers: Numbers) -> Numbers:
        if not all(0 <= each <= 1 for each in (numbers.price, numbers.forecast, numbers.outcome)):
            raise ValueError("price, forecast and outcome lie between 0 and 1")
        sizes = (size for seen in numbers.observations for size in (seen.base, seen.push))
        if not all(abs(size) <= MAX_LOG_ODDS for size in sizes):
            raise ValueError(f"base and push are log-odds within ±{MAX_LOG_ODDS:g}")
        if samples := numbers.samples:
            columns = [samples.log_odds, samples.offsets, *samples.inputs.values()]
            if {len(samples.days_left), *map(len, columns)} != {len(samples.decision_ids)}:
                raise ValueError("each column of the samples has a value for each of decision_ids")
            if not all(abs(size) <= MAX_LOG_ODDS for column in columns for size in column):
                raise ValueError(f"the samples are log-odds within ±{MAX_LOG_ODDS:g}")
        return numbers


def write_lessons(lessons: Sequence[Lesson], path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            for lesson in lessons:
                times = {"known_at": iso(lesson.known_at), "counts_from": iso(lesson.counts_from)}
                line = _Line.model_validate(_LESSON.dump_python(lesson) | times)
                file.write(line.model_dump_json() + "\n")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def read_lessons(path: Path, journal: str | None) -> list[Lesson]:
    """For that journal, or else for those that the file names."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1)
            return [
                _parse(line, journal, f"{path}, line {number}")
                for number, line in lines
                if line.strip()
            ]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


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
