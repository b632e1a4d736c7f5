"""A whole decision as it is stored: compressed JSON."""

from isal import isal_zlib as zlib  # the same format, written three times as fast
from pydantic import TypeAdapter

from swarmdesk.agents.desk.debate.decision import Decision, Failure

_DECISION, _FAILURE = TypeAdapter(Decision), TypeAdapter(Failure)


def pack_decision(decision: Decision) -> bytes:
    return zlib.compress(_DECISION.dump_json(decision, exclude_defaults=True), level=1)


def unpack_decision(stored: bytes) -> Decision:
    return _DECISION.validate_json(zlib.decompress(stored))


def pack_failure(failure: Failure) -> bytes:
    return zlib.compress(_FAILURE.dump_json(failure, exclude_defaults=True), level=1)


def unpack_failure(stored: bytes) -> Failure:
    return _FAILURE.validate_json(zlib.decompress(stored))
