"""Open pages ask again every few seconds. The costly ones are answered 304 until they change."""

import secrets

from fastapi import HTTPException, Request, Response
from sqlalchemy import func, select
from sqlmodel import col

from swarmdesk.core.database import reading
from swarmdesk.core.streams import fingerprint
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.strategies import used_by
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.memory.tables import JournalRow
from swarmdesk.report.views.listing import schedules_of

_SERVICE = secrets.token_hex()  # another may run other code


def unless_runs_changed(request: Request, response: Response) -> None:
    """For a page about the runs that its address names."""
    names = (request.path_params.get(each) for each in ("run", "other"))
    runs = [reader.find_run(name) for name in names if name]
    runs += filter(None, [reader.run_by_id(run.parent) for run in runs if run.parent])
    lengths = select(col(JournalRow.length)).where(
        col(JournalRow.name).in_([run.journal for run in runs])
    )
    with reading() as connection:
        journals = sorted(connection.scalars(lengths))
    states = [(run.model_dump(exclude={"summary"}), used_by(run).changed) for run in runs]
    _answer(request, response, states, journals, schedules_of([run.run_id for run in runs]))


def unless_lessons_changed(request: Request, response: Response) -> None:
    """A lesson links to its run, which may be pruned or deleted."""
    runs = select(col(RunRow.pruned), func.count(), func.max(RunRow.number)).group_by("pruned")
    with reading() as connection:
        written = connection.scalar(select(func.sum(JournalRow.length)))
        _answer(request, response, written, sorted(map(tuple, connection.execute(runs))))


def _answer(request: Request, response: Response, *state: object) -> None:
    response.headers["ETag"] = tag = f'W/"{fingerprint(_SERVICE, repr(state))}"'
    if request.headers.get("if-none-match") == tag:
        raise HTTPException(304, headers={"ETag": tag})
