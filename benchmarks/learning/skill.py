"""How much of an oracle's skill the default desk learns on generated packs.

python benchmarks/learning/skill.py [--wordings development] [--seeds 0 1 2] [--cases topics]
"""

import argparse
from statistics import fmean

from trials import backtest, recipe_for, wordings

CASES = {
    "topics": ("topics", "on"),
    "topics-off": ("topics", "off"),
    "topics-shuffled": ("topics", "shuffled"),
    "author": ("author", "on"),
    "fair": ("none", "on"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordings", default="held_out", choices=["held_out", "development"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101])
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--agents", type=int, default=1_000, help="a smaller crowd is quicker")
    options = parser.parse_args()
    for case in options.cases:
        flaw, mode = CASES[case]
        overrides = {"memory.mode": mode, "crowd.agents": options.agents}
        skills, ideals = [], []
        for place, (title, wording) in enumerate(wordings(options.wordings).items()):
            for seed in (seed + 1_000 * place for seed in options.seeds):
                desk, oracle = backtest(seed, recipe_for(flaw, wording, seed), overrides)
                skills.append(skill := desk.skill or 0.0)
                ideals.append(ideal := oracle.skill or 0.0)
                low, high = desk.skill_interval or (0.0, 0.0)
                share = f", {skill / ideal:.0%} of the oracle's {ideal:+.2%}" if ideal else ""
                print(
                    f"{case}, {title}, seed {seed}: {skill:+.2%} [{low:+.2%}, {high:+.2%}]{share}",
                    flush=True,
                )
        share = f", {sum(skills) / sum(ideals):.0%} of the oracle's" if any(ideals) else ""
        print(f"{case}: mean skill {fmean(skills):+.2%}{share}\n", flush=True)


if __name__ == "__main__":
    main()
