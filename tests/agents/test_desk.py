from dataclasses import replace

import pytest
from builders import T0, decisions, forecasts, one_market, play, replaying
from debating import brief_of, post, shift_of

from swarmdesk.agents.trading.kelly import best_bet
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.market.fees import FeeSchedule
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE, micros

AT_SIZE = {"desk.unproven": 1, "desk.weights.signal": 0.4}


def shift(evidence, rounds=2):
    return shift_of(brief_of(evidence), rounds=rounds)


def signalled(probabilities, price=0.5):
    signals = (Signal("m", T0 + day * DAY, "mine", p) for day, p in enumerate(probabilities))
    return one_market([price] * len(probabilities), signals=tuple(signals))


@pytest.mark.parametrize(
    ("belief", "rate", "token", "kelly"),
    [
        (0.6, 0, "yes", 0.2),
        (0.6, 0.05, "yes", 0.179487),
        (0.4, 0, "no", 0.2),
        (0.51, 0.05, "yes", 0),
    ],
)
def test_kelly_matches_the_worked_numbers(belief, rate, token, kelly):
    bet = best_bet(belief, Quote("m", 0, ONE // 2), FeeSchedule(micros(rate)))
    assert (bet.token, round(bet.kelly, 6)) == (token, kelly)


def test_a_repeat_counts_in_full_until_it_is_rebutted():
    evidence = [post(1, 0.5), post(2, 0.5, repeats="E1")]
    assert shift(evidence, rounds=0) == pytest.approx(1.0)
    assert shift(evidence, rounds=1) == pytest.approx(0.6)


def test_a_defence_wins_back_part_of_an_old_post():
    evidence = [post(1, 1.0, known_at=T0 - 2 * DAY)]
    assert [shift(evidence, rounds) for rounds in range(3)] == pytest.approx([1, 0.5, 0.75])


def test_neither_side_gains_from_its_direction():
    evidence = [
        post(1, 0.7, moved=0.3),
        post(2, -0.4, known_at=T0 - DAY),
        post(3, 0.2, repeats="E1"),
    ]
    mirrored = [replace(item, push=-item.push, moved=-item.moved) for item in evidence]
    assert shift(evidence) == pytest.approx(-shift(mirrored))


def test_the_desk_enters_on_an_edge_and_exits_when_it_reverses():
    records = play(replaying(signalled([0.9, 0.9, 0.1]), AT_SIZE))
    assert [each.action for each in decisions(records)][::2] == ["buy_yes", "sell_yes"]
    assert {lesson.occasion for lesson in records[-1].lessons} == {"exit"}


@pytest.mark.parametrize("limit", ["market", "event", "total"])
def test_a_hard_limit_caps_the_boldest_desk(limit):
    run = replaying(
        signalled([0.99] * 5), AT_SIZE | {"desk.kelly": 1, f"desk.limits.{limit}": 0.01}
    )
    spent = -sum(fill.cash_change for record in play(run) for fill in record.fills)
    assert 80 * ONE < spent <= 100 * ONE


def test_no_buying_past_the_drawdown_limit():
    pack = signalled([0.9, 0.9])
    pack = replace(pack, quotes=(pack.quotes[0], replace(pack.quotes[1], price=micros(0.1))))
    pack = replace(pack, quotes=(*pack.quotes, replace(pack.quotes[1], known_at=T0 + 2 * DAY)))
    last = decisions(play(replaying(pack, AT_SIZE | {"desk.limits.drawdown": 0.01})))[-1]
    assert last.action == "hold"
    assert "drawdown" in last.ruling


def contest(prices, signals=(), **market):
    names = ["Ann", "Bob", "Cat"][: len(prices)]
    markets = tuple(Market(name, f"Will {name} win the Gold Cup?", **market) for name in names)
    quotes = tuple(Quote(name, T0, micros(p)) for name, p in zip(names, prices, strict=True))
    return Pack(markets, quotes, signals=tuple(Signal(name, T0, "mine", 0.9) for name in signals))


def test_markets_related_by_wording_share_one_limit():
    pack = contest([0.3] * 3, signals=["Ann", "Bob", "Cat"])
    (record,) = play(replaying(pack, AT_SIZE | {"desk.kelly": 1, "desk.limits.event": 0.01}))
    assert 80 * ONE < -sum(fill.cash_change for fill in record.fills) <= 100 * ONE


@pytest.mark.parametrize(("weight", "total"), [(0, 1.1), (1, 1)])
def test_forecasts_of_an_exclusive_event_near_one_as_far_as_that_cue_weighs(weight, total):
    pack = contest([0.5, 0.3, 0.3], event_id="cup", exclusive=True)
    records = play(replaying(pack, {"desk.weights.related": weight}))
    assert sum(forecasts(records)) == pytest.approx(total)


@pytest.mark.parametrize(
    ("prices", "exclusive"), [([0.5, 0.3, 0.3], False), ([0.3, 0.2], True), ([0.7, 0.3], True)]
)
def test_other_events_and_those_partly_listed_or_fairly_priced_keep_their_prices(prices, exclusive):
    pack = contest(prices, event_id="cup", exclusive=exclusive)
    assert forecasts(play(replaying(pack, {"desk.weights.related": 1}))) == prices


def test_the_desk_rests_a_bid_when_the_spread_would_eat_its_edge():
    pack = signalled([0.6])
    pack = replace(pack, quotes=(replace(pack.quotes[0], bid=micros(0.45), ask=micros(0.55)),))
    (decision,) = decisions(play(replaying(pack, AT_SIZE)))
    assert (decision.order.post_only, decision.order.limit) == (True, micros(0.45))
    taking = AT_SIZE | {"desk.rest_orders": False}
    assert decisions(play(replaying(pack, taking)))[0].action == "hold"


@pytest.mark.parametrize(("spread", "action"), [(0.004, "sell_yes"), (0.04, "hold")])
def test_with_its_edge_gone_the_desk_sells_only_if_that_is_cheap(spread, action):
    costs = {"venue.spread": spread, "desk.exit_cost": 0.005}
    first, then = decisions(play(replaying(signalled([0.9, 0.5]), AT_SIZE | costs)))
    assert (first.action, then.action) == ("buy_yes", action)
    assert then.order is None or then.order.kind == "FAK"


def test_the_desk_takes_only_its_share_of_a_thin_market():
    pack = signalled([0.99])
    pack = replace(pack, quotes=(replace(pack.quotes[0], volume=102 * ONE),))
    assert play(replaying(pack, AT_SIZE))[0].fills[0].shares == 50 * ONE


@pytest.mark.parametrize("price", [0, 0.000001, 0.999999, 1])
@pytest.mark.parametrize("min_stake", [1e-9, 5])
@pytest.mark.parametrize("signals", [(0.9, 0.1, 0.9), (0.1, 0.9, 0.1)])
def test_a_desk_with_no_margins_survives_the_ends_of_the_price_range(price, min_stake, signals):
    pack = signalled(signals, price)
    pack = replace(pack, resolutions=(Resolution("m", T0 + 3 * DAY, ONE),))
    free = {"desk.min_edge": 0, "venue.spread": 0, "desk.min_stake": min_stake}
    made = decisions(play(replaying(pack, AT_SIZE | free | {"desk.weights.signal": 3})))
    assert len(made) == 3
    assert all(each.order is None or each.order.shares > 0 for each in made)
