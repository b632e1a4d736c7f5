"""The kernel refuses each write past a size, as it does on a full disk."""

import os
import resource
from contextlib import contextmanager

import polars as pl
import pytest
from builders import one_market

from swarmdesk import engine
from swarmdesk.core import files
from swarmdesk.engine.packs.frames import saved_frames
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.report import document


@contextmanager
def room_for(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        with pytest.raises(
            engine.InputError, match=r"Cannot write .*(File too large|I/O error)"
        ) as raised:
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert files.DRAFT not in str(raised.value)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.further
def test_what_a_run_writes_is_whole_or_as_it_was(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (posts := tmp_path / "posts.csv").write_text("text\n" + "The ferry will sail\n" * 50)
    writers = [
        lambda: engine.export_run("last", out / "export"),
        lambda: engine.write_settings("last", out / "settings.toml"),
        lambda: document.write_report("last", out / "report.html"),
        lambda: engine.opinion(posts, "Will the ferry sail?", out=out / "stances.csv"),
        *(
            lambda name=name: engine.export_lessons(out / name)
            for name in ("a.csv", "a.jsonl", "a.json", "a.md")
        ),
    ]
    engine.simulate(agents=20, ticks=25, overrides={"run.baselines": False})
    for write in writers:
        write()
        before = contents(out)
        with room_for(300):
            write()
        assert contents(out) == before
    with room_for(2_000):  # the first files fit
        engine.export_run("last", out / "new")
    assert contents(out) == before
    assert engine.export_run("last", out / "new") and engine.export_run("last", out / "export")


def test_rows_that_do_not_fit_leave_a_pack_as_it_was(tmp_path):
    write_pack(one_market([0.5] * 100), pack := tmp_path / "pack")
    (more := tmp_path / "more.csv").write_text("market_id,time,price\nm,2026-01-01,0.6\n")
    before = contents(pack)
    with room_for((pack / "prices.csv").stat().st_size + 10):  # its draft fits, but not the row
        engine.import_files([more], pack)
    with room_for(300):
        write_pack(one_market([0.4] * 100), pack)
    assert contents(pack) == before | {pack / ".lock": b""}
    assert engine.import_files([more], pack).prices == 1


@pytest.mark.parametrize("header", ["time,price,shares,side", "time,price,a,b", "time,a,b,text"])
def test_a_first_import_that_does_not_fit_leaves_nothing(tmp_path, header):
    rows = "".join(f"{1_772_366_400 + at},0.3,5,buy\n" for at in range(500))
    (saved := tmp_path / "saved.csv").write_text(f"{header}\n{rows}")
    with room_for(1_000):
        engine.import_files([saved], tmp_path / "pack", platform="news")
    assert not (tmp_path / "pack").exists()


def test_frames_that_do_not_fit_leave_nothing(home):
    markets = pl.DataFrame({"market_id": ["m"], "question": ["Q"]})
    prices = pl.DataFrame({"market_id": ["m"], "time": ["2026-01-01"], "price": [0.5]})
    with room_for(100):
        saved_frames({"markets": markets, "prices": prices})
    assert not any((home / "packs").iterdir())


def test_a_log_never_ends_in_half_a_line(tmp_path):
    files.write_text(log := tmp_path / "log", "one\n")
    with room_for(6):
        files.append_line(log, "two")
    assert log.read_text() == "one\n"


def test_a_replaced_file_keeps_its_links_and_permissions_and_a_pipe_stays_one(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link").symlink_to(real)
    files.write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )

    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as end:
        files.write_text(pipe, "through")
        assert end.read() == "through"
