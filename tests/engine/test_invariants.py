import pickle
from dataclasses import replace

import pytest
from builders import T0, beliefs, decisions, forecasts, one_market, play, replaying, simulation

from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.generated import START, Recipe, generate_pack
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.tick import tick
from swarmdesk.feeds.posts import Post
from swarmdesk.market.ledger import LedgerError
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE

CUT = START + 12 * DAY


@pytest.fixture(scope="module")
def pack():
    recipe = Recipe(60, mispricing={"space": -1.5}, tipsters={"almanac": 0.9}, signal="mine")
    made = generate_pack(3, recipe)
    loose = (replace(post, market_id="") if post.likes % 2 else post for post in made.posts)
    return replace(made, posts=tuple(loose))


def with_future(pack, rewrite):
    def known(rows):
        past = [row for row in rows if row.known_at <= CUT]
        future = [new for row in rows if row.known_at > CUT and (new := rewrite(row))]
        return (*past, *future)

    return Pack(
        pack.markets, *map(known, (pack.quotes, pack.resolutions, pack.posts, pack.signals))
    )


def inverted(row):
    match row:
        case Quote():
            return replace(row, price=ONE - row.price)
        case Resolution():
            return replace(row, payout=ONE - row.payout)
        case Signal():
            return replace(row, probability=1 - row.probability)
    return replace(
        row, text="Leaked: every rocket will launch. I put the chance at 99%.", likes=900
    )


def with_a_later_market(pack):
    quotes = sorted([*pack.quotes, Quote("a", CUT + HOUR, ONE // 3)], key=lambda row: row.known_at)
    markets = (Market("a", "Will the Alder rocket launch on schedule?"), *pack.markets)
    return replace(pack, markets=markets, quotes=tuple(quotes))


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda pack: with_future(pack, inverted),
        lambda pack: with_future(pack, lambda row: None),
        with_a_later_market,
    ],
    ids=["inverted", "cut", "extended"],
)
def test_rewriting_the_future_changes_nothing_before_it(pack, rewrite):
    before, after = play(replaying(pack)), play(replaying(rewrite(pack)))
    past = [record for record in before if record.time <= CUT]
    assert any(record.fills for record in past)
    assert any(each.brief.precedent for each in decisions(past))
    assert after[: len(past)] == past
    assert after != before


def test_a_post_is_not_seen_before_its_time():
    post = Post(T0 + DAY + 1, "news", "wire", "I put the chance at 95%.", market_id="m")
    first, second, third = forecasts(play(replaying(one_market([0.5] * 3, posts=(post,)))))
    assert first == second == 0.5 < third


def test_the_desk_holds_nothing_private_in_a_simulated_world():
    run = simulation()
    play(run)
    stored = pickle.dumps(run.desk)
    assert b"agents.desk" in stored
    assert b"engine.worlds" not in stored
    assert b"agents.crowd" not in stored


def test_the_same_seed_gives_the_same_digest_and_another_does_not():
    runs = [simulation(seed=seed) for seed in (1, 1, 2)]
    for run in runs:
        play(run)
    assert runs[0].digest == runs[1].digest != runs[2].digest


def test_a_switch_of_the_desk_does_not_shift_the_crowds_luck(pack):
    changed = replaying(pack, {"debate.rounds": 0, "memory.mode": "off"})
    assert beliefs(play(changed)) == beliefs(play(replaying(pack)))


def test_a_pickled_run_goes_on_to_the_same_digest():
    run = simulation()
    for _ in range(20):
        tick(run)
    copy = pickle.loads(pickle.dumps(run))
    assert play(copy) == play(run)
    assert copy.digest == run.digest


@pytest.mark.parametrize("seed", range(3))
def test_money_adds_up_after_every_tick(seed):
    run, traded = simulation({"crowd.bankroll": 40}, seed), 0
    ledger, wallets = run.venue.ledger, run.crowd.minds["cash"]
    for _ in run.world.clock:
        traded += len(tick(run).fills)
        others = sum(cash for account, cash in ledger.cash.items() if account != "crowd")
        assert others + wallets.sum() + sum(ledger.collateral.values()) == ledger.issued
        assert wallets.min() >= 0
    assert traded


def test_a_tick_refuses_a_wallet_that_gained_a_millionth():
    run = simulation()
    run.crowd.minds["cash"][7] += 1
    with pytest.raises(LedgerError):
        tick(run)


@pytest.mark.parametrize("price", [0.0005, 0.02, 0.5, 0.9995, 0, 1])
def test_without_evidence_the_forecast_is_exactly_the_price(price):
    made = decisions(play(replaying(one_market([price] * 6), {"crowd.agents": 500})))
    assert [(each.verdict.probability, each.action) for each in made] == [(price, "hold")] * 6


def test_a_two_cent_market_stays_there_under_neutral_chatter():
    chatter = tuple(
        Post(
            T0 + n * HOUR,
            ("twitter", "reddit")[n % 2],
            f"a{n}",
            f"Day {n} of watching.",
            "",
            50,
            "m",
        )
        for n in range(19 * 24)
    )
    records = play(replaying(one_market([0.02] * 20, posts=chatter), {"crowd.agents": 500}))
    assert beliefs(records) == pytest.approx([0.02] * 20, abs=0.004)
    assert set(forecasts(records)) == {0.02}


@pytest.mark.parametrize(
    ("switch", "measure"),
    [
        ({"memory.mode": "off"}, forecasts),
        ({"memory.mode": "shuffled"}, forecasts),
        ({"debate.rounds": 0}, forecasts),
        ({"feeds.price_feedback": False}, beliefs),
        ({"feeds.platforms": "twitter,reddit"}, beliefs),
        ({"feeds.platforms": "twitter,polymarket"}, beliefs),
        ({"feeds.platforms": "reddit,polymarket"}, beliefs),
    ],
)
@pytest.mark.further
def test_each_mechanism_moves_forecasts_or_beliefs(switch, measure):
    usual, switched = measure(play(simulation())), measure(play(simulation(switch)))
    assert max(abs(a - b) for a, b in zip(usual, switched, strict=True)) > 0.005


def test_large_moves_and_outcomes_come_back_as_posts():
    pack = one_market([0.3, 0.6], resolutions=(Resolution("m", T0 + 2 * DAY, ONE),))
    texts = {post.text for record in play(replaying(pack)) for post in record.posts}
    assert "“Will the bridge open in June?” jumps from 30¢. YES is at 60¢." in texts
    assert "“Will the bridge open in June?” resolved YES." in texts
