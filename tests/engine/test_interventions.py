import pytest
from builders import play, simulation

from swarmdesk import engine
from swarmdesk.market.money import ONE

RUMOUR = {"kind": "rumour", "tick": 2, "market": "m0008", "probability": 0.99}


def outcome(*interventions):
    run = simulation({"run.ticks": 7, "crowd.agents": 500, "interventions": list(interventions)})
    records = play(run)
    (belief,) = [each.mean for each in records[-1].beliefs if each.market_id == "m0008"]
    return belief, [post for record in records for post in record.posts], run


def test_a_rumour_moves_beliefs_and_bought_votes_move_them_further():
    usual, plain, bought = (
        outcome(*plans)[0] for plans in ([], [RUMOUR], [RUMOUR | {"votes": 500}])
    )
    assert usual < plain < bought - 0.005


def test_silence_keeps_an_account_from_the_crowd_and_the_desk():
    rumour = RUMOUR | {"account": "influencer", "votes": 500, "text": "Psst."}
    heard, posts, _ = outcome(rumour)
    (author,) = {post.author for post in posts if "Psst" in post.text}
    hushed, posts, _ = outcome(rumour, {"kind": "silence", "tick": 0, "account": "influencer"})
    assert author not in {post.author for post in posts}
    assert hushed < heard - 0.005


def test_a_bot_campaign_sways_the_others_and_then_hands_the_accounts_back():
    usual, _, before = outcome()
    pushed, _, after = outcome(RUMOUR | {"kind": "bots", "tick": 1, "ticks": 5, "share": 0.2})
    assert pushed > usual + 0.02
    assert (after.crowd.minds["type"] == before.crowd.minds["type"]).all()


@pytest.mark.parametrize(
    ("plan", "cause"),
    [(RUMOUR | {"market": "m9999"}, "m0001"), (RUMOUR | {"kind": "gossip"}, "silence")],
)
def test_a_bad_intervention_is_refused_before_the_run(plan, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.simulate(overrides={"interventions": [plan]})
    assert engine.list_runs() == []


@pytest.mark.parametrize("scenario", ["efficient", "rumour-mill", "echo-chambers", "meme-frenzy"])
def test_each_scenario_runs_and_its_saved_settings_repeat_it(scenario, tmp_path):
    first = engine.simulate(scenario, agents=30, ticks=18)
    engine.write_settings("last", tmp_path / "saved.toml")
    assert engine.simulate(tmp_path / "saved.toml").digest == first.digest


@pytest.mark.parametrize("venue", ["pool", "book"])
def test_simulated_markets_end_in_every_way_and_disputed_ones_do_not_trade(venue):
    endings = {"dispute_rate": 0.7, "dispute_days": 1, "split_rate": 0.3, "void_rate": 0.3}
    world = endings | {"early_rate": 0.5, "opening_markets": 20, "shortest": 4, "longest": 8}
    records = play(simulation({"world": world, "venue.kind": venue, "run.ticks": 14}))
    planned = {market.market_id: market.closes_at for record in records for market in record.listed}
    ends = {end.market_id: end for record in records for end in record.resolutions}
    kinds = {(end.payout == ONE // 2, end.void, bool(end.closed_at)) for end in ends.values()}
    assert len(kinds) == 4
    assert any(end.known_at < planned[end.market_id] for end in ends.values())
    for quote in (quote for record in records for quote in record.quotes):
        if end := ends.get(quote.market_id):
            assert quote.known_at < (end.closed_at or end.known_at)


def test_a_rumour_finds_a_platform_that_exists_or_says_that_it_has_none(caplog):
    plans = [RUMOUR | {"community": "Forecasting"}, RUMOUR | {"platform": "twitter"}]
    run = simulation({"run.ticks": 3, "feeds.platforms": ["reddit"], "interventions": plans})
    (post,) = [post for post in play(run)[-1].posts if post.author == "anonymous_tip"]
    assert (post.platform, post.community) == ("reddit", "Forecasting")
    assert "feeds.platforms has no twitter" in caplog.text


@pytest.mark.parametrize(
    ("plan", "warning"),
    [
        (RUMOUR | {"tick": 4}, "never happen: rumour at tick 4"),
        (RUMOUR | {"community": "Forcasting"}, "feeds.communities has no 'Forcasting'"),
        (RUMOUR | {"account": "bot"}, "no agent is of the type bot"),
        ({"kind": "news", "tick": 1, "text": "The weather is mild."}, "takes no side"),
        ({"kind": "silence", "tick": 1, "account": "folower"}, "'folower', who is no agent"),
    ],
)
def test_an_intervention_that_cannot_work_as_meant_says_so(plan, warning, caplog):
    sound = [
        RUMOUR | {"tick": 3, "account": "mole", "community": "Forecasting"},
        *({"kind": "silence", "tick": 0, "account": name} for name in ("mole", "follower")),
    ]
    overrides = {"crowd.types.bot.share": 0, "interventions": [*sound, plan]}
    engine.simulate(agents=20, ticks=4, overrides=overrides)
    (logged,) = [each.message for each in caplog.records if each.levelname == "WARNING"]
    assert warning in logged


def test_an_intervention_with_no_market_to_act_on_is_refused():
    world = {"shortest": 2, "longest": 2, "listing_every": 50}
    with pytest.raises(engine.InputError, match="tick 9 finds no market open"):
        engine.simulate(overrides={"world": world, "interventions": [{"kind": "bots", "tick": 9}]})
