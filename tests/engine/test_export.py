from collections import defaultdict
from statistics import fmean

import pytest
from builders import read_csv

from swarmdesk import engine


@pytest.fixture(params=["simulated", "recorded"])
def exported(request, tmp_path):
    if request.param == "simulated":
        summary = engine.simulate(agents=100, ticks=40)
    else:
        summary = engine.backtest("sample", agents=20, until="2026-05-25")
    engine.export_run(summary.run_id, tmp_path / "out")
    return summary, tmp_path / "out"


def payouts(folder):
    rows = read_csv(folder / "markets.csv")
    named = {"yes": 1, "no": 0}
    return {
        row["market_id"]: float(named.get(row["outcome"], row["outcome"]))
        for row in rows
        if row["outcome"]
    }


def test_scores_and_profit_follow_from_the_files_alone(exported):
    summary, folder = exported
    outcome = payouts(folder)
    for column, reported in (("probability", summary.brier), ("price", summary.market_brier)):
        errors = defaultdict(list)
        for row in read_csv(folder / "decisions.csv"):
            if row["scored"] == "1":
                errors[row["market_id"]].append(
                    (float(row[column]) - outcome[row["market_id"]]) ** 2
                )
        assert fmean(map(fmean, errors.values())) == pytest.approx(reported)

    last = {row["market_id"]: float(row["price"]) for row in read_csv(folder / "prices.csv")}
    profit = 0
    for fill in read_csv(folder / "fills.csv"):
        yes = (last | outcome)[fill["market_id"]]
        gain = (yes if fill["token"] == "yes" else 1 - yes) - float(fill["price"])
        profit += float(fill["shares"]) * gain * (1 if fill["side"] == "buy" else -1)
        profit -= float(fill["fee"])
    assert summary.trades
    assert profit == pytest.approx(summary.pnl, abs=0.001)
    assert len(read_csv(folder / "equity.csv")) == summary.ticks


def test_an_export_backtests(exported):
    summary, folder = exported
    again = engine.backtest(folder, agents=20)
    assert (again.markets, again.resolved) == (summary.markets, summary.resolved)
    assert again.lessons


def test_an_export_replaces_an_earlier_one_but_never_a_users_file(tmp_path):
    engine.simulate(agents=10, ticks=2)
    engine.export_run("last", tmp_path / "out")
    engine.export_run("last", tmp_path / "out")
    (tmp_path / "out/signals.csv").write_text("mine")
    with pytest.raises(engine.InputError, match=r"signals\.csv"):
        engine.export_run("last", tmp_path / "out")
    assert (tmp_path / "out/signals.csv").read_text() == "mine"
