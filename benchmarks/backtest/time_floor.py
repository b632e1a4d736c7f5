"""Times a bare Python call for each price of a CSV file, without the loading, and prints JSON."""

import json
import sys
import time

import polars as pl


def main() -> None:
    frame = pl.read_csv(sys.argv[1], columns=["market_id", "price"])
    markets, prices, held = frame["market_id"].to_list(), frame["price"].to_list(), set()

    def on_quote(market: str, price: float) -> None:
        if price < 0.10 and market not in held:
            held.add(market)

    started = time.perf_counter()
    for market, price in zip(markets, prices, strict=True):
        on_quote(market, price)
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "quotes": len(prices), "trades": len(held)}))


if __name__ == "__main__":
    main()
