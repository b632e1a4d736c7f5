"""What a model is shown, in what order, and what its view then counts for."""

import json
import random
from collections import Counter
from dataclasses import replace
from itertools import takewhile

import pytest
from builders import T0, decisions, one_market, play, replaying
from scripted import serving, valid
from seated import ALONE, PACK, meet

from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE, micros, units

SIDES = {"debate_protocol": "bull-bear", "llm_roles": "bull,bear,manager"}
NO_CROWD = {"feeds.platforms": "", "crowd.agents": 1}


def post(text, author="wire", platform="news", **rest):
    return Post(T0, platform, author, text, market_id="m", **rest)


def texts(request):
    return [each["text"] for each in request.data["posts"] if not each.get("simulated")]


def test_posts_in_which_no_stance_was_read_and_the_whole_rules_reach_both_sides():
    news = ["Payrolls fell by 400,000", "FOMC calls an emergency meeting"]
    rules = "The source is the statement. " * 172 + "A cut between meetings counts too."
    market = Market("m", "Will the Fed cut rates in July?", description=rules)
    pack = replace(one_market([0.5], posts=tuple(map(post, news))), markets=(market,))
    _, requests = meet(valid, pack, **SIDES)
    assert len(rules) > 5_000
    for side in ("bull", "bear"):
        request = next(each for each in requests if each.data["you"] == side)
        assert (sorted(texts(request)), request.data["rules"]) == (sorted(news), rules)


def test_a_prompt_levels_off_with_the_best_posts_first_and_says_what_it_left_out():
    def asked(count):
        chatter = [post(f"Remark number {n} of the day", f"u{n}", "twitter") for n in range(count)]
        copies = [post(f"RT @wire: The cables are up https://t.co/{n}", f"c{n}") for n in range(3)]
        pack = one_market([0.5], posts=(*chatter, post("The cables are up"), *copies))
        return meet(valid, pack, llm_name=f"model-{count}")[1][0]

    few, many, most = map(asked, (10, 1_000, 10_000))
    assert len(few.messages[0]) < len(many.messages[0]) <= 2 * 6_000 + 500
    assert len(most.messages[0]) == pytest.approx(len(many.messages[0]), rel=0.02)
    assert "left_out_for_length" not in few.data
    assert len(most.data["posts"]) + most.data["left_out_for_length"]["posts"] >= 10_001
    assert ("cables" in most.data["posts"][0]["text"], most.data["posts"][0]["repeats"]) == (
        True,
        3,
    )


def test_seats_see_the_price_history_and_the_event_and_risk_seats_what_is_held():
    pack = one_market(
        [0.4, 0.45, 0.5], signals=tuple(Signal("m", T0 + d * DAY, "mine", 0.9) for d in range(3))
    )
    markets = tuple(Market(name, f"Will {name} win?", event_id="race") for name in "mn")
    pack = replace(pack, markets=markets, quotes=(Quote("n", T0, micros(0.3)), *pack.quotes))
    _, requests = meet(lambda r: valid(r, probability=0.9), pack, llm_roles="debate,risk")
    ours = [each.data for each in requests if each.data["question"] == "Will m win?"]
    last = next(data for data in reversed(ours) if data["you"] == "generalist")
    assert [each["price"] for each in last["price_history"]] == [0.45, 0.4]
    assert last["same_event"] == [{"question": "Will n win?", "price": 0.3}]
    assert "held" not in last
    assert ours[-1]["held"]["in_this_market"]["YES"]["shares"] > 0


def test_a_hidden_price_is_nowhere_in_a_forecasting_prompt():
    signals = (Signal("m", T0 + DAY, "mine", 0.8),)
    pack = one_market([0.21, 0.37], signals=signals, posts=(post("The cables are up"),))
    for hidden in (False, True):
        record, requests = meet(
            valid, pack, llm_hide_price=hidden, **SIDES | {"llm_roles": "bull,manager"}
        )
        shown = " ".join(each.messages[0] for each in requests)
        assert any(price in shown for price in ("0.37", "37¢", "0.21", "21¢")) != hidden
    assert record.decisions[0].brief.evidence[-1].variant == "scripted without the price"


def many_markets(count, price=0.4, signal=0.7):
    names = [f"m{number}" for number in range(count)]
    return Pack(
        tuple(Market(name, "Will the bridge open?") for name in names),
        tuple(Quote(name, T0, micros(price)) for name in names),
        signals=tuple(Signal(name, T0, "mine", signal) for name in names),
    )


