"""The size of a run's report, and the time that it takes to write and to open."""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def write(run: str, out: Path) -> tuple[float, float]:
    """The wall-clock and the CPU seconds of the whole command, its imports included."""
    command = [Path(sys.executable).with_name("swarmdesk"), "report", run, "--out", out]
    before, started = _cpu_seconds(), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, _cpu_seconds() - before


def read(report: Path, repeats: int) -> list[tuple[float, float]]:
    """The seconds until the first page is painted, and from a click on a trade to its debate."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for _ in range(repeats):
            page = browser.new_page()
            started = time.perf_counter()
            page.goto(report.as_uri())
            page.evaluate(PAINTED)
            opened = time.perf_counter()
            trade, followed = page.locator("table[aria-label=Trades] a").first, float("nan")
            if trade.count():
                trade.dispatch_event("click")
                page.locator(".conversation").first.wait_for()
                followed = time.perf_counter() - opened
            times.append((opened - started, followed))
            page.close()
    return times


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", default="last")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "report.html"
        wall, cpu = zip(*(write(options.run, out) for _ in range(options.repeats)), strict=True)
        opening, following = zip(*read(out, options.repeats), strict=True)
        print(f"size            {out.stat().st_size / 1e6:5.1f} MB")
    print(f"writing         {median(wall):5.1f} s ({median(cpu):.1f} s of CPU)")
    print(f"opening         {median(opening):5.2f} s")
    print(f"trade to debate {median(following):5.2f} s")


if __name__ == "__main__":
    main()
