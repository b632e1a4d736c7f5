"""What a command costs, measured in a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SWARMDESK = (sys.executable, "-c", "from swarmdesk.cli.main import main; main()")


class Usage(NamedTuple):
    output: str
    cpu_seconds: float
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return (
            f"{self.cpu_seconds:.1f} s of CPU, {self.seconds:.1f} s in all, {self.peak_mb:.0f} MB"
        )


def measure(*command: str | Path) -> Usage:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed.")
    peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Usage(output, used.ru_utime + used.ru_stime, time.perf_counter() - started, peak)