def prompts(pack, tape, probability):
    with serving(lambda request: valid(request, probability=probability)) as server:
        chosen = {"llm.roles": "bull,bear,manager", "debate.rounds": 1, "spending.concurrency": 1}
        run = replaying(pack, server.settings | NO_CROWD | chosen)
        run.gateway.tape = tape
        play(run)
    return [request.data for request in server.requests]


def test_mirroring_yes_and_no_mirrors_the_prompts():
    other = {"bull": "bear", "bear": "bull", "manager": "manager"}

    def shape(data, mirror):
        seat = other.get if mirror else str
        flipped = (lambda p: round(1 - p, 6)) if mirror else float
        return json.dumps(
            [
                seat(data["you"]),
                flipped(data["price"]),
                [
                    (each["id"], each["strength"] * (-1 if mirror else 1))
                    for each in data["evidence"]
                ],
                [
                    (seat(each["seat"]), flipped(each.get("probability", 0.5)))
                    for each in data.get("heard", [])
                ],
            ]
        )

    for day in range(4):  # the coin falls both ways

        def on_that_day(price, signal, day=day):
            quotes = (Quote("m", T0 + day * DAY, micros(price)),)
            return replace(
                PACK, quotes=quotes, signals=(Signal("m", T0 + day * DAY, "mine", signal),)
            )

        yes = prompts(on_that_day(0.4, 0.7), "yes", 0.6)
        no = prompts(on_that_day(0.6, 0.3), "no", 0.4)
        assert len(yes) == 5
        assert sorted(shape(each, False) for each in yes) == sorted(
            shape(each, True) for each in no
        )


def test_each_side_is_heard_last_about_half_of_the_time():
    records = play(replaying(many_markets(400), NO_CROWD))
    verdicts = [(each.debate, each.verdict.turn) for each in decisions(records)]
    last = Counter(debate[turn.saw[-1] - 1].seat for debate, turn in verdicts)
    assert 170 <= last["bull"] <= 230
    assert last["bull"] + last["bear"] == 400


def test_a_models_view_is_evidence_at_the_weight_of_its_prior():
    quiet = {"pack": one_market([0.5]), "llm_ask_without_evidence": True, "feeds_platforms": ""}
    (decision,) = meet(lambda r: valid(r, probability=0.8), **quiet)[0].decisions
    (view,) = decision.brief.evidence
    assert (view.cue, view.weight) == ("view:scripted/recorded", 0.5)
    assert decision.verdict.probability == pytest.approx(2 / 3)  # half of the odds of 4 to 1


@pytest.mark.further
@pytest.mark.parametrize("accuracy", [0, 0.5, 1])
def test_a_confident_model_earns_its_stake_by_its_record(accuracy):
    luck, markets, quotes, ends, views = random.Random(3), [], [], [], {}
    for number in range(500):
        name, listed, price = f"m{number}", T0 + number // 5 * DAY, luck.uniform(0.3, 0.7)
        markets.append(Market(name, f"Will project {number} be finished?"))
        won, right = luck.random() < price, luck.random() < accuracy
        views[markets[-1].question] = 0.97 if won == right else 0.03
        quotes.append(Quote(name, listed, micros(round(price, 2))))
        ends.append(Resolution(name, listed + 3 * DAY - HOUR, ONE * won))

    def confident(request):
        return valid(request, probability=views[request.data["question"]])

    with serving(confident) as server:
        chosen = {"llm.ask_without_evidence": True, "spending.tokens": 10**8}
        pack = Pack(tuple(markets), tuple(quotes), resolutions=tuple(ends))
        records = play(replaying(pack, ALONE | NO_CROWD | server.settings | chosen))
    followed = takewhile(
        lambda record: all(
            each.brief.evidence[-1].weight > 0 or not each.order for each in record.decisions
        ),
        records,
    )
    lowest, last = (
        min(units(each.equity) for each in (*followed, records[-1])),
        decisions(records)[-1],
    )
    assert lowest >= 0.97 * 10_000
    assert bool(last.bet.proven and last.order) == (accuracy != 0.5)  # one always wrong is faded
    if accuracy == 1:
        assert any("capped by the limit per market" in each.ruling for each in decisions(records))
