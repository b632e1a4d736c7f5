import math
from dataclasses import replace
from statistics import fmean, stdev

import pytest
from builders import T0, one_market

from swarmdesk import engine
from swarmdesk.cli.summary import print_summary
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.analysis.evaluation.accuracy import accuracy
from swarmdesk.engine.analysis.evaluation.baselines import play_baselines
from swarmdesk.engine.analysis.evaluation.evaluate import evaluate
from swarmdesk.engine.analysis.evaluation.performance import max_drawdown, sharpe
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.scoring import Forecast, Result, Score, tabulate
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.liquidity import read_offers
from swarmdesk.market.depth import offers
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.orders import Fill, other

FREE = {"venue.spread": 0, "venue.impact": 0, "venue.fee_rate": 0}


@pytest.fixture
def backtest(tmp_path):
    def run(pack, overrides=None, **options):
        write_pack(pack, tmp_path)
        overrides = {"memory.mode": "off"} | (overrides or {})
        return engine.backtest(tmp_path, agents=10, overrides=overrides, **options)

    return run


def ending_yes(prices, *signals):
    end = Resolution("m", T0 + len(prices) * DAY, ONE)
    return one_market(prices, resolutions=(end,), signals=signals)


def stored():
    return History(reader.find_run("last"))


def test_the_favourite_pays_spread_impact_and_fee(backtest):
    costs = {"venue.spread": 0.025, "venue.impact": 0.025, "venue.depth": 810}
    played = backtest(ending_yes([0.8, 0.8]), costs | {"venue.fee_rate": 0.05}).evaluation.baselines
    # 200 of the 1,000 shares on a slope from 81¢ to 82.6¢: 81.16¢ each.
    paid = 200 * (0.8116 + 0.05 * 0.8116 * 0.1884)
    favourite = played["favourite"]
    assert (favourite.pnl, favourite.costs) == pytest.approx((200 - paid, paid - 160), abs=1e-4)
    assert (favourite.trades, favourite.turnover) == (1, pytest.approx(0.016232))
    assert (played["cash"].pnl, played["cash"].trades, played["cash"].sharpe) == (0, 0, None)
    sharpened = 4**1.2 / (1 + 4**1.2)
    assert played["sharpen"].score.skill == pytest.approx(1 - (1 - sharpened) ** 2 / 0.04)


def test_profit_is_judged_only_on_events_that_have_resolved(backtest):
    still_open = backtest(one_market([0.8, 0.9]), FREE).evaluation.baselines["favourite"]
    assert (still_open.pnl > 0, still_open.events) == (True, 0)
    assert backtest(ending_yes([0.8, 0.9]), FREE).evaluation.baselines["favourite"].events == 1


def test_momentum_knows_only_the_moves_so_far(backtest):
    momentum = backtest(ending_yes([0.5, 0.8])).evaluation.baselines["momentum"]
    assert momentum.score.brier == pytest.approx((0.5**2 + (1 / 9) ** 2) / 2)  # odds 1, then 8


@pytest.mark.parametrize(
    ("hours", "next_price", "pnl"), [(0, 0.8, 312.5), (1, 0.8, 125), (1, 0.95, 0)]
)
def test_a_signal_newer_than_the_quote_waits_for_the_next(backtest, hours, next_price, pnl):
    pack = ending_yes([0.5, 0.5, next_price], Signal("m", T0 + (12 + hours) * HOUR, "tip", 0.9))
    quotes = (pack.quotes[0], replace(pack.quotes[1], known_at=T0 + 12 * HOUR), pack.quotes[2])
    played = backtest(replace(pack, quotes=quotes), FREE | {"desk.min_edge": 0.2}).evaluation
    # The $500 limit, held at the order's worst price of 80¢, allows 625 shares.
    assert played.baselines["signal:tip"].pnl == pytest.approx(pnl, abs=0.02)


def test_a_baseline_gets_the_volume_of_a_quote_only_once(backtest):
    pack = ending_yes([0.5, 0.5, 0.5], Signal("m", T0 + 13 * HOUR, "tip", 0.9))
    first, second, last = pack.quotes
    quotes = (first, replace(second, known_at=T0 + 12 * HOUR), replace(last, volume=100 * ONE))
    tip = backtest(replace(pack, quotes=quotes), FREE).evaluation.baselines["signal:tip"]
    # The order that waited takes it all, and leaves none for the decision on the same quote.
    assert (tip.trades, tip.pnl) == (1, pytest.approx(100))


