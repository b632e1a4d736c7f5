import polars as pl
import pytest
from builders import T0

from swarmdesk.engine.packs.prices import read_trades
from swarmdesk.market.money import ONE
from swarmdesk.market.trades import Trade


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
