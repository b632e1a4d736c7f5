from dataclasses import replace

import pytest

from swarmdesk.core.cells import parse_time
from swarmdesk.market.fees import fee_schedule
from swarmdesk.market.ledger import Ledger
from swarmdesk.market.markets import Market, Quote
from swarmdesk.market.money import ONE, micros
from swarmdesk.market.orders import Order, OrderRefused
from swarmdesk.market.replay_venue import ReplayVenue
from swarmdesk.market.settings import VenueSettings
from swarmdesk.market.venue import worst_cost


def venue_at(price, **settings):
    venue = ReplayVenue(Ledger(), VenueSettings(fee_rate=0, **settings))
    venue.list_market(Market("m", "?"), Quote("m", 100, micros(price)))
    venue.ledger.issue("ann", 100_000 * ONE)
    return venue


def buy(shares, limit, **timing):
    return Order("ann", "m", "buy", "yes", micros(shares), micros(limit), **timing)


def test_a_fill_pays_half_the_spread_and_its_impact():
    (fill,) = venue_at(0.5, depth=510).submit(buy(500, 0.6))
    assert fill.price == pytest.approx(0.51 + 0.02 * 0.5 / 2)


def test_one_quote_gives_its_depth_once():
    venue = venue_at(0.5, depth=510)
    assert venue.submit(buy(5_000, 0.6))[0].shares == 1_000 * ONE
    assert venue.submit(buy(5_000, 0.6)) == []


def test_an_order_that_knows_more_than_the_quote_waits_for_the_next():
    venue = venue_at(0.3)
    assert venue.submit(buy(10, 0.6, evidence_at=150, expires_at=900)) == []
    (fill,) = venue.advance(200, [Quote("m", 200, micros(0.5))])
    assert (fill.time, round(fill.price, 2)) == (200, 0.51)


@pytest.mark.parametrize(("time", "price"), [(200, 0.7), (901, 0.3)])
def test_a_waiting_order_lapses_past_its_limit_or_its_expiry(time, price):
    venue = venue_at(0.3)
    venue.submit(buy(10, 0.6, evidence_at=150, expires_at=900))
    assert venue.advance(1_000, [Quote("m", time, micros(price))]) == []
    assert venue.waiting("ann") == []


@pytest.mark.parametrize(
    ("date", "category", "fee"),
    [
        ("2025-12-01", "Sports", 0),
        ("2026-02-01", "Crypto", 0.78125),
        ("2026-02-01", "Sports", 0),
        ("2026-02-18", "Sports", 0.21875),
        ("2026-03-30", "Crypto", 1.8),
        ("2026-06-15", "Crypto", 1.75),
        ("2026-04-01", "Sports", 0.75),
        ("2026-12-01", "Politics", 0.25),
        ("2026-12-01", "Geopolitics", 0),
    ],
)
def test_the_fee_is_that_of_the_date(date, category, fee):
    fees = fee_schedule(Market("m", "?", category=category), parse_time(date, "date"), None)
    assert fees.on(100 * ONE, ONE // 2) == micros(fee)


def test_the_first_fees_grow_with_the_price_of_the_token_that_is_bought_or_sold():
    venue, now = venue_at(0.8, spread=0, impact=0), parse_time("2026-03-01", "date")
    venue.markets["m"] = Market("m", "?", fee_rate=0.25, fee_exponent=2, venue="polymarket")
    venue.advance(now, [Quote("m", now, micros(0.8))])
    sale = replace(buy(100, 0.8), side="sell")
    orders = [buy(100, 0.8), sale, replace(buy(100, 0.2), token="no")]
    fees = [fill.fee for order in orders for fill in venue.submit(order)]
    assert fees == [micros(0.512), micros(0.512), micros(0.128)]  # 100 × p × 0.25 × 0.16²
    assert worst_cost(buy(100, 0.9), venue.fees("m")) == micros(90.864)  # it peaks at 60¢


def test_a_real_bid_and_ask_replace_the_assumed_spread_and_volume_caps_the_depth():
    venue = venue_at(0.5, impact=0)
    venue.advance(200, [Quote("m", 200, micros(0.5), micros(0.4), micros(0.6), 60 * ONE)])
    (fill,) = venue.submit(buy(5_000, 0.7))
    assert (fill.shares, fill.cash) == (100 * ONE, 60 * ONE)


def test_a_resting_bid_fills_only_when_the_ask_passes_it_and_then_at_its_own_price():
    venue = venue_at(0.5)
    assert venue.submit(buy(10, 0.45, kind="GTC")) == []

    def quoted(time, price, ask):
        return venue.advance(time, [Quote("m", time, micros(price), ask=micros(ask))])

    assert quoted(200, 0.45, 0.46) == quoted(300, 0.44, 0.45) == []
    (fill,) = quoted(400, 0.3, 0.31)
    assert (fill.price, fill.fee, fill.maker) == (0.45, 0, True)


def venue_with_book():
    venue = venue_at(0.5)
    venue.markets["m"] = Market("m", "?", fee_rate=0.05)
    quote = Quote("m", 200, 490_000, 480_000, 500_000, book="0.48x30 0.4x50|0.52x100 0.5x100")
    venue.advance(200, [quote])
    return venue


def test_a_recorded_book_is_walked_with_the_fee_of_each_level():
    assert venue_with_book().submit(buy(300, 0.55, kind="FOK")) == []
    (fill,) = venue_with_book().submit(buy(300, 0.55))
    assert (fill.shares, fill.cash, fill.fee) == (200 * ONE, 102 * ONE, micros("2.498"))


def test_a_recorded_level_fills_once_and_a_sale_meets_the_bids():
    venue = venue_with_book()
    venue.submit(buy(150, 0.55))
    assert venue.submit(buy(150, 0.55))[0].cash == 26 * ONE  # the last 50, at 0.52
    (sale,) = venue.submit(Order("ann", "m", "sell", "yes", 40 * ONE, micros(0.4)))
    assert sale.cash == micros("18.4")  # 30 × 0.48 + 10 × 0.40


@pytest.mark.parametrize(
    ("shares", "limit", "cause"), [(50, 0.105, "tick"), (4, 0.5, "minimum size"), (9, 0.1, "worth")]
)
def test_an_order_keeps_to_the_terms_that_a_book_states(shares, limit, cause):
    venue = venue_at(0.1)
    venue.advance(200, [Quote("m", 200, 95_000, 90_000, 100_000, book="0.09x99|0.1x99|0.01|5")])
    with pytest.raises(OrderRefused, match=cause):
        venue.submit(buy(shares, limit))
    venue.advance(300, [Quote("m", 300, 95_000, 90_000, 100_000, book="0.09x99|0.1x99")])
    assert venue.submit(buy(shares, limit))[0].shares == shares * ONE
