"""What the desk stakes, and what it has to learn first."""

from dataclasses import replace

import numpy as np
import pytest
from builders import T0, decisions, one_market, play, replaying

from swarmdesk.core.odds import expit, logit
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE, micros

PLAIN = {"crowd.agents": 1, "venue.spread": 0.004, "desk.weights.signal": 0.4}
BUDGET, AT_SIZE = PLAIN | {"desk.unproven": 0.02}, PLAIN | {"desk.unproven": 1}
BANKROLL = 10_000 * ONE


def market(name, day=0, price=0.5, signal=None, outcome=None, event="", **rest):
    """Quoted once, and resolved a day later."""
    now = T0 + day * DAY
    return Pack(
        (Market(name, f"Will {name} win?", event_id=event or name, **rest),),
        (Quote(name, now, micros(price)),),
        signals=() if signal is None else (Signal(name, now, "mine", signal),),
        resolutions=() if outcome is None else (Resolution(name, now + DAY, int(outcome) * ONE),),
    )


def together(packs):
    packs = list(packs)
    parts = ("markets", "quotes", "signals", "resolutions")
    rows = {part: [row for each in packs for row in getattr(each, part)] for part in parts}
    for part in parts[1:]:
        rows[part].sort(key=lambda row: row.known_at)
    return Pack(**{part: tuple(each) for part, each in rows.items()})


def stakes(packs, overrides):
    made = decisions(play(replaying(together(packs), overrides)))
    return {each.brief.market_id: each.stake for each in made}


def tipped(count, right):
    """Ten markets a day at 50¢, each with a signal of 90% for one side."""
    luck = np.random.default_rng(0)
    for number in range(count):
        yes, true = number % 2 == 0, luck.random() < right
        yield market(f"m{number:03}", number // 10, signal=0.9 if yes else 0.1, outcome=yes == true)


@pytest.mark.parametrize("share", [0, 0.02, 0.05])
def test_with_no_record_the_desk_risks_its_budget_at_most_and_spreads_it(share):
    pack = together(market(f"m{number}", signal=0.95) for number in range(12))
    (record,) = play(replaying(pack, PLAIN | {"desk.unproven": share}))
    costs = [-fill.cash_change for fill in record.fills]
    assert 0.7 * share * BANKROLL <= sum(costs) <= share * BANKROLL
    assert max(costs, default=0) <= share * BANKROLL / 2
    assert all(each.verdict.probability > 0.6 for each in record.decisions)
    assert "unproven" in record.decisions[-1].ruling


@pytest.mark.parametrize(("right", "mode"), [(0, "on"), (0, "off"), (0.5, "on")])
def test_a_confident_signal_that_is_wrong_or_useless_loses_three_percent_at_most(right, mode):
    records = play(replaying(together(tipped(150, right)), BUDGET | {"memory.mode": mode}))
    assert any(record.fills for record in records)
    assert min(record.equity for record in records) >= 0.97 * BANKROLL


def test_a_record_earns_stakes_beyond_the_budget_on_the_cautious_side_of_the_forecast():
    records = play(replaying(together(tipped(150, 0.85)), BUDGET))
    first, last = decisions(records)[0], decisions(records)[-10]
    assert (first.bet.proven, last.bet.proven) == (False, True)
    assert first.stake < 0.02 * BANKROLL < last.stake
    assert 0.6 < last.bet.chance < max(last.verdict.probability, 1 - last.verdict.probability)
    assert records[-1].equity > 1.2 * BANKROLL


@pytest.mark.parametrize("best", "abc")
def test_the_best_edge_gets_the_room_whatever_its_market_is_called(best):
    packs = (market(name, signal=0.95 if name == best else 0.85) for name in "abc")
    staked = stakes(packs, AT_SIZE | {"desk.limits.total": 0.01})
    assert staked.pop(best) > 70 * ONE
    assert sum(staked.values()) < 30 * ONE


ROOMY = AT_SIZE | {"desk.limits": {"market": 1, "event": 1, "total": 1}, "desk.kelly": 0.1}


def test_bets_on_one_event_are_sized_together():
    apart, ladder = (
        stakes((market(name, signal=0.8, event=event) for name in "abcd"), ROOMY)
        for event in ("", "ladder")
    )
    assert max(ladder.values()) == max(apart.values()) > 0
    assert sum(ladder.values()) < 0.6 * sum(apart.values())


def test_yes_on_one_of_two_rivals_is_no_on_the_other():
    def staked(**event):
        return sum(
            stakes(
                [market("a", signal=0.8, **event), market("b", signal=0.2, **event)], ROOMY
            ).values()
        )

    assert staked(event="cup", exclusive=True) == pytest.approx(staked() / 2, rel=0.05)


@pytest.mark.parametrize(
    ("odds", "orders"),
    [([0.53, 0.47] * 3, 0), ([0.6, 0.61, 0.5, 0.6, 0.49, 0.61], 1), ([0.6, 0.8, 0.3], 3)],
)
def test_a_position_changes_only_when_that_pays_for_its_cost(odds, orders):
    signals = tuple(Signal("m", T0 + day * DAY, "mine", each) for day, each in enumerate(odds))
    costs = {"venue.spread": 0.03, "desk.min_edge": 0.01, "desk.exit_cost": 0.005}
    pack = one_market([0.5] * len(odds), signals=signals)
    made = decisions(play(replaying(pack, AT_SIZE | costs)))
    assert sum(each.order is not None for each in made) == orders


@pytest.mark.parametrize(("real", "total"), [(True, 1), (False, 1.18)])
def test_how_far_an_events_prices_fall_back_to_a_dollar_is_learned(real, total):
    """Two rivals add up to 82¢ or $1.18. Either exactly one wins, or each price is right."""
    luck, packs = np.random.default_rng(0), []
    for number in range(301):
        price, draw = 0.41 if number % 2 else 0.59, luck.random()
        outcomes = (draw < 0.5, draw >= 0.5) if real else (draw < price, 1 - draw < price)
        for name, outcome in zip("ab", outcomes, strict=True):
            event = {"event": f"cup{number}", "exclusive": True}
            packs.append(market(f"{name}{number}", number // 30, price, outcome=outcome, **event))
    made = decisions(play(replaying(together(packs), PLAIN | {"desk.weights.related": 0.4})))
    before, after = (
        sum(each.verdict.probability for each in made if each.brief.market_id[1:] == number)
        for number in ("0", "300")
    )
    assert abs(after - total) < 0.7 * abs(before - total), (before, after)


def test_a_rebuttal_comes_to_cut_as_much_as_outcomes_bear_out():
    def after_learning(lasts):
        """Every other market is quoted again, two days after its signal, which may be noise."""
        luck, packs = np.random.default_rng(0), []
        for number in range(300):
            push, ages, day = 2 - 4 * (number % 4 // 2), number % 2, number // 30
            outcome = luck.random() < expit(push * (lasts or not ages))
            pack = market(f"m{number:03}", day, signal=expit(push), outcome=outcome)
            if ages:
                again = replace(pack.quotes[0], known_at=T0 + (day + 2) * DAY)
                ending = replace(pack.resolutions[0], known_at=again.known_at + DAY)
                pack = replace(pack, quotes=(*pack.quotes, again), resolutions=(ending,))
            packs.append(pack)
        last = decisions(play(replaying(together(packs), PLAIN)))[-1]
        (signal,) = last.brief.evidence
        return last.brief.rebuttal_weights["old"], logit(last.verdict.probability) / signal.shift

    (weak, much_left), (strong, little_left) = after_learning(True), after_learning(False)
    assert weak < 1 < strong
    assert much_left > little_left + 0.1
