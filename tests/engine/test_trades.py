import polars as pl
import pytest
from builders import T0, decisions, forecasts, one_market, play, replaying
from packs.wallets import write_traded_pack

from swarmdesk import engine
from swarmdesk.agents.desk.research.order_flow import ROSTER, OrderFlow
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.prices import read_trades
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.runs import replaying as replays
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.tables import DecisionRow
from swarmdesk.engine.store.transcripts import read_decisions
from swarmdesk.engine.worlds.building import build_world
from swarmdesk.market.money import ONE
from swarmdesk.market.trades import Trade, Trades

QUICK = {"run.baselines": False, "crowd.agents": 20}


def traded(trades, overrides=None):
    run = replaying(one_market([0.4] * 4), overrides)
    run.world.trades = lambda: Trades.of(trades)
    return play(run)


def trade(time, shares, buy=True, wallet="0xa"):
    return Trade("m", time, 400_000, shares * ONE, buy, wallet)


def stored_decisions(run_id):
    row = reader.find_run(run_id)
    return list(read_decisions(row, range(1, reader.count(DecisionRow, row) + 1)))


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_trades_are_read_in_order_of_time_with_their_wallets(tmp_path, form):
    frame = pl.DataFrame(
        {
            "time": [T0 + 9, T0, T0, T0],
            "market_id": ["a", "b", "a", "a"],
            "price": [0.4, 0.3, 0.2, 0.2],
            "shares": [10.0, 20.5, 30, 30],
            "side": ["buy", "SELL", "buy", "buy"],
            "wallet": ["0xAB", " 0xab", None, "Ann"],
        }
    )
    getattr(frame, f"write_{form}")(path := tmp_path / f"trades.{form}")
    trades = read_trades(path, {"a", "b"})
    assert list(trades) == [
        Trade("b", T0, 300_000, 20_500_000, False, "0xab"),
        Trade("a", T0, 200_000, 30 * ONE, True),
        Trade("a", T0, 200_000, 30 * ONE, True, "Ann"),
        Trade("a", T0 + 9, 400_000, 10 * ONE, True, "0xab"),
    ]
    assert trades.stakes.tolist() == pytest.approx([14.35, 6, 6, 4])
    for bare in (frame.drop("wallet"), frame.with_columns(wallet=None)):
        getattr(bare, f"write_{form}")(path)
        assert read_trades(path, {"a", "b"}).wallet.tolist() == [""] * 4


def test_a_large_trade_and_the_order_flow_are_evidence_for_a_day_and_show_in_the_feed():
    trades = [trade(T0 + HOUR, 62_500), trade(T0 + HOUR, 100, False, "0xb")]
    records = traded(trades)
    before, during, after, _ = decisions(records)
    found = {item.kind: item for item in during.brief.evidence}
    assert found["trade"].sentence == "wallet 0xa (polymarket, at 40¢): bet $25,000 on YES."
    assert found["trade"].push == 1 and not found["trade"].repeats
    assert found["flow"].push == pytest.approx(62_400 / 62_600 * 2 / 7)
    assert before.verdict.probability == after.verdict.probability == 0.4
    assert during.verdict.probability > 0.4
    (post,) = [post for post in records[1].posts if "Large trade" in post.text]
    assert post.platform == "polymarket" and "wallet 0xa bet $25,000 on YES" in post.text
    off = {"desk.weights.trade": 0, "desk.weights.flow": 0}
    assert forecasts(traded(trades, off)) == [0.4] * 4


def test_a_trade_is_no_evidence_against_a_price_from_before_it():
    records = traded([trade(T0 + DAY + HOUR, 5_000)], {"run.tick_hours": 18})
    cited = [
        each.brief.now
        for each in decisions(records)
        if any(item.kind == "trade" for item in each.brief.evidence)
    ]
    assert cited == [T0 + 54 * HOUR]  # and not at 36 hours, with the quote of 24


