"""A whole decision as it is stored: JSON, compressed alone or with the rest of its block."""

from collections.abc import Iterator, Sequence

from isal import isal_zlib as zlib  # the same format, written three times as fast
from msgspec.json import Encoder
from pydantic_core import from_json
from sqlalchemy import select
from sqlmodel import col

from swarmdesk.agents.desk.debate.decision import Decision, Failure
from swarmdesk.core.database import reading
from swarmdesk.core.stored import as_builtin, revive
from swarmdesk.engine.store import blocks
from swarmdesk.engine.store.tables import RunRow, TranscriptRow
from swarmdesk.memory.journals import batches

_as_json = Encoder(enc_hook=as_builtin).encode


def pack_decision(decision: Decision, alone: bool = True) -> bytes:
    written = _as_json(decision)
    return zlib.compress(written, level=1) if alone else written


def unpack_decision(stored: bytes) -> Decision:
    return revive(Decision, from_json(plain(stored)))


def plain(stored: bytes) -> bytes:
    """One from a block is plain already."""
    return stored if stored.startswith(b"{") else zlib.decompress(stored)


def pack_failure(failure: Failure) -> bytes:
    return zlib.compress(_as_json(failure), level=1)


def unpack_failure(stored: bytes) -> Failure:
    return revive(Failure, from_json(zlib.decompress(stored)))


def read_decisions(run: RunRow, ids: Sequence[int] | None = None) -> Iterator[Decision]:
    """Those of them, or of all, that the run still holds, in order."""
    key, wanted = col(TranscriptRow.decision_id), None if ids is None else set(ids)
    query = select(col(TranscriptRow.deflated_json)).filter_by(run=run.number).order_by(key)
    parts = (
        [query] if ids is None else [query.where(key.in_(each)) for each in batches(sorted(ids))]
    )
    with reading() as connection:
        for part in parts:
            yield from map(unpack_decision, connection.scalars(part).all())
        for number, stored in blocks.read(connection, TranscriptRow, run, (), {}, ids):
            if wanted is None or number in wanted:
                yield unpack_decision(stored)
