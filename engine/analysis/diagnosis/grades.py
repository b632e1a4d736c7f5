"""A decision's way through the checkpoints."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from swarmdesk.core.times import iso
from swarmdesk.engine.analysis.diagnosis.cases import Case
from swarmdesk.engine.analysis.diagnosis.checks import CHECKPOINTS
from swarmdesk.engine.analysis.diagnosis.outcomes import Outcomes
from swarmdesk.market.money import units

State = Literal["passed", "failed", "locked", "skipped"]


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    label: str
    state: State  # locked: an earlier step failed; skipped: it does not apply
    met: bool | None  # whether its own check holds, locked or not
    note: str


@dataclass(frozen=True, slots=True)
class Grade:
    """One decision, graded step by step against the truth."""

    decision_id: int
    time: str
    market_id: str
    action: str
    stake: float
    price: float
    probability: float
    truth: float
    steps: list[Step]
    completeness: float  # the share passed, of the steps that apply
    actions: int  # the turns spoken, and the ruling
    completeness_per_action: float
    longest_unfinished_path: list[str]  # from the step that failed to the last that applies


def grade_all(known: Outcomes) -> Iterator[Grade]:
    """Every decision whose truth is known."""
    for case in known.cases:
        if (truth := known.truth(case)) is not None:
            yield grade(case, truth, known)


def grade(case: Case, truth: float, known: Outcomes) -> Grade:
    steps, unfinished = [], list[str]()
    for checkpoint in CHECKPOINTS:
        met, note = checkpoint.check(case, truth, known)
        state: State = "skipped" if met is None else "passed"
        if met is not None and (unfinished or not met):
            state = "locked" if unfinished else "failed"
            unfinished.append(checkpoint.name)
        steps.append(Step(checkpoint.name, checkpoint.label, state, met, note))
    completeness = 1 - len(unfinished) / sum(step.met is not None for step in steps)
    return Grade(
        case.decision_id,
        iso(case.time),
        case.market_id,
        case.action,
        units(case.stake),
        case.price,
        case.probability,
        truth,
        steps,
        completeness,
        case.actions,
        completeness / case.actions,
        unfinished,
    )