def test_a_busy_market_keeps_records_of_few_wallets_and_of_every_followed_one():
    flow = OrderFlow(250)
    crowd = [trade(T0, 10 + n * 7_919 % 20_000, wallet=f"w{n}") for n in range(20_000)]
    late = [
        trade(T0, 1, wallet="known"),
        trade(T0, 10**6, wallet="whale"),
        trade(T0, 1, wallet="x"),
    ]
    chosen = [each.wallet for each in flow.add(Trades.of(crowd + late + late), {"known"})]
    assert chosen[:ROSTER] == [f"w{n}" for n in range(ROSTER)]
    assert chosen[-2:] == ["known", "whale"] and len(chosen) < 8 * ROSTER


@pytest.mark.further
def test_the_wallet_that_trades_ahead_of_the_price_is_found_and_alone_earns_a_stake(tmp_path):
    (informed,) = write_traded_pack(tmp_path / "pack", 0, markets=300, wallets=50, trades=20_000)
    run = engine.backtest(tmp_path / "pack", overrides=QUICK)
    best, *rest = engine.list_sources(run=run.run_id)
    assert (best.name, best.kind, best.verdict) == (informed, "wallet", "reliable")
    assert len(rest) == 49 and {each.verdict for each in rest} == {"unproven"}
    staked = [each for each in stored_decisions(run.run_id) if each.stake and each.bet.proven]
    assert len(staked) > 20 and run.pnl > 0
    for each in staked:
        assert f"wallet {informed}" in [e.author for e in each.brief.evidence if e.kind == "record"]


@pytest.mark.further
@pytest.mark.parametrize("seed", range(3))
def test_wallets_that_only_guess_earn_no_stake(tmp_path, seed):
    write_traded_pack(tmp_path / "pack", seed, markets=300, wallets=50, trades=20_000, insight=0)
    run = engine.backtest(tmp_path / "pack", overrides=QUICK)
    assert {each.verdict for each in engine.list_sources(run=run.run_id)} == {"unproven"}
    assert not [each for each in stored_decisions(run.run_id) if each.stake and each.bet.proven]


def test_later_trades_change_no_decision_and_a_restored_run_has_the_earlier_ones(tmp_path):
    write_traded_pack(pack := tmp_path / "pack", 0, markets=12, wallets=5, trades=400)
    whole = engine.backtest(pack, overrides=QUICK)
    frame = pl.read_csv(pack / "trades.csv")
    frame.filter(pl.col("time") <= (cut := frame["time"].median())).write_csv(pack / "trades.csv")
    part = engine.backtest(pack, overrides=QUICK | {"run.ticks": 7})
    ours, theirs = (
        [each for each in stored_decisions(run.run_id) if each.brief.now <= cut]
        for run in (whole, part)
    )
    assert [each.brief.evidence for each in ours] == [each.brief.evidence for each in theirs]
    row = reader.find_run(part.run_id)
    recipe = reader.recipe_of(row)
    played = replays.first_state(row.run_id, recipe, build_world(recipe), forked=False)
    play(played)
    restored = replays.restored(row, recipe, build_world(recipe), None)
    calls = [{m: d.first_calls for m, d in run.desk.dossiers.items()} for run in (played, restored)]
    assert calls[0] == calls[1] and any(calls[0].values())


def test_only_the_desk_reads_trades_and_a_bad_row_stops_it_before_the_run(tmp_path):
    write_pack(one_market([0.4, 0.5]), pack := tmp_path / "pack")
    (pack / "trades.csv").write_text(f"time,market_id,price,shares,side\n{T0},m,0.4,5,hold\n")
    with pytest.raises(InputError, match="row 2, column side"):
        engine.backtest(pack, overrides=QUICK)
    assert engine.list_runs() == []
    assert engine.backtest(pack, strategy=lambda ctx: None, overrides=QUICK).ticks == 2


@pytest.mark.further
def test_an_experiment_sees_the_trades(tmp_path):
    write_traded_pack(pack := tmp_path / "pack", 0, markets=30, wallets=5, trades=900)
    done = engine.experiment(pack, seeds=1, vary={"desk.weights.flow": [0, 1]}, overrides=QUICK)
    assert len({arm.values["skill"] for arm in done.arms}) == 2
