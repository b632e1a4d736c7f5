"""Times whole backtest commands, beside NautilusTrader and a bare callback. Prints Markdown.

Name the parts to run, or none for all. README.md has the method.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "packs"))

from usage import SWARMDESK, measure  # noqa: E402

FADE = ("--strategy", f"{HERE / 'fade.py'}:fade", "--set", "run.baselines=false")
PARTS = {
    "peer": "fade on 2 million quotes, beside NautilusTrader",
    "floor": "the same, beside a bare Python callback",
    "large": "fade on 10 million quotes",
    "rows": "fade on 200,000 quotes, and on ten times the rows with the same decisions",
    "desk": "the default desk on 100,000 quotes",
}


class Result(NamedTuple):
    quotes: int
    seconds: float
    trades: int
    peak_mb: float
    stored_mb: float | None = None
    pnl: float | None = None


@dataclass
class Bench:
    """Packs are made in other processes too: on Linux a child inherits its parent's peak memory."""

    folder: Path
    markets: int
    scale: float
    repeats: int

    def hours(self, quotes: int) -> int:
        return max(2, round(quotes * self.scale / self.markets))

    def pack(self, quotes: int, rows: int = 1) -> Path:
        hours = self.hours(quotes)
        if not (pack := self.folder / f"{hours}x{rows}").exists():
            shape = f"--markets={self.markets}", f"--quotes={hours}", f"--rows={rows}"
            measure(sys.executable, HERE / "packs.py", pack, *shape)
        return pack

    def backtest(self, quotes: int, *options: str, rows: int = 1) -> Result:
        command = "backtest", self.pack(quotes, rows), "--json", "--set", "run.tick_hours=1"
        with TemporaryDirectory(dir=self.folder) as home:
            os.environ["SWARMDESK_HOME"] = home
            used = measure(*SWARMDESK, *command, *options)
            stored = sum(path.stat().st_size for path in Path(home).glob("swarmdesk.db*")) / 1e6
        summary, count = json.loads(used.output), self.markets * self.hours(quotes) * rows
        return Result(count, used.seconds, summary["trades"], used.peak_mb, stored, summary["pnl"])

    def script(self, python: str, name: str, quotes: int) -> Result:
        """It times itself."""
        used = measure(python, HERE / name, self.pack(quotes) / "prices.csv")
        return Result(**json.loads(used.output), peak_mb=used.peak_mb)

    def medians(self, cases: dict[str, Callable[[], Result]]) -> list[Result]:
        """Prints a row for each. They take turns, so that a slow spell falls on all of them."""
        rounds = [[case() for case in cases.values()] for _ in range(self.repeats)]
        results = [
            sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
            for runs in zip(*rounds, strict=True)
        ]
        for name, each in zip(cases, results, strict=True):
            stored = "–" if each.stored_mb is None else f"{each.stored_mb:,.1f}"
            print(
                f"| {name} | {each.quotes:,} | {each.seconds:.2f} | "
                f"{each.quotes / each.seconds:,.0f} | {each.peak_mb:,.0f} | {stored} | "
                f"{each.trades:,} |",
                flush=True,
            )
        return results


def side_by_side(bench: Bench, peer_python: str | None, floor: bool) -> Iterator[str]:
    quotes = 2_000_000
    cases = {"swarmdesk, `fade`": lambda: bench.backtest(quotes, *FADE)}
    if peer_python:
        cases["NautilusTrader"] = lambda: bench.script(peer_python, "time_nautilus.py", quotes)
    if floor:
        cases["A bare callback"] = lambda: bench.script(sys.executable, "time_floor.py", quotes)
    ours, *others = bench.medians(cases)
    if any(each.quotes != ours.quotes for each in others):
        sys.exit("They did not all meet the same number of quotes.")
    if peer_python:
        yield f"NautilusTrader takes {others[0].seconds / ours.seconds:.1f} times as long as we do."
    if floor:
        yield f"We take {ours.seconds / others[-1].seconds:.0f} times as long as a bare callback."


def more_rows(bench: Bench) -> str:
    few, many = bench.medians(
        {
            "`fade`, a row a tick": lambda: bench.backtest(200_000, *FADE),
            "`fade`, ten rows a tick": lambda: bench.backtest(200_000, *FADE, rows=10),
        }
    )
    if (few.trades, few.pnl) != (many.trades, many.pnl):
        sys.exit("Ten times the rows changed the trades, so the times cannot be compared.")
    return f"Ten times the rows take {many.seconds / few.seconds:.2f} times as long."


def arguments() -> tuple[argparse.Namespace, set[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    for part, meaning in PARTS.items():
        parser.add_argument(f"--{part}", action="store_true", help=meaning)
    parser.add_argument("--peer-python", help="an interpreter that has nautilus_trader")
    parser.add_argument("--markets", type=int, default=200)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every pack's quotes")
    parser.add_argument("--repeats", type=int, default=3, help="the median is shown")
    given = parser.parse_args()
    parts = {part for part in PARTS if getattr(given, part)} or set(PARTS)
    if "peer" in parts and not given.peer_python:
        parser.error("NautilusTrader needs --peer-python. Give it, or name the other parts.")
    if min(given.markets, given.scale, given.repeats) <= 0:
        parser.error("--markets, --scale and --repeats must be above zero.")
    return given, parts


def main() -> None:
    given, parts = arguments()
    os.environ.pop("SWARMDESK_DATABASE_URL", None)  # no run may land among the user's own
    os.environ.pop("SWARMDESK_CHROMA_URL", None)
    print("| Run | Quotes | Seconds | Quotes a second | Peak MB | Database MB | Trades |")
    print("| --- |" + " ---: |" * 6, flush=True)
    with TemporaryDirectory() as folder:
        bench, findings = Bench(Path(folder), given.markets, given.scale, given.repeats), []
        bench.backtest(0, *FADE)  # fills the caches of bytecode and files
        if parts & {"peer", "floor"}:
            peer_python = given.peer_python if "peer" in parts else None
            findings += side_by_side(bench, peer_python, "floor" in parts)
        if "large" in parts:
            bench.medians({"`fade`, large": lambda: bench.backtest(10_000_000, *FADE)})
        if "rows" in parts:
            findings.append(more_rows(bench))
        if "desk" in parts:
            bench.backtest(0)  # compiles the kernels and embeds the questions
            bench.medians({"The default desk": lambda: bench.backtest(100_000)})
    print("", *findings, sep="\n")


if __name__ == "__main__":
    main()
