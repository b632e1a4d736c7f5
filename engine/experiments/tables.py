"""The tables of experiments and their trials."""

from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel


class ExperimentRow(SQLModel, table=True):
    __tablename__ = "experiments"

    number: int | None = Field(default=None, primary_key=True)  # the order of starting
    experiment_id: str = Field(unique=True)
    design: str = Field(index=True)
    started_at: int = Field(sa_type=BigInteger)
    plan: dict[str, Any] = Field(sa_type=JSON)
    result: dict[str, Any] = Field(sa_type=JSON)  # as users read it
    runs_done: int = 0
    done: bool = False


class TrialRow(SQLModel, table=True):
    """Filed under all that it was made from, so that any experiment can use it."""

    __tablename__ = "trials"

    key: str = Field(primary_key=True)
    trial: dict[str, Any] = Field(sa_type=JSON)
