import pickle
from dataclasses import replace

import pytest

from swarmdesk.market.book_venue import BookVenue
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.orders import Order, OrderRefused
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.venue import free_cash


def book(liquidity=0, price=0.5, **market):
    venue = BookVenue(Ledger(), VenueSettings(fee_rate=0), liquidity * ONE)
    venue.list_market(Market("m", "?", **market), Quote("m", 0, micros(price)))
    for account in ("ann", "bob", "cat"):
        venue.ledger.issue(account, 11_000 * ONE)
        venue.ledger.mint(account, "m", 1_000 * ONE)
    return venue


def order(account, side, token, shares, limit, kind="GTC", **rest):
    return Order(account, "m", side, token, micros(shares), micros(limit), kind=kind, **rest)


def two_asks(**market):
    venue = book(**market)
    venue.submit(order("bob", "sell", "yes", 100, 0.52))
    venue.submit(order("cat", "sell", "yes", 100, 0.50))
    return venue


def test_the_worked_walk_pays_the_fee_on_each_level_and_the_makers_pay_none():
    venue = two_asks(fee_rate=0.05)
    fills = venue.submit(order("ann", "buy", "yes", 300, 0.55, "FAK"))
    assert [(fill.shares, fill.cash, fill.fee) for fill in fills] == [
        (100 * ONE, 50 * ONE, micros(1.25)),
        (100 * ONE, 52 * ONE, micros(1.248)),
    ]
    assert [(fill.account, fill.fee, fill.maker) for fill in venue.react()] == [
        ("cat", 0, True),
        ("bob", 0, True),
    ]
    assert venue.waiting("ann") == []


def test_the_worked_walk_fills_nothing_as_fill_or_kill():
    venue = two_asks()
    assert venue.submit(order("ann", "buy", "yes", 300, 0.55, "FOK")) == []
    assert len(venue.submit(order("ann", "buy", "yes", 200, 0.55, "FOK"))) == 2


def test_a_market_has_its_own_fee_exponent():
    venue = two_asks(fee_rate=0.25, fee_exponent=2)
    assert venue.submit(order("ann", "buy", "yes", 100, 0.5))[0].fee == micros(1.5625)


@pytest.mark.parametrize(("side", "limit", "pairs"), [("buy", 0.45, 10), ("sell", 0.35, -10)])
def test_two_buyers_mint_and_two_sellers_merge_at_the_resting_price(side, limit, pairs):
    venue = book()
    venue.submit(order("bob", side, "yes", 10, 0.6))
    (fill,) = venue.submit(order("ann", side, "no", 10, limit))
    assert fill.cash == 4 * ONE
    assert venue.ledger.collateral["m"] == (3_000 + pairs) * ONE


def test_a_partly_filled_bid_keeps_its_place_and_reserves_what_is_left():
    venue = book()
    venue.submit(order("bob", "buy", "yes", 100, 0.4))
    venue.submit(order("cat", "buy", "yes", 100, 0.4))
    for _ in range(2):
        venue.submit(order("ann", "sell", "yes", 30, 0.4))
    assert [fill.account for fill in venue.react()] == ["bob", "bob"]
    assert venue.reserved("bob") == 16 * ONE
    venue.cancel("bob", "m")
    assert free_cash(venue, "bob") == (10_000 - 24) * ONE


def test_a_dated_order_lapses_a_minute_early():
    venue = book()
    venue.submit(order("bob", "buy", "yes", 10, 0.4, "GTD", expires_at=180))
    venue.advance(119, [])
    assert venue.waiting("bob")
    venue.advance(120, [])
    assert not venue.waiting("bob")


@pytest.mark.parametrize(("bid", "shown"), [(0.42, 0.47), (0.41, 0.5)])
def test_the_midpoint_is_shown_unless_the_spread_is_over_ten_cents(bid, shown):
    venue = two_asks(price=0.3)
    venue.submit(order("ann", "buy", "yes", 100, 0.5))
    venue.submit(order("ann", "buy", "yes", 10, bid))
    assert venue.quote("m").price == micros(shown)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (order("ann", "buy", "yes", 10, 0.405), "tick"),
        (order("ann", "buy", "yes", 10, 1), "between 0 and 1"),
        (order("ann", "buy", "yes", -10, 0.4), "above zero"),
        (order("ann", "buy", "yes", 4.99, 0.4), "minimum size is 5"),
        (order("ann", "buy", "yes", 10.001, 0.4), "multiple of 0.01 shares"),
        (order("ann", "sell", "no", 5, 0.1), r"worth \$1"),
        (order("ann", "buy", "yes", 10, 0.5, post_only=True), "would trade on arrival"),
        (order("ann", "buy", "yes", 10, 0.4, "FAK", post_only=True), "only a GTC or GTD"),
        (order("ann", "buy", "yes", 10, 0.4, "GTD", expires_at=179), "3 minutes"),
        (order("ann", "buy", "yes", 25_001, 0.4), "cash"),
        (order("nobody", "buy", "yes", 10, 0.4), "cash"),
        (order("bob", "sell", "yes", 901, 0.6), "shares"),
        (order("bob", "buy", "yes", 150, 0.6), "itself"),
        (replace(order("ann", "buy", "yes", 10, 0.4), market_id="other"), "not open"),
    ],
)
def test_an_invalid_order_is_refused_with_its_reason_and_changes_nothing(bad, reason):
    venue = two_asks()
    before = pickle.dumps(venue)
    with pytest.raises(OrderRefused, match=reason):
        venue.submit(bad)
    assert pickle.dumps(venue) == before


@pytest.mark.parametrize(("price", "bid", "ask"), [(0.5, 0.49, 0.51), (0.02, 0.019, 0.021)])
def test_makers_quote_around_the_opening_price_and_stay_while_nothing_trades(price, bid, ask):
    venue = book(10_000, price)
    venue.react()
    assert venue.quote("m") == Quote("m", 0, micros(price), micros(bid), micros(ask))


def test_makers_follow_a_sweep_at_once():
    venue = book(10_000)
    venue.submit(order("ann", "buy", "yes", 11_000, 0.8, "FAK"))
    venue.react()
    quote = venue.quote("m")
    assert quote.price == pytest.approx(0.75 * ONE, abs=0.01 * ONE)  # 1.1 in log-odds
    assert quote.ask - quote.bid <= 0.03 * ONE


def test_makers_lean_away_from_their_inventory():
    venue = book(10_000)
    for maker in venue.makers["m"].makers:
        venue.ledger.mint(maker.account, "m", 5_000 * ONE)
        venue.ledger.give(maker.account, "cat", "m", "no", 5_000 * ONE)
    venue.makers["m"].inventory = 15_000 * ONE  # as if they had already followed that flow
    venue.react()
    assert venue.quote("m").bid < micros(0.49)


@pytest.mark.parametrize("steps", [1, 2, 10])
@pytest.mark.parametrize("shares", [50, 1_000, 8_000])
def test_a_pump_and_dump_loses_to_the_makers(shares, steps):
    venue = book(10_000)
    for _ in range(steps):
        venue.submit(order("ann", "buy", "yes", shares / steps, 0.99, "FOK"))
        venue.react()
    venue.submit(order("ann", "sell", "yes", shares, 0.1, "FOK"))
    assert venue.ledger.holding("ann", "m").yes == 1_000 * ONE
    assert venue.ledger.cash["ann"] < 10_000 * ONE
