"""Giving space back. Lessons always stay."""

from sqlalchemy import ColumnElement, delete, select, update
from sqlmodel import col

from swarmdesk.core import locks
from swarmdesk.core.database import database
from swarmdesk.engine import checkpoints
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import DecisionRow, RunRow, TranscriptRow
from swarmdesk.engine.summary import Summary, summarise
from swarmdesk.memory.tables import LessonRow

BULK = (
    tables.QuoteRow, tables.PostRow, tables.SignalRow, tables.BeliefRow, tables.AgentRow,
    tables.ActivityRow, tables.OffersRow, tables.EquityRow, tables.FailureRow,
)  # fmt: skip


def delete_run(run: str) -> Summary:
    """Delete all of a run but its lessons. Returns its last summary."""
    row = reader.find_run(run)
    with locks.holding(row.run_id, f"Run {row.run_id} is running. Stop it first."):
        summary = summarise(row)
        with database().begin() as connection:
            connection.execute(delete(RunRow).filter_by(number=row.number))
        checkpoints.discard(row.run_id)
        locks.forget(row.run_id)
    return summary


def prune_run(run: RunRow) -> None:
    """Keep its summary, and all that `explain` shows of the decisions that its lessons cite."""
    summary = summarise(run).model_dump(mode="json")
    with database().begin() as connection:
        for table in BULK:
            connection.execute(delete(table).filter_by(run=run.number))
        for record in (DecisionRow, TranscriptRow):
            uncited = _uncited(record, run)
            connection.execute(delete(record).filter_by(run=run.number).where(uncited))
        pruned = update(RunRow).filter_by(number=run.number)
        connection.execute(pruned.values(pruned=True, summary=summary, status=run.status))
    checkpoints.discard(run.run_id)


def thin_run(run: RunRow, ticks: int) -> None:
    """Drop the posts and debates of a run's first ticks. It goes on, so its figures must stay."""
    times = [row.time for row in reader.rows(tables.EquityRow, run, "time")[:ticks]]
    if not times:
        return
    # A lesson may yet cite any decision on a market that is open.
    resolved = select(col(tables.ResolutionRow.market_id)).filter_by(run=run.number)
    old = (
        select(col(DecisionRow.decision_id))
        .filter_by(run=run.number)
        .where(col(DecisionRow.time) <= times[-1], col(DecisionRow.market_id).in_(resolved))
    )
    conditions = {
        TranscriptRow: col(TranscriptRow.decision_id).in_(old) & _uncited(TranscriptRow, run),
        tables.PostRow: col(tables.PostRow.known_at) <= times[-1],
        tables.AgentRow: col(tables.AgentRow.time) <= times[-1],
        tables.ActivityRow: col(tables.ActivityRow.time) <= times[-1],
    }
    with database().begin() as connection:
        for table, condition in conditions.items():
            connection.execute(delete(table).filter_by(run=run.number).where(condition))


def _uncited(table: type[DecisionRow | TranscriptRow], run: RunRow) -> ColumnElement[bool]:
    cited = select(col(LessonRow.decision_id)).filter_by(run_id=run.run_id)
    return col(table.decision_id).not_in(cited)
