"""Writes a run: whole ticks, in bulk, in one transaction."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, insert, update
from sqlmodel import SQLModel, col

from swarmdesk.agents.trading.account import DESK
from swarmdesk.agents.trading.trader import Reasons
from swarmdesk.core.bulk import insert_records
from swarmdesk.core.database import database
from swarmdesk.core.stored import revive
from swarmdesk.core.times import Time
from swarmdesk.engine.record import TickRecord
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import blocks, prices, reader, strategies, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import pack_decision, pack_failure
from swarmdesk.engine.store.versions import label
from swarmdesk.engine.worlds.recorded import RecordedWorld
from swarmdesk.market.orders import Order
from swarmdesk.memory import journals

_TOTALS = ("lessons", "failed_turns", "failed_decisions", "agent_rounds", "posts_read")
# Built once, since building it takes longer than running it. It also sets any column it is given.
_ADVANCE = (
    update(RunRow)
    .where(col(RunRow.number) == bindparam("run"))
    .values({name: getattr(RunRow, name) + bindparam(f"more_{name}") for name in _TOTALS})
)


@dataclass(frozen=True)
class Trading:
    """What a strategy's decisions and fills leave out."""

    orders: list[Order]  # those that are waiting
    baskets: list[list[Order]]
    reasons: Reasons
    read_until: Time


class Played(NamedTuple):
    """A tick that waits to be committed, with all that it needs of the run's state."""

    record: TickRecord
    trading: Trading
    progress: dict[str, Any]


_TRADING = TypeAdapter(Trading)


def create_run(run: Run, row: RunRow) -> int:
    """Returns the number under which the run's rows are filed."""
    strategies.keep(run.strategy)
    with database().begin() as connection:
        journals.open_journal(connection, row.journal, run.world.kind)
        row.sqlmodel_update(_inputs(connection, run))
        values = row.model_dump(exclude={"number"})
        created = connection.execute(insert(RunRow).values(values).returning(col(RunRow.number)))
        return int(created.scalar_one() or 0)


def played(run: Run, record: TickRecord, seconds: float) -> Played:
    """`seconds` is the time that all ticks have taken so far."""
    trader, reasons = run.trader, Reasons(*map(dict, vars(run.trader.reasons).values()))
    return Played(
        record,
        Trading(run.venue.waiting(DESK), trader.baskets[:], reasons, run.broker.orders.read_until),
        {"ticks": run.ticks, "clock": record.time, "digest": run.digest, "seconds": seconds},
    )


def commit_ticks(stored: RunRow, waiting: list[Played], own_state: bytes) -> None:
    """Empties the list first, so that no tick is written twice after an interruption."""
    ticks, waiting[:] = waiting[:], []
    if not ticks:
        return
    records, last = [tick.record for tick in ticks], ticks[-1]
    state = {"trading": _TRADING.dump_python(last.trading, mode="json"), "own": own_state}
    with database().begin() as connection:
        for table, rows in _rows(stored, records).items():
            write_rows(connection, table, stored, rows)
        journals.append(connection, [lesson for record in records for lesson in record.lessons])
        connection.execute(delete(tables.StateRow).filter_by(run=stored.number))
        insert_records(connection, tables.StateRow, [state], run=stored.number)
        connection.execute(_ADVANCE, {"run": stored.number, **last.progress, **_counts(records)})


def write_rows(connection: Connection, table: type[SQLModel], run: RunRow, rows: list[Any]) -> None:
    if blocks.holds(run, table):
        blocks.write(connection, table, run, rows)
    else:
        insert_records(connection, table, rows, run=run.number)


def read_state(run: RunRow) -> tuple[Trading, bytes] | None:
    """Format 0001 kept none."""
    stored = reader.rows(tables.StateRow, run)
    return (revive(Trading, stored[0].trading), stored[0].own) if stored else None


def reopen_run(run: Run, row: RunRow, columns: Mapping[str, Any]) -> RunRow:
    strategies.keep(run.strategy)
    with database().begin() as connection:
        values: dict[str, Any] = dict(columns, status="running", error="", summary=None) | _inputs(
            connection, run
        )
        old, new = label(row.version, row.code_hash), label(values["version"], values["code_hash"])
        note_upgrade(connection, row, old, new)
        connection.execute(update(RunRow).where(col(RunRow.number) == row.number).values(values))
    return row.sqlmodel_update(values)


def note_upgrade(connection: Connection, row: RunRow, before: str, after: str) -> None:
    """If the ticks that `row` has were made by other code than its next will be."""
    if row.ticks and before != after:
        upgrade = {"tick": row.ticks, "time": row.clock, "old": before, "new": after}
        insert_records(connection, tables.UpgradeRow, [upgrade], run=row.number)


def update_run(row: RunRow, /, **values: object) -> None:
    with database().begin() as connection:
        connection.execute(update(RunRow).where(col(RunRow.number) == row.number).values(values))


def _inputs(connection: Connection, run: Run) -> dict[str, Any]:
    quotes = run.world.prices if isinstance(run.world, RecordedWorld) else None
    return {
        "planned_ticks": len(run.world.clock),
        "prices": "" if quotes is None else prices.keep(connection, quotes),
    }


def _counts(records: list[TickRecord]) -> dict[str, int]:
    return {
        "more_lessons": sum(len(record.lessons) for record in records),
        "more_failed_turns": sum(record.failed_turns for record in records),
        "more_failed_decisions": sum(len(record.failures) for record in records),
        "more_agent_rounds": sum(record.agent_rounds for record in records),
        "more_posts_read": sum(record.actions.get("reads", 0) for record in records),
    }


def _rows(run: RunRow, records: list[TickRecord]) -> dict[type[SQLModel], list[Any]]:
    def all_of(name: str) -> list[Any]:
        return list(chain.from_iterable(map(attrgetter(name), records)))

    activity = ("time", "actions", "trending", "readings", "influence")
    alone = not blocks.holds(run, tables.TranscriptRow)
    return {
        tables.MarketRow: all_of("listed"),
        tables.ResolutionRow: all_of("resolutions"),
        tables.QuoteRow: [] if run.prices else all_of("quotes"),
        tables.LiquidityRow: all_of("offers"),
        tables.PostRow: [post for each in records for post in (*each.asides, *each.posts)],
        tables.SignalRow: all_of("signals"),
        tables.BeliefRow: all_of("beliefs"),
        tables.AgentRow: all_of("agents"),
        tables.FillRow: all_of("fills"),
        tables.EquityRow: [{"time": r.time, "cash": r.cash, "equity": r.equity} for r in records],
        tables.ActivityRow: [
            {name: getattr(record, name) for name in activity}
            for record in records
            if record.actions
        ],
        tables.DecisionRow: [
            each._replace(order=asdict(each.order)) if each.order else each
            for each in all_of("calls")
        ],
        tables.TranscriptRow: [
            {"decision_id": each.decision_id, "deflated_json": pack_decision(each, alone)}
            for each in all_of("decisions")
        ],
        tables.FailureRow: [
            {"decision_id": each.decision_id, "deflated_json": pack_failure(each)}
            for each in all_of("failures")
        ],
    }
