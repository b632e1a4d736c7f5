"""A backtest with trades, in which one wallet in fifty trades ahead of the price.

python benchmarks/packs/wallets.py [--markets 300] [--wallets 50] [--trades 20000] [--seeds 5]
"""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from swarmdesk import engine
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.generated import Recipe, generate_pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.market.money import ONE
from swarmdesk.market.quotes import Quotes

INFORMED = 50  # one wallet in so many
INSIGHT = 0.6  # how often such a wallet knows the outcome; otherwise it guesses, like the rest


def address(number: int) -> str:
    return f"0x{number:040x}"


def write_traded_pack(
    folder: Path, seed: int, markets: int, wallets: int, trades: int, insight: float = INSIGHT
) -> list[str]:
    """Prices are fair, and follow each day's news. Returns the informed wallets.

    A wallet keeps to one side of a market, and nothing but its record tells it from the others.
    """
    pack = generate_pack(seed, Recipe(markets=markets, posts_per_market=0, daily_news=0.4))
    write_pack(pack, folder)
    luck, quotes = np.random.default_rng(seed), Quotes.of(pack.quotes)
    won = {end.market_id: bool(end.payout) for end in pack.resolutions}
    quote, wallet = luck.integers(len(quotes), size=trades), luck.integers(wallets, size=trades)
    informed = np.arange(seed % INFORMED, wallets, INFORMED)
    pairs, pair = np.unique(quotes.market[quote] * np.int64(wallets) + wallet, return_inverse=True)
    knows = np.isin(pairs % wallets, informed) & (luck.random(len(pairs)) < insight)
    outcomes = np.array([won[each] for each in quotes.ids])[pairs // wallets]
    buys = np.where(knows, outcomes, luck.random(len(pairs)) < 0.5)[pair]
    pl.DataFrame(
        {
            "time": quotes.time[quote] + luck.integers(1, DAY, size=trades),
            "market_id": pl.Series(quotes.ids).gather(quotes.market[quote]),
            "price": quotes.price[quote] / ONE,
            "shares": luck.lognormal(4, 1.5, trades).round(2) + 5,
            "side": pl.Series(["sell", "buy"]).gather(buys.astype(int)),
            "wallet": pl.Series(map(address, range(wallets))).gather(wallet),
        }
    ).write_csv(folder / "trades.csv")
    return [address(each) for each in informed.tolist()] if insight else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markets", type=int, default=300)
    parser.add_argument("--wallets", type=int, default=50)
    parser.add_argument("--trades", type=int, default=20_000)
    parser.add_argument("--insight", type=float, default=INSIGHT, help="0: all are noise")
    parser.add_argument("--seeds", type=int, default=5)
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SWARMDESK_HOME"] = str(Path(scratch, "home"))
        for seed in range(options.pop("seeds")):
            informed = write_traded_pack(pack := Path(scratch, "pack"), seed, **options)
            started = time.process_time()
            run = engine.backtest(pack, agents=50, overrides={"run.baselines": False})
            seconds = time.process_time() - started
            sources = engine.list_sources(run=run.run_id)
            proven = {each.name for each in sources if each.verdict != "unproven"}
            print(
                f"seed {seed}: found {len(proven & {*informed})} of {len(informed)}, and "
                f"{len(proven - {*informed})} falsely; skill {run.skill:+.1%}, profit "
                f"${run.pnl:,.0f} in {run.trades:,} trades; {seconds:.1f} s of CPU, peak "
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
