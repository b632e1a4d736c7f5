"""How the service is doing, for a monitor."""

from typing import Literal

from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from sqlmodel import col

from swarmdesk.engine.schedules.registry import all_schedules
from swarmdesk.engine.schedules.slots import slot_rows
from swarmdesk.engine.schedules.tables import SlotRow


class Health(BaseModel, frozen=True):
    """The service's status, and the schedules that are failing."""

    status: Literal["ok", "failing", "no database"]
    schedules: int = 0
    failing: list[str] = []  # active schedules whose last slot failed


def service_health() -> Health:
    """What `/health` answers."""
    try:
        schedules = all_schedules()
        failing = [each.name for each in schedules if not each.paused and _failed_last(each.name)]
    except OperationalError:
        return Health(status="no database")
    return Health(status="failing" if failing else "ok", schedules=len(schedules), failing=failing)


def _failed_last(name: str) -> bool:
    ended = slot_rows(col(SlotRow.schedule) == name, col(SlotRow.ended_at).is_not(None), latest=1)
    return any(slot.status == "failed" for slot in ended)
