import json
import pickle

import numpy as np
import pytest
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.errors import InputError
from swarmdesk.engine.config.layers import combine, override_layer, scenario_layers
from swarmdesk.engine.state import new_run
from swarmdesk.engine.tick import tick
from swarmdesk.engine.tools.scenarios import check_scenario
from swarmdesk.engine.worlds.what_if import what_if_world

SCENARIO = """
run.ticks = 6
crowd = { agents = 200, interest = 1, types.influencer = { share = 0, listens = false } }
[world]
question = "Will the strike shut the port?"
entities = [
    { name = "Union", stance = 0.8, prominence = 3 },
    { name = "Pilots", stance = 0.6 },
    { name = "Operator", stance = -0.8 },
]
relations = [
    { source = "Pilots", kind = "ally", target = "Union", passage = "P1" },
    { source = "Union", kind = "opponent", target = "Operator" },
]
claims = [
    { account = "Union", text = "See you on the quay.", stance = 0.8, tick = 0 },
    { account = "Pilots", text = "We are with them.", stance = 0.6, tick = 0 },
]
passages = [{ id = "P1", text = "The pilots backed the union." }]
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "port.toml").write_text(SCENARIO)
    return tmp_path / "port.toml"


def edit(file, *changes):
    text = file.read_text()
    for old, new in changes:
        text = text.replace(old, new)
    file.write_text(text)


def start(file, overrides=None):
    settings = combine([*scenario_layers(file), override_layer(overrides or {})])
    return new_run("run", 0, settings, what_if_world(0, settings))


def opinion_after(file, overrides=None):
    run = start(file, overrides)
    return [tick(run) for _ in range(6)][-1].beliefs[0].mean


def test_the_graph_sets_who_follows_and_trusts_whom(file):
    run = start(file)
    [(market, opening)] = run.world.arrivals(run.world.clock[0]).listings
    run.crowd.take_up(market, 0.5)
    run.desk.open_file(market, opening)
    run.social.stage_what_if()
    minds, platforms = run.crowd.minds, run.crowd.platforms
    union, pilots, operator = (platforms.named(name) for name in ("Union", "Pilots", "Operator"))
    supporters = np.flatnonzero(
        (minds["author"][:197, 0] == union) & (minds["trust"][:197, 0] > 0.8)
    )
    assert 20 < len(supporters) < 110
    for agent in (union, *supporters):
        trust = dict(zip(minds["author"][agent], minds["trust"][agent], strict=True))
        assert (trust[pilots], trust[operator]) == pytest.approx((0.75, 0.1))
        follows = platforms.accounts["follows"][agent]
        assert pilots in follows
        assert operator not in follows


def test_edited_stances_move_opinion_their_way(file):
    before = opinion_after(file)
    edit(file, ("stance = 0.", "stance = -0."))
    assert opinion_after(file) < 0.45 < 0.52 < before


def test_the_graph_changes_beliefs(file):
    assert opinion_after(file, {"world.relations": []}) != pytest.approx(
        opinion_after(file), abs=1e-3
    )


def test_doubters_do_not_drag_a_long_shot_up(file):
    edit(file, ("stance = 0.", "stance = -0."))
    assert opinion_after(file, {"world.price": 0.05}) < 0.05


def test_stakeholders_go_on_posting_under_their_names(file):
    run = start(file, {"crowd.agents": 20})
    posts = [post for _ in range(6) for post in tick(run).posts]
    assert any(post.author == "Union" and "%" in post.text for post in posts)


def test_a_checkpoint_goes_on_alike(file):
    run = start(file)
    tick(run)
    copy = pickle.loads(pickle.dumps(run))
    for _ in range(3):
        tick(run), tick(copy)
    assert run.digest == copy.digest


def test_seeds_give_a_range_and_no_score(file):
    summary = engine.simulate(file, seed=4, seeds=3)
    outlook = summary.what_if
    assert (summary.seed, summary.resolved, summary.skill) == (4, 0, None)
    assert (outlook.seeds, len(outlook.path)) == ([4, 5, 6], 6)
    assert engine.get_run("last").what_if == outlook
    alone = [engine.get_run(run_id).what_if.path[-1] for run_id in outlook.run_ids[1:]]
    band = outlook.path[-1].price
    assert band.low < band.high
    assert {each.price.median for each in alone} <= {band.low, band.median, band.high}
    shown = CliRunner().invoke(app, ["runs", "show", "last"]).stdout
    assert "what-if, not a forecast" in shown
    assert "over 3 seeds" in shown
    assert "Skill" not in shown


def test_only_a_what_if_takes_seeds():
    with pytest.raises(InputError, match=r"--seeds.*swarmdesk experiment"):
        engine.simulate("default", seeds=2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('target = "Union"', 'target = "Unoin"', "relation 1 names 'Unoin'.*nearest is 'Union'"),
        ('account = "Pilots"', 'account = "Nobody"', "claim 2 names 'Nobody'"),
        ('id = "P1"', 'id = "P2"', "names 'P1', which is not among the passages"),
        ('name = "Pilots"', 'name = "Union"', "2 entities are called 'Union'"),
        ("stance = -0.8", "stance = -8", "entities.2.stance"),
        ("agents = 200", "agents = 2", "3 named accounts"),
    ],
)
def test_check_names_the_mistake(file, old, new, cause):
    edit(file, (old, new))
    with pytest.raises(InputError, match=cause):
        check_scenario(file)


def test_check_warns_of_what_will_have_no_effect(file):
    edit(file, ("0.6, tick = 0", "0.6, tick = 6"), ("-0.8", "0"))
    assert check_scenario(file).warnings == [
        "Claim 2 is at tick 6, and the last tick is 5.",
        "No account or claim leans NO. Check their stances.",
    ]


def test_scenarios_are_listed_and_shown(file, tmp_path):
    def run(*words):
        return CliRunner().invoke(app, ["scenario", *words]).stdout

    assert "rumour-mill" in [each["name"] for each in json.loads(run("list", "--json"))]
    assert "Pilots sides with Union" in run("show", str(file))
    (tmp_path / "copy.toml").write_text(run("show", "rumour-mill"))
    assert check_scenario(tmp_path / "copy.toml").settings == check_scenario("rumour-mill").settings


def test_the_analysts_cite_the_graph_and_it_moves_the_forecast(file):
    decision = tick(start(file)).decisions[0]
    [camp] = [item for item in decision.brief.evidence if item.kind == "graph"]
    assert "Pilots sides with Union [P1]" in camp.sentence
    unheeded = tick(start(file, {"desk.weights.graph": 0})).decisions[0]
    assert decision.verdict.probability > unheeded.verdict.probability


def test_the_analysts_note_when_opponents_agree(file):
    edit(file, ('account = "Pilots"', 'account = "Operator"'))
    evidence = tick(start(file)).decisions[0].brief.evidence
    assert "Union opposes Operator, yet both lean YES." in [item.sentence for item in evidence]
