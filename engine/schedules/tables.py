"""The tables of schedules. APScheduler's own job store loses runs under two processes."""

from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel


class ScheduleRow(SQLModel, table=True):
    __tablename__ = "schedules"

    name: str = Field(primary_key=True)
    every: str | None
    cron: str | None
    timezone: str = "UTC"
    source: str  # the scenario, or a live schedule's pack
    settings: dict[str, Any] = Field(sa_type=JSON)  # whole, so that its files may move
    advance: int | None = None  # the ticks that a slot adds to one long-lived run
    watch: list[str] | None = Field(default=None, sa_type=JSON)  # what a live one polls
    keep: int = 0
    paused: bool = False
    created_at: int = Field(default=0, sa_type=BigInteger)
    due_from: int = Field(default=0, sa_type=BigInteger)  # earlier slots are accounted for
    next_seed: int = Field(sa_type=BigInteger)
    run_id: str | None = None  # the long-lived run

    @property
    def long_lived(self) -> bool:
        return self.advance is not None or self.watch is not None


class SlotRow(SQLModel, table=True):
    __tablename__ = "slots"

    schedule: str = Field(primary_key=True, foreign_key="schedules.name", ondelete="CASCADE")
    due: int = Field(primary_key=True, sa_type=BigInteger)
    status: str = Field(index=True)
    error: str = ""
    run_id: str | None = None
    seed: int = Field(default=0, sa_type=BigInteger)
    ticks: int | None = None  # how many its run has once the slot is done
    started_at: int | None = Field(default=None, sa_type=BigInteger)  # of the last attempt
    ended_at: int | None = Field(default=None, sa_type=BigInteger, index=True)
