"""The baselines, each a backtest of its own on the prices that a run met."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np

from swarmdesk.agents.trading import baselines
from swarmdesk.agents.trading.loading import Strategy
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.evaluation.performance import Performance, measure
from swarmdesk.engine.analysis.evaluation.trades import Trade, quoted_at
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Forecast, score
from swarmdesk.engine.config.settings import StrategySettings
from swarmdesk.engine.packs.pack import Closing
from swarmdesk.engine.state import new_run
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.liquidity import read_offers
from swarmdesk.engine.tick import play
from swarmdesk.engine.worlds.recorded import Event, RecordedWorld, listings
from swarmdesk.market.quotes import Quotes

Rule = tuple[Callable[..., None], dict[str, object]]  # with its parameters
FLAT = ("cash", "random", "favourite")  # they make no forecast


class Replay:
    """A run's record as a recorded world."""

    def __init__(self, history: History) -> None:
        self.history = history
        prices = Quotes.of(read_offers(history.run)) if history.simulated else history.prices
        prices = (
            prices[np.argsort(prices.time, kind="stable")]
            if history.run.world == "live"
            else prices
        )
        events = listings(prices, history.markets)
        listed = {event[0].market_id: due for due, event in events if isinstance(event, tuple)}
        for market_id, end in history.resolutions.items():
            if market_id in listed:
                closing: Event = Closing(market_id, end.closed_at or end.known_at)
                events += [(end.closed_at or end.known_at, closing), (end.known_at, end)]
        for series in history.signals.values():
            known = (each for name in series.keys() & listed.keys() for each in series[name])
            events += [(max(each.known_at, listed[each.market_id]), each) for each in known]
        events.sort(key=lambda event: event[0])
        step = history.settings.run.tick_seconds
        self.world = RecordedWorld("", list(history.equity), deque(events), step, prices=prices)
        self.series = prices.by_market()

    def play(self, rule: Rule, scored: bool) -> Performance:
        history, settings = self.history, self.history.settings
        settings = settings.model_copy(update={"strategy": StrategySettings(name="baseline")})
        world = replace(self.world, to_come=copy(self.world.to_come))
        strategy = Strategy("baseline", _function=lambda ctx: rule[0](ctx, **rule[1]))
        score_from = history.run.recipe["score_from"]
        run = new_run("", history.run.seed, settings, world, score_from, {"baseline": strategy})
        trades, curve, forecasts = [], [], []
        for _ in world.clock:
            record = play(run)
            curve.append(record.equity)
            trades += [Trade(fill, quoted_at(self.series, fill)) for fill in record.fills]
            forecasts += [
                Forecast(each.market_id, each.price, each.probability)
                for each in record.calls
                if not each.warm_up
            ]
        results = history.results or history.scorable
        return measure(trades, curve, score(forecasts, results) if scored else None, history)


def play_baselines(history: History) -> dict[str, Performance]:
    if not history.settings.run.baselines:
        return {}
    rules: dict[str, Rule] = {
        "cash": (baselines.cash, {}),
        "random": (baselines.random, {"seed": history.run.seed}),
        "favourite": (baselines.favourite, {}),
        "sharpen": (baselines.sharpen, {}),
        "momentum": (baselines.momentum, {}),
    }
    if history.run.agent_rounds:
        rules["crowd"] = (baselines.crowd, {"beliefs": _beliefs(history)})
    rules |= {f"signal:{name}": (baselines.signal, {"name": name}) for name in history.signals}
    replay = Replay(history)
    return {name: replay.play(rule, scored=name not in FLAT) for name, rule in rules.items()}


def _beliefs(history: History) -> dict[tuple[str, Time], baselines.View]:
    """Each with the newest recorded post that the crowd may have read about its market."""
    posted: dict[str, list[Time]] = defaultdict(lambda: [0])
    for row in reader.rows(tables.PostRow, history.run, "market_id", "known_at", origin="recorded"):
        posted[row.market_id].append(row.known_at)

    def latest(market_id: str, now: Time) -> Time:
        return posted[market_id][bisect_right(posted[market_id], now, lo=1) - 1]

    rows = reader.rows(tables.BeliefRow, history.run, "market_id", "time", "mean")
    # A post that names no market may bear on any.
    return {
        (market_id, now): (mean, max(latest(market_id, now), latest("", now)) if posted else 0)
        for market_id, now, mean in rows
    }
