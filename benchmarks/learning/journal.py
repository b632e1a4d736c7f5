"""The desk beside the regression, over seeds of `default` that share a journal.

python benchmarks/learning/journal.py [--first 1]
"""

import argparse
import os
import tempfile
from pathlib import Path

from regression import compare

from swarmdesk import engine

SEEDS, TEACHING, AGENTS = 30, 10, 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder to keep the home and the exports in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, profits = options.keep or Path(scratch), []
        os.environ["SWARMDESK_HOME"] = str(folder / "home")
        seeds = range(options.first, options.first + SEEDS)
        for seed in seeds:
            overrides = {"memory.journal": "shared", "run.baselines": False}
            summary = engine.simulate("default", seed=seed, agents=AGENTS, overrides=overrides)
            engine.export_run(summary.run_id, folder / str(seed))
            profits.append(summary.pnl)
        exports = [folder / str(seed) for seed in seeds]
        found, public = compare(exports, TEACHING), compare(exports, TEACHING, public=True)
    print(
        f"Seeds {seeds[TEACHING]} to {seeds[-1]}, {found.markets:,} markets: "
        f"desk {found.desk:+.2%}, regression {found.regression:+.2%}, or "
        f"{public.regression:+.2%} without the crowd's beliefs. "
        f"The desk made ${sum(profits[TEACHING:]):,.0f}."
    )


if __name__ == "__main__":
    main()
