from dataclasses import replace

import pytest
from builders import T0, decisions, forecasts, one_market, play, replaying, simulation
from debating import QUESTION, brief_of, floor_of, meeting_of, post, saying, shift_of
from hypothesis import given
from hypothesis import strategies as st

from swarmdesk.agents.desk.debate.floor import IndependenceError
from swarmdesk.agents.desk.debate.track_records import TrackRecords, sample_of, spread_out
from swarmdesk.agents.desk.protocols import PROTOCOLS
from swarmdesk.agents.desk.turns import Turn
from swarmdesk.core.odds import expit
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.generated import sample_pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Signal
from swarmdesk.memory.patterns import Estimate, Recalled

MIXED = [
    post(1, 0.6, "news", known_at=T0 - 2 * DAY),
    post(2, -0.3, "momentum", known_at=None),
    post(3, 0.2, repeats="E1"),
    post(4, -0.25, "sentiment", known_at=None),
    post(5, 0.15, "record"),
]
VARIANTS = [
    *({"protocol": name} for name in PROTOCOLS),
    *({"protocol": "vote", "aggregation": rule} for rule in ("majority", "confidence", "median")),
    *({"protocol": "debate", "topology": shape} for shape in ("ring", "star", "tree")),
    *({"protocol": "debate", "stop": stop} for stop in ("agreement", "judge")),
    *({"protocol": "refine", "review": source} for source in ("lessons", "principles")),
]


def precedent(mean):
    return Recalled("manager", "price", "like markets", 9, Estimate(mean, 0.1, 0.8), ())


@st.composite
def briefs(draw):
    kinds = st.sampled_from(["post", "news", "momentum", "sentiment", "record", "signal:x"])
    size = st.integers(-1000, 1000).map(lambda thousandths: thousandths / 997)
    evidence = [
        post(
            number,
            draw(size),
            draw(kinds),
            moved=draw(size),
            known_at=T0 - draw(st.integers(0, 4)) * DAY,
            repeats=draw(st.sampled_from(["", "", "E1"])),
        )
        for number in range(1, draw(st.integers(1, 6)) + 1)
    ]
    return brief_of(evidence, draw(st.integers(3, 97)) / 100, precedent(draw(size) / 3))


@given(briefs())
@pytest.mark.further
def test_mirroring_yes_and_no_mirrors_the_forecast_of_every_protocol(brief):
    evidence = [replace(item, push=-item.push, moved=-item.moved) for item in brief.evidence]
    mirrored = brief_of(evidence, 1 - brief.price, precedent(-brief.precedent.estimate.mean))
    for settings in VARIANTS:
        ours, theirs = shift_of(brief, **settings), shift_of(mirrored, **settings)
        assert ours == pytest.approx(-theirs, abs=1e-5), settings


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
@pytest.mark.parametrize("price", [0, 0.0005, 0.5, 1])
def test_with_no_evidence_the_forecast_is_exactly_the_price(settings, price):
    assert meeting_of(brief_of([], price), **settings).verdict.probability == price


@pytest.mark.further
@pytest.mark.parametrize("world", ["simulated", "recorded"])
def test_all_nine_protocols_run_learn_and_give_different_forecasts(world):
    found = set()
    for name in PROTOCOLS:
        chosen = {"debate.protocol": name, "debate.triggers.every_hours": 72}
        if world == "simulated":
            run = simulation(chosen | {"crowd.agents": 60})
        else:
            run = replaying(sample_pack(), chosen | {"crowd.agents": 10})
            run.world.clock = run.world.clock[:25]
        records = play(run)
        assert any(record.lessons for record in records)
        assert {decision.protocol for decision in decisions(records)} == {name}
        found.add(tuple(forecasts(records)))
    assert len(found) == 9


@pytest.mark.parametrize("name", PROTOCOLS)
def test_what_stands_adds_up_to_the_forecast(name):
    verdict = meeting_of(brief_of(MIXED, precedent=precedent(0.1)), protocol=name).verdict
    parts = verdict.for_yes + verdict.for_no + verdict.from_lessons
    assert expit(parts) == pytest.approx(verdict.probability, abs=1e-5)


def test_a_side_with_nothing_to_add_takes_no_turn_and_a_silent_round_ends_the_debate():
    hearing = meeting_of(brief_of([post(1, 0.8, moved=0.2)]), rounds=20)
    assert [(turn.seat, turn.round) for turn in hearing.turns] == [
        ("bull", 0),
        ("bear", 0),
        ("bear", 1),
        ("bull", 2),
    ]