def test_baselines_keep_to_the_limits_and_sit_out_the_warm_up(backtest):
    names = "abcdef"
    pack = Pack(
        tuple(Market(name, f"Will {name} win?", event_id="cup") for name in names),
        tuple(Quote(name, T0 + day * DAY, micros(0.8)) for day in (0, 1) for name in names),
    )
    limited = FREE | {"desk.limits.event": 0.03}
    assert 0.029 < backtest(pack, limited).evaluation.baselines["favourite"].turnover <= 0.03
    ended = Pack(pack.markets, pack.quotes, tuple(Resolution(n, T0 + 3 * DAY, 0) for n in names))
    idle = backtest(ended, FREE, score_from="2025-06-19").evaluation
    assert not any(each.trades for each in idle.baselines.values())


@pytest.mark.further
def test_the_random_baseline_loses_about_its_costs(backtest):
    # Every long shot loses, so a coin that bought more of the cheap side would lose far more.
    names = [f"m{number:02}" for number in range(40)]
    pack = Pack(
        tuple(Market(name, "Will it snow?", event_id=name) for name in names),
        tuple(Quote(name, T0, micros(0.2)) for name in names),
        tuple(Resolution(name, T0 + DAY, 0) for name in names),
    )
    backtest(pack, {"venue.spread": 0.06, "venue.fee_rate": 0.05})
    history, runs = stored(), []
    for history.run.seed in range(60):
        runs.append(play_baselines(history)["random"])
    before_costs = [each.pnl + each.costs for each in runs]
    error = stdev(before_costs) / math.sqrt(len(runs))
    assert abs(fmean(before_costs)) < 3 * error < fmean(each.costs for each in runs) / 2


@pytest.mark.parametrize(("price", "lucky"), [(0.94, True), (0.06, True), (0.6, False)])
def test_a_run_of_fair_favourites_is_not_called_more_than_luck(backtest, price, lucky):
    names = [f"m{number:02}" for number in range(15)]
    pack = Pack(
        tuple(Market(name, "Will it snow?", event_id=name) for name in names),
        tuple(Quote(name, T0, micros(price)) for name in names),
        tuple(Resolution(name, T0 + DAY, ONE * round(price)) for name in names),
    )
    favourite = backtest(pack).evaluation.baselines["favourite"]
    assert favourite.total_return > 0
    assert favourite.return_interval[0] == pytest.approx(0 if lucky else favourite.total_return)


@pytest.mark.parametrize("venue", ["pool", "book"])
def test_a_baseline_is_charged_what_the_simulated_venue_charged_the_desk(venue):
    summary = engine.simulate(agents=100, ticks=30, overrides={"venue.kind": venue})
    history = stored()
    books = {(each.market_id, each.known_at): each.book for each in read_offers(history.run)}
    for decision in history.decisions:
        book = books[decision.market_id, decision.time]
        fills = [fill for fill in history.fills if fill.decision_id == decision.decision_id]
        if fills := [fill for fill in fills if not fill.maker]:
            shares, cash = sum(fill.shares for fill in fills), sum(fill.cash for fill in fills)
            if fills[0].side == "buy":
                assert offers(book, fills[0].token).cost(shares) == cash
            else:
                cost = offers(book, other(fills[0].token)).cost(shares)
                assert shares - cost == pytest.approx(cash, abs=2)
    profit = summary.evaluation.profit
    assert summary.trades
    assert profit.realised + profit.open + profit.stale == pytest.approx(summary.pnl, abs=1e-6)
    assert summary.evaluation.desk.costs > summary.fees
    assert engine.get_run(summary.run_id) == summary


