"""Runs the experiments in validation/, and writes validation/README.md with its plots."""

import argparse
import pickle
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from validation import (
    echo_chambers,
    fairness,
    false_claims,
    herding,
    overshoot,
    platforms,
    prices,
    rumours,
)
from validation.page import Section, table

DOCS = Path(__file__).parent / "validation"
OPENING = """\
# Validation

What the [crowd](model.md) and the simulated prices do when tested. This shows that the model has
the behaviour claimed for it, not that people do. The settings of the
[scenarios](../../docs/worlds.md#scenarios) were chosen to bring each behaviour out, on the first
few of these seeds.

```shell
python benchmarks/validate.py [PACK]   # rewrites this page; PACK holds real daily prices
```

Each experiment has 1,000 agents and {seeds} seeds unless it says otherwise. Arms share their seeds,
and brackets hold 95% intervals over seeds. An effect holds if its interval excludes zero.
The desk takes part only in the last two sections."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path, nargs="?", help="real prices to set beside ours")
    parser.add_argument("--seeds", type=int, default=20, help="for each experiment; 20 by default")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which measurements are saved, and reused if there"
    )
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("an interval needs at least 2 seeds")
    if arguments.pack and not (arguments.pack / "prices.csv").is_file():
        parser.error(f"{arguments.pack} has no prices.csv")
    return arguments


def measured(experiment: ModuleType, seeds: int, keep: Path | None) -> Any:
    saved = keep / f"{experiment.__name__}.{seeds}.pickle" if keep else None
    if saved and saved.exists():
        return pickle.loads(saved.read_bytes())
    print(experiment.__doc__, file=sys.stderr)
    data = experiment.measure(seeds)
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(pickle.dumps(data))
    return data


def main() -> None:
    args = parse_arguments()
    sections: list[Section] = []
    for experiment in (
        herding,
        false_claims,
        echo_chambers,
        platforms,
        overshoot,
        rumours,
        prices,
        fairness,
    ):
        extra = [args.pack] if experiment is prices else []
        sections.append(
            experiment.describe(measured(experiment, args.seeds, args.keep), DOCS, *extra)
        )
    verdicts = table(
        ["Section", "Claim", "Result"],
        [
            ["" if place else section.title, claim, "holds" if held else "**fails**"]
            for section in sections
            for place, (claim, held) in enumerate(section.claims.items())
        ],
    )
    parts = [
        OPENING.format(seeds=args.seeds),
        verdicts,
        *(f"## {each.title}\n\n{each.text}" for each in sections),
    ]
    (DOCS / "README.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    print(verdicts)


if __name__ == "__main__":
    main()