def test_a_rebuttal_gives_its_prices_and_its_size_and_the_manager_what_is_left():
    hearing = meeting_of(brief_of([post(1, 0.8, moved=0.2)]), rounds=1)
    assert hearing.turns[2].text == (
        "Since E1 the price has already gone from 45¢ to 50¢: cut it by 25%."
    )
    assert hearing.verdict.turn.text.startswith(
        "The debate leaves 75% of E1. What stands for YES is worth +14.6 points"
    )


@pytest.mark.parametrize(
    ("rule", "shift"),
    [("log-odds", 0.2), ("majority", 0.8), ("median", 0.4), ("confidence", -0.255)],
)
def test_each_aggregation_matches_the_worked_number(rule, shift):
    seats = {"a": saying(expit(1.2), 0.1), "b": saying(expit(0.4), 0.375)}
    seats["c"] = saying(expit(-1), 0.525)
    found = shift_of(
        brief_of([]), protocol="vote", scripted=seats, panel=list(seats), aggregation=rule
    )
    assert found == pytest.approx(shift)


def records_where(outcome, evidence=(), markets=12, due=T0, **said):
    track_records = TrackRecords()
    turns = [Turn(probability=probability, seat=seat) for seat, probability in said.items()]
    for number in range(markets):
        samples = spread_out([sample_of(brief_of(evidence), turns)] * 30)
        track_records.file(f"m{number}", QUESTION, samples, outcome, due)
    track_records.advance(T0)
    return track_records


def test_a_track_record_counts_once_a_market_and_only_when_due():
    seats = {"right": saying(expit(1)), "wrong": saying(expit(-1))}
    vote = {"protocol": "vote", "scripted": seats, "panel": list(seats)}
    vote["aggregation"] = "track-record"
    one = records_where(1, markets=1, right=0.8, wrong=0.2)
    # The credits are √1.6 and √0.4, or 2 to 1.
    assert shift_of(brief_of([]), track_records=one, **vote) == pytest.approx(1 / 3, abs=1e-5)
    pending = records_where(1, due=T0 + 1, right=0.8, wrong=0.2)
    assert shift_of(brief_of([]), track_records=pending, **vote) == 0


def test_a_sealed_stage_that_would_hear_a_peer_is_an_error():
    floor = floor_of(brief_of(MIXED))
    first = floor.sealed("draft", ["chartist"])
    assert floor.together("again", {"chartist": first}, sealed=True)[0].saw == (1,)
    with pytest.raises(IndependenceError, match="reporter was to hear chartist"):
        floor.together("draft", {"reporter": first}, sealed=True)


@pytest.mark.parametrize(
    ("topology", "heard"),
    [
        ("everyone", [(1, 2, 3, 4, 5)] * 5),
        ("ring", [(1, 2, 5), (1, 2, 3), (2, 3, 4), (3, 4, 5), (1, 4, 5)]),
        ("star", [(1, 2, 3, 4, 5), (1, 2), (1, 3), (1, 4), (1, 5)]),
        ("tree", [(1, 2, 3), (1, 2, 4, 5), (1, 3), (2, 4), (2, 5)]),
    ],
)
def test_the_record_shows_who_heard_whom(topology, heard):
    turns = meeting_of(brief_of(MIXED), protocol="debate", topology=topology, rounds=1).turns
    assert [(turn.sealed, turn.saw) for turn in turns[:5]] == [(True, ())] * 5
    assert [turn.saw for turn in turns[5:]] == heard


def test_a_debate_stops_on_rounds_on_agreement_or_on_a_judge():
    def rounds(**settings):
        turns = meeting_of(brief_of(MIXED), protocol="debate", rounds=20, **settings).turns
        return sum(turn.stage == "revision" for turn in turns) // 5

    assert rounds() == 20
    assert 0 < rounds(stop="agreement", agreement=0.1) < rounds(stop="agreement") < 20
    assert rounds(stop="judge", tolerance=10) == 0 < rounds(stop="judge") < 20


def test_each_source_of_review_changes_the_draft_its_own_way():
    brief = brief_of(MIXED, precedent=precedent(-0.1))
    refine = {"protocol": "refine", "track_records": records_where(0, generalist=0.7)}
    sources = ("self", "lessons", "calibration", "principles")
    shifts = [shift_of(brief, review=source, **refine) for source in sources]
    assert len({*shifts, shift_of(brief, rounds=0, **refine)}) == 5
    assert shifts[2] == 0  # a seat that has always been wrong is left with the price


