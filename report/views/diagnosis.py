"""A stopped run's diagnosis, with the grade of each decision."""

from functools import lru_cache
from typing import NamedTuple

from swarmdesk.engine.analysis.diagnosis.diagnose import Diagnosis, read_outcomes, summarise_grades
from swarmdesk.engine.analysis.diagnosis.grades import Grade, grade_all
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.tables import RunRow


class Graded(NamedTuple):
    diagnosis: Diagnosis
    grades: dict[int, Grade]


def graded(run: RunRow) -> Graded | None:
    if run.pruned or run.status == "running":
        return None
    return _graded(run.run_id, run.digest)


@lru_cache(maxsize=4)
def _graded(run_id: str, digest: str) -> Graded | None:
    """It reads every debate, so it is kept until the run goes on and its digest changes."""
    run = reader.find_run(run_id)
    known = read_outcomes(run)
    grades = {grade.decision_id: grade for grade in grade_all(known)}
    return Graded(summarise_grades(run, known, grades.values()), grades) if grades else None
