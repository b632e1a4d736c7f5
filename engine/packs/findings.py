"""What `pack check` reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from swarmdesk.market.quotes import Quotes

Kind = Literal["look-ahead", "gap", "stale", "other"]
Series = dict[str, Quotes]  # by market, the prices from before it ended

EXAMPLES = 20


@dataclass(frozen=True)
class Finding:
    kind: Kind
    code: str
    count: int
    message: str
    examples: list[str]  # the worst first, where some are worse


def finding(kind: Kind, code: str, cases: Sequence[str], message: str) -> Finding:
    return Finding(kind, code, len(cases), message, list(cases[:EXAMPLES]))
