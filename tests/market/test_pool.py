import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmdesk.market import constant_product
from swarmdesk.market.ledger import Ledger, LedgerError
from swarmdesk.market.markets import Market, Quote, Resolution
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.orders import Order, OrderRefused
from swarmdesk.market.pool_venue import PoolVenue


def pool(price=0.5, fee_rate=0.0):
    venue = PoolVenue(Ledger(), 10_000 * ONE, fee_rate)
    venue.list_market(Market("m", "?"), Quote("m", 0, micros(price)))
    venue.ledger.issue("ann", 1_000 * ONE)
    return venue


def order(side, token, shares):
    return Order("ann", "m", side, token, micros(shares), micros(0.99 if side == "buy" else 0.01))


def test_a_hundred_dollars_buy_the_worked_number_of_shares():
    venue = pool()
    (fill,) = venue.submit(order("buy", "yes", 199.009901))
    assert fill.cash == pytest.approx(100 * ONE, abs=1)
    assert venue.quote("m").price == 504_975


def test_selling_straight_back_returns_the_hundred_dollars():
    venue = pool()
    venue.submit(order("buy", "yes", 199.009901))
    (fill,) = venue.submit(order("sell", "yes", 199.009901))
    assert fill.cash == pytest.approx(100 * ONE, abs=1)


@given(st.integers(ONE, 10**13), st.integers(ONE, 10**13), st.integers(1, 10**10))
def test_no_round_trip_gains_from_rounding(own, rest, shares):
    cost = constant_product.cost_to_buy(own, rest, shares)
    assert constant_product.proceeds_of_sale(own + cost - shares, rest + cost, shares) <= cost


def test_the_taker_pays_the_fee_on_top():
    venue = pool(fee_rate=0.05)
    (fill,) = venue.submit(order("buy", "no", 1))
    assert fill.fee == 12_490  # 0.05 × 0.500013 × 0.499987, cut to five decimals
    assert venue.ledger.cash["ann"] == 1_000 * ONE - fill.cash - fill.fee


@pytest.mark.parametrize(("payout", "paid"), [(1, 100), (0, 0), (0.5, 50)])
def test_a_resolution_pays_each_share_and_empties_the_collateral(payout, paid):
    venue = pool(0.3)
    venue.submit(order("buy", "yes", 100))
    assert venue.settle(Resolution("m", 1, micros(payout)))["ann"] == paid * ONE
    assert sum(venue.ledger.cash.values()) == venue.ledger.issued


@pytest.mark.parametrize(
    ("bad", "reason"),
    [(order("buy", "yes", 5_000), "cash"), (order("sell", "yes", 1), "shares")],
)
def test_an_unfunded_order_is_refused(bad, reason):
    with pytest.raises(OrderRefused, match=reason):
        pool().submit(bad)


def test_the_audit_notices_one_stray_millionth():
    ledger = pool().ledger
    ledger.audit()
    ledger.cash["ann"] += 1
    with pytest.raises(LedgerError, match="issued"):
        ledger.audit()


def test_the_audit_notices_an_unbacked_share():
    ledger = pool().ledger
    ledger.holding("pool", "m").yes += 1
    with pytest.raises(LedgerError, match="not backed"):
        ledger.audit()
