"""Do closed communities drift apart, and bridged ones together?"""

from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.engine.state import Run
from validation.lab import Overrides, beliefs, start, still_world, ticks
from validation.page import Section, band, estimate, image, plot, table

ARMS: dict[str, Overrides] = {
    "Closed, as in the scenario": {},
    "Bridged: `feeds.homophily=0.3`": {"feeds.homophily": 0.3},
    "Closed, with `crowd.outspoken=0`": {"crowd.outspoken": 0},
}


def gaps(seed: int, overrides: Overrides, length: int = 30) -> Array:
    """After each tick, the distance between the two camps' mean beliefs, over four markets."""
    run = start("echo-chambers", seed, still_world(4, length) | dict(overrides))
    return np.array([np.mean([_gap(run, each) for each in run.venue.markets]) for _ in ticks(run)])


def _gap(run: Run, market_id: str) -> float:
    agents, belief = beliefs(run, market_id)
    second = run.crowd.platforms.accounts["community"][agents] == 1
    return abs(float(belief[second].mean() - belief[~second].mean()))


def measure(seeds: int) -> Array:
    return np.array([[gaps(seed, arm) for seed in range(seeds)] for arm in ARMS.values()])


def describe(results: Array, docs: Path) -> Section:
    points = 100 * results
    changes = [estimate(arm[:, -1] - arm[:, 0]) for arm in points]
    with plot(docs, "echo-chambers") as (axes,):
        for name, arm in zip(("closed", "bridged", "closed, all post"), points, strict=True):
            band(axes, arm, name)
        axes.set(xlabel="Tick", ylabel="Gap between camps (points)", ylim=(0, None))
    rows = [
        [name, f"{arm[:, 0].mean():.1f}", f"{arm[:, -1].mean():.1f}", change.shown("+.1f")]
        for name, arm, change in zip(ARMS, points, changes, strict=True)
    ]
    text = f"""\
The two camps of `echo-chambers` start apart, and get no news for {points.shape[2]} ticks. The
belief rule only ever moves a reader toward a post, so a camp can drift outward only if its posts
are more extreme than its members. They are when those who agree with the price keep quiet
(`crowd.outspoken`); the third row switches that off.

{table(["Gap between the camps' mean beliefs, in points", "First", "Last", "Change"], rows)}

{image("echo-chambers", "The gap between the camps over time")}"""
    claims = {
        "Closed camps polarise": changes[0].low > 0,
        "Bridged camps moderate": changes[1].high < 0,
    }
    return Section("Echo chambers", claims, text)
