"""A whole decision as it is stored: compressed JSON."""

import zlib

from pydantic import TypeAdapter

from swarmdesk.agents.desk.decision import Decision

_DECISION = TypeAdapter(Decision)


def pack_decision(decision: Decision) -> bytes:
    return zlib.compress(_DECISION.dump_json(decision, exclude_defaults=True), level=1)


def unpack_decision(stored: bytes) -> Decision:
    return _DECISION.validate_json(zlib.decompress(stored))
