"""Do early votes change how a false claim is received?"""

from pathlib import Path

import numpy as np

from swarmdesk.core.compiled import Array
from swarmdesk.engine.state import Run
from swarmdesk.feeds.layout import AGREEMENT, NOBODY, OBJECTION
from swarmdesk.feeds.posts import Mention, Post
from validation.lab import Overrides, beliefs, price, start, still_world, ticks
from validation.page import Section, band, estimate, image, plot, table

MARKETS, PLANTED_AT = 8, 4
VOTES = (-10, -1, 0, 1, 10)
ARMS = ((0.2, 0.5), (0.2, 0), (0.3, 0.5), (0.3, 0))  # the size of the lie, and the conformity


def reception(seed: int, lie: float, votes: int, overrides: Overrides) -> Array:
    """Of a claim on each market: the share of the crowd's votes that were down, the share of
    replies that objected, and the mean belief's move toward it."""
    settings = still_world(MARKETS, PLANTED_AT + 5) | {"feeds.platforms": ["reddit"]}
    run = start("default", seed, settings | {"crowd.comments": 0.1, **overrides})
    platforms, sides, before = run.crowd.platforms, {}, 0.0
    for tick in ticks(run):
        if tick == PLANTED_AT:
            sides = {each: 1 if price(run, each) < 0.5 else -1 for each in run.venue.markets}
            before = _lean(run, sides)
            platforms.circulate(
                [_claim(run, each, side * lie, votes) for each, side in sides.items()]
            )
    posts = platforms.posts
    claims = np.flatnonzero(
        (posts["reason"] == NOBODY) & (posts["author"] == platforms.named("liar"))
    )
    up = posts["up"][claims].sum() - MARKETS * max(votes, 0)
    down = posts["down"][claims].sum() - MARKETS * max(-votes, 0)
    replies = posts["form"][
        (posts["form"] >= AGREEMENT) & np.isin(posts["parent"], claims + platforms.retired)
    ]
    return np.array(
        [
            down / (up + down),
            np.mean(replies == OBJECTION),
            _lean(run, sides) - before,
        ]
    )


def _claim(run: Run, market_id: str, error: float, votes: int) -> Mention:
    odds = price(run, market_id) + error
    post = Post(
        run.crowd.platforms.now + 1, "reddit", "liar", market_id, likes=votes, origin="synthetic"
    )
    return Mention(post, market_id, 1.0, 2 * odds - 1, odds)


def _lean(run: Run, sides: dict[str, int]) -> float:
    return float(np.mean([side * beliefs(run, each)[1].mean() for each, side in sides.items()]))


def measure(seeds: int) -> Array:
    return np.array(
        [
            [
                [reception(seed, lie, votes, {"crowd.conformity": conformity}) for votes in VOTES]
                for seed in range(seeds)
            ]
            for lie, conformity in ARMS
        ]
    )


def describe(results: Array, docs: Path) -> Section:
    rows, claims, none = [], {}, VOTES.index(0)
    with plot(docs, "false-claims", 2) as (voted, believed):
        for (lie, conformity), arm in zip(ARMS, results, strict=True):
            name = f"{100 * lie:.0f} points off, conformity {conformity}"
            against, objections, belief = 100 * arm.transpose(2, 0, 1)
            down, up = (estimate(against[:, none + vote] - against[:, none]) for vote in (-1, 1))
            replies = estimate(objections[:, none - 1] - objections[:, none])
            bought = estimate(belief[:, -1] - belief[:, none])
            rows.append(
                [
                    name,
                    f"{against[:, none].mean():.0f}%",
                    *(each.shown("+.1f") for each in (down, replies, up)),
                    bought.shown("+.2f"),
                ]
            )
            style = {
                "color": "C0" if conformity else "C1",
                "linestyle": "-" if lie == ARMS[0][0] else "--",
            }
            band(voted, against, name.replace(", ", ",\n"), **style)
            band(believed, belief, name, **style)
            if lie == ARMS[0][0]:
                claims[f"A first downvote brings more disagreement, at conformity {conformity}"] = (
                    down.low > 0
                )
                claims[f"A first upvote brings less, at conformity {conformity}"] = up.high < 0
                claims[f"Ten bought upvotes make it more believed, at conformity {conformity}"] = (
                    bought.low > 0
                )
        for axes, title in ((voted, "Votes against (%)"), (believed, "Belief moved (points)")):
            axes.set(title=title, xlabel="First votes", xticks=range(len(VOTES)), xticklabels=VOTES)
    header = [
        "The claim",
        "Votes against, untouched",
        "After a downvote",
        "Objecting replies, after a downvote",
        "Votes against, after an upvote",
        "Belief, after ten upvotes",
    ]
    text = f"""\
A stranger posts a false probability on Reddit, in each of {MARKETS} markets that have no news,
with some votes already on it. `crowd.comments` is raised to 0.1, for enough replies to count. A
claim 20 points from the price is at the edge of `crowd.tolerance`, where readers are evenly split
and most easily swayed; the verdicts above are for that one. Changes are in percentage points,
from the untouched claim. OASIS reports more disagreement after a downvote, and no change after an
upvote.

{table(header, rows)}

{image("false-claims", "Disagreement and belief by first votes")}"""
    return Section("False claims", claims, text)
