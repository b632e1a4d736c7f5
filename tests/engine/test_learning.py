from dataclasses import replace

import pytest
from builders import T0, decisions, one_market, play, replaying
from learning.trials import backtest

from swarmdesk.agents.desk.research.briefing import moved_by
from swarmdesk.core.odds import logit
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.generated import Recipe, generate_pack
from swarmdesk.engine.tick import tick
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Resolution, Signal
from swarmdesk.market.money import ONE

QUICK = Recipe(400, listings_per_day=10, days_open=2, posts_per_market=2)
FEW = {"crowd.agents": 20}
SIZERS = ("aggressive", "conservative", "neutral", "portfolio")


def test_the_desk_learns_to_trade_a_mispriced_topic():
    recipe = replace(QUICK, mispricing={"weather": 1.5}, posts_per_market=0, days_open=1)
    records = play(replaying(generate_pack(5, recipe), FEW))
    bought = [each for each in decisions(records) if each.action.startswith("buy")]
    weather = [each for each in bought if "this week" in each.brief.question]
    assert {each.action for each in weather} == {"buy_yes"}
    assert sum(each.stake for each in weather) > 0.7 * sum(each.stake for each in bought)
    assert records[-1].equity > 1.1 * records[0].equity


@pytest.mark.further
@pytest.mark.parametrize(
    ("flaw", "mode", "least", "most"),
    [
        ({"mispricing": {"space": -1.2, "weather": 1.2}}, "on", 0.7, 1.1),
        ({"mispricing": {"space": -1.2, "weather": 1.2}}, "off", -0.15, 0.15),
        ({"mispricing": {"space": -1.2, "weather": 1.2}}, "shuffled", -0.15, 0.15),
        ({"tipsters": {"almanac": 0.85}}, "on", 0.7, 1.1),
    ],
)
def test_the_share_of_an_oracles_skill(flaw, mode, least, most):
    desk, oracle = backtest(1, replace(QUICK, markets=800, **flaw), FEW | {"memory.mode": mode})
    assert least < desk.skill / oracle.skill < most


@pytest.mark.further
def test_fair_prices_and_noisy_posts_teach_next_to_nothing():
    desk, _ = backtest(1, replace(QUICK, markets=800), FEW)
    assert desk.skill > -0.01
    assert desk.skill_interval[0] <= 0


def test_a_proven_author_counts_in_full_and_the_brief_says_how_far():
    recipe = replace(QUICK, markets=80, posts_per_market=6, tipsters={"almanac": 0.95})
    made = decisions(play(replaying(generate_pack(0, recipe), FEW)))[-10:]
    for decision in made:
        brief, standing = decision.brief, decision.verdict.standing
        (call,) = (item for item in brief.evidence if item.author == "almanac")
        assert (call.kind, standing[call.evidence_id]) == ("record", 1)  # others use its words
        (record,) = (each for each in brief.recalled if each.cue == "author:almanac")
        assert abs(record.shift) > 1.5
        assert moved_by(record, brief, standing) == pytest.approx(call.push)
        assert (logit(decision.verdict.probability) - logit(brief.price)) * call.push > 1


def test_a_tip_without_a_market_is_on_record_for_the_one_that_it_fits_best():
    pack = one_market([0.5, 0.5])
    june = replace(pack.markets[0], question="Will the Fed cut interest rates in June?")
    july = replace(june, market_id="n", question="Will the Fed cut interest rates in July?")
    quotes = (*pack.quotes, *(replace(each, market_id="n") for each in pack.quotes))
    tip = Post(T0 + DAY, "twitter", "ann", f"{june.question} No chance.")
    quotes = tuple(sorted(quotes, key=lambda each: each.known_at))
    run = replaying(replace(pack, markets=(june, july), quotes=quotes, posts=(tip,)))
    play(run)
    dossiers = run.desk.dossiers
    assert (list(dossiers["m"].first_calls), list(dossiers["n"].first_calls)) == (["ann"], [])
    assert any(call.mention.post == tip for call in dossiers["n"].recent)


def test_mirroring_yes_and_no_mirrors_the_evidence():
    def evidence(prices, text, odds):
        posts = (Post(T0 + DAY, "reddit", "ann", text, market_id="m"),)
        pack = one_market(prices, posts=posts, signals=(Signal("m", T0, "mine", odds),))
        pack = replace(pack, markets=(replace(pack.markets[0], closes_at=T0 + 4 * DAY),))
        found = decisions(play(replaying(pack)))[-1].brief.evidence
        return {item.cue: item.push for item in found if item.origin == "recorded"}

    plain = evidence([0.2, 0.3], "I put this at 70%.", 0.6)
    mirrored = evidence([0.8, 0.7], "I put this at 30%.", 0.4)
    assert len(plain) == 5
    assert plain == pytest.approx({cue: -push for cue, push in mirrored.items()})


def lessons_of(price, outcome, signal=None):
    signals = () if signal is None else (Signal("m", T0, "mine", signal),)
    ending = (Resolution("m", T0 + 2 * DAY, outcome * ONE),)
    pack = one_market([price] * 2, resolutions=ending, signals=signals)
    records = play(replaying(pack, {"desk.weights.signal": 0.4}))
    return {lesson.role: lesson for lesson in records[-1].lessons}


def test_only_the_roles_that_had_a_say_reflect_on_a_resolution():
    (quiet,) = lessons_of(0.1, 0).values()
    assert (quiet.role, "at 10¢" in quiet.situation) == ("manager", True)
    traded = lessons_of(0.5, 0, signal=0.8)
    assert set(traded) == {"bull", "manager", *SIZERS}
    assert all("resolved NO" in each.lesson for each in traded.values())
    assert [role for role, each in traded.items() if each.numbers.samples] == ["manager"]


def test_a_long_shot_is_nobodys_mistake_whether_it_loses_or_wins():
    assert "missed by only 2¢" in lessons_of(0.02, 0)["manager"].lesson
    assert "keep to the price" in lessons_of(0.02, 1)["manager"].lesson


def test_a_lesson_names_what_moved_the_forecast_and_what_it_cost():
    manager = lessons_of(0.5, 0, signal=0.8)["manager"]
    # 0.4 × logit(0.8) = 0.55 takes 50% to 63.5%.
    assert "63.5% against 50¢, mostly on the signal “mine”" in manager.lesson
    assert "(Brier 0.392 to 0.25)" in manager.lesson
    samples = manager.numbers.samples
    assert (samples.decision_ids, samples.log_odds) == ((1, 2), (0, 0))
    assert samples.inputs["signal:mine/recorded"][0] == pytest.approx(logit(0.8), abs=1e-4)


def test_the_advice_on_a_stake_is_the_same_whether_the_bet_won_or_lost():
    won, lost = (lessons_of(0.5, outcome, signal=0.8) for outcome in (1, 0))
    for role in SIZERS[:3]:
        assert won[role].lesson.replace("resolved YES", "resolved NO") == lost[role].lesson
    for role in ("portfolio", "bull"):
        assert won[role].lesson.split(". ")[-1] == lost[role].lesson.split(". ")[-1]


def test_an_early_resolution_is_pending_until_the_planned_close():
    pack = one_market([0.1], resolutions=(Resolution("m", T0 + DAY, 0),))
    pack = replace(pack, markets=(replace(pack.markets[0], closes_at=T0 + 9 * DAY),))
    run = replaying(pack)
    tick(run)
    assert tick(run).lessons
    run.desk.recall.advance(T0 + 8 * DAY)
    assert not run.desk.recall.cases
    run.desk.recall.advance(T0 + 9 * DAY)
    assert run.desk.recall.cases
