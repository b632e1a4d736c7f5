import re
import sys
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest
from builders import T0, decisions, one_market, play, replaying

from swarmdesk.agents.desk.debate import plugins
from swarmdesk.core.errors import InputError
from swarmdesk.engine.store.transcripts import pack_decision, unpack_decision
from swarmdesk.market.markets import Signal

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"
EXAMPLE = re.search(r'```python title="my_desk.py"\n(.*?)```', PAGE.read_text("utf-8"), re.S)[1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_desk.py").write_text(EXAMPLE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    plugins.load.cache_clear()
    sys.modules.pop("my_desk", None)


def test_the_example_in_the_docs_is_short_and_its_three_parts_all_work():
    assert len(EXAMPLE.splitlines()) <= 30
    settings = {
        "desk.analysts": "my_desk:fade",
        "debate.panel": "generalist,my_desk:sceptic",
        "debate.protocol": "my_desk:second_opinion",
        "desk.weights.momentum": 0,
    }
    last = decisions(play(replaying(one_market([0.4, 0.6]), settings)))[-1]
    assert "signal:fade" in {item.kind for item in last.brief.evidence}
    pooled = last.debate[-1].probability
    assert pooled < 0.6
    assert last.verdict.probability == pytest.approx((0.6 + pooled) / 2)


def test_an_installed_package_names_its_seat_by_an_entry_point(folder):
    metadata = folder / "my_desk-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: my-desk\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[swarmdesk.seats]\ndoubter = my_desk:sceptic\n")
    sys.path.append(str(folder))
    pack = one_market([0.5], signals=(Signal("m", T0, "mine", 0.9),))
    settings = {"debate.protocol": "vote", "debate.panel": "doubter"}
    assert decisions(play(replaying(pack, settings)))[0].debate[0].text == "The price is right."


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ("Turn(probability=7)", "between 0 and 1"),
        ("Turn(probability=float('nan'))", "between 0 and 1"),
        ("Turn(probability=0.5, cites=('E9',))", "no evidence 'E9'"),
        ("Turn('Hm.')", "probability is missing"),
        ("0.5", "not a Turn"),
        ("Turn(probability='high')", "probability: Input should be a valid number"),
        ("Turn(0.6)", "text: Input should be a valid string"),
    ],
)
def test_a_seats_invalid_turn_fails(folder, turn, cause):
    (folder / "my_desk.py").write_text(f"{EXAMPLE}\nbad = lambda brief, heard: {turn}\n")
    (record,) = play(replaying(one_market([0.5]), {"debate.plugins.manager": "my_desk:bad"}))
    assert not record.decisions
    assert cause in record.failures[0].cause


@pytest.mark.parametrize("setting", ["debate.plugins.manager", "debate.protocol"])
def test_a_turn_with_numpys_numbers_and_a_list_can_be_stored(folder, setting):
    turn = "Turn(probability=numpy.float32(0.75), cites=[])"
    (folder / "my_desk.py").write_text(f"{EXAMPLE}\nimport numpy\nmine = lambda *given: {turn}\n")
    (decision,) = decisions(play(replaying(one_market([0.5]), {setting: "my_desk:mine"})))
    assert unpack_decision(pack_decision(decision)).verdict.probability == 0.75


def test_a_protocol_cannot_rewrite_what_a_seat_said(folder):
    (folder / "my_desk.py").write_text(
        "def mine(floor):\n    floor.sealed('vote', floor.panel)[0].probability = 0.99\n"
    )
    with pytest.raises(FrozenInstanceError):
        play(replaying(one_market([0.5]), {"debate.protocol": "my_desk:mine"}))


@pytest.mark.parametrize("found", ["0.6", "('Up.', 0.6)", "[0.6]", "[('Up.', None)]"])
def test_an_analyst_that_gives_no_pairs_is_told_so(folder, found):
    (folder / "my_desk.py").write_text(f"mine = lambda view: {found}\n")
    with pytest.raises(InputError, match=r"must yield \(sentence, probability\) pairs"):
        play(replaying(one_market([0.5]), {"desk.analysts": "my_desk:mine"}))


@pytest.mark.parametrize(
    "name", ["no_such_module:seat", "my_desk:missing", "my_desk:__name__", "my_desk:fade"]
)
def test_a_wrong_path_is_named_in_the_error(name):
    with pytest.raises(InputError, match=name):
        plugins.load("seat", name)
