"""Times swarmdesk and OASIS on the same work, and prints a Markdown table."""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path

from measurement import Measurement

from swarmdesk.core.folders import cache

OASIS_VERSION = "0.2.5"
REPEATED_UP_TO = 100_000  # agents: these runs are over in seconds, so a busy moment skews one
COLUMNS = (
    "System",
    "Agents",
    "Threads",
    "Posts per agent-round",
    "s a tick",
    "CPU s a tick",
    "Agent-rounds/s",
    "Peak RSS (GB)",
)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--agents", type=count, nargs="+", default=[10_000, 100_000, 1_000_000], help="our sizes")
    add("--rounds", type=count, default=12, help="timed rounds")
    add("--warm-up", type=count, default=4, help="untimed rounds, while the feeds fill")
    add("--repeats", type=count, default=7, help=f"of ours, up to {REPEATED_UP_TO:,} agents")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of ours")
    add("--book-agents", type=int, default=100_000, help="a size to time on the book too; 0: none")
    add("--skip-oasis", action="store_true", help="time swarmdesk alone")
    add("--oasis-agents", type=count, default=10_000, help="its size")
    add("--oasis-python", default=sys.executable, help="makes its environment; 3.10 or 3.11")
    return parser.parse_args()


def install_oasis(base_python: str) -> Path:
    """The Python of OASIS's own environment, which is made on first use."""
    folder = cache() / f"oasis-{OASIS_VERSION}"
    python, installed = folder / "bin" / "python", folder / "installed"
    if not installed.exists():
        print(f"Installing OASIS in {folder}…", file=sys.stderr)
        subprocess.run([base_python, "-m", "venv", folder], check=True)
        # torch is pinned so that pip takes a CPU build where one is on offer.
        # OASIS's camel-ai imports a class that mcp 2 no longer has.
        packages = ["torch==2.13.0", f"camel-oasis=={OASIS_VERSION}", "mcp<2"]
        install: list[str | Path] = [python, "-m", "pip", "install", "--quiet", *packages]
        subprocess.run(install, check=True, stdout=sys.stderr)
        installed.touch()
    return python


def measure(python: str | Path, script: str, agents: int, *arguments: object) -> list[Measurement]:
    """One side in a process of its own, and a scratch folder: OASIS writes logs where it runs."""
    print(f"Running {script} with {agents:,} agents…", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        output = subprocess.check_output(
            [python, Path(__file__).resolve().with_name(script), str(agents), *map(str, arguments)],
            cwd=scratch,
            env=os.environ | {"SWARMDESK_HOME": scratch},
        )
    return [Measurement(**each) for each in json.loads(output.splitlines()[-1])]


def measure_ours(args: argparse.Namespace, agents: int, *sets: str) -> list[Measurement]:
    """Every repeat, the fastest first."""
    arguments = (args.warm_up, args.rounds, *args.set, *sets)
    repeats = [
        result
        for _ in range(args.repeats if agents <= REPEATED_UP_TO else 1)
        for result in measure(sys.executable, "time_swarmdesk.py", agents, *arguments)
    ]
    return sorted(repeats, key=lambda result: result.seconds)


def cells(result: Measurement) -> list[str]:
    return [
        result.system,
        f"{result.agents:,}",
        str(result.threads),
        f"{result.posts_read / max(result.agent_rounds, 1):.2f}",
        f"{result.seconds / result.rounds:.3f}",
        f"{result.cpu_seconds / result.rounds:.3f}",
        f"{result.rate:,.0f}",
        f"{result.peak_bytes / 1e9:.2f}",
    ]


def hardware() -> str:
    """Only Linux names its processor; elsewhere the platform gives the architecture."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    parts = [*names[:1], f"{os.cpu_count()} cores", f"{memory / 1e9:.0f} GB"]
    return ", ".join([*parts, platform.system(), platform.machine()])


def print_report(repeated: Sequence[list[Measurement]], peers: Sequence[Measurement]) -> None:
    ours = [repeats[len(repeats) // 2] for repeats in repeated]
    results = [*peers, *ours]
    rule = ["---", *["---:"] * (len(COLUMNS) - 1)]
    for row in (COLUMNS, rule, *map(cells, results)):
        print(f"| {' | '.join(row)} |")
    print()
    for own, peer in product(ours, peers):
        if own.agents == peer.agents:
            print(f"- {own.system}: {own.rate / peer.rate:,.0f} × the rate of {peer.system}")
    for pool, book in pairwise(ours):
        if pool.agents == book.agents and pool.system != book.system:
            ratio = book.seconds / pool.seconds
            print(f"- At {pool.agents:,} agents the book takes {ratio:.2f} × the time of the pool")
    for own, repeats in zip(ours, repeated, strict=True):
        if len(repeats) > 1:
            print(
                f"- {own.system}, {own.agents:,} agents: the median of {len(repeats)} runs, from "
                f"{repeats[-1].rate:,.0f} to {repeats[0].rate:,.0f} agent-rounds/s"
            )
    print(f"- Machine: {hardware()}")
    for versions in dict.fromkeys(result.versions for result in results):
        print(f"- {versions}")
    print(f"- Command: `{shlex.join(['python', 'benchmarks/crowd/run.py', *sys.argv[1:]])}`")


def main() -> None:
    args = parse_arguments()
    # Ours goes first, so that a wrong --set is refused before the long install.
    ours = []
    for agents in args.agents:
        ours.append(measure_ours(args, agents))
        if agents == args.book_agents:
            ours.append(measure_ours(args, agents, "venue.kind=book"))
    peers = []
    if not args.skip_oasis:
        python = install_oasis(args.oasis_python)
        peers = measure(python, "time_oasis.py", args.oasis_agents, args.warm_up, args.rounds)
    print_report(ours, peers)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        print(f"Failed: {shlex.join(map(str, error.cmd))}", file=sys.stderr)
        sys.exit(error.returncode)
