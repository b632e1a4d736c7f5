"""The desk on a real pack: as it is, without its signals, and with a signal that knows a little.

python benchmarks/learning/real.py PACK [--hours 6 1] [--cases informed]
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from regression import compare, logit

from swarmdesk import engine

CASES = ("plain", "unsignalled", "informed")
INSIGHT = 0.5  # the signal's deviation, in log-odds; it is its own log-likelihood ratio


def variant(pack: Path, case: str, folder: Path, seed: int) -> Path:
    shutil.copytree(pack, folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    signals = folder / "signals.csv"
    if case == "unsignalled":
        signals.unlink(missing_ok=True)
    if case == "informed":
        markets = pl.read_csv(pack / "markets.csv", infer_schema=False)
        markets = markets.filter(pl.col("outcome").is_in(["yes", "no"]))
        lean = ((markets["outcome"] == "yes").to_numpy() - 0.5) * INSIGHT**2
        knowledge = markets.select(
            "market_id", edge=np.random.default_rng(seed).normal(lean, INSIGHT)
        )
        quotes = pl.read_csv(pack / "prices.csv", infer_schema=False).cast({"price": float})
        said = 1 / (1 + (-logit("price") - pl.col("edge")).exp())
        added = quotes.join(knowledge, on="market_id").select(
            "market_id", "time", name=pl.lit("informed"), probability=said.round(4).cast(str)
        )
        others = [pl.read_csv(signals, infer_schema=False)] if signals.exists() else []
        pl.concat([*others, added], how="diagonal").write_csv(signals)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--hours", type=int, nargs="+", default=[6, 1])
    parser.add_argument("--cases", nargs="+", default=CASES, choices=CASES)
    parser.add_argument("--seed", type=int, default=0, help="of the informed signal")
    parser.add_argument("--keep", type=Path, help="a folder to keep the home and the exports in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        os.environ["SWARMDESK_HOME"] = str(folder / "home")
        for case in options.cases:
            pack = variant(options.pack, case, folder / case, options.seed)
            for hours in options.hours:
                overrides = {"run.tick_hours": hours, "run.baselines": False}
                run = engine.backtest(pack, overrides=overrides)
                engine.export_run(run.run_id, export := folder / f"{case}-{hours}")
                fills = pl.read_csv(export / "fills.csv")
                turnover = (fills["shares"] * fills["price"]).sum() if len(fills) else 0
                print(
                    f"{case}, {hours} h: skill {run.skill:+.2%} (regression "
                    f"{compare([export]).regression:+.2%}), profit ${run.pnl:,.0f}, {run.trades:,} "
                    f"trades, turnover ${turnover:,.0f}, fees ${run.fees:,.0f}",
                    flush=True,
                )
                for pattern in engine.summarise_lessons(run=run.run_id, limit=5).patterns:
                    print(f"  {pattern.chance:4.0%} {pattern.correction:+.2f} {pattern.text}")


if __name__ == "__main__":
    main()
