"""The diagnosis of a stored run, and of one of its decisions."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from statistics import fmean
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import select
from sqlmodel import col

from swarmdesk.agents.trading.loading import DESK_NAME, title
from swarmdesk.core.database import reading
from swarmdesk.core.errors import InputError
from swarmdesk.engine.analysis.diagnosis.cases import case_of
from swarmdesk.engine.analysis.diagnosis.checks import CHECKPOINTS
from swarmdesk.engine.analysis.diagnosis.grades import Grade, grade, grade_all
from swarmdesk.engine.analysis.diagnosis.outcomes import Chances, Outcomes, hidden_chances
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.reader import recipe_of
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.engine.store.transcripts import read_decisions
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.engine.worlds.simulated import SimulatedWorld
from swarmdesk.memory.journals import KEPT
from swarmdesk.memory.tables import LessonRow

EXAMPLES = 3

log = logging.getLogger("swarmdesk")


class StepCount(BaseModel, frozen=True):
    name: str
    label: str
    needs: str | None  # the step that unlocks it
    passed: int
    failed: int
    locked: int
    skipped: int
    met: int  # where its own check holds, locked or not
    examples: list[int]  # the decisions with the largest stakes among those that failed here


class ActionCount(BaseModel, frozen=True):
    decisions: int
    completeness: float


class Diagnosis(BaseModel, frozen=True):
    """A run's grades by step, and its weakest step."""

    run_id: str
    world: str
    truth: Literal["hidden", "outcome"]  # what the decisions were held against
    decisions: int  # those after the warm-up
    graded: int  # those whose truth is known
    complete: int  # those that passed every step that applies
    completeness: float | None
    completeness_per_action: float | None
    by_action: dict[str, ActionCount]
    longest_unfinished_path: list[str]
    mean_unfinished_path: float | None
    steps: list[StepCount]
    weakest_step: str | None  # where the most decisions fail
    advice: str | None  # the settings that bear on it


def diagnose(run: str = "last") -> Diagnosis:
    """Grade every decision of a run, and find the step at which its desk most often fails."""
    row = _of_the_desk(run)
    known = read_outcomes(row)
    return summarise_grades(row, known, grade_all(known))


def diagnose_decision(run: str, decision_id: int) -> Grade:
    """Grade one decision."""
    row = _of_the_desk(run)
    known = read_outcomes(row)
    case = next((case for case in known.cases if case.decision_id == decision_id), None)
    if case is None:
        raise InputError(f"Run {row.run_id} has no decision {decision_id} after its warm-up.")
    if (truth := known.truth(case)) is None:
        raise InputError(
            f"Decision {decision_id} cannot be graded: its market {case.market_id} has no outcome."
        )
    return grade(case, truth, known)


def _of_the_desk(run: str) -> RunRow:
    row = reader.find_run(run)
    if (name := recipe_of(row).settings.strategy.name) != DESK_NAME:
        raise InputError(
            f"`diagnose` grades the desk's own trading, and run {row.run_id} is of the strategy "
            f"{title(name)}. `swarmdesk runs show {row.run_id}` says what held it back."
        )
    return row


def read_outcomes(row: RunRow, ids: Sequence[int] | None = None) -> Outcomes:
    """Of these decisions, or of all."""
    reader.check_whole(row)
    history = History(row)
    cases = [case_of(decision) for decision in read_decisions(row, ids) if not decision.warm_up]
    taught = select(col(LessonRow.lesson_id), col(LessonRow.market_id)).filter_by(run_id=row.run_id)
    with reading() as connection:
        markets = {
            each.lesson_id: each.market_id for each in connection.execute(taught.where(KEPT))
        }
    return Outcomes(cases, history.fills, history.resolutions, markets, _chances(history))


def summarise_grades(row: RunRow, known: Outcomes, grades: Iterable[Grade]) -> Diagnosis:
    counts: Counter[tuple[str, str]] = Counter()
    by_action, failures = defaultdict(list), defaultdict(list)
    longest: list[str] = []
    actions = unfinished = 0
    for each in grades:
        counts.update((step.name, step.state) for step in each.steps)
        counts.update((step.name, "met") for step in each.steps if step.met)
        by_action[each.action].append(each.completeness)
        actions += each.actions
        if path := each.longest_unfinished_path:
            failures[path[0]].append((each.stake, each.decision_id))
            longest, unfinished = max(longest, path, key=len), unfinished + len(path)
    shares = [share for found in by_action.values() for share in found]
    weakest = max(CHECKPOINTS, key=lambda step: len(failures[step.name])) if longest else None
    return Diagnosis(
        run_id=row.run_id,
        world=row.world,
        truth="outcome" if known.chances is None else "hidden",
        decisions=len(known.cases),
        graded=len(shares),
        complete=shares.count(1),
        completeness=fmean(shares) if shares else None,
        completeness_per_action=sum(shares) / actions if shares else None,
        by_action={
            action: ActionCount(decisions=len(found), completeness=fmean(found))
            for action, found in sorted(by_action.items())
        },
        longest_unfinished_path=longest,
        mean_unfinished_path=unfinished / len(shares) if shares else None,
        steps=[
            StepCount(
                name=step.name,
                label=step.label,
                needs=CHECKPOINTS[place - 1].name if place else None,
                examples=[number for _, number in nlargest(EXAMPLES, failures[step.name])],
                **{kind: counts[step.name, kind] for kind in _COUNTED},
            )
            for place, step in enumerate(CHECKPOINTS)
        ],
        weakest_step=weakest.name if weakest else None,
        advice=weakest.advice if weakest else None,
    )


_COUNTED = ("passed", "failed", "locked", "skipped", "met")


def _chances(history: History) -> Chances | None:
    world = build_world(recipe_of(history.run)) if history.simulated else None
    if not isinstance(world, SimulatedWorld):
        return None
    chances, endings = hidden_chances(world)
    for market_id, end in history.resolutions.items():
        drawn = endings.get(market_id)
        if drawn is None or (drawn.known_at, drawn.payout) != (end.known_at, end.payout):
            log.warning(
                "This version draws another world from the seed of run %s, so its decisions are "
                "held against their outcomes.",
                history.run.run_id,
            )
            return None
    return chances
