"""What each side reports. The standard library only: both environments import it."""

import json
import resource
import sys
from dataclasses import asdict, dataclass

FEED = 20  # posts that an agent reads in a round


@dataclass(frozen=True)
class Measurement:
    system: str
    versions: str
    threads: int
    agents: int
    rounds: int
    agent_rounds: int
    posts_read: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    @property
    def rate(self) -> float:
        """Agent-rounds a second. A short feed counts in proportion, and a long one as one."""
        return min(self.agent_rounds, self.posts_read / FEED) / self.seconds


def emit(results: list[Measurement]) -> None:
    print(json.dumps([asdict(result) for result in results]))


def peak_bytes() -> int:
    """The most memory that this process has held. macOS counts in bytes, and Linux in KiB."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
