"""How opinion and price moved in a what-if, as a range over its seeds."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from swarmdesk.core.times import iso
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.market.money import units

CAVEAT = (
    "This is a what-if, not a forecast. It has no hidden truth and no score: it shows how a "
    "simulated crowd takes this scenario's claims, and its range says nothing of what the scenario "
    "leaves out."
)


class Band(BaseModel, frozen=True):
    """Over the seeds: the lowest, the median and the highest."""

    low: float
    median: float
    high: float


class Moment(BaseModel, frozen=True):
    """The end of one tick."""

    time: str
    price: Band
    opinion: Band | None  # the crowd's mean probability of YES; None if no agent follows it


class Outlook(BaseModel, frozen=True):
    """A what-if's range of price and opinion over its seeds."""

    question: str
    caveat: str = CAVEAT
    opening_price: float
    seeds: list[int]
    run_ids: list[str]
    path: list[Moment]


def outlook_of(run: RunRow) -> Outlook | None:
    """None unless it is a what-if. A fork stands alone: its parent's seeds had other settings."""
    world = run.settings["world"]
    if run.world != "simulated" or world["question"] is None:
        return None
    others = map(reader.run_by_id, [] if run.parent else run.recipe["companions"])
    runs = sorted([run, *(row for row in others if row and not row.pruned)], key=lambda r: r.seed)
    prices = [_series(tables.QuoteRow, row, "known_at", "price") for row in runs]
    opinions = [_series(tables.BeliefRow, row, "time", "mean") for row in runs]
    path = [
        Moment(
            time=iso(time),
            price=_band([units(int(each[time])) for each in prices]),
            opinion=_band(held) if (held := [e[time] for e in opinions if time in e]) else None,
        )
        for time in prices[0]
        if all(time in each for each in prices)
    ]
    return Outlook(
        question=world["question"],
        opening_price=world["price"],
        seeds=[row.seed for row in runs],
        run_ids=[row.run_id for row in runs],
        path=path,
    )


def _series(
    table: type[tables.QuoteRow | tables.BeliefRow], run: RunRow, *columns: str
) -> dict[int, float]:
    return dict(map(tuple, reader.rows(table, run, *columns)))


def _band(values: Sequence[float]) -> Band:
    low, median, high = np.quantile(values, (0, 0.5, 1)).round(6).tolist()
    return Band(low=low, median=median, high=high)
