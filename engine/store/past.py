"""A run's stored ticks, as the measure of a replay and as the start of a fork."""

from collections import deque
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, inspect, literal, select, update
from sqlmodel import SQLModel, col

from swarmdesk.core.database import database
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.engine.record import DIGEST_KIND, TickRecord
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import unpack_failure
from swarmdesk.engine.store.writer import note_upgrade
from swarmdesk.memory import journals
from swarmdesk.memory.journals import LessonFilter
from swarmdesk.memory.lessons import name_lesson

COMPARED: dict[type[SQLModel], tuple[str, ...]] = {
    tables.QuoteRow: ("market_id", "known_at", "price"),
    tables.BeliefRow: ("market_id", "time", "mean", "spread"),
    tables.DecisionRow: ("decision_id", "time", "market_id", "probability", "action", "stake"),
    tables.FillRow: ("time", "market_id", "side", "token", "shares", "cash", "fee"),
    tables.EquityRow: ("time", "cash", "equity"),
}


class Past:
    """The numbers that each tick must repeat, from the first that `done` has not stored."""

    def __init__(self, run: RunRow, done: RunRow | None = None) -> None:
        self.to_come = {
            table: deque(
                reader.rows(table, run, *names)[reader.count(table, done) if done else 0 :]
            )
            for table, names in COMPARED.items()
        }

    def agrees(self, record: TickRecord) -> bool:
        decisions = [
            (
                d.decision_id,
                record.time,
                d.brief.market_id,
                d.verdict.probability,
                d.action,
                d.stake,
            )
            for d in record.decisions
        ]
        played = {
            table: [tuple(getattr(item, name) for name in COMPARED[table]) for item in items]
            for table, items in (
                (tables.QuoteRow, record.quotes),
                (tables.BeliefRow, record.beliefs),
                (tables.FillRow, record.fills),
                (tables.EquityRow, [record]),
            )
        } | {tables.DecisionRow: decisions}
        for table, rows in played.items():
            stored = self.to_come[table]
            if not all(stored and _rounded(stored.popleft()) == _rounded(row) for row in rows):
                return False
        left = self.to_come[tables.DecisionRow]
        return not left or left[0].time > record.time


def copy_past(parent: RunRow, fork: RunRow, ticks: int) -> None:
    """The parent's first ticks take the place of all that the fork has stored."""
    now = reader.rows(tables.EquityRow, parent, "time")[ticks - 1].time
    lessons = [
        replace(
            each,
            lesson_id=name_lesson(fork.journal, each.market_key, each.role, each.occasion),
            journal=fork.journal,
            run_id=fork.run_id,
        )
        for each in reversed(journals.list_lessons(LessonFilter(run_id=parent.run_id), None))
        if each.known_at <= now
    ]
    failures = [
        row.decision_id
        for row in reader.rows(tables.FailureRow, parent)
        if unpack_failure(row.deflated_json).brief.now <= now
    ]
    activity = reader.rows(tables.ActivityRow, parent, "time", "actions")
    digest = DIGEST_KIND + fingerprint(parent.digest, ticks)
    with database().begin() as connection:
        for table, condition in _until(parent, now, ticks, max(failures, default=0)).items():
            connection.execute(delete(table).filter_by(run=fork.number))
            _copy(connection, table, parent, fork, condition)
        journals.append(connection, lessons)
        at_fork = RunRow.model_validate(fork.model_dump() | {"ticks": ticks, "clock": now})
        note_upgrade(connection, at_fork, parent, fork.model_dump())
        connection.execute(
            update(RunRow)
            .filter_by(number=fork.number)
            .values(
                ticks=ticks,
                clock=now,
                digest=parent.digest if ticks == parent.ticks else digest,
                lessons=len(lessons),
                failed_decisions=len(failures),
                posts_read=sum(row.actions["reads"] for row in activity if row.time <= now),
            )
        )


def _until(
    run: RunRow, now: Time, ticks: int, last_failure: int
) -> dict[type[SQLModel], ColumnElement[bool]]:
    quote, decision = tables.QuoteRow, tables.DecisionRow
    quoted = (
        select(col(quote.market_id)).filter_by(run=run.number).where(col(quote.known_at) <= now)
    )
    decided = select(col(decision.decision_id)).filter_by(run=run.number)
    decided = decided.where(col(decision.time) <= now)
    known = (quote, tables.ResolutionRow, tables.PostRow, tables.SignalRow)
    timed = (
        decision,
        tables.BeliefRow,
        tables.AgentRow,
        tables.ActivityRow,
        tables.FillRow,
        tables.EquityRow,
    )
    return {
        **{table: col(table.known_at) <= now for table in known},
        **{table: col(table.time) <= now for table in timed},
        tables.MarketRow: col(tables.MarketRow.market_id).in_(quoted),
        tables.TranscriptRow: col(tables.TranscriptRow.decision_id).in_(decided),
        tables.OffersRow: col(tables.OffersRow.decision_id).in_(decided),
        tables.FailureRow: col(tables.FailureRow.decision_id) <= last_failure,
        tables.UpgradeRow: col(tables.UpgradeRow.tick) < ticks,
    }


def _copy(
    connection: Connection,
    table: type[SQLModel],
    parent: RunRow,
    fork: RunRow,
    condition: ColumnElement[bool],
) -> None:
    source = inspect(table, raiseerr=True).local_table
    columns = [column for column in source.columns if column.name not in ("run", "number")]
    rows = select(*columns, literal(fork.number)).where(source.c.run == parent.number, condition)
    names = [*(column.name for column in columns), "run"]
    connection.execute(insert(table).from_select(names, rows.order_by(*source.primary_key)))


def _rounded(row: Any) -> list[Any]:
    return [round(value, 9) if isinstance(value, float) else value for value in row]
