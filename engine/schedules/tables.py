"""The tables of schedules. APScheduler's own job store loses runs under two processes."""

from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel


class ScheduleRow(SQLModel, table=True):
    __tablename__ = "schedules"

    name: str = Field(primary_key=True)
    every: str | None
    cron: str | None
    scenario: str
    settings: dict[str, Any] = Field(sa_type=JSON)  # whole, so that its files may move
    next_seed: int = Field(sa_type=BigInteger)
    created_at: int = Field(sa_type=BigInteger)


class SlotRow(SQLModel, table=True):
    __tablename__ = "slots"

    schedule: str = Field(primary_key=True, foreign_key="schedules.name")
    due: int = Field(primary_key=True, sa_type=BigInteger)
    run_id: str | None
    status: str  # stands until the run has a row of its own
    error: str = ""
