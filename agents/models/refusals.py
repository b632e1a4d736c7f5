"""What a server's error says: its cause, and how long to wait."""

import json
import re
from collections.abc import Mapping

SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3_600}
_NUMBER = r"\d{1,12}(?:\.\d+)?"
_SPAN = re.compile(rf"({_NUMBER}) ?(ms|mil|[smh])[a-z]*")
# As in "try again in 1m2.5s", "retry after 7 seconds", "retryDelay": "14s" and "retry_after": 3.
_WAIT = re.compile(
    rf"(?:try again|retry)[ _-]?(?:in|after|delay)(?:[_-]?(ms)|_?seconds)?[\\\":= ]*"
    rf"(?:((?:{_SPAN.pattern} ?)+)|(?P<bare>{_NUMBER}))"
)


def wait_asked(headers: Mapping[str, str], body: object) -> float | None:
    """In seconds. Servers give fractions, which HTTP does not allow, and some use no header."""
    said = f"retry-after: {headers.get('retry-after')} | {json.dumps(body, default=str)}"
    if not (found := _WAIT.search(said.lower())):
        return None
    if found["bare"]:
        return float(found["bare"]) * SECONDS[found[1] or "s"]
    return sum(float(number) * SECONDS[unit] for number, unit in _SPAN.findall(found[2]))


def cause_in(body: object) -> str:
    """From OpenAI's form, Gemini's list of it, OpenRouter's relay, or a validator's `detail`."""
    if isinstance(body, list):
        return "; ".join(map(cause_in, body))
    if not isinstance(body, dict):
        return "" if body is None else str(body)
    if "msg" in body:
        return f"{'.'.join(map(str, body.get('loc') or ()))}: {body['msg']}"
    names = ("error", "message", "detail", "metadata", "raw", "reasons")
    return ": ".join(cause_in(body[name]) for name in names if body.get(name)) or str(body)
