"""A run's record, read once and indexed by time."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from swarmdesk.core.stored import revive
from swarmdesk.core.times import Time
from swarmdesk.engine.analysis.scoring import Forecast, Result, scorable
from swarmdesk.engine.config.settings import Settings
from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.market.markets import Market, Resolution, Signal
from swarmdesk.market.money import Micros, micros
from swarmdesk.market.orders import Fill
from swarmdesk.market.quotes import Quotes


class Decided(NamedTuple):
    decision_id: int
    time: Time
    market_id: str
    price: float
    probability: float
    forecast: bool


@dataclass
class History:
    """Each part is read when it is first asked for, so that a short summary reads little."""

    run: RunRow

    @property
    def simulated(self) -> bool:
        return self.run.world == "simulated"

    @property
    def end(self) -> Time:
        return self.run.clock or 0

    @property
    def bankroll(self) -> Micros:
        return micros(self.run.settings["desk"]["bankroll"])

    @cached_property
    def settings(self) -> Settings:
        return revive(Settings, self.run.settings)

    @cached_property
    def markets(self) -> dict[str, Market]:
        return {each.market_id: each for each in reader.items(Market, tables.MarketRow, self.run)}

    @cached_property
    def resolutions(self) -> dict[str, Resolution]:
        ends = reader.items(Resolution, tables.ResolutionRow, self.run)
        return {end.market_id: end for end in ends}

    @cached_property
    def prices(self) -> Quotes:
        return reader.quotes(self.run)

    @cached_property
    def quotes(self) -> Mapping[str, Quotes]:
        return self.prices.by_market()

    @cached_property
    def signals(self) -> dict[str, dict[str, list[Signal]]]:
        """By name, then by market."""
        named: dict[str, dict[str, list[Signal]]] = {}
        for signal in reader.items(Signal, tables.SignalRow, self.run):
            named.setdefault(signal.name, {}).setdefault(signal.market_id, []).append(signal)
        return dict(sorted(named.items()))

    @cached_property
    def decisions(self) -> list[Decided]:
        """Those that count: none from the warm-up."""
        rows = reader.rows(tables.DecisionRow, self.run, *Decided._fields, warm_up=False)
        return [Decided._make(row) for row in rows]

    @cached_property
    def fills(self) -> list[Fill]:
        return reader.items(Fill, tables.FillRow, self.run)

    @cached_property
    def equity(self) -> dict[Time, Micros]:
        """At the end of every tick, in order."""
        return {row.time: row.equity for row in reader.rows(tables.EquityRow, self.run)}

    @cached_property
    def forecasts(self) -> list[Forecast]:
        return [
            Forecast(each.market_id, each.price, each.probability)
            for each in self.decisions
            if each.forecast
        ]

    @cached_property
    def scorable(self) -> dict[str, Result]:
        markets, ends = list(self.markets.values()), list(self.resolutions.values())
        return scorable(markets, ends, not self.simulated, self.end)

    @cached_property
    def results(self) -> dict[str, Result]:
        """The outcomes that the run is scored on."""
        decided = {forecast.market_id for forecast in self.forecasts}
        return {
            market_id: each for market_id, each in self.scorable.items() if market_id in decided
        }

    def final_price(self, market_id: str) -> Micros:
        """The payout, or else the last price."""
        end = self.resolutions.get(market_id)
        return end.payout if end else self.quotes[market_id][-1].price

    def signal_at(self, name: str, market_id: str, time: Time) -> Signal | None:
        values = self.signals[name].get(market_id, [])
        known = bisect_right(values, time, key=lambda signal: signal.known_at)
        return values[known - 1] if known else None
