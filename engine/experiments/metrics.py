"""What arms can be compared on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarmdesk.core.errors import InputError
from swarmdesk.engine.analysis.scoring import Floats
from swarmdesk.engine.experiments.tallies import Tally
from swarmdesk.engine.experiments.trials import Trial

DEFAULT_METRICS = ("skill", "pnl")


class Metric(NamedTuple):
    top: str  # a field of a tally
    bottom: str = ""
    less: str = ""  # taken from the top

    def parts(self, tallies: Floats) -> tuple[Floats, Floats | None]:
        """The numerator and any denominator. A tally's fields lie along the last axis."""
        columns = dict(zip(Tally._fields, np.moveaxis(tallies, -1, 0), strict=True))
        return columns[self.top] - columns.get(self.less, 0), columns.get(self.bottom)

    def of(self, totals: Floats) -> Floats:
        """NaN where there is nothing to divide by."""
        top, bottom = self.parts(totals)
        return top if bottom is None else top / np.where(bottom > 0, bottom, np.nan)


METRICS = {
    "skill": Metric("market_error", "market_error", less="error"),
    "pnl": Metric("pnl"),
    "brier": Metric("error", "scored"),
    "market_brier": Metric("market_error", "scored"),
    "trades": Metric("trades"),
    "fees": Metric("fees"),
    "completeness": Metric("completeness", "graded"),
    "price": Metric("price", "markets"),
}


def check_metrics(names: Sequence[str]) -> list[str]:
    for name in names:
        if name not in METRICS:
            raise InputError(f"No metric {name!r}: choose from {', '.join(METRICS)}.")
    return list(dict.fromkeys(names or DEFAULT_METRICS))


def totals_of(trial: Trial) -> Floats:
    return np.asarray(np.sum([Tally(), *trial.events.values()], axis=0), np.float64)


def values_of(totals: Floats) -> dict[str, float | None]:
    return {name: optional(metric.of(totals)) for name, metric in METRICS.items()}


def optional(value: Floats | float) -> float | None:
    return None if np.isnan(value) else float(value)
