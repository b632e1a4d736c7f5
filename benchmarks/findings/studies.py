"""The comparisons on the findings page. Each is one experiment, against its first arm."""

from dataclasses import dataclass
from typing import Literal, get_args

from swarmdesk.agents.desk.debate_settings import Topology
from swarmdesk.agents.desk.protocols import PROTOCOLS

World = Literal["simulated", "planted", "real"]


@dataclass(frozen=True)
class Study:
    title: str
    about: str
    arms: dict[str, dict[str, object]]
    worlds: tuple[World, ...]


def _values(key: str, *values: str) -> dict[str, dict[str, object]]:
    return {value: {key: value} for value in values}


def _protocols() -> dict[str, dict[str, object]]:
    others = (name for name in PROTOCOLS if name not in ("vote", "debate"))
    debates: dict[str, dict[str, object]] = {
        f"debate, {topology}": {"debate.protocol": "debate", "debate.topology": topology}
        for topology in get_args(Topology)
    }
    return _values("debate.protocol", "vote", *others) | debates


SITES = ["twitter", "reddit", "polymarket"]
STUDIES = (
    Study(
        "Memory",
        "`memory.mode`. `shuffled` deals outcomes to the wrong situations, as a control.",
        _values("memory.mode", "off", "on", "shuffled"),
        ("simulated", "planted", "real"),
    ),
    Study(
        "Similarity",
        "`memory.similarity`: what makes an earlier market count as like this one.",
        _values("memory.similarity", "both", "text", "numbers"),
        ("simulated", "planted", "real"),
    ),
    Study(
        "Protocols and topologies",
        "`debate.protocol`, and `debate.topology` for `debate`, with rule-based seats. In `vote` "
        "nobody hears anybody.",
        _protocols(),
        ("simulated",),
    ),
    Study(
        "Platforms",
        "`feeds.platforms`. It changes what the crowd reads as well as the desk, and so the prices "
        "that the desk is scored against.",
        {"all three": {"feeds.platforms": SITES}}
        | {f"{site} alone": {"feeds.platforms": [site]} for site in SITES},
        ("simulated",),
    ),
    Study(
        "The synthetic crowd",
        "On recorded prices the crowd only posts its reactions. `crowd.activity = 0` silences it.",
        {"without": {"crowd.activity": 0}, "with": {}},
        ("real",),
    ),
)
