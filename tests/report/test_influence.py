import numpy as np
import pytest
from builders import simulation

from swarmdesk.agents.crowd import influence
from swarmdesk.engine.tick import tick
from swarmdesk.report.views.influence import influence as influence_of
from swarmdesk.report.views.record import open_record


def test_the_record_is_what_reading_did_to_the_agents():
    """With one post a round and no tips, an agent's whole change comes from that post."""
    run = simulation({"feeds.size": 1, "crowd.types.informed.share": 0})
    for _ in range(3):
        tick(run)
    minds = run.crowd.minds
    topics, before = minds["topic"].copy(), minds["position"].copy()
    recorded = influence.unpack_influence(tick(run).influence)
    change = np.abs(minds["position"] - before)[minds["topic"] == topics].sum() / 2
    assert change > 0.05
    assert sum(sway.moved for sway in recorded.sways) == pytest.approx(change, abs=0.005)


def test_the_record_does_not_grow_with_the_crowd():
    def last_record(agents):
        run = simulation({"crowd.agents": agents})
        return [tick(run) for _ in range(4)][-1].influence

    assert len(last_record(10_000)) < 1.5 * len(last_record(influence.PANEL))


def test_the_rumour_is_the_post_that_pushed_readers_the_wrong_way(played):
    found = influence_of(open_record(played.marked.run_id))
    assert found.panel == 60
    assert sum(flow.share for flow in found.flows) == pytest.approx(1)
    assert (found.rumour.post.author, found.rumour.market_id) == (played.markup, played.bridge)
    assert found.rumour.moved < 0
    assert found.rumour.proved is False
    assert found.rumour.readings == sum(each.readings for each in found.rumour.rounds) > 0
