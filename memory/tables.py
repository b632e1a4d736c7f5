"""The tables of lessons and journals."""

from typing import Any

from sqlalchemy import JSON, BigInteger, UniqueConstraint
from sqlmodel import Field, SQLModel


class JournalRow(SQLModel, table=True):
    __tablename__ = "journals"

    name: str = Field(primary_key=True)
    world: str
    length: int = 0  # each lesson written adds one, and so does each forgetting


class LessonRow(SQLModel, table=True):
    __tablename__ = "lessons"
    __table_args__ = (UniqueConstraint("lesson_id", "forgotten"),)

    number: int | None = Field(default=None, primary_key=True)  # the order of writing
    place: int  # the journal's length once it was written
    forgotten: int = 0  # the journal's length once it was forgotten, if it was
    lesson_id: str
    journal: str = Field(index=True, foreign_key="journals.name")
    run_id: str = Field(index=True)
    world: str
    world_id: str
    market_key: str
    market_id: str
    event: str
    question: str
    role: str
    occasion: str
    known_at: int = Field(sa_type=BigInteger)
    counts_from: int = Field(sa_type=BigInteger)
    situation: str
    lesson: str
    gist: str
    decision_id: int
    numbers: dict[str, Any] = Field(sa_type=JSON)
    control: bool
    outcome: str
    # Shared by lessons that repeat each other. Those that no search may find have none.
    point: str | None = Field(index=True)


class RuleRow(SQLModel, table=True):
    """Kept so that a search need not fit the model. The lessons are the record."""

    __tablename__ = "rules"

    journal: str = Field(primary_key=True, foreign_key="journals.name")
    length: int  # the journal's, when they were written
    written_by: str  # the version and the embedding model
    rules: bytes
