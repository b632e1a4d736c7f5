"""How opinion and price moved in a what-if, as a range over its seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from swarmdesk.core.times import Time, iso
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


class SeedPath(NamedTuple):
    run_id: str
    prices: dict[Time, float]
    opinions: dict[Time, float]


def is_what_if(run: RunRow) -> bool:
    return run.world == "simulated" and run.settings["world"]["question"] is not None


def companions(run: RunRow) -> list[str]:
    """The runs of its other seeds. A fork stands alone: its parent's had other settings."""
    return [] if run.parent else run.recipe["companions"]


def seed_paths(run: RunRow) -> dict[int, SeedPath]:
    """By seed, in order. Empty unless it is a what-if."""
    others = (row for row in map(reader.run_by_id, companions(run)) if row and not row.pruned)
    runs = sorted([run, *others], key=lambda row: row.seed) if is_what_if(run) else []
    return {row.seed: _path(row) for row in runs}


def outlook_of(run: RunRow) -> Outlook | None:
    if not (by_seed := seed_paths(run)):
        return None
    world, paths = run.settings["world"], [*by_seed.values()]
    moments = []
    for time in paths[0].prices:
        if all(time in each.prices for each in paths):
            held = [each.opinions[time] for each in paths if time in each.opinions]
            price = _band([each.prices[time] for each in paths])
            moments.append(
                Moment(time=iso(time), price=price, opinion=_band(held) if held else None)
            )
    return Outlook(
        question=world["question"],
        opening_price=world["price"],
        seeds=[*by_seed],
        run_ids=[each.run_id for each in paths],
        path=moments,
    )


def _path(run: RunRow) -> SeedPath:
    quotes = reader.rows(tables.QuoteRow, run, "known_at", "price")
    beliefs = reader.rows(tables.BeliefRow, run, "time", "mean")
    prices = {time: units(price) for time, price in quotes}
    return SeedPath(run.run_id, prices, dict(map(tuple, beliefs)))


def _band(values: Sequence[float]) -> Band:
    low, median, high = np.quantile(values, (0, 0.5, 1)).round(6).tolist()
    return Band(low=low, median=median, high=high)
