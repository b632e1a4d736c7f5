from dataclasses import replace

import pytest
from builders import T0, decisions, one_market, play, replaying

from swarmdesk.agents.desk.advocates import BEAR, BULL
from swarmdesk.agents.desk.brief import Brief, Evidence
from swarmdesk.agents.desk.kelly import best_bet
from swarmdesk.agents.desk.manager import weigh
from swarmdesk.agents.desk.turns import hold_debate
from swarmdesk.core.odds import logit
from swarmdesk.core.times import DAY
from swarmdesk.market.fees import FeeSchedule
from swarmdesk.market.markets import Quote, Signal
from swarmdesk.market.money import ONE, micros


def post(number, push, **rest):
    fields = {"author": f"author{number}", "known_at": T0, "weight": 1.0} | rest
    return Evidence("post", "recorded", "a post", "…", push, evidence_id=f"E{number}", **fields)


def shift(evidence, rounds=2, seats=(BULL, BEAR)):
    brief = Brief("m", "?", T0, 0.5, None, tuple(evidence), None, ())
    return logit(weigh(brief, hold_debate(seats, brief, rounds)).probability)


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


def test_neither_side_gains_from_its_place_or_its_direction():
    evidence = [
        post(1, 0.7, moved=0.3),
        post(2, -0.4, known_at=T0 - DAY),
        post(3, 0.2, repeats="E1"),
    ]
    mirrored = [replace(item, push=-item.push, moved=-item.moved) for item in evidence]
    assert shift(evidence) == shift(evidence, seats=(BEAR, BULL))
    assert shift(evidence) == pytest.approx(-shift(mirrored))


def test_the_desk_enters_on_an_edge_and_exits_when_it_reverses():
    records = play(replaying(signalled([0.9, 0.9, 0.1])))
    assert [each.action for each in decisions(records)][::2] == ["buy_yes", "sell_yes"]
    assert {lesson.occasion for lesson in records[-1].lessons} == {"exit"}


@pytest.mark.parametrize("limit", ["market", "event", "total"])
def test_a_hard_limit_caps_the_boldest_desk(limit):
    run = replaying(signalled([0.99] * 5), {"desk.kelly": 1, f"desk.limits.{limit}": 0.01})
    spent = -sum(fill.cash_change for record in play(run) for fill in record.fills)
    assert 80 * ONE < spent <= 100 * ONE


def test_no_buying_past_the_drawdown_limit():
    pack = signalled([0.9, 0.9])
    pack = replace(pack, quotes=(pack.quotes[0], replace(pack.quotes[1], price=micros(0.1))))
    pack = replace(pack, quotes=(*pack.quotes, replace(pack.quotes[1], known_at=T0 + 2 * DAY)))
    last = decisions(play(replaying(pack, {"desk.limits.drawdown": 0.01})))[-1]
    assert last.action == "hold"
    assert "drawdown" in last.ruling
