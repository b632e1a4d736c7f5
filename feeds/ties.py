"""What is publicly known of how named accounts stand to each other."""

from dataclasses import dataclass
from typing import Literal

TieKind = Literal["member", "ally", "opponent", "linked"]

PHRASES: dict[TieKind, str] = {
    "member": "belongs to",
    "ally": "sides with",
    "opponent": "opposes",
    "linked": "is named with",
}


@dataclass(frozen=True, slots=True)
class Tie:
    source: str
    kind: TieKind
    target: str
    passage: str = ""  # where a document says so

    def __str__(self) -> str:
        where = f" [{self.passage}]" if self.passage else ""
        return f"{self.source} {PHRASES[self.kind]} {self.target}{where}"
