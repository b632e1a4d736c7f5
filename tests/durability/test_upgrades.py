"""Work that an earlier version left under way goes on, under a desk that behaves differently."""

import sqlite3
import subprocess
import sys
import tarfile
import time
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from builders import read_csv, work_next_slot
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401

from swarmdesk import engine
from swarmdesk.agents.desk.research import briefing
from swarmdesk.agents.desk.research.brief import Evidence
from swarmdesk.engine.runs import replaying
from swarmdesk.engine.schedules import work
from swarmdesk.engine.store import checkpoints, reader, versions
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.market.money import ONE
from swarmdesk.report.document import write_report

HOMES = sorted((Path(__file__).parent / "homes").glob("*.tar.xz"))
# They say how far each run, schedule and journal has got.
MOVING = ("runs", "states", "schedules", "journals", "alembic_version")


@pytest.fixture(params=HOMES, ids=lambda path: path.name)
def before(request, home):
    """The rows of a stored home, which is unpacked."""
    with tarfile.open(request.param) as archive:
        archive.extractall(home, filter="data")
    with closing(sqlite3.connect(home / "swarmdesk.db")) as raw, raw:
        for table in ("runs", "schedules"):
            raw.execute(f"UPDATE {table} SET source = replace(source, 'HOME', ?)", [str(home)])
    return all_rows(home)


def all_rows(home, like=None):
    with closing(sqlite3.connect(home / "swarmdesk.db")) as raw:
        names = [
            name for (name,) in raw.execute("SELECT name FROM sqlite_master WHERE type='table'")
        ]
        columns = {
            name: ", ".join(f'"{row[1]}"' for row in raw.execute(f"PRAGMA table_info({name})"))
            for name in names
            if name not in MOVING
        }
        columns = {name: listed for name, (listed, _) in like.items()} if like else columns
        return {
            name: (listed, set(raw.execute(f"SELECT {listed} FROM {name}")))
            for name, listed in columns.items()
        }


def upgrade(monkeypatch):
    """Returns the times at which the new desk is asked about a market."""
    asked = []

    def gloom(view):
        asked.append(view.now)
        yield Evidence("signal:gloom", view.origin, "gloom", "Nothing ever happens.", -1.5)

    monkeypatch.setattr(briefing, "ANALYSTS", (*briefing.ANALYSTS, gloom))
    monkeypatch.setattr(versions, "code_hash", lambda: "upgraded")
    return asked


def check_went_on(old, before, home, ticks):
    new, row = engine.get_run(old.run_id), reader.find_run(old.run_id)
    assert (new.status, new.ticks, new.error) == ("done", ticks, "")
    assert [(each.tick, each.new[-8:]) for each in new.upgrades] == [(old.ticks, "upgraded")]
    after = all_rows(home, before)
    assert [name for name in before if not before[name][1] <= after[name][1]] == []
    assert "Nothing ever happens." in engine.explain(new.run_id, new.decisions).model_dump_json()
    check_books(row)
    return new


def check_books(row):
    """At every tick, the stored cash is what all the fills and payouts before it leave."""
    with closing(sqlite3.connect(reader.database().url.database)) as raw:

        def read(columns, table):
            return raw.execute(f"SELECT {columns} FROM {table} WHERE run = {row.number}").fetchall()

        fills = read("time, market_id, side, token, shares, cash, fee", "fills")
        ends, equity = (
            read("known_at, market_id, payout", "resolutions"),
            read("time, cash", "equity"),
        )
    assert fills
    for now, stored in equity:
        cash, held = 10_000 * ONE, Counter()
        for _, market, side, kind, shares, paid, fee in (f for f in fills if f[0] <= now):
            cash += (paid if side == "sell" else -paid) - fee
            held[market, kind] += shares if side == "buy" else -shares
        for _, market, payout in (end for end in ends if end[0] <= now):
            cash += (held[market, "yes"] * payout + held[market, "no"] * (ONE - payout)) // ONE
        assert cash == stored


def test_it_opens_whole(before, home, tmp_path):
    runs = engine.list_runs()
    assert Counter(run.status for run in runs) == {"done": 3, "interrupted": 2}
    for run in runs:
        assert engine.explain(run.run_id).ruling
        assert engine.export_run(run.run_id, tmp_path / run.run_id)
    assert len(engine.list_lessons(limit=10_000)) == len(before["lessons"][1])
    assert all_rows(home, before) == before


@pytest.mark.parametrize(("world", "ticks"), [("simulated", 24), ("recorded", 20)])
def test_a_killed_run_goes_on(before, home, monkeypatch, world, ticks):
    (old,) = (
        run for run in engine.list_runs() if (run.status, run.world) == ("interrupted", world)
    )
    upgrade(monkeypatch)
    engine.resume_run(old.run_id)
    check_went_on(old, before, home, ticks)


@pytest.mark.further
def test_a_finished_run_is_made_longer_and_its_journal_still_teaches(
    before, home, monkeypatch, tmp_path
):
    old = engine.list_runs()[-1]
    upgrade(monkeypatch)
    engine.resume_run(old.run_id, overrides={"run.ticks": 40})
    assert check_went_on(old, before, home, 40).lessons > old.lessons
    write_report(old.run_id, tmp_path / "report.html")
    assert "after tick 24" in (tmp_path / "report.html").read_text("utf-8")
    pupil = engine.simulate(seed=9, agents=20, ticks=1, overrides={"memory.journal": "kept"})
    recalled = engine.explain(pupil.run_id, 1).recalled
    assert old.run_id in {lesson.run_id for each in recalled for lesson in each.lessons}