def test_a_judge_who_always_picks_the_first_thesis_decides_nothing():
    def biased(brief, heard):
        return Turn("The first.", choice=heard[0].seat)

    def fond_of_the_chartist(brief, heard):
        return Turn("Charts.", choice="chartist" if "chartist" in str(heard) else heard[0].seat)

    brief = brief_of(MIXED)
    vote = shift_of(brief, protocol="vote")
    assert shift_of(brief, protocol="judges", scripted={"judge": biased}) == vote
    alone = shift_of(brief, protocol="vote", panel=["chartist"])
    assert shift_of(brief, protocol="judges", scripted={"judge": fond_of_the_chartist}) == alone


def test_search_keeps_the_thesis_that_similar_markets_bore_out():
    evidence = [post(1, 0.4, "news"), post(2, -0.3, "sentiment")]
    search = {"protocol": "search", "tested": 9}
    assert shift_of(brief_of(evidence), **search) == pytest.approx(0.1)
    news_was_right = records_where(1, evidence)
    assert shift_of(brief_of(evidence), track_records=news_was_right, **search) == pytest.approx(
        0.6
    )


def test_dynamic_drops_the_seat_with_the_worst_record_and_recruits_on_a_rejection():
    track_records = records_where(0, reporter=0.9)
    turns = meeting_of(
        brief_of(MIXED), protocol="dynamic", track_records=track_records, tolerance=0
    ).turns
    assert "reporter is the weakest" in next(turn.text for turn in turns if turn.stage == "drop")
    assert "specialist" in {turn.seat for turn in turns}
    lenient = meeting_of(brief_of(MIXED), protocol="dynamic", tolerance=10).turns
    assert "specialist" not in {turn.seat for turn in lenient}


def test_on_the_open_floor_the_evidence_sets_who_speaks_and_the_budget_how_often():
    def speakers(evidence, **settings):
        hearing = meeting_of(brief_of(evidence), protocol="open-floor", **settings)
        return [turn.seat for turn in hearing.turns]

    assert speakers([post(1, 0.5, "news")]) == ["reporter"]
    assert speakers([post(1, 0.5, "sentiment")]) == ["pollster"]
    assert len(speakers(MIXED, budget=2)) == 2 < len(speakers(MIXED))


@pytest.mark.parametrize("name", PROTOCOLS)
def test_when_every_seat_fails_there_is_no_forecast(name):
    roles = floor_of(brief_of(MIXED)).seats
    mute = dict.fromkeys(roles, lambda brief, heard: Turn(failure="no reply"))
    assert meeting_of(brief_of(MIXED), protocol=name, scripted=mute).verdict is None


def test_a_failed_seat_is_left_out_of_the_pool():
    seats = {"a": saying(expit(1)), "b": lambda brief, heard: Turn(failure="no reply")}
    found = shift_of(brief_of([]), protocol="vote", scripted=seats, panel=["a", "b"])
    assert found == pytest.approx(1)


def days_met(triggers, prices=(0.5,) * 6, **rest):
    pack = one_market(prices, **rest)
    pack = replace(pack, markets=(replace(pack.markets[0], closes_at=T0 + 6 * DAY),))
    chosen = {f"debate.triggers.{name}": value for name, value in triggers.items()}
    return [(each.brief.now - T0) // DAY for each in decisions(play(replaying(pack, chosen)))]


def test_each_trigger_convenes_the_desk_when_it_should():
    burst = tuple(Post(T0 + 2 * DAY, "twitter", f"a{n}", "Yes!", market_id="m") for n in range(3))
    assert days_met({}) == [0, 1, 2, 3, 4, 5]
    assert days_met({"price_jump": 0.05}, [0.5, 0.53, 0.55, 0.56, 0.4, 0.4]) == [2, 4]
    assert days_met({"posts": 3}, posts=burst) == [2]
    assert days_met({"posts": 4}, posts=burst) == []
    assert days_met({"close_days": 2}) == [4, 5]
    assert days_met({"every_hours": 72, "close_days": 1}) == [0, 3, 5]


@pytest.mark.parametrize(
    ("when", "odds", "protocol"),
    [
        ({"contested": 0.3}, (0.7, 0.35), "debate"),
        ({"contested": 0.3}, (0.7, 0.6), "bull-bear"),
        ({"stake": 200}, (0.9, 0.9), "debate"),
        ({"stake": 200}, (0.53, 0.53), "bull-bear"),
    ],
)
def test_only_contested_or_large_decisions_are_routed(when, odds, protocol):
    signals = tuple(Signal("m", T0, f"s{place}", each) for place, each in enumerate(odds))
    routing = {f"debate.routing.{key}": value for key, value in when.items()}
    run = replaying(
        one_market([0.5], signals=signals), routing | {"debate.routing.protocol": "debate"}
    )
    (decision,) = decisions(play(run))
    assert (decision.protocol, bool(decision.routed)) == (protocol, protocol == "debate")
    assert decision.debate[0].seat == "bull"  # the first hearing is kept
