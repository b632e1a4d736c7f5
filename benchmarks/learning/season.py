"""The desk beside itself with memory off, over seeds of a simulated world.

python benchmarks/learning/season.py [--scenario season] [--first 501] [--seeds 10]
"""

import argparse
import os
import tempfile

from swarmdesk import engine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default="season")
    parser.add_argument("--first", type=int, default=501, help="the first seed")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    print("| Seed | Skill | Profit | Trades | Skill, memory off | Profit, memory off |")
    print("| --- |" + " ---: |" * 5)
    wins = 0
    for seed in range(options.first, options.first + options.seeds):
        with tempfile.TemporaryDirectory() as home:
            os.environ["SWARMDESK_HOME"] = home
            alone = {"run.control": False, "run.baselines": False}
            on, off = (
                engine.simulate(
                    options.scenario, seed=seed, overrides=alone | {"memory.mode": mode}
                )
                for mode in ("on", "off")
            )
        wins += on.pnl > max(0, off.pnl)
        print(
            f"| {seed} | {on.skill or 0:+.2%} | ${on.pnl:,.0f} | {on.trades:,} | "
            f"{off.skill or 0:+.2%} | ${off.pnl:,.0f} |",
            flush=True,
        )
    print(f"\nOn {wins} of {options.seeds} it made a profit, and more than with memory off.")


if __name__ == "__main__":
    main()
