"""Writes a run: whole ticks, in bulk, in one transaction."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, update
from sqlmodel import SQLModel, col

from swarmdesk.agents.desk.debate.decision import Decision
from swarmdesk.core.bulk import insert_records
from swarmdesk.core.database import database
from swarmdesk.engine.record import TickRecord
from swarmdesk.engine.state import Run
from swarmdesk.engine.store import tables
from swarmdesk.engine.store.liquidity import pack_offers
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import pack_decision, pack_failure
from swarmdesk.engine.store.versions import label
from swarmdesk.memory import journals

_TOTALS = ("lessons", "failed_turns", "failed_decisions", "agent_rounds", "posts_read")
# Built once, since building it takes longer than running it. It also sets any column it is given.
_ADVANCE = (
    update(RunRow)
    .where(col(RunRow.number) == bindparam("run"))
    .values({name: getattr(RunRow, name) + bindparam(f"more_{name}") for name in _TOTALS})
)


class Played(NamedTuple):
    """A tick that waits to be committed, with all that it needs of the run's state."""

    record: TickRecord
    offers: list[dict[str, Any]]
    progress: dict[str, Any]


def create_run(run: Run, row: RunRow) -> int:
    """Returns the number under which the run's rows are filed."""
    with database().begin() as connection:
        journals.open_journal(connection, row.journal, run.world.kind)
        values = row.model_dump(exclude={"number"}) | {"planned_ticks": len(run.world.clock)}
        created = connection.execute(insert(RunRow).values(values).returning(col(RunRow.number)))
        return int(created.scalar_one() or 0)


def played(run: Run, record: TickRecord, seconds: float) -> Played:
    """`seconds` is the time that all ticks have taken so far."""
    offered = record.decisions if run.world.kind == "simulated" else []
    return Played(
        record,
        [_offers(run, record, decision) for decision in offered],
        {"ticks": run.ticks, "clock": record.time, "digest": run.digest, "seconds": seconds},
    )


def commit_ticks(stored: RunRow, waiting: list[Played]) -> None:
    """Empties the list first, so that no tick is written twice after an interruption."""
    ticks, waiting[:] = waiting[:], []
    if not ticks:
        return
    rows: defaultdict[type[SQLModel], list[Any]] = defaultdict(list)
    totals: Counter[str] = Counter()
    for tick in ticks:
        totals.update(_counts(tick.record))
        for table, records in _rows(tick).items():
            rows[table] += records
    with database().begin() as connection:
        for table, records in rows.items():
            insert_records(connection, table, records, run=stored.number)
        journals.append(connection, [lesson for tick in ticks for lesson in tick.record.lessons])
        connection.execute(_ADVANCE, {"run": stored.number, **ticks[-1].progress, **totals})


def reopen_run(row: RunRow, planned_ticks: int, columns: Mapping[str, Any]) -> RunRow:
    values = dict(columns, status="running", error="", summary=None, planned_ticks=planned_ticks)
    with database().begin() as connection:
        note_upgrade(connection, row, row, columns)
        connection.execute(update(RunRow).where(col(RunRow.number) == row.number).values(values))
    return row.sqlmodel_update(values)


def note_upgrade(connection: Connection, row: RunRow, old: RunRow, new: Mapping[str, Any]) -> None:
    """If the ticks that `row` has were made by other code than its next will be."""
    before, after = label(old.version, old.code_hash), label(new["version"], new["code_hash"])
    if row.ticks and before != after:
        upgrade = {"tick": row.ticks, "time": row.clock, "old": before, "new": after}
        insert_records(connection, tables.UpgradeRow, [upgrade], run=row.number)


def update_run(row: RunRow, /, **values: object) -> None:
    with database().begin() as connection:
        connection.execute(update(RunRow).where(col(RunRow.number) == row.number).values(values))


def _counts(record: TickRecord) -> dict[str, int]:
    return {
        "more_lessons": len(record.lessons),
        "more_failed_turns": record.failed_turns,
        "more_failed_decisions": len(record.failures),
        "more_agent_rounds": record.agent_rounds,
        "more_posts_read": record.actions["reads"],
    }


def _rows(tick: Played) -> dict[type[SQLModel], list[Any]]:
    record, activity = tick.record, ("time", "actions", "trending", "readings", "influence")
    return {
        tables.MarketRow: record.listed,
        tables.ResolutionRow: record.resolutions,
        tables.QuoteRow: record.quotes,
        tables.PostRow: record.posts,
        tables.SignalRow: record.signals,
        tables.BeliefRow: record.beliefs,
        tables.AgentRow: record.agents,
        tables.FillRow: record.fills,
        tables.EquityRow: [{"time": record.time, "cash": record.cash, "equity": record.equity}],
        tables.ActivityRow: [{name: getattr(record, name) for name in activity}],
        tables.DecisionRow: [_headline(record, decision) for decision in record.decisions],
        tables.TranscriptRow: [
            {"decision_id": decision.decision_id, "deflated_json": pack_decision(decision)}
            for decision in record.decisions
        ],
        tables.FailureRow: [
            {"decision_id": failure.decision_id, "deflated_json": pack_failure(failure)}
            for failure in record.failures
        ],
        tables.OffersRow: tick.offers,
    }


def _headline(record: TickRecord, decision: Decision) -> dict[str, Any]:
    return {
        "decision_id": decision.decision_id,
        "time": record.time,
        "market_id": decision.brief.market_id,
        "price": decision.brief.price,
        "probability": decision.verdict.probability,
        "action": decision.action,
        "stake": decision.stake,
        "warm_up": decision.warm_up,
    }


def _offers(run: Run, record: TickRecord, decision: Decision) -> dict[str, Any]:
    number = decision.decision_id
    taken = [fill for fill in record.fills if fill.decision_id == number and not fill.maker]
    offers = pack_offers(run.venue, decision.brief.market_id, taken)
    return {"decision_id": number, "offers_json": offers}
