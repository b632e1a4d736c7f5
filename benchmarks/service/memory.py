"""The memory of `swarmdesk serve` and its worker, and the home's size, over many slots."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from swarmdesk import engine

MB = 1e6


def measure(home: Path, slots: int) -> None:
    engine.add_schedule("often", every="1s", agents=100, ticks=20, keep=10)
    command = [Path(sys.executable).with_name("swarmdesk"), "serve", "--port", "0"]
    print("Slots done  Service MB  Worker's peak MB  Home MB")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        service, peak, shown = psutil.Process(process.pid), 0, 0
        try:
            while shown < slots:
                time.sleep(0.5)
                with suppress(psutil.NoSuchProcess):
                    peak = max([peak, *(each.memory_info().rss for each in service.children())])
                done = sum(slot.status == "done" for slot in engine.schedule_history("often"))
                if done >= shown + 20:
                    size = sum(path.stat().st_size for path in home.glob("swarmdesk.db*"))
                    own = service.memory_info().rss
                    print(f"{done:10}  {own / MB:10.0f}  {peak / MB:16.0f}  {size / MB:7.1f}")
                    peak, shown = 0, shown + 20
        finally:
            process.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=100)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SWARMDESK_HOME"] = folder
        measure(Path(folder), parser.parse_args().slots)
