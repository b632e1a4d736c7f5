"""A resolved market as the model takes it: a few of its decisions, as rows of numbers."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmdesk.core.embeddings import Vectors
from swarmdesk.core.times import DAY, Time
from swarmdesk.memory.patterns import AUTHOR, PRICE

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
WINDOW, WINDOW_ROWS = 4_000, 60_000  # the model keeps the newest markets, and sampled decisions
LATEST_CALLS = 150
BY_WORDING = "event:wording:"  # starts the name of an event that was guessed
Stored = Mapping[str, Any]  # a lesson's `Numbers`, as JSON has them


class Filed(NamedTuple):
    """What a journal holds of a resolved market. Its numbers are parsed only once they count."""

    market_key: str
    lesson_id: str  # the research manager's
    journal: str
    run_id: str
    world_id: str
    event: str
    question: str
    known_at: Time
    counts_from: Time
    numbers: Sequence[str] = ()  # the manager's first, then any that bull and bear kept

    @property
    def occasion(self) -> tuple[str, str]:
        """Its event. A wording that recurs, such as a daily price target, is a new one each day."""
        day = f" on day {self.known_at // DAY}" if self.event.startswith(BY_WORDING) else ""
        return self.world_id, self.event + day


class Call(NamedTuple):
    """An author's first word on a market."""

    author: str
    row: int  # the first that knew of it
    wager: float
    log_odds: float  # of the price then
    weighs: bool = True


@dataclass(slots=True)
class Case:
    filed: Filed
    question: Vectors
    outcome: float
    log_odds: Floats  # of the price, by row
    offsets: Floats  # the log-odds before any weight is applied
    days_left: Floats  # infinite without a planned close
    cues: Sequence[str]
    inputs: Floats  # by cue, then by row
    category: str = ""
    calls: list[Call] = field(default_factory=list)
    weight: float = 1.0  # less where it partly repeats another market of its event


def case_of(filed: Filed, question: Vectors, numbers: Sequence[Stored]) -> Case | None:
    observations = [seen for each in numbers for seen in each["observations"]]
    samples = numbers[0].get("samples") or _samples_from(observations)
    if not (ids := samples["decision_ids"]):
        return None
    # A call with no decision came after them all, unless the lesson never said when calls came.
    unseen = len(ids) if numbers[0].get("samples") else 0
    log_odds = np.array(samples["log_odds"], float)
    return Case(
        filed._replace(numbers=()),
        question,
        numbers[0]["outcome"],
        log_odds,
        log_odds + samples["offsets"],
        np.array([np.inf if days is None else days for days in samples["days_left"]]),
        tuple(samples["inputs"]),
        np.array(list(samples["inputs"].values()), float).reshape(-1, len(ids)),
        samples["category"],
        [
            Call(seen["cue"][len(AUTHOR) :], _row_of(seen, ids, unseen), seen["push"], seen["base"])
            for seen in observations
            if seen["cue"].startswith(AUTHOR)
        ],
    )


def _samples_from(observations: Sequence[Stored]) -> Stored:
    """Lessons without samples kept each cue apart. It joins the next price that they saw."""
    prices = [seen for seen in observations if seen["cue"] == PRICE]
    ids = [seen.get("decision_id") or 0 for seen in prices]
    inputs: dict[str, list[float]] = {}
    for seen in observations:
        is_evidence = "/" in seen["cue"] and not seen["cue"].startswith(AUTHOR)
        if is_evidence and (row := _row_of(seen, ids, 0)) < len(ids):
            inputs.setdefault(seen["cue"], [0.0] * len(ids))[row] = seen["push"]
    return {
        "decision_ids": ids,
        "log_odds": [seen["base"] for seen in prices],
        "offsets": [0.0] * len(ids),
        "days_left": [seen.get("days_left") for seen in prices],
        "inputs": inputs,
        "category": "",
    }


def _row_of(seen: Stored, ids: Sequence[int], otherwise: int) -> int:
    return bisect_left(ids, number) if (number := seen.get("decision_id")) else otherwise


def retire_old_calls(cases: Sequence[Case]) -> None:
    """People change, so only an author's latest calls weigh."""
    later = Counter[tuple[str, str]]()
    for case in reversed(cases):
        for place, call in enumerate(case.calls):
            later[author := (case.filed.world_id, call.author)] += 1
            if later[author] > LATEST_CALLS and call.weighs:
                case.calls[place] = call._replace(weighs=False)
