"""Runs `fade` in NautilusTrader at its best, in its own environment, and prints JSON.

Its ticks are built from arrays and added in one call, with the collector off and no logging.
Reading the CSV file and importing it are not counted.
"""

import gc
import json
import sys
import time
from decimal import Decimal

import numpy as np
import pandas as pd
from nautilus_trader.backtest.engine import BacktestEngine, BacktestEngineConfig
from nautilus_trader.config import LoggingConfig, RiskEngineConfig
from nautilus_trader.model.currencies import USDC
from nautilus_trader.model.data import QuoteTick
from nautilus_trader.model.enums import AccountType, AssetClass, OmsType, OrderSide
from nautilus_trader.model.identifiers import InstrumentId, Symbol, Venue
from nautilus_trader.model.instruments import BinaryOption
from nautilus_trader.model.objects import Money, Price, Quantity
from nautilus_trader.trading.strategy import Strategy

VENUE = Venue("SIM")


class Fade(Strategy):
    """It trades each market's NO token."""

    def __init__(self, ids: list[InstrumentId]) -> None:
        super().__init__()
        self.ids, self.held, self.seen = ids, set(), 0

    def on_start(self) -> None:
        for each in self.ids:
            self.subscribe_quote_ticks(each)

    def on_quote_tick(self, tick: QuoteTick) -> None:
        self.seen += 1
        if (price := tick.ask_price.as_double()) > 0.90 and tick.instrument_id not in self.held:
            self.held.add(tick.instrument_id)
            size = Quantity(20 / price, 2)
            self.submit_order(self.order_factory.market(tick.instrument_id, OrderSide.BUY, size))


def instrument(name: str) -> BinaryOption:
    return BinaryOption(
        instrument_id=InstrumentId(Symbol(name), VENUE),
        raw_symbol=Symbol(name),
        asset_class=AssetClass.ALTERNATIVE,
        currency=USDC,
        price_precision=3,
        size_precision=2,
        price_increment=Price(0.001, 3),
        size_increment=Quantity(0.01, 2),
        activation_ns=0,
        expiration_ns=2**63 - 1,
        maker_fee=Decimal(0),
        taker_fee=Decimal(0),
        ts_event=0,
        ts_init=0,
    )


def main() -> None:
    frame = pd.read_csv(sys.argv[1], engine="pyarrow")
    frame["ns"] = pd.to_datetime(frame["time"]).dt.as_unit("ns").astype("int64").astype("uint64")
    series = {
        name: ((1 - rows["price"]).round(3).to_numpy().copy(), rows["ns"].to_numpy().copy())
        for name, rows in frame.groupby("market_id")
    }
    gc.disable()
    started = time.perf_counter()
    engine = BacktestEngine(
        BacktestEngineConfig(
            logging=LoggingConfig(bypass_logging=True),
            risk_engine=RiskEngineConfig(bypass=True),
            run_analysis=False,
        )
    )
    engine.add_venue(VENUE, OmsType.NETTING, AccountType.CASH, [Money(10_000, USDC)], USDC)
    ids, ticks = [], []
    for name, (prices, times) in series.items():
        engine.add_instrument(option := instrument(name))
        ids.append(option.id)
        sizes = np.full(len(prices), 10_000.0)
        ticks += QuoteTick.from_raw_arrays_to_list(
            option.id, 3, 2, prices, prices, sizes, sizes, times, times
        )
    engine.add_data(ticks, validate=False)
    engine.add_strategy(strategy := Fade(ids))
    engine.run()
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "quotes": strategy.seen, "trades": len(strategy.held)}))


if __name__ == "__main__":
    main()
