import json
from pathlib import Path

import pytest
from fake_polymarket import book, gamma_market, token

from swarmdesk.core.errors import InputError
from swarmdesk.market.money import ONE
from swarmdesk.market.polymarket.books import quote_of
from swarmdesk.market.polymarket.catalogue import slug_of
from swarmdesk.market.polymarket.client import Endpoints
from swarmdesk.market.polymarket.listings import listing_of
from swarmdesk.market.polymarket.replies import Book, GammaMarket, OlderHistory

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "formats" / "polymarket-api"


def listing(**fields):
    return listing_of(GammaMarket.model_validate(gamma_market(1, **fields)))


@pytest.mark.parametrize(
    ("prices", "fields", "payout"),
    [
        (["1", "0"], {}, ONE),
        (["0", "1"], {"umaResolutionStatuses": '["proposed"]'}, 0),
        (["1", "0"], {"closed": False}, None),
        (["1", "0"], {"umaResolutionStatus": "disputed"}, None),
        (["1", "0"], {"outcomes": '["No", "Yes"]'}, 0),
        (["0.5", "0.5"], {}, None),
        (["0.5", "0.5"], {"umaResolutionStatus": "resolved"}, ONE // 2),
        (["0.5", "0.5"], {"resolutionStatus": "resolved"}, ONE // 2),
        (["0", "0"], {}, None),
        (["0.58", "0.42"], {}, None),
    ],
)
def test_what_a_closed_market_pays(prices, fields, payout):
    assert (
        listing(**{"closed": True, "outcomePrices": json.dumps(prices)} | fields).payout == payout
    )


def test_the_token_goes_by_label_and_by_version():
    assert listing().token_id == token(1)
    assert listing(outcomes='["No", "Yes"]').token_id == token(1) + "0"
    assert listing(version="v2", positionIds=["7", "8"]).token_id == "7"
    assert listing(version="v1", positionIds=["7", "8"]).token_id == token(1)
    assert listing(clobTokenIds=None).token_id == ""


def test_the_last_trade_is_turned_into_a_price_of_yes():
    assert listing(lastTradePrice=0.3, outcomes='["No", "Yes"]').last_trade == 700_000


def test_a_closed_market_is_not_tradable_whatever_else_it_says():
    assert listing().tradable
    assert not any(
        listing(**fields).tradable
        for fields in ({"closed": True}, {"active": False}, {"acceptingOrders": None})
    )


def test_a_fee_without_a_schedule_is_unknown_and_not_zero():
    assert listing().market.fee_rate == 0
    assert listing(feesEnabled=True, takerBaseFee=1000).market.fee_rate is None
    market = listing(feesEnabled=True, feeSchedule={"rate": 0.25, "exponent": 2}).market
    assert (market.fee_rate, market.fee_exponent) == (0.25, 2)


def test_any_field_may_be_null():
    for name in gamma_market(1):
        assert (listing(**{name: None}) is None) == (name in ("id", "outcomes"))
    assert listing(outcomes='["A", "B", "C"]') is None


@pytest.mark.parametrize(
    ("bids", "asks", "last", "shown"),
    [
        ([0.38, 0.39], [0.41, 0.42], "0.9", (0.4, 0.39, 0.41)),
        ([0.2], [0.6], "0.25", (0.25, 0.2, 0.6)),
        ([0.2], [0.6], "0.9", (0.6, 0.2, 0.6)),
        ([], [0.002], "", (0.001, 0, 0.002)),
        ([0.01], [0.99], "0.5", None),
        ([], [], "0.3", None),
        ([0.6], [0.4], "0.3", None),
    ],
)
def test_the_price_that_a_book_shows(bids, asks, last, shown):
    reply = book([(price, 10) for price in bids], [(price, 10) for price in asks], last="0.77")
    for sides in (reply, reply | {side: reply[side][::-1] for side in ("bids", "asks")}):
        quote = quote_of(
            Book.model_validate(sides), "m", 0, listing(lastTradePrice=last).last_trade
        )
        assert (quote and (quote.price / ONE, quote.bid / ONE, quote.ask / ONE)) == shown


@pytest.mark.parametrize(
    "name",
    [
        "bridge-1",
        "https://example.com/event/bridges/bridge-1?tid=5",
        "example.com/de/event/bridge-1/",
    ],
)
def test_a_slug_is_the_end_of_an_address(name):
    assert slug_of(name) == "bridge-1"


def test_an_option_comes_before_the_environment(monkeypatch):
    monkeypatch.setenv("SWARMDESK_CLOB_URL", "http://127.0.0.1:1/")
    assert Endpoints().url("clob") == "http://127.0.0.1:1"
    with pytest.raises(InputError, match="--clob-url or SWARMDESK_CLOB_URL needs"):
        Endpoints(clob="somewhere").url("clob")


@pytest.mark.skipif(not SAMPLES.exists(), reason="the sample replies in ../shared are absent")
def test_the_sample_book_and_older_history():
    reply = Book.model_validate_json((SAMPLES / "clob_book.json").read_text())
    quote = quote_of(reply, "m", 0, 270_000)
    assert (quote.price, quote.book) == (
        270_000,
        "0.02x56306 0.01x51369.24|0.98x60226 0.99x3223|0.01|5",
    )
    older = OlderHistory.model_validate_json((SAMPLES / "clob_prices_history.json").read_text())
    assert [(each.t, float(each.p)) for each in older.history] == [
        (1_794_348_019, 0.425),
        (1_794_351_635, 0.425),
    ]
