"""Do rumours pull prices away from the truth?"""

from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array
from validation.lab import Overrides, courses, start
from validation.page import Section, estimate, table

SCENARIOS = ("default", "rumour-mill")
NO_RUMOURS: Overrides = {"world.rumour_rate": 0, "interventions": []}


def errors(scenario: str, seed: int, length: int = 60) -> Array:
    """The mean distance from price to hidden truth: without rumours, and with them."""
    runs = (start(scenario, seed, {"run.ticks": length, **arm}) for arm in (NO_RUMOURS, {}))
    gaps = ([abs(np.subtract(each.price, each.chance)) for each in courses(run)] for run in runs)
    return np.array([np.concatenate(each).mean() for each in gaps])


def measure(seeds: int) -> Array:
    return np.array([[errors(scenario, seed) for seed in range(seeds)] for scenario in SCENARIOS])


def describe(results: Array, docs: Path) -> Section:
    points = 100 * results
    added = [estimate(arm[:, 1] - arm[:, 0]) for arm in points]
    rows = [
        [f"`{name}`", *(f"{mean:.1f}" for mean in arm.mean(axis=0)), harm.shown("+.2f")]
        for name, arm, harm in zip(SCENARIOS, points, added, strict=True)
    ]
    text = f"""\
Each scenario runs for 60 ticks as it is, and again without its rumours and interventions.

{table(["Points from price to truth", "Without", "With", "Added by rumours"], rows)}"""
    claims = {
        "They mislead prices in `rumour-mill`, more than in `default`": added[1].low
        > max(0, added[0].high)
    }
    return Section("Rumours", claims, text)
