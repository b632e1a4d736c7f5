import json
import logging
import sys

import pytest
from builders import T0
from fake_polymarket import polymarket_fixture  # noqa: F401

from swarmdesk.cli.main import main
from swarmdesk.core.times import DAY

CLEAN = {
    "markets": "market_id,question,resolved_at,outcome\nm,Will it rain?,2026-01-15T00:00:00Z,yes\n",
    "prices": "market_id,time,price\nm,2026-01-12T00:00:00Z,0.4\nm,2026-01-13T18:00:00Z,0.55\n",
}
SAVED = {
    "markets": "\ufeffMy markets;;;\r\n;;;\r\nMARKET_ID;QUESTION;RESOLVED_AT;OUTCOME\r\n"
    "m;Will it rain?;15.01.2026 00:00;YES\r\n",
    "prices": "\ufeffPRICE;Time;Market ID\r\n0,55;13.01.2026 18:00;m\r\n;;\r\n0,4;12.01.2026;m\r\n",
}


@pytest.fixture
def run(capsys, monkeypatch, polymarket):
    monkeypatch.setattr(logging.getLogger("swarmdesk"), "handlers", [])

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["swarmdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run


def test_fetch_import_and_check(run, polymarket, tmp_path):
    pack, posts = tmp_path / "pack", tmp_path / "posts.csv"
    polymarket.add(1, [(T0, 0.3, 43_200), (T0 + DAY, 0.4, 43_200)])
    assert "Added 1 market, 2 prices" in run("fetch", "polymarket", "--slug", "1", "--out", pack)
    posts.write_text("time,text\n2025-06-17 09:00,It opens soon\n")
    assert "Give --platform" in run("import", posts, "--out", pack, code=2)
    assert run("import", posts, "--out", pack, "--platform", "news", "--json")["posts"] == 1
    assert "1 market, 2 prices, 1 post." in run("pack", "check", pack)
    checked = run("pack", "check", pack, "--strict", "--json", code=1)
    assert [finding["code"] for finding in checked["findings"]] == ["nothing-resolved"]


def test_a_venue_that_is_down_is_said_plainly(run, polymarket, tmp_path):
    polymarket.trouble = lambda path, query: 503
    said = run("fetch", "polymarket", "--out", tmp_path / "pack", code=1)
    assert "Error: Polymarket cannot be read at http://127.0.0.1" in said and "HTTP 503" in said


def test_a_pack_from_a_spreadsheet_gives_the_clean_packs_digest(run, tmp_path):
    digests = []
    for name, files in (("clean", CLEAN), ("saved", SAVED)):
        (tmp_path / name).mkdir()
        for file, text in files.items():
            (tmp_path / name / f"{file}.csv").write_bytes(text.encode())
        digests.append(run("backtest", tmp_path / name, "--agents", 20, "--json")["digest"])
    assert digests[0] == digests[1]
