"""The tables of lessons and journals."""

from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel


class JournalRow(SQLModel, table=True):
    __tablename__ = "journals"

    name: str = Field(primary_key=True)
    world: str


class LessonRow(SQLModel, table=True):
    __tablename__ = "lessons"

    number: int | None = Field(default=None, primary_key=True)  # the order of writing
    lesson_id: str = Field(unique=True)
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
    point: str = Field(index=True)  # shared by lessons that repeat each other
