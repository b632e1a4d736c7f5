"""Stored experiments and trials."""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import ColumnElement, delete, insert, update
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, select

from swarmdesk.core import locks
from swarmdesk.core.database import database
from swarmdesk.core.errors import InputError
from swarmdesk.core.stored import revive
from swarmdesk.core.times import iso
from swarmdesk.engine.config.recipe import provenance_of
from swarmdesk.engine.experiments.plan import Plan
from swarmdesk.engine.experiments.results import Experiment
from swarmdesk.engine.experiments.tables import ExperimentRow, TrialRow
from swarmdesk.engine.experiments.trials import Trial


def list_experiments() -> list[Experiment]:
    """Every experiment, newest first, with those that are unfinished."""
    return [view(row) for row in _rows()]


def get_experiment(experiment: str = "last") -> Experiment:
    """An experiment, by id, by a unique prefix of one, or as `last`."""
    return view(find(experiment))


def find(name: str) -> ExperimentRow:
    starts = col(ExperimentRow.experiment_id).startswith(name, autoescape=True)
    found = _rows(limit=1) if name == "last" else _rows(starts, limit=5)
    if not found and name == "last":
        raise InputError("There are no experiments yet. Start one with `swarmdesk experiment`.")
    if not found or not name:
        raise InputError(f"No experiment starts with {name!r}. See `swarmdesk experiments list`.")
    if len(found) > 1:
        raise InputError(f"{name!r} could be {' or '.join(row.experiment_id for row in found)}.")
    return found[0]


def view(row: ExperimentRow) -> Experiment:
    status = "done" if row.done else "running" if locks.is_held(lock_of(row)) else "interrupted"
    recipe = row.plan["arms"][0]["recipe"]
    provenance = provenance_of(recipe["world"], recipe["source"], recipe)
    latest = {"status": status, "runs_done": row.runs_done, "provenance": provenance}
    return revive(Experiment, row.result | latest)


def lock_of(row: ExperimentRow) -> str:
    return f"experiment-{row.experiment_id}"


def unfinished(plan: Plan) -> ExperimentRow | None:
    same = col(ExperimentRow.design) == plan.design()
    return next(iter(_rows(same, ~col(ExperimentRow.done), limit=1)), None)


def create(plan: Plan) -> ExperimentRow:
    now, recipe = int(time.time()), plan.arms[0].recipe
    begun = Experiment(
        experiment_id=secrets.token_hex(6),
        status="running",
        started_at=iso(now),
        world=recipe.world,
        source=recipe.source,
        seeds=plan.seeds,
        metrics=plan.metrics,
        unit="seed" if plan.simulated else "event",
        runs_done=0,
        runs_planned=len(plan.arms) * len(plan.seeds),
        arm_names=[arm.name for arm in plan.arms],
    )
    row = ExperimentRow(
        experiment_id=begun.experiment_id,
        design=plan.design(),
        started_at=now,
        plan=plan.model_dump(mode="json"),
        result=begun.model_dump(mode="json"),
    )
    with database().begin() as connection:
        connection.execute(insert(ExperimentRow).values(row.model_dump(exclude={"number"})))
    return row


def change(row: ExperimentRow, /, **values: object) -> None:
    same = col(ExperimentRow.experiment_id) == row.experiment_id
    with database().begin() as connection:
        connection.execute(update(ExperimentRow).where(same).values(values))
    row.sqlmodel_update(values)


def load_trials(keys: Iterable[str]) -> dict[str, Trial]:
    with Session(database()) as session:
        rows = (session.get(TrialRow, key) for key in keys)
        return {row.key: revive(Trial, row.trial) for row in rows if row}


def save_trial(key: str, trial: Trial) -> None:
    # Another experiment may have played the same trial meanwhile.
    with suppress(IntegrityError), database().begin() as connection:
        connection.execute(insert(TrialRow).values(key=key, trial=trial.model_dump(mode="json")))


def forget_trials(keys: Iterable[str]) -> None:
    with database().begin() as connection:
        for key in keys:
            connection.execute(delete(TrialRow).where(col(TrialRow.key) == key))


def _rows(*conditions: ColumnElement[bool], limit: int | None = None) -> list[ExperimentRow]:
    query = select(ExperimentRow).where(*conditions).order_by(col(ExperimentRow.number).desc())
    with Session(database()) as session:
        return list(session.exec(query.limit(limit)))
