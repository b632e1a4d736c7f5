"""A stopped run's diagnosis, with the grade of each decision."""

from functools import lru_cache
from typing import NamedTuple

from swarmdesk.engine.analysis.diagnosis.diagnose import Diagnosis, read_outcomes, summarise_grades
from swarmdesk.engine.analysis.diagnosis.grades import Grade, grade_all
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.tables import RunRow


class Graded(NamedTuple):
    diagnosis: Diagnosis
    grades: dict[int, Grade]
    left_out: int  # decisions that were too early


def graded(run: RunRow, latest: int | None) -> Graded | None:
    """A grade depends on later decisions alone, so the `latest` can be graded by themselves."""
    if run.pruned or run.status == "running":
        return None
    return _graded(run.run_id, run.digest, latest)


@lru_cache(maxsize=4)
def _graded(run_id: str, digest: str, latest: int | None) -> Graded | None:
    """It reads the debates, so it is kept until the run goes on and its digest changes."""
    history = History(reader.find_run(run_id))
    ids = [
        each.decision_id
        for each in history.decisions
        if history.simulated or each.market_id in history.resolutions
    ]
    chosen = ids[-latest:] if latest else ids
    known = read_outcomes(history.run, chosen)
    if not (grades := {grade.decision_id: grade for grade in grade_all(known)}):
        return None
    diagnosis = summarise_grades(history.run, known, grades.values())
    return Graded(diagnosis, grades, len(ids) - len(chosen))
