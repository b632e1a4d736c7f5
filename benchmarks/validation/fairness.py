"""Is there nothing to win where there should be nothing?"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from swarmdesk import engine
from swarmdesk.agents.trading import baselines
from swarmdesk.core.compiled import Array
from swarmdesk.engine.analysis.evaluation.baselines import Replay
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Forecast, scorable, score
from swarmdesk.engine.store.reader import find_run
from swarmdesk.engine.tick import tick
from swarmdesk.market.orders import Token
from validation.lab import start
from validation.page import Section, estimate, image, plot, table

SEEDS, BETTING_TICKS, EFFICIENT_TICKS = 50, 24, 60


def random_bets(seed: int, ticks: int = BETTING_TICKS) -> Array:
    """The random baseline's profit and costs: as its coins fell, and averaged over both sides."""
    with TemporaryDirectory() as home, patch.dict(os.environ, SWARMDESK_HOME=home):
        summary = engine.simulate(seed=seed, ticks=ticks, overrides={"memory.mode": "off"})
        history = History(find_run(summary.run_id))
        expected = (_always("yes", history) + _always("no", history)) / 2
    assert summary.evaluation
    tossed = summary.evaluation.baselines["random"]
    return np.array([[tossed.pnl, tossed.costs], expected])


def _always(token: Token, history: History) -> Array:
    result = Replay(history).play((baselines.random, {"seed": 0, "always": token}), scored=False)
    return np.array([result.pnl, result.costs])


def efficient_skill(seed: int, ticks: int = EFFICIENT_TICKS) -> Array:
    """The desk's skill and its interval, then its squared error and the market's."""
    run = start("efficient", seed, {"run.ticks": ticks})
    records = [tick(run) for _ in range(ticks)]
    markets = [market for record in records for market in record.listed]
    endings = [ending for record in records for ending in record.resolutions]
    forecasts = [
        Forecast(each.brief.market_id, each.brief.price, each.verdict.probability)
        for record in records
        for each in record.decisions
    ]
    found = score(forecasts, scorable(markets, endings, False, records[-1].time))
    assert found.skill_interval
    return np.array([found.skill, *found.skill_interval, found.brier, found.market_brier])


def measure(seeds: int) -> tuple[Array, Array]:
    every = range(max(seeds, SEEDS))
    return np.array([random_bets(seed) for seed in every]), np.array(
        [efficient_skill(seed) for seed in every]
    )


def describe(data: tuple[Array, Array], docs: Path) -> Section:
    bets, skills = data
    skill, low, high, brier, market_brier = skills.T
    covered, pooled = (
        (low <= 0) & (high >= 0),
        estimate((market_brier - brier) / market_brier.mean()),
    )
    with plot(docs, "fairness") as (axes,):
        order = np.argsort(skill)
        colours = np.where(covered[order], "C0", "C3")
        axes.vlines(range(len(order)), 100 * low[order], 100 * high[order], colors=colours)
        axes.plot(100 * skill[order], "k.", markersize=3)
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set(
            title="The desk in efficient", xlabel="Seeds, in order of skill", ylabel="Skill (%)"
        )
    rows = [
        [name, *(estimate(each).shown(".2f") for each in (profit, costs, profit + costs))]
        for name, (profit, costs) in zip(
            ["As the coins fell", "Both sides of each coin, averaged"],
            bets.transpose(1, 2, 0),
            strict=True,
        )
    ]
    tossed, (profit, costs) = estimate(bets[:, 0].sum(axis=1)), bets[:, 1].mean(axis=0)
    text = f"""\
The random baseline bets on {len(bets)} runs of `default`, of {BETTING_TICKS} ticks each. Its luck
is far larger than its costs, so the second row takes the luck out.

{table(["Dollars a run", "Profit", "Costs", "Profit before costs"], rows)}

In {len(skills)} runs of `efficient`, of {EFFICIENT_TICKS} ticks each, the desk's own 95% interval
for its skill includes zero in {covered.sum()}, lies above zero in {(low > 0).sum()} and below it
in {(high < 0).sum()}. Pooled over the runs, its skill is {pooled.shown("+.2%")}.

{image("fairness", "The desk's skill and its interval in each run")}"""
    claims = {
        "The random baseline loses its costs, to within a tenth": tossed.low < 0 < tossed.high
        and abs(profit + costs) < costs / 10,
        "In `efficient` the pooled skill interval includes zero": pooled.low < 0 < pooled.high,
        "So do at least 85% of single runs' intervals": covered.mean() >= 0.85,
    }
    return Section("Nothing for nothing", claims, text)
