"""Writes a run: each tick in bulk, in one transaction."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, insert, update
from sqlmodel import SQLModel, col

from swarmdesk.agents.desk.decision import Decision
from swarmdesk.core.database import database
from swarmdesk.engine.record import TickRecord
from swarmdesk.engine.run import Run
from swarmdesk.engine.store import tables
from swarmdesk.engine.store.offers import pack_offers
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import pack_decision, pack_failure
from swarmdesk.memory import journals


def create_run(run: Run, row: RunRow) -> int:
    """Returns the number under which the run's rows are filed."""
    with database().begin() as connection:
        journals.open_journal(connection, row.journal, run.world.kind)
        values = row.model_dump(exclude={"number"}) | {"planned_ticks": len(run.world.clock)}
        created = connection.execute(insert(RunRow).values(values).returning(col(RunRow.number)))
        return int(created.scalar_one() or 0)


def commit_tick(stored: RunRow, run: Run, record: TickRecord, seconds: float) -> None:
    """`seconds` is the time that all ticks have taken so far."""
    plain: dict[type[SQLModel], Iterable[Any]] = {
        tables.MarketRow: record.listed,
        tables.ResolutionRow: record.resolutions,
        tables.QuoteRow: record.quotes,
        tables.PostRow: record.posts,
        tables.SignalRow: record.signals,
        tables.BeliefRow: record.beliefs,
        tables.AgentRow: record.agents,
        tables.FillRow: record.fills,
    }
    rows = {table: [_columns(item) for item in items] for table, items in plain.items()}
    rows[tables.EquityRow] = [{"time": record.time, "cash": record.cash, "equity": record.equity}]
    activity = {
        name: getattr(record, name)
        for name in ("time", "actions", "trending", "readings", "influence")
    }
    rows[tables.ActivityRow] = [activity]
    rows[tables.DecisionRow] = [
        {
            "decision_id": decision.decision_id,
            "time": record.time,
            "market_id": decision.brief.market_id,
            "price": decision.brief.price,
            "probability": decision.verdict.probability,
            "action": decision.action,
            "stake": decision.stake,
            "warm_up": decision.warm_up,
        }
        for decision in record.decisions
    ]
    rows[tables.TranscriptRow] = [
        {"decision_id": decision.decision_id, "deflated_json": pack_decision(decision)}
        for decision in record.decisions
    ]
    rows[tables.FailureRow] = [
        {"decision_id": failure.decision_id, "deflated_json": pack_failure(failure)}
        for failure in record.failures
    ]
    if run.world.kind == "simulated":
        rows[tables.OffersRow] = [_offers(run, record, decision) for decision in record.decisions]
    with database().begin() as connection:
        for table, values in rows.items():
            if values:
                connection.execute(insert(table), [row | {"run": stored.number} for row in values])
        journals.append(connection, record.lessons)
        _update(
            connection,
            stored,
            ticks=run.ticks,
            clock=record.time,
            digest=run.digest,
            seconds=seconds,
            lessons=RunRow.lessons + len(record.lessons),
            failed_turns=RunRow.failed_turns + record.failed_turns,
            failed_decisions=RunRow.failed_decisions + len(record.failures),
            agent_rounds=RunRow.agent_rounds + record.agent_rounds,
            posts_read=RunRow.posts_read + record.actions["reads"],
        )


def reopen_run(row: RunRow, planned_ticks: int, columns: Mapping[str, Any]) -> RunRow:
    values = dict(columns, status="running", error="", summary=None, planned_ticks=planned_ticks)
    update_run(row, **values)
    return row.sqlmodel_update(values)


def update_run(row: RunRow, /, **values: object) -> None:
    with database().begin() as connection:
        _update(connection, row, **values)


def _update(connection: Connection, row: RunRow, /, **values: object) -> None:
    connection.execute(update(RunRow).where(col(RunRow.number) == row.number).values(values))


def _offers(run: Run, record: TickRecord, decision: Decision) -> dict[str, Any]:
    number = decision.decision_id
    taken = [fill for fill in record.fills if fill.decision_id == number and not fill.maker]
    offers = pack_offers(run.venue, decision.brief.market_id, taken)
    return {"decision_id": number, "offers_json": offers}


def _columns(item: Any) -> dict[str, Any]:
    return {field.name: getattr(item, field.name) for field in fields(item)}
