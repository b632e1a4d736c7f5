"""The dashboard and the report, for each way of running. The stores' servers are in durability/."""

import pytest
from builders import work_next_slot
from fake_polymarket import book, polymarket_fixture, token  # noqa: F401
from scripted import serving, valid
from visiting import both_show, shown

from swarmdesk import engine
from swarmdesk.report.wording import signed_money

pytestmark = pytest.mark.further

MINE = """
def mine(ctx, stake=5):
    for market in ctx.markets:
        if not market.position:
            ctx.buy(market, "no", dollars=stake)
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "f.py").write_text(MINE)
    return f"{tmp_path}/f.py:mine"


@pytest.mark.parametrize("own", [False, True])
def test_a_live_schedule_up_to_an_outcome(polymarket, mine, own, tmp_path):
    for number in (1, 2):
        polymarket.add(number, endDate="2099-01-01T00:00:00Z")
        polymarket.books[token(number)] = book([(0.39, 900)], [(0.41, 900)])
    engine.add_schedule("real", every="1h", watch=["1", "2"], strategy=mine if own else None)
    for _ in range(2):
        work_next_slot("real")
    polymarket.add(1, closed=True, outcomePrices='["0", "1"]', umaResolutionStatus="resolved")
    work_next_slot("real")
    report = engine.schedule_report("real")
    (run,) = report.runs
    assert engine.get_run(run.run_id).resolved == 1
    served, written = both_show(run.run_id, tmp_path / "r.html")
    assert "read from Polymarket" in written
    assert f"Over 1 run Profit {signed_money(report.pnl)}" in served
    for path in ("/schedules/real", "/positions"):
        assert ("Will bridge 2 open" in shown(path), "bridge 1" in shown(path)) == (own, False)


def test_model_seats(tmp_path):
    with serving(lambda request: valid(request, text="In the model’s own words.")) as server:
        seated = server.settings | {"llm.roles": ["bull", "manager"], "world.opening_markets": 2}
        run = engine.simulate(agents=40, ticks=3, overrides=seated)
    for text in both_show(run.run_id, tmp_path / "r.html"):
        assert "In the model’s own words." in text
        assert f" for {run.llm.calls} calls" in text


def test_a_strategy_of_the_user_s(mine, tmp_path):
    run = engine.backtest("sample", until="2026-05-08", strategy=mine, params={"stake": 7})
    for text in both_show(run.run_id, tmp_path / "r.html"):
        assert "f.py:mine(stake=7)" in text
        assert "The strategy placed an order to buy" in text
        assert str(tmp_path) not in text
