"""Nothing that release b1416a5 offered may go. Never edit `surface.json` to make these pass."""

import json
from pathlib import Path

import pytest
from released import surface

from swarmdesk import engine

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text("utf-8"))


def test_all_72_names_are_still_public():
    names = {*RELEASED["functions"], *RELEASED["classes"]}
    assert len(names) == 72
    assert names - set(engine.__all__) == set()


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_a_function_takes_every_call_that_it_took(name):
    old, new = RELEASED["functions"][name], surface.parameters(getattr(engine, name))
    assert new["positional"][: len(old["positional"])] == old["positional"]
    assert set(old["keywords"]) <= set(new["keywords"])
    assert set(new["required"]) <= set(old["required"])


@pytest.mark.parametrize("name", RELEASED["classes"])
def test_a_result_keeps_its_fields(name):
    assert set(RELEASED["classes"][name]) - set(surface.fields(getattr(engine, name))) == set()


def test_every_command_takes_what_it_took():
    commands = surface.commands()
    assert RELEASED["commands"].keys() - commands.keys() == set()
    for path, old in RELEASED["commands"].items():
        new = commands[path]
        assert set(old["options"]) <= set(new["options"]), path
        assert set(new["required"]) <= set(old["required"]), path
        assert new["arguments"] >= old["arguments"], path
        assert new["required_arguments"] <= old["required_arguments"], path


def test_every_setting_still_exists():
    assert set(RELEASED["settings"]) - set(surface.settings()) == set()
