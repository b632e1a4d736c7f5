"""How a backtest's cost grows with its pack.

    python benchmarks/packs/scale.py PACK [--times 10] [--shape wide|long]

A wide pack has the copies side by side, and a long one has them one after another. Copies keep
their wording, so every text is in the embedding cache after the warm-up, and each copy has events
and authors of its own.
"""

import argparse
import json
import multiprocessing
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from usage import SWARMDESK, measure


def write_copies(source: Path, folder: Path, times: int, shape: str) -> None:
    from swarmdesk.core.times import DAY
    from swarmdesk.engine.packs.extend import joined
    from swarmdesk.engine.packs.pack import Pack
    from swarmdesk.engine.packs.reader import read_pack
    from swarmdesk.engine.packs.writer import write_pack
    from swarmdesk.market.events import with_event

    pack = read_pack(source)
    dated = [row.known_at for row in (*pack.quotes, *pack.posts, *pack.resolutions)]
    length = ((max(dated) - pack.quotes[0].known_at) // DAY + 1) * DAY

    def copy(number: int) -> Pack:
        shift = number * length if shape == "long" else 0

        def named(name: str) -> str:
            return name and f"{name}-{number}"

        def later(time: int | None) -> int | None:
            return time and time + shift

        def moved(row, **changes):
            moved_on = row.known_at + shift
            return replace(row, market_id=named(row.market_id), known_at=moved_on, **changes)

        markets = (
            replace(
                each,
                market_id=named(each.market_id),
                event_id=named(with_event(each).event_id),
                closes_at=later(each.closes_at),
            )
            for each in pack.markets
        )
        return Pack(
            tuple(markets),
            tuple(map(moved, pack.quotes)),
            tuple(moved(end, closed_at=later(end.closed_at)) for end in pack.resolutions),
            tuple(moved(post, author=named(post.author)) for post in pack.posts),
            tuple(map(moved, pack.signals)),
            tuple(map(moved, pack.unresolved)),
        )

    write_pack(joined(*map(copy, range(times))), folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--shape", choices=("wide", "long"), default="wide")
    parser.add_argument("--warm", action="store_true", help="the caches are full: no warm-up")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        large = Path(scratch, "large")
        # Apart, since a child's peak memory starts from its parent's.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_copies, (options.pack, large, options.times, options.shape))
        runs = [("warm-up", options.pack), ("1×", options.pack), (f"{options.times}×", large)]
        costs = []
        for name, pack in runs[options.warm :]:
            os.environ["SWARMDESK_HOME"] = str(Path(scratch, name))
            used = measure(*SWARMDESK, "backtest", pack, "--json")
            print(f"{name}: {json.loads(used.output)['decisions']:,} decisions, {used}", flush=True)
            costs.append(used)
    small, large_run = costs[-2:]
    print(
        f"{options.times} times the pack took {large_run.seconds / small.seconds:.1f} times the "
        f"time, and {large_run.cpu_seconds / small.cpu_seconds:.1f} times the CPU."
    )


if __name__ == "__main__":
    main()
