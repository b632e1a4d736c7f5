"""Giving space back. Lessons always stay."""

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update
from sqlmodel import SQLModel, col

from swarmdesk.agents.models import recording
from swarmdesk.core import locks
from swarmdesk.core.database import database
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.summary import Summary, summarise
from swarmdesk.engine.store import blocks, checkpoints, prices, reader, tables
from swarmdesk.engine.store.tables import DecisionRow, RunRow, TranscriptRow
from swarmdesk.memory.tables import LessonRow

BULK = (
    tables.QuoteRow,
    tables.PostRow,
    tables.SignalRow,
    tables.BeliefRow,
    tables.AgentRow,
    tables.ActivityRow,
    tables.OffersRow,
    tables.LiquidityRow,
    tables.StateRow,
    tables.EquityRow,
    tables.FailureRow,
)


def delete_run(run: str) -> Summary:
    """Delete all of a run but its lessons. Returns its last summary."""
    row = reader.find_run(run)
    with locks.holding(row.run_id, f"Run {row.run_id} is running. Stop it first."):
        summary = summarise(row)
        with database().begin() as connection:
            connection.execute(delete(RunRow).filter_by(number=row.number))
            prices.drop_unused(connection)
        recording.forget(row.run_id)
        checkpoints.discard(row.run_id)
        locks.forget(row.run_id)
    return summary


def prune_run(run: RunRow) -> None:
    """Keep its summary, and all that `explain` shows of the decisions that its lessons cite."""
    summary, cited = summarise(run).model_dump(mode="json"), _cited(run)
    with database().begin() as connection:
        for table in BULK:
            connection.execute(delete(table).filter_by(run=run.number))
            blocks.drop(connection, table, run)
        for record in (DecisionRow, TranscriptRow):
            _delete_uncited(connection, record, run, cited)
            blocks.drop_where(connection, record, run, lambda row: row.decision_id not in cited)
        pruned = update(RunRow).filter_by(number=run.number)
        connection.execute(
            pruned.values(pruned=True, summary=summary, status=run.status, prices="")
        )
        prices.drop_unused(connection)
    recording.forget(run.run_id)  # a fork or a replay has its own copy
    checkpoints.discard(run.run_id)


def thin_run(run: RunRow, ticks: int) -> None:
    """Drop the posts and debates of a run's first ticks. It goes on, so its figures must stay."""
    time = col(tables.EquityRow.time)
    first = select(time).filter_by(run=run.number).order_by(time).limit(ticks).subquery()
    with database().begin() as connection:
        if (until := connection.scalar(select(func.max(first.c.time)))) is None:
            return
        _thin_debates(connection, run, until)
        conditions: dict[type[SQLModel], ColumnElement[bool]] = {
            tables.AgentRow: col(tables.AgentRow.time) <= until,
            tables.ActivityRow: col(tables.ActivityRow.time) <= until,
        }
        if run.world == "live":  # a real post may yet count toward its author's record
            post = tables.PostRow
            conditions[post] = (col(post.known_at) <= until) & (col(post.origin) == "synthetic")
        for table, condition in conditions.items():
            connection.execute(delete(table).filter_by(run=run.number).where(condition))


def _thin_debates(connection: Connection, run: RunRow, until: Time) -> None:
    """Only on resolved markets: a lesson may yet need any post or decision on an open one."""
    resolved = select(col(tables.ResolutionRow.market_id)).filter_by(run=run.number)
    recent_lessons = []
    # A market that had resolved by the last tick thinned has nothing more to give.
    if (since := _last_thinned(connection, run)) is not None:
        resolved = resolved.where(col(tables.ResolutionRow.known_at) > since)
        recent_lessons.append(col(LessonRow.known_at) > since)
    if connection.scalar(resolved.limit(1)) is None:
        return
    old = (
        select(col(DecisionRow.decision_id))
        .filter_by(run=run.number)
        .where(col(DecisionRow.time) <= until, col(DecisionRow.market_id).in_(resolved))
    )
    posts = delete(tables.PostRow).filter_by(run=run.number)
    told = col(tables.PostRow.market_id).in_(resolved), col(tables.PostRow.known_at) <= until
    connection.execute(posts.where(*told))
    settled = col(TranscriptRow.decision_id).in_(old)
    _delete_uncited(connection, TranscriptRow, run, _cited(run, *recent_lessons), settled)


def _last_thinned(connection: Connection, run: RunRow) -> Time | None:
    """Every tick has a row of equity, and one of activity until it is thinned."""
    time, active = col(tables.EquityRow.time), col(tables.ActivityRow.time)
    last = select(time).filter_by(run=run.number).order_by(time.desc()).limit(1)
    whole_from = connection.scalar(select(func.min(active)).filter_by(run=run.number))
    return connection.scalar(last if whole_from is None else last.where(time < whole_from))


def _cited(run: RunRow, *conditions: ColumnElement[bool]) -> set[int | None]:
    """A lesson cites the decision that its situation shows, and those of its observations."""
    query = select(col(LessonRow.decision_id), col(LessonRow.numbers)).filter_by(run_id=run.run_id)
    cited: set[int | None] = set()
    with database().connect() as connection:
        for shown, numbers in connection.execute(query.where(*conditions)):
            cited.update([shown], (seen.get("decision_id") for seen in numbers["observations"]))
    return cited


def _delete_uncited(
    connection: Connection,
    table: type[DecisionRow | TranscriptRow],
    run: RunRow,
    cited: set[int | None],
    *conditions: ColumnElement[bool],
) -> None:
    """Row by row, since a long run cites more decisions than one statement can name."""
    key = col(table.decision_id)
    held = connection.scalars(select(key).filter_by(run=run.number).where(*conditions))
    if uncited := [{"uncited": each} for each in held if each not in cited]:
        one = delete(table).filter_by(run=run.number).where(key == bindparam("uncited"))
        connection.execute(one, uncited)
