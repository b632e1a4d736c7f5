"""The time and memory that importing a large Reddit dump takes, beside merely parsing its lines.

    python benchmarks/packs/dump.py [--megabytes 1000] [--zstd]

The comments are short and all differ, so nearly every byte leads to a row of the pack.
"""

import argparse
import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from usage import SWARMDESK, measure

WORDS = (
    "the",
    "polls",
    "moved",
    "again",
    "and",
    "nobody",
    "thinks",
    "rates",
    "will",
    "fall",
    "before",
    "June",
    "&amp;",
    "u/someone",
    "debate",
    "market",
    "odds",
    "look",
    "wrong",
    "to",
    "me",
)
PARSE = "import json, sys, zstandard\nfor line in {}(sys.argv[1], 'rt'): json.loads(line)"


def write_dump(path: Path, size: int, packed: bool) -> None:
    luck, written, number = random.Random(0), 0, 0
    with zstandard.open(path, "wt") if packed else path.open("w") as file:
        while written < size:
            number += 1
            time = 1_717_200_000 + number
            record = {
                "_meta": {"retrieved_2nd_on": time + 129_600},
                "author": f"name{number % 99_991}",
                "body": " ".join(luck.choices(WORDS, k=luck.randint(5, 50))),
                "created_utc": time,
                "distinguished": None,
                "downs": 0,
                "edited": False,
                "id": f"{number:x}",
                "link_id": f"t3_{number // 50:x}",
                "name": f"t1_{number:x}",
                "parent_id": f"t1_{number // 2:x}",
                "retrieved_on": time + 15,
                "score": 3,
                "stickied": False,
                "subreddit": "politics",
                "ups": 3,
            }
            written += file.write(json.dumps(record) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="before compression")
    parser.add_argument("--zstd", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        dump, pack = Path(scratch, "comments"), Path(scratch, "pack")
        write_dump(dump, options.megabytes * 10**6, options.zstd)
        parse = PARSE.format("zstandard.open" if options.zstd else "open")
        print(f"json.loads alone: {measure(sys.executable, '-c', parse, dump)}", flush=True)
        used = measure(*SWARMDESK, "import", dump, "--out", pack, "--json")
        size = (pack / "posts.csv").stat().st_size / 1e6
        print(f"import: {used}; {json.loads(used.output)['posts']:,} posts in {size:.0f} MB")


if __name__ == "__main__":
    main()
