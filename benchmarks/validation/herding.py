"""Does one early vote shift a comment's final score?"""

from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.core.streams import stream
from swarmdesk.feeds.layout import AGREEMENT, NOBODY, REDDIT
from validation.lab import Overrides, start, ticks
from validation.page import Section, band, estimate, image, plot, table

VOTES = (-1, 0, 1)
CONFORMITIES = (0.5, 0)
OASIS = (-0.3, 1.65, 3.65)  # read off the chart of its business comments, with 3,600 agents
MORE_SEEDS = 3  # a few runaway posts make these scores noisy


def final_scores(seed: int, overrides: Overrides) -> Array:
    """Mean scores on leaving the feeds: a row each for comments and posts, a column per vote."""
    run = start("default", seed, {"feeds.platforms": ["reddit"], "run.ticks": 40, **overrides})
    platforms, dealt = run.crowd.platforms, {}
    totals, counts = np.zeros((2, len(VOTES))), np.zeros((2, len(VOTES)))
    for tick in ticks(run):
        new = platforms.of_ticks(tick, tick)
        treated = np.flatnonzero((new["platform"] == REDDIT) & (new["reason"] != NOBODY))
        votes = stream(seed, "validation.votes", tick).choice(VOTES, len(treated))
        new["up"][treated] += votes > 0
        new["down"][treated] += votes < 0
        dealt[tick] = treated, votes
        if (oldest := tick - platforms.settings.lifetime) >= 0:
            treated, votes = dealt.pop(oldest)
            old = platforms.of_ticks(oldest, oldest)[treated]
            cells = (old["form"] < AGREEMENT).astype(int), votes + 1
            np.add.at(totals, cells, old["up"] - old["down"])
            np.add.at(counts, cells, 1)
    return totals / counts


def measure(seeds: int) -> Array:
    every = range(MORE_SEEDS * seeds)
    return np.array(
        [
            [final_scores(seed, {"crowd.conformity": each}) for seed in every]
            for each in CONFORMITIES
        ]
    )


def describe(scores: Array, docs: Path) -> Section:
    rows, claims = [], {}
    with plot(docs, "herding", 2) as panels:
        for kind, (name, axes) in enumerate(zip(("Comments", "Posts"), panels, strict=True)):
            for conformity, by_seed in zip(CONFORMITIES, scores[:, :, kind], strict=True):
                down, none, up = by_seed.T
                shifts = estimate(down - none + 1), estimate(up - none - 1)
                means = [f"{mean:.2f}" for mean in by_seed.mean(axis=0)]
                rows.append(
                    [
                        f"{name}, conformity {conformity}",
                        *means,
                        *(each.shown("+.2f") for each in shifts),
                    ]
                )
                band(axes, by_seed - none[:, None], f"conformity {conformity}", VOTES, marker="o")
                if not kind:
                    claims[
                        f"A downvote costs a comment further votes, at conformity {conformity}"
                    ] = shifts[0].high < 0
                    claims[f"An upvote wins it further votes, at conformity {conformity}"] = (
                        shifts[1].low > 0
                    )
            axes.plot(VOTES, VOTES, ":", color="grey", label="the vote alone")
            axes.set(title=name, xlabel="First vote", xticks=VOTES)
        panels[0].plot(VOTES, np.array(OASIS) - OASIS[1], "x--", color="black", label="OASIS")
        panels[0].set(ylabel="Shift in final score")
    rows.append(["OASIS's comments, as reported", "−0.3", "1.65", "3.65", "about −1", "about +1"])
    text = f"""\
In `default` on Reddit alone, every new comment and post gets a downvote, no vote or an upvote at
random, over {scores.shape[1]} seeds. The last two columns leave out that vote itself. At
`crowd.conformity=0` a score sways no voter, and works only through rank and social proof. The
[OASIS](https://github.com/camel-ai/oasis) figures are read off its chart for 3,600 language-model
agents.

{table(["Final score", "Down", "None", "Up", "Herding down", "Herding up"], rows)}

{image("herding", "Final scores by first vote")}"""
    return Section("Herding", claims, text)
