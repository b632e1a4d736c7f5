import json
from pathlib import Path

import pytest
from scripted import serving

from swarmdesk.core.errors import InputError
from swarmdesk.engine.tools.documents.drafting import new_scenario

ARTICLE = Path(__file__).parents[2] / "docs/examples/port-strike.md"
QUESTION = "Will the strike shut Port Halden?"
FOUND = {
    "entities": [
        {"name": "Marta Okonkwo", "kind": "person", "stance": 0.9, "passage": "P5"},
        {"name": "Meridian Terminals", "kind": "organisation", "stance": None, "passage": "P6"},
        {"name": "Zed Invented", "kind": "person", "stance": 1, "passage": "P5"},
    ],
    "relations": [
        {"source": "Marta Okonkwo", "kind": "opponent", "target": target, "passage": "P6"}
        for target in ("Meridian Terminals", "Zed Invented")
    ],
    "claims": [
        {"speaker": "Marta Okonkwo", "stance": 0.9, "passage": "P5"},
        {"speaker": None, "stance": 0.4, "passage": "P4"},
        {"speaker": "Marta Okonkwo", "stance": 0.9, "passage": "P999"},
    ],
}


def draft(server, tmp_path, documents=(ARTICLE,), **settings):
    out, overrides = tmp_path / "a.toml", server.settings | settings
    return new_scenario(documents, QUESTION, out=out, overrides=overrides)


def test_only_what_the_document_holds_is_kept(tmp_path):
    with serving(lambda request: json.dumps(FOUND)) as server:
        scenario = draft(server, tmp_path)
    world = scenario.settings.world
    assert {entity.name: entity.stance for entity in world.entities} == {
        "Marta Okonkwo": 0.9,
        "Meridian Terminals": -0.45,
        "Report: port-strike": None,
    }
    passages = server.requests[0].data["passages"]
    assert [claim.text for claim in world.claims] == [passages["P5"], passages["P4"]]
    assert [tie.target for tie in world.relations] == ["Meridian Terminals"]
    assert scenario.settings.llm.name is None  # simulating the file calls no model


def test_a_second_try_after_a_cap_does_not_pay_again(tmp_path):
    (tmp_path / "more.md").write_text(ARTICLE.read_text())
    documents = [ARTICLE, tmp_path / "more.md"]
    with serving(lambda request: json.dumps(FOUND)) as server:
        with pytest.raises(InputError, match=r"spending\.calls"):
            draft(server, tmp_path, documents, **{"spending.calls": 1})
        draft(server, tmp_path, documents)
    first, second = (request.data for request in server.requests)
    assert not first["passages"].keys() & second["passages"].keys()
    assert "Marta Okonkwo" in second["known_names"]


def test_a_model_that_cannot_answer_leaves_no_file(tmp_path):
    with (
        serving(lambda request: "I would rather not.") as server,
        pytest.raises(InputError, match=r"no usable reply for port-strike\.md, line 1"),
    ):
        draft(server, tmp_path)
    assert not (tmp_path / "a.toml").exists()
