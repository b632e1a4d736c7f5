"""Closings, disputes and voids, from a pack's columns through the tick."""

from dataclasses import replace

import pytest
from builders import T0, decisions, one_market, play, replaying, simulation

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, iso
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.tick import tick
from swarmdesk.market.markets import VOID_PAYOUT, Resolution, Signal
from swarmdesk.market.money import ONE

BULLISH = (Signal("m", T0, "mine", 0.9),)


def pack_with(folder, columns, *rows):
    lines = [f"m{number},Rain?,{row}" for number, row in enumerate(rows)]
    (folder / "markets.csv").write_text("\n".join([f"market_id,question,{columns}", *lines]))
    prices = [f"m0,{iso(T0 + day * DAY)},0.5" for day in range(5)]
    (folder / "prices.csv").write_text("\n".join(["market_id,time,price", *prices]))
    return read_pack(folder)


def test_a_dispute_stops_decisions_and_locks_the_stake_until_the_one_payout():
    end = Resolution("m", T0 + 6 * DAY, ONE, closed_at=T0 + 2 * DAY)
    records = play(replaying(one_market([0.5] * 5, signals=BULLISH, resolutions=(end,))))
    assert [len(record.decisions) for record in records] == [1, 1, 0, 0, 0, 0, 0]
    shares = sum(fill.shares for record in records for fill in record.fills)
    assert records[1].cash == records[5].cash == records[6].cash - shares < 10_000 * ONE
    assert [each for record in records for each in record.resolutions] == [end]


@pytest.mark.parametrize("void", [True, False])
def test_a_void_pays_like_a_split_but_teaches_nothing(void):
    end = Resolution("m", T0 + DAY, VOID_PAYOUT, void)
    first, last = play(replaying(one_market([0.3], signals=BULLISH, resolutions=(end,))))
    assert last.cash - first.cash == first.fills[0].shares // 2
    assert bool(last.lessons) != void


@pytest.mark.parametrize("kind", ["pool", "book"])
def test_nobody_trades_a_closed_market(kind):
    run = simulation({"venue.kind": kind, "run.ticks": 12})
    tick(run), tick(run)
    market_id = max(run.venue.markets.values(), key=lambda market: market.closes_at).market_id
    run.venue.close(market_id)
    held = {name: replace(each) for name, each in run.venue.ledger.holdings[market_id].items()}
    records = play(run)
    assert run.venue.ledger.holdings[market_id] == held
    assert market_id not in {each.brief.market_id for each in decisions(records)}


def test_on_the_book_the_desks_resting_orders_reach_its_books():
    run = simulation({"venue.kind": "book", "crowd.agents": 500, "venue.spread": 0.14})
    fills = [fill for record in play(run) for fill in record.fills]
    assert {(fill.account, fill.maker) for fill in fills} == {("desk", True), ("desk", False)}
    for market_id in run.venue.markets:
        holding = run.venue.ledger.holding("desk", market_id)
        position = run.desk.account.positions.get(market_id)
        assert holding.yes + holding.no == (position.shares if position else 0)


def test_the_lifecycle_columns_are_read_and_written(tmp_path):
    pack = pack_with(
        tmp_path,
        "event_id,exclusive,closed_at,resolved_at,outcome,fee_rate,fee_exponent",
        f"e,yes,{iso(T0 + 2 * DAY)},,,0.25,2",
        f"e,TRUE,{iso(T0)},{iso(T0 + DAY)},Void,,",
    )
    assert [(each.exclusive, each.fee_exponent) for each in pack.markets] == [(True, 2), (True, 1)]
    assert pack.resolutions == (Resolution("m1", T0 + DAY, VOID_PAYOUT, True, T0),)
    assert len(decisions(play(replaying(pack)))) == 2
    write_pack(pack, tmp_path / "again")
    assert read_pack(tmp_path / "again") == pack


@pytest.mark.parametrize(
    ("columns", "rows", "cause"),
    [
        ("exclusive", ["yes"], "needs an event_id"),
        ("event_id,exclusive", ["e,yes", "e,no"], "differs from row 2"),
        ("closed_at,resolved_at,outcome", ["2026-02-02,2026-02-01,no"], "cannot stop after"),
        ("fee_exponent", ["0"], "between 1 and 4"),
    ],
)
def test_a_contradictory_lifecycle_is_refused(tmp_path, columns, rows, cause):
    with pytest.raises(InputError, match=cause):
        pack_with(tmp_path, columns, *rows)
