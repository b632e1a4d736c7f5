"""Do the same agents end elsewhere when they read one platform instead of three?"""

from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array
from validation.lab import beliefs, start, ticks
from validation.page import Section, estimate, image, plot, table

PLATFORMS = ["twitter", "reddit", "polymarket"]
MARKETS, LENGTH = 6, 30
SETTINGS = {
    "run.ticks": LENGTH,
    "world": {"opening_markets": MARKETS, "listing_every": LENGTH, "shortest": 120, "longest": 120},
    "crowd.one_platform": 0,
    "crowd.trend_views": 0,  # so that the same agents follow the same markets throughout
}


def distances(seed: int) -> Array:
    """From where they end on all three: of each market's mean belief, and of each agent's. The
    first row is all three again with other luck, and the rest are each platform alone."""
    usual = _final_beliefs(seed, PLATFORMS)
    arms = [
        _final_beliefs(seed, PLATFORMS, reshuffled=True),
        *(_final_beliefs(seed, [each]) for each in PLATFORMS),
    ]
    changes = [[ours - theirs for ours, theirs in zip(arm, usual, strict=True)] for arm in arms]
    return np.array(
        [
            [np.mean([abs(each.mean()) for each in arm]), abs(np.concatenate(arm)).mean()]
            for arm in changes
        ]
    )


def _final_beliefs(seed: int, platforms: list[str], reshuffled: bool = False) -> list[Array]:
    run = start("default", seed, SETTINGS | {"feeds.platforms": platforms})
    for tick in ticks(run):
        if reshuffled and tick == 0:  # by now the agents and their first beliefs are drawn
            run.crowd.seed += 1_000_000
    return [beliefs(run, each)[1] for each in run.venue.markets]


def measure(seeds: int) -> Array:
    return np.array([distances(seed) for seed in range(seeds)])


def describe(results: Array, docs: Path) -> Section:
    crowd, agent = 100 * results.transpose(2, 1, 0)
    names = ["All three, other luck", *(f"{each.title()} alone" for each in PLATFORMS)]
    with plot(docs, "platforms") as (axes,):
        mean, low, _ = np.array([estimate(arm) for arm in crowd]).T
        axes.barh(names, mean, xerr=mean - low, color=["grey", "C0", "C0", "C0"])
        axes.invert_yaxis()
        axes.set(xlabel="Distance of the mean belief (points)")
    rows = [
        [name, estimate(ours).shown(), estimate(own).shown()]
        for name, ours, own in zip(names, crowd, agent, strict=True)
    ]
    claims = {
        f"On {name}, the crowd ends further off than luck would put it": estimate(
            arm - crowd[0]
        ).low
        > 0
        for name, arm in zip(names[1:], crowd[1:], strict=True)
    }
    claims["So does a single agent, on each"] = all(
        estimate(arm - agent[0]).low > 0 for arm in agent[1:]
    )
    text = f"""\
The same agents, with the same first beliefs and the same news, follow {MARKETS} markets of
`default` for {LENGTH} ticks. A scoop or a rumour appears on one platform only, and most prices on
Polymarket only. Any change at all reshuffles who reads what, so the first row shows what luck
alone does.

{table(["Points from their end on all three", "A market's mean belief", "One agent's"], rows)}

{image("platforms", "Distance from the beliefs of those who read three platforms")}"""
    return Section("One platform or three", claims, text)
