"""Writes a home with work under way, by whatever swarmdesk is installed: `make_home.py OUT.tar.xz`.

It uses the public API alone, so that a release can run it too.
"""

import os
import signal
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))

from fake_polymarket import FakePolymarket, book, serving, token

from swarmdesk import engine

NAMED = {"memory.journal": "kept"}
SMALL = {"world.opening_markets": 4, "crowd.sample": 2}


def killed(start, at, **options):
    def progress(stage, done, total):
        time.sleep(0.3 * (stage == "Ticks" and done >= at - 1))  # so that its ticks are committed
        if (stage, done) == ("Ticks", at):
            os.kill(os.getpid(), signal.SIGKILL)

    start(progress=progress, **options)


def slots(count):
    for _ in range(count):
        time.sleep(1)
        assert [slot.status for slot in engine.run_due()] == ["done"]


def fill(home):
    engine.simulate(agents=40, ticks=24, overrides=SMALL | NAMED)
    for kind in ("simulation", "backtest"):
        subprocess.run([sys.executable, "-P", __file__, kind], check=False)
    engine.add_schedule("slow", every="1s", advance=9, agents=40, seed=5, overrides=SMALL)
    slots(2)
    engine.pause_schedule("slow")
    with serving(venue := FakePolymarket()) as variables:
        os.environ.update(variables)
        for number in (1, 2):
            venue.add(number, endDate="2099-01-01T00:00:00Z")
            venue.books[token(number)] = book([(0.39, 9_000)], [(0.41, 9_000)])
        live = engine.add_schedule("real", every="1s", watch=["bridge-1", "bridge-2"], agents=20)
        slots(1)
        Path(live.source, "signals.csv").write_text(
            "time,market_id,name,probability\n"
            "2026-01-01T00:00:00Z,1,mine,0.9\n2026-01-01T00:00:00Z,2,mine,0.1\n"
        )
        slots(3)
    engine.pause_schedule("real")
    with closing(sqlite3.connect(home / "swarmdesk.db")) as raw:
        for table in ("runs", "schedules"):  # whoever unpacks it puts their own folder here
            raw.execute(f"UPDATE {table} SET source = replace(source, ?, 'HOME')", [str(home)])
        raw.commit()
        raw.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


if __name__ == "__main__":
    if sys.argv[1] == "simulation":
        chosen = SMALL | NAMED | {"venue.kind": "book"}
        killed(engine.simulate, 14, seed=1, agents=40, ticks=24, overrides=chosen)
    if sys.argv[1] == "backtest":
        killed(engine.backtest, 12, pack="sample", agents=10, overrides={"run.ticks": 20})
    with TemporaryDirectory() as folder, tarfile.open(sys.argv[1], "w:xz") as archive:
        os.environ["SWARMDESK_HOME"] = folder
        fill(Path(folder))
        for name in ("swarmdesk.db", "checkpoints", "packs"):
            archive.add(Path(folder, name), name)
