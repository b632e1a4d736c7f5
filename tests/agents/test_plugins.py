import gc
import re
import sys
from dataclasses import FrozenInstanceError, is_dataclass
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np
import pytest
from builders import T0, decisions, one_market, play, replaying, simulation
from debating import QUESTION, brief_of, floor_of, post
from pydantic import BaseModel

from swarmdesk.agents.desk.debate import plugins
from swarmdesk.agents.desk.debate.track_records import TrackRecords, sample_of
from swarmdesk.agents.desk.protocols import PROTOCOLS
from swarmdesk.agents.desk.research.analysts import ANALYSTS
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.agents.models.gateway import Gateway
from swarmdesk.core.errors import InputError
from swarmdesk.engine.store.transcripts import pack_decision, unpack_decision
from swarmdesk.market.markets import Signal
from swarmdesk.memory.lessons import Lesson
from swarmdesk.memory.recall import Recall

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


def reachable(*roots):
    """By id: through attributes, items, bound methods, partials and closures, but not imports."""
    found, waiting = {}, list(roots)
    while waiting:
        each = waiting.pop()
        if id(each) not in found and not isinstance(each, type | ModuleType):
            found[id(each)] = each
            is_function = isinstance(each, FunctionType)
            waiting += (each.__closure__ or ()) if is_function else gc.get_referents(each)
    return found


def changeable(roots):
    return [
        each
        for each in reachable(*roots).values()
        if isinstance(each, list | dict | set | np.ndarray | BaseModel)
        or (is_dataclass(each) and not each.__dataclass_params__.frozen)
    ]


def vandalise(*roots):
    """All but a floor's own book-keeping, without which a protocol can only fail itself."""
    floors = [each for each in roots if isinstance(each, plugins.LentFloor)]
    spared = {id(part) for floor in floors for part in (vars(floor), floor._handed)}
    for each in changeable(roots):
        if id(each) in spared:
            continue
        if isinstance(each, np.ndarray):
            each.fill(0)
        elif hasattr(each, "clear"):
            each.clear()
        elif hasattr(each, "push"):
            each.push = each.weight = 9.0


def plugged(monkeypatch, meddle):
    """A small simulation with every kind of plug-in, each of which passes on what it is handed."""

    def analyst(view):
        said = [item.sentence for each in ANALYSTS for item in each(view)]
        yield f"{len(view.siblings)} {said}", view.dossier.price_at(view.now - 86_400)
        meddle(view)

    def seat(brief, heard):
        counted = sum(sum(turn.weights.values()) for turn in heard)
        turn = Turn(f"{counted} {[item.shift for item in brief.evidence]}", brief.price)
        meddle(brief, heard)
        return turn

    def sizer(proposal, heard):
        turn = Turn(f"{proposal.brief.rebuttal_weights} {proposal.settings}", fraction=0.2)
        meddle(proposal, heard)
        return turn

    def protocol(floor):
        drafts = floor.sealed("draft", floor.panel)
        meddle(*drafts)
        mine = Turn(
            "Mine.", 0.5, cites=[], weights={e.evidence_id: 1 for e in floor.brief.evidence}
        )
        noted = floor.note("aside", "me", mine, drafts)
        floor.ask("opinion", "meddler:seat", [*drafts, noted])
        floor.note("aside", "me", Turn(f"{floor.track_records.records} {floor.credit('reporter')}"))
        pooled = floor.pool(drafts)
        meddle(mine, floor)
        return pooled

    module = ModuleType("meddler")
    vars(module).update(analyst=analyst, seat=seat, sizer=sizer, protocol=protocol)
    monkeypatch.setitem(sys.modules, "meddler", module)
    plugins.load.cache_clear()
    return simulation(
        {
            "crowd.agents": 50,
            "desk.analysts": "meddler:analyst,meddler:analyst",
            "debate.panel": "meddler:seat,reporter,chartist",
            "debate.protocol": "meddler:protocol",
            "debate.plugins.aggressive": "meddler:sizer",
            "debate.routing.protocol": "meddler:protocol",
            "debate.routing.contested": 0.3,
        }
    )


def test_plugins_reach_nothing_pending_and_nothing_that_the_run_could_see_change(monkeypatch):
    handed = []
    run = plugged(monkeypatch, lambda *given: handed.extend(given))
    records = play(run)
    assert run.desk.recall.cases and run.desk.track_records.cases
    assert any(decision.routed for decision in decisions(records))

    theirs = reachable(*handed).values()
    assert not [x for x in theirs if isinstance(x, Lesson | Recall | Gateway | type(run.world))]
    ours = reachable(run, records)
    assert not {type(each) for each in changeable(handed) if id(each) in ours}


def test_a_protocol_sees_settled_track_records_and_no_pending_ones():
    records, brief = TrackRecords(), brief_of([post(1, 0.5)])
    for due in (T0, T0 + 1):
        records.file(
            "m", QUESTION, [sample_of(brief, [Turn(probability=0.9, seat="reporter")])], 1.0, due
        )
    records.advance(T0)

    def protocol(floor):
        assert (len(floor.track_records.cases), floor.track_records.pending) == (1, [])
        assert floor.credit("reporter") == records.credit("reporter", 0.5) > 1
        assert id(records.pending[0][-1]) not in reachable(floor)
        return Turn("Seen.")

    assert plugins.preside(protocol, floor_of(brief, records)).text == "Seen."


@pytest.mark.further
def test_plugins_that_wreck_all_they_are_handed_change_no_decision(monkeypatch):
    tidy = decisions(play(plugged(monkeypatch, lambda *given: None)))
    assert decisions(play(plugged(monkeypatch, vandalise))) == tidy


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_built_in_protocol_does_the_same_as_a_plugin(name):
    brief = brief_of([post(1, 0.5), post(2, -0.3, "news"), post(3, 0.2, repeats="E1")])
    records = TrackRecords()
    records.file(
        "m", QUESTION, [sample_of(brief, [Turn(probability=0.9, seat="reporter")])], 1.0, T0
    )
    records.advance(T0)
    ours, theirs = floor_of(brief, records), floor_of(brief, records)
    assert plugins.preside(PROTOCOLS[name], theirs) == PROTOCOLS[name](ours)
    assert theirs.turns == ours.turns


def test_a_floor_that_is_kept_takes_no_turn_later():
    kept = []
    plugins.preside(kept.append, floor_of(brief_of([])))
    with pytest.raises(InputError, match="only in the call"):
        kept[0].note("late", "me", Turn("One more thing."))


def test_a_plugin_imports_from_the_working_folder_when_called_and_the_path_is_restored(folder):
    (folder / "my_late_import.py").write_text("ODDS = 0.75\n")
    (folder / "my_desk.py").write_text(
        "def mine(view):\n    from my_late_import import ODDS\n    yield 'Late.', ODDS\n"
    )
    sys.path[:] = path = [each for each in sys.path if each not in ("", ".")]
    (decision,) = decisions(play(replaying(one_market([0.5]), {"desk.analysts": "my_desk:mine"})))
    assert decision.brief.evidence[-1].sentence == "Late."
    assert sys.path == path
