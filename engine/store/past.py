"""A run's stored ticks, as the measure of a replay and as the start of a fork."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from sqlalchemy import delete, update
from sqlmodel import SQLModel

from swarmdesk.core.database import database
from swarmdesk.core.streams import fingerprint
from swarmdesk.core.times import Time
from swarmdesk.engine.record import DIGEST_KIND, TickRecord
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.blocks import names_of
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import plain, unpack_failure
from swarmdesk.engine.store.versions import label
from swarmdesk.engine.store.writer import note_upgrade, write_rows
from swarmdesk.memory import journals
from swarmdesk.memory.lessons import Lesson, name_lesson

COMPARED: dict[type[SQLModel], tuple[str, ...]] = {
    tables.QuoteRow: ("market_id", "known_at", "price"),
    tables.BeliefRow: ("market_id", "time", "mean", "spread"),
    tables.DecisionRow: ("decision_id", "time", "market_id", "probability", "action", "stake"),
    tables.FillRow: ("time", "market_id", "side", "token", "shares", "cash", "fee"),
    tables.EquityRow: ("time", "cash", "equity"),
}
KNOWN_AT: tuple[type[SQLModel], ...] = (
    tables.QuoteRow,
    tables.LiquidityRow,
    tables.ResolutionRow,
    tables.PostRow,
    tables.SignalRow,
)
TIMED: tuple[type[SQLModel], ...] = (
    tables.DecisionRow,
    tables.BeliefRow,
    tables.AgentRow,
    tables.ActivityRow,
    tables.FillRow,
    tables.EquityRow,
)
BY_DECISION: tuple[type[SQLModel], ...] = (tables.TranscriptRow, tables.OffersRow)


class Past:
    """The numbers that each tick must repeat, from the first that `done` has not stored."""

    def __init__(self, run: RunRow, done: RunRow | None = None) -> None:
        self.to_come = {
            table: deque(
                reader.rows(table, run, *names)[reader.count(table, done) if done else 0 :]
            )
            for table, names in COMPARED.items()
            if table is not tables.QuoteRow or run.world != "recorded"  # its pack is checked
        }

    def agrees(self, record: TickRecord) -> bool:
        played: dict[type[SQLModel], Sequence[Any]] = {
            tables.QuoteRow: record.quotes,
            tables.BeliefRow: record.beliefs,
            tables.DecisionRow: record.calls,
            tables.FillRow: record.fills,
            tables.EquityRow: [record],
        }
        for table, stored in self.to_come.items():
            rows = map(attrgetter(*COMPARED[table]), played[table])
            if not all(stored and _rounded(stored.popleft()) == _rounded(row) for row in rows):
                return False
        left = self.to_come[tables.DecisionRow]
        return not left or left[0].time > record.time


def lessons_of(run: RunRow, world_id: str, until: Time) -> list[Lesson]:
    pin = run.recipe["pin"]["length"] if run.recipe["pin"] and run.journal != run.run_id else 0
    markets = {row.market_id for row in reader.rows(tables.MarketRow, run, "market_id")}
    found = journals.learned_in(run.run_id, run.journal, world_id, pin)
    return [each for each in found if each.known_at <= until and each.market_id in markets]


def copy_past(parent: RunRow, fork: RunRow, world_id: str, ticks: int, digest: str) -> None:
    """The parent's first ticks take the place of all that the fork has stored."""
    now = reader.rows(tables.EquityRow, parent, "time")[ticks - 1].time
    lessons = [
        replace(
            each,
            lesson_id=name_lesson(fork.journal, each.market_key, each.role, each.occasion),
            journal=fork.journal,
            run_id=fork.run_id,
        )
        for each in lessons_of(parent, world_id, now)
    ]
    rows = _until(parent, now, ticks)
    # The digest of a tick in mid-run is not stored, so one that was not given is only a name.
    named = (
        parent.digest if ticks == parent.ticks else DIGEST_KIND + fingerprint(parent.digest, ticks)
    )
    later = [row.old for row in reader.rows(tables.UpgradeRow, parent) if row.tick >= ticks]
    made_by = later[0] if later else label(parent.version, parent.code_hash)
    with database().begin() as connection:
        connection.execute(delete(tables.BlockRow).filter_by(run=fork.number))
        for table in rows:
            connection.execute(delete(table).filter_by(run=fork.number))
        for table, found in rows.items():
            for batch in journals.batches(found):
                write_rows(connection, table, fork, batch)
        journals.append(connection, lessons)
        at_fork = RunRow.model_validate(fork.model_dump() | {"ticks": ticks, "clock": now})
        note_upgrade(connection, at_fork, made_by, label(fork.version, fork.code_hash))
        connection.execute(
            update(RunRow)
            .filter_by(number=fork.number)
            .values(
                ticks=ticks,
                clock=now,
                digest=digest or named,
                lessons=len(lessons),
                failed_decisions=len(rows[tables.FailureRow]),
                posts_read=sum(row["actions"]["reads"] for row in rows[tables.ActivityRow]),
            )
        )


def _until(run: RunRow, now: Time, ticks: int) -> dict[type[SQLModel], list[dict[str, Any]]]:
    def rows(table: type[SQLModel], keep: Callable[[Any], bool]) -> list[dict[str, Any]]:
        return [row._asdict() for row in reader.rows(table, run, *names_of(table)) if keep(row)]

    quotes = reader.quotes(run)
    listed = {quotes.ids[place] for place in set(quotes.market[quotes.time <= now].tolist())}
    decided = {row.decision_id for row in reader.rows(tables.DecisionRow, run) if row.time <= now}
    past: dict[type[SQLModel], list[dict[str, Any]]] = {
        **{table: rows(table, lambda row: row.known_at <= now) for table in KNOWN_AT},
        **{table: rows(table, lambda row: row.time <= now) for table in TIMED},
        **{table: rows(table, lambda row: row.decision_id in decided) for table in BY_DECISION},
        tables.MarketRow: rows(tables.MarketRow, lambda row: row.market_id in listed),
        tables.FailureRow: rows(
            tables.FailureRow, lambda row: unpack_failure(row.deflated_json).brief.now <= now
        ),
        tables.UpgradeRow: rows(tables.UpgradeRow, lambda row: row.tick < ticks),
        tables.StateRow: rows(tables.StateRow, lambda row: ticks == run.ticks),
    }
    for row in past[tables.TranscriptRow] if run.world == "recorded" else ():
        row["deflated_json"] = plain(row["deflated_json"])  # it goes into a block
    return past


def _rounded(row: Any) -> list[Any]:
    return [round(value, 9) if isinstance(value, float) else value for value in row]
