"""A generated pack, backtested in memory by the default desk, and scored beside its oracle."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from swarmdesk.engine.analysis.scoring import Forecast, Score, scorable, score
from swarmdesk.engine.config.layers import combine, override_layer
from swarmdesk.engine.packs.generated import AUTHORS, Recipe, Wording, generate_with_oracle
from swarmdesk.engine.state import new_run
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.recorded import replay

# Pace, posts and price paths. Seeds take them in turn.
SHAPES = (
    Recipe(listings_per_day=5, days_open=3, posts_per_market=2),
    Recipe(listings_per_day=10, days_open=4, posts_per_market=1, daily_news=0.4, price_spread=0.6),
    Recipe(listings_per_day=4, days_open=5, posts_per_market=6, daily_news=0.2, catch_up_days=3),
)


class Result(NamedTuple):
    desk: Score
    oracle: Score


def wordings(name: str) -> dict[str, Wording]:
    tables = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
    return {title: Wording(**table) for title, table in tables.items()}


def recipe_for(flaw: str, wording: Wording, seed: int, markets: int = 800) -> Recipe:
    """`flaw` is "topics", "author" or "none"."""
    recipe = replace(SHAPES[seed % len(SHAPES)], markets=markets, wording=wording)
    if flaw == "topics":
        topics = list(wording.topics) * 2
        dear, cheap = topics[seed % 4], topics[seed % 4 + 1 + seed // 4 % 3]
        return replace(recipe, mispricing={dear: -1.2, cheap: 1.2})
    if flaw == "author":
        return replace(recipe, tipsters={AUTHORS[seed % len(AUTHORS)]: 0.85})
    return recipe


def backtest(seed: int, recipe: Recipe, overrides: dict[str, object]) -> Result:
    pack, oracle = generate_with_oracle(seed, recipe)
    settings = combine([override_layer(overrides)])
    run = new_run("trial", seed, settings, replay(pack, settings.run.tick_seconds, None, None))
    markets, ours, ideal = [], [], []
    for _ in run.world.clock:
        record = tick(run)
        markets += record.listed
        for decision in record.decisions:
            brief = decision.brief
            ours.append(Forecast(brief.market_id, brief.price, decision.verdict.probability))
            ideal.append(Forecast(brief.market_id, brief.price, oracle[brief.market_id, brief.now]))
    results = scorable(markets, pack.resolutions, True, run.world.clock[-1])
    return Result(score(ours, results), score(ideal, results))
