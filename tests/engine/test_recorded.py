import logging
from dataclasses import replace

import pytest
from builders import T0, one_market, play, replaying, simulation

from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.worlds.recorded import replay
from swarmdesk.market.markets import Market, Quote, Resolution

PACK = one_market([0.4, 0.5, 0.6], resolutions=(Resolution("m", T0 + 2 * DAY + HOUR, 0),))


def test_what_is_known_by_until_gets_a_last_short_tick():
    world = replay(PACK, DAY, None, until := T0 + 2 * DAY + 2 * HOUR)
    assert list(world.clock) == [T0, T0 + DAY, T0 + 2 * DAY, until]
    assert [world.arrivals(now) for now in world.clock][-1].resolutions == list(PACK.resolutions)
    assert world.step == 2 * HOUR
    assert list(replay(PACK, DAY, T0 + 2 * DAY + 1, until).clock) == [until]


def test_no_tick_is_added_for_nothing():
    assert list(replay(PACK, DAY, None, T0 + DAY + HOUR).clock) == [T0, T0 + DAY]


def test_a_market_with_no_price_before_its_outcome_is_named(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("swarmdesk"), "propagate", True)
    pack = replace(
        PACK,
        markets=(*PACK.markets, Market("late", "?")),
        quotes=(*PACK.quotes, Quote("late", T0 + 2 * DAY, 0)),
        resolutions=(Resolution("late", T0 + DAY, 0),),
    )
    replay(pack, DAY, None, None)
    assert "Left out 1 of 2 markets" in caplog.text and "'late'" in caplog.text


def test_beliefs_are_not_kept_while_a_market_has_gone_30_days_without_a_quote():
    pack = replace(
        PACK, quotes=(PACK.quotes[0], Quote("m", T0 + 40 * DAY, 500_000)), resolutions=()
    )
    records = play(replaying(pack))
    assert [(each.time - T0) // DAY for each in records if each.beliefs] == [*range(30), 40]


@pytest.mark.further
def test_a_simulated_market_is_surveyed_however_long_its_dispute():
    disputed = {"world.dispute_rate": 1, "world.dispute_days": 300, "venue.kind": "book"}
    run = simulation(disputed | {"run.ticks": 200, "crowd.agents": 50})
    last = play(run)[-1]
    surveyed = run.venue.closed.keys() & {belief.market_id for belief in last.beliefs}
    assert min(run.venue.closed[market_id] for market_id in surveyed) < last.time - 30 * DAY
