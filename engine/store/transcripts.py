"""A whole decision as it is stored: compressed JSON."""

from collections.abc import Sequence

from isal import isal_zlib as zlib  # the same format, written three times as fast
from pydantic import TypeAdapter
from pydantic_core import from_json
from sqlalchemy import select
from sqlmodel import col

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.core.database import database
from swarmdesk.core.stored import revive
from swarmdesk.engine.store.tables import TranscriptRow
from swarmdesk.memory.journals import batches

_DECISION, _FAILURE = TypeAdapter(Decision), TypeAdapter(Failure)


def pack_decision(decision: Decision) -> bytes:
    return zlib.compress(_DECISION.dump_json(decision), level=1)


def unpack_decision(stored: bytes) -> Decision:
    return revive(Decision, from_json(zlib.decompress(stored)))


def pack_failure(failure: Failure) -> bytes:
    return zlib.compress(_FAILURE.dump_json(failure), level=1)


def unpack_failure(stored: bytes) -> Failure:
    return revive(Failure, from_json(zlib.decompress(stored)))


def read_decisions(run: int | None, ids: Sequence[int]) -> list[Decision]:
    """Those of them that the run of this number still holds, in order."""
    key = col(TranscriptRow.decision_id)
    query = select(col(TranscriptRow.deflated_json)).filter_by(run=run).order_by(key)
    with database().connect() as connection:
        return [
            unpack_decision(stored)
            for batch in batches(ids)
            for stored in connection.scalars(query.where(key.in_(batch)))
        ]