def test_a_long_lived_schedule_goes_on(before, home, monkeypatch):
    old = engine.get_run(engine.resume_schedule("slow").run_id)
    asked, last = upgrade(monkeypatch), reader.find_run(old.run_id).clock
    for _ in range(2):
        work_next_slot("slow")
    assert check_went_on(old, before, home, 36).resolved > old.resolved
    assert min(asked) > last


def test_a_live_schedule_goes_on_and_decides_no_poll_twice(before, home, monkeypatch, polymarket):
    old = engine.get_run(engine.resume_schedule("real").run_id)
    asked, last = upgrade(monkeypatch), reader.find_run(old.run_id).clock
    clock = count(max(last, int(time.time())), 60)
    monkeypatch.setattr(work, "time", SimpleNamespace(time=clock.__next__, sleep=lambda _: None))
    for number in (1, 2):
        polymarket.add(number, endDate="2099-01-01T00:00:00Z")
        polymarket.books[token(number)] = book([(0.39, 9_000)], [(0.41, 9_000)])
    work_next_slot("real")
    polymarket.markets["1"] |= {"closed": True, "outcomePrices": '["1", "0"]'}
    work_next_slot("real")
    new = check_went_on(old, before, home, 6)
    assert (len(asked), min(asked) > last, new.decisions - old.decisions) == (3, True, 3)
    assert new.resolved == 1 and new.lessons


@pytest.mark.parametrize("at", [10, 24])
def test_a_fork_has_the_past_of_its_parent(before, monkeypatch, tmp_path, at):
    parent = engine.resume_run(engine.list_runs()[-1].run_id)
    upgrade(monkeypatch)
    fork = engine.fork_run(parent.run_id, at=at, overrides={"run.ticks": 26})
    assert (fork.ticks, [each.tick for each in fork.upgrades]) == (26, [at])
    for run in (parent, fork):
        engine.export_run(run.run_id, tmp_path / run.run_id)
    last = read_csv(tmp_path / parent.run_id / "equity.csv")[at - 1]["time"]
    for name in ("decisions", "fills", "equity", "beliefs", "prices", "lessons"):
        theirs, ours = (
            [
                row | {"scored": None}  # it depends on how the run goes on
                for row in read_csv(tmp_path / run.run_id / f"{name}.csv")
                if row.get("time", row.get("known_at")) <= last
            ]
            for run in (parent, fork)
        )
        assert ours == theirs != []
    check_books(reader.find_run(fork.run_id))


@pytest.mark.parametrize(
    "options",
    [
        {"overrides": {"interventions": [{"kind": "bots", "tick": 20, "ticks": 9}]}},
        {"overrides": {"venue.kind": "book", "venue.spread": 0.08}},
    ],
    ids=["pool", "book"],
)
def test_the_stored_state_is_the_state_that_was(options):
    engine.add_schedule("slow", every="1h", advance=25, agents=80, **options)
    work_next_slot("slow")
    row = reader.find_run("last")
    recipe = reader.recipe_of(row)
    stamp, world = (row.code_hash, ""), build_world(recipe, 25)
    was = checkpoints.load(row.run_id, stamp, 25, lambda done: world, recipe.settings_at)
    now = replaying.restored(
        row, recipe, build_world(recipe), checkpoints.load_snapshot(row.run_id, 25)
    )
    assert now.desk.account == was.desk.account and was.desk.account.positions
    assert now.venue.waiting("desk") == was.venue.waiting("desk")
    assert (now.venue.markets, now.venue.closed) == (was.venue.markets, was.venue.closed)
    assert now.desk.recall.taught == was.desk.recall.taught
    for field in was.crowd.minds.dtype.names:
        np.testing.assert_array_equal(now.crowd.minds[field], was.crowd.minds[field])
    assert now.crowd.enlisted.keys() == was.crowd.enlisted.keys()
    tick = 10_000 * (recipe.settings.venue.kind == "book")  # its makers quote anew
    for market_id in was.venue.markets:
        quotes = (each.venue.quote(market_id).price for each in (now, was))
        assert next(quotes) == pytest.approx(next(quotes), abs=tick)
        for account in ("desk", "crowd"):
            holdings = (each.venue.ledger.holding(account, market_id) for each in (now, was))
            assert next(holdings) == next(holdings)
        assert now.desk.dossiers[market_id].quotes == was.desk.dossiers[market_id].quotes
        assert now.desk.dossiers[market_id].first_calls.keys() == (
            was.desk.dossiers[market_id].first_calls.keys()
        )


@pytest.mark.further
def test_an_edited_plugin_is_an_upgrade(tmp_path):
    def run(odds, *arguments):
        (tmp_path / "mine.py").write_text(f"def tip(view):\n    yield 'A tip.', {odds}\n")
        command = Path(sys.executable).with_name("swarmdesk")
        subprocess.run([command, *arguments], cwd=tmp_path, check=True, capture_output=True)

    run(0.9, "simulate", "--agents", "20", "--ticks", "3", "--set", "desk.analysts=mine:tip")
    run(0.125, "runs", "resume", "last", "--set", "run.ticks=5")
    assert [each.tick for each in engine.get_run().upgrades] == [3]
    check_books(reader.find_run("last"))


@pytest.mark.parametrize("name", ["scenarios/default.toml", "stance/tone.tsv.gz", "tick.py"])
def test_the_hash_of_the_code_covers_its_data_and_not_its_place(tmp_path, name):
    for folder, content in (("a", "old"), ("b", "old"), ("c", "new")):
        (tmp_path / folder / name).parent.mkdir(parents=True)
        (tmp_path / folder / name).write_text(content)
    here, there, edited = (versions.hash_folder(tmp_path / folder) for folder in "abc")
    assert here == there != edited