def test_the_desks_profit_is_split_and_stressed(backtest, capsys):
    series = {"won": {0: 0.5, 1: 0.6}, "live": {0: 0.5, 9: 0.7}, "stuck": {0: 0.5, 1: 0.4}}
    quotes = [
        Quote(name, T0 + day * DAY, micros(price))
        for name, prices in series.items()
        for day, price in prices.items()
    ]
    summary = backtest(
        Pack(
            tuple(Market(name, f"{name}?", event_id=name, closes_at=T0 + DAY) for name in series),
            tuple(quotes),
            (Resolution("won", T0 + 2 * DAY, ONE),),
        )
    )
    history = stored()
    history.fills = [
        Fill(T0, "desk", name, "buy", "yes", 100 * ONE, 51 * ONE, ONE) for name in series
    ]
    history.fills.append(Fill(T0 + 9 * DAY, "desk", "live", "sell", "yes", 50 * ONE, 34 * ONE, 0))
    history.equity[history.end] = history.bankroll + 53 * ONE
    found = evaluate(history, Score())

    assert found.profit.model_dump() == {"realised": 48 + 8, "open": 9, "stale": -12}
    assert [(each.market_id, each.locked) for each in found.overdue] == [
        ("stuck", 52),
        ("live", 26),
    ]
    assert found.desk.return_interval == pytest.approx((-36 / 10_000, 144 / 10_000))
    assert (found.fragility.pnl_half_costs, found.fragility.pnl_double_costs) == (56.5, 46)
    assert found.fragility.pnl_one_quote_later == 38 - 2 - 2  # the sale has no later quote

    print_summary(summary.model_copy(update={"evaluation": found}))
    printed = capsys.readouterr().out
    for part in (
        "Buy the favourite",
        "-$12.00 on stale",
        "locking $78.00",
        "2¢ at 50¢ on 6 quotes",
    ):
        assert part in printed


def test_the_five_biggest_markets_are_left_out_and_assumptions_are_stated(backtest):
    names = "abcdefg"
    summary = backtest(
        Pack(
            tuple(Market(name, "Will it snow?", event_id="wording:snow") for name in names),
            tuple(Quote(name, T0, ONE // 2, bid=490_000, ask=510_000) for name in names),
            tuple(Resolution(name, T0 + DAY, ONE) for name in names),
        ),
        {"venue.fee_rate": 0.03},
    )
    assumed = summary.evaluation.assumptions
    assert (assumed.fees.highest_rate, assumed.spread, assumed.grouped_by_wording) == (
        0.03,
        None,
        7,
    )

    history = stored()
    history.forecasts = [Forecast(name, 0.5, 0.6 + n / 20) for n, name in enumerate(names)]
    history.fills = [
        Fill(T0, "desk", name, "buy", "no" if name == "g" else "yes", 2 * n * ONE, n * ONE, 0)
        for n, name in enumerate(names, 1)
    ]
    rest = evaluate(history, Score()).fragility.without_biggest
    assert (rest.pnl, rest.pnl_markets) == (1 + 2, list("gfedc"))
    assert rest.score.brier == pytest.approx((0.4**2 + 0.35**2) / 2)


def test_an_unfinished_run_is_listed_without_an_evaluation():
    def stop(stage, done, total):
        if (stage, done) == ("Ticks", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.simulate(agents=20, ticks=5, progress=stop)
    (listed,) = engine.list_runs()
    assert (listed.ticks, listed.evaluation) == (2, None)


def test_drawdown_and_sharpe():
    assert max_drawdown([100, 120, 90, 130, 117]) == 0.25
    returns = [0.1, -0.1, 0.3]
    expected = fmean(returns) / stdev(returns) * math.sqrt(365)
    assert sharpe([1000, 1100, 990, 1287], DAY) == pytest.approx(expected)


def test_log_score_and_calibration_weigh_markets_alike():
    forecasts = [Forecast("a", 0.5, 0.8), Forecast("a", 0.5, 1.0), Forecast("b", 0.5, 0.8)]
    sample = tabulate(forecasts, {"a": Result("x", 1), "b": Result("y", 0)})
    found = accuracy(sample.probability, sample)
    assert found.log_score == pytest.approx(-(math.log(0.8) / 2 + math.log(0.2)) / 2, abs=1e-5)
    assert [(each.low, each.markets, each.observed) for each in found.calibration] == [
        (0.8, 1.5, pytest.approx(1 / 3)),
        (0.9, 0.5, 1),
    ]
    assert found.calibration_error == pytest.approx(0.75 * (0.8 - 1 / 3))
