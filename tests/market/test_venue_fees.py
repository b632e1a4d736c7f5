import pytest

from swarmdesk.market.depth import offers
from swarmdesk.market.fees import fee_schedule
from swarmdesk.market.markets import Market
from swarmdesk.market.money import ONE, micros

DECEMBER = 1_796_083_200


def fees(venue, own=None, assumed=None):
    return fee_schedule(Market("m", "Q?", fee_rate=own, venue=venue), DECEMBER, assumed)


@pytest.mark.parametrize(
    ("venue", "fee"),
    [("", "0.125"), ("Polymarket", "0.125"), ("Kalshi", "0.18"), ("manifold", 0), ("other", 0)],
)
def test_the_venue_picks_the_fee_on_ten_shares_at_even_odds(venue, fee):
    assert fees(venue).on(10 * ONE, ONE // 2) == micros(fee)


def test_a_markets_rate_and_then_the_setting_come_before_the_venues():
    assert fees("kalshi", own=0, assumed=0.04).on(100 * ONE, ONE // 2) == 0
    assert fees("manifold", assumed=0.04).on(100 * ONE, ONE // 2) == ONE


def test_kalshi_rounds_once_a_fill_and_never_past_what_the_shares_are_worth():
    kalshi = fees("kalshi")
    assert kalshi.on(100 * ONE, ONE // 2) == micros("1.75")
    assert kalshi.per_share(micros("0.1")) == micros("0.0063")
    assert offers("|0.1x1 0.11x1 0.12x1 0.13x1", "yes").fee(4 * ONE, kalshi) == micros("0.03")
    assert kalshi.on(ONE // 100, micros("0.1")) == micros("0.001")
