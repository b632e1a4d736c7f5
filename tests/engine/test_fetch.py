import json
import time
from dataclasses import replace
from pathlib import Path

import pytest
from builders import T0, play, read_csv, replaying
from fake_polymarket import CUT_OFF, HALF_JSON, gamma_market, polymarket_fixture, token  # noqa: F401

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.fetch import fetch_polymarket
from swarmdesk.engine.packs.reader import read_pack, read_parts
from swarmdesk.market.markets import Resolution, Signal
from swarmdesk.market.money import ONE
from swarmdesk.market.polymarket import client
from swarmdesk.market.polymarket.client import VenueDown

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "formats" / "polymarket-api"
HALF_DAY = 12 * HOUR
PRICES = [(T0, 0.3, HALF_DAY), (T0 + HALF_DAY, 0.4, HALF_DAY)]
WON = {"closed": True, "outcomePrices": '["1", "0"]', "closedTime": "2025-06-17 06:00:00+00"}
CLOSED_AT = T0 + 30 * HOUR


@pytest.fixture(autouse=True)
def out(polymarket, tmp_path):
    return tmp_path / "pack"


def prices(out):
    return [(quote.known_at, quote.price / ONE) for quote in read_pack(out).quotes]


def ids(out):
    return [market.market_id for market in read_parts(out).markets]


def test_a_price_is_dated_at_its_buckets_start_and_the_payout_is_no_price(polymarket, out):
    placeholder, spanning = (T0 - HALF_DAY, 0.5, HALF_DAY), (T0 + DAY, 0.99, HALF_DAY)
    polymarket.add(1, [placeholder, *PRICES, spanning, (CLOSED_AT + HOUR, 1, 0)], **WON)
    polymarket.page_size = 2
    fetch_polymarket(out, slugs=["bridge-1"])
    assert prices(out) == [(T0, 0.3), (T0 + HALF_DAY, 0.4)]
    assert read_pack(out).resolutions == (Resolution("1", CLOSED_AT + HOUR, ONE, False, CLOSED_AT),)


def test_neither_the_latest_tick_nor_an_unfinished_bucket_is_a_price(polymarket, out):
    start = int(time.time()) - HALF_DAY - 100
    polymarket.add(
        1, [(start, 0.4, HALF_DAY), (start + HALF_DAY, 0.6, HALF_DAY), (start + 9, 0.7, 0)]
    )
    fetch_polymarket(out, slugs=["1"])
    assert prices(out) == [(start, 0.4)]
    assert fetch_polymarket(out, slugs=["1"]).up_to_date == 1


@pytest.mark.parametrize("payout", [0, 0.5, 1])
@pytest.mark.parametrize(("every", "width"), [("30m", 1_800), ("5m", 300), ("1m", 60)])
def test_the_payout_that_ends_every_window_is_no_price(polymarket, out, every, width, payout):
    now = int(time.time())
    points = [(now - 99 * DAY, 0.1, 3 * HOUR), (now - 3 * DAY, 0.2, width), (now - DAY, payout, 0)]
    paid = json.dumps([str(payout), str(1 - payout)])
    polymarket.add(1, points, closed=True, outcomePrices=paid, umaResolutionStatus="resolved")
    fetch_polymarket(out, slugs=["1"], every=every)
    assert prices(out) == [(now - 99 * DAY, 0.1), (now - 3 * DAY, 0.2)]
    assert read_pack(out).closings() == {"1": now - DAY}


def test_news_inside_a_bucket_is_not_traded_at_the_price_from_before_it(polymarket, out):
    def fills(after):
        polymarket.add(1, [(T0 + n * HALF_DAY, p, HALF_DAY) for n, p in enumerate([0.3, after])])
        fetch_polymarket(folder := out / str(after), slugs=["1"])
        pack = replace(read_pack(folder), signals=(Signal("1", T0 + HOUR, "news", 0.9),))
        return [
            each for tick in play(replaying(pack, {"run.tick_hours": 1})) for each in tick.fills
        ]

    assert [fill.time for fill in fills(0.3)] == [T0 + HALF_DAY]
    assert fills(0.9) == []


def test_a_list_has_version_2_markets_and_one_of_each_pair_of_twins(polymarket, out):
    for number, slug in [(2, "new"), (3, "bridge-3"), (1, "polyv2-bridge-3")]:
        polymarket.add(number, PRICES, slug=slug)
        if number < 3:
            polymarket.markets[str(number)] |= {"version": "v2", "clobTokenIds": None}
            polymarket.markets[str(number)]["positionIds"] = [token(number), "0"]
    assert fetch_polymarket(out).prices == 4
    assert ids(out) == ["2", "3"]
    markets = list(polymarket.markets.values())
    polymarket.events["9"] = {"id": 9, "slug": "first", "negRisk": True, "markets": markets}
    fetch_polymarket(event := out / "event", slugs=["first"])
    assert {each.market_id: each.exclusive for each in read_parts(event).markets} == {
        "2": True,
        "3": True,
    }


def test_a_market_named_by_its_id_has_its_event_and_its_category(polymarket, out):
    polymarket.add(1, PRICES, events=[{"id": 9}], tags=[{"id": "5", "slug": "sports"}])
    fetch_polymarket(out, slugs=["1"])
    (market,) = read_parts(out).markets
    assert (market.event_id, market.category) == ("9", "Sports")


def test_a_request_that_is_refused_is_no_outage(polymarket, out):
    polymarket.fail(422)
    with pytest.raises(InputError, match="refuses the request to /markets/keyset: HTTP 422"):
        fetch_polymarket(out)
    assert len(polymarket.requests) == 1


def test_fine_prices_come_in_windows_and_coarse_ones_stay_for_the_time_before(polymarket, out):
    now = int(time.time())
    coarse = [(now - 100 * DAY, 0.1, 3 * HOUR), (now - 10 * DAY, 0.2, 3 * HOUR)]
    polymarket.add(1, [*coarse, (now - 50 * DAY, 0.3, 300), (now - DAY, 0.4, 300)])
    fetch_polymarket(out, slugs=["1"], every="5m")
    assert [price for _, price in prices(out)] == [0.1, 0.3, 0.4]


def test_the_older_history_serves_where_the_newer_is_absent(polymarket, out):
    polymarket.add(1)
    polymarket.older_histories = {token(1): [{"t": T0, "p": 0.425}]}
    fetch_polymarket(out, slugs=["1"])
    assert prices(out) == [(T0, 0.425)]


def test_an_empty_history_is_said(polymarket, out):
    polymarket.add(1)
    fetched = fetch_polymarket(out, slugs=["1"])
    assert (fetched.markets, fetched.prices) == (1, 0)
    assert fetched.notes == ["No prices to be had, so a backtest leaves them out: bridge-1."]


def test_a_list_takes_the_largest_of_open_and_closed_and_filters_every_page(polymarket, out):
    polymarket.page_size = 2
    for number in range(1, 13):
        tags = [{"id": "2", "slug": "politics"}] if number != 11 else []
        polymarket.add(number, PRICES, tags=tags, **(WON if number % 3 == 0 else {}))
    polymarket.markets["8"]["endDate"] = "2020-01-01T00:00:00Z"
    fetched = fetch_polymarket(out, tag="Politics", start="2026-01-01", limit=6)
    assert sorted(map(int, ids(out))) == [5, 6, 7, 9, 10, 12]
    assert "More than 6 markets match" in fetched.notes[0]
    assert {market.category for market in read_pack(out).markets} == {"Politics"}


@pytest.mark.parametrize(
    ("augmented", "status", "exclusive"),
    [(False, "all", [True, True]), (True, "all", [False, False]), (False, "open", [False])],
)
def test_only_a_whole_event_is_exclusive(polymarket, out, augmented, status, exclusive):
    markets = [gamma_market(1), gamma_market(2, **WON)]
    markets += [gamma_market(3, groupItemTitle="Person AB")] * augmented
    polymarket.events["9"] = {
        "id": 9,
        "slug": "first-bridge",
        "negRisk": True,
        "negRiskAugmented": augmented,
        "markets": markets,
    }
    fetch_polymarket(out, search="bridge", status=status)
    assert [(each.event_id, each.exclusive) for each in read_parts(out).markets] == [
        ("9", flag) for flag in exclusive
    ]


@pytest.mark.parametrize("trouble", [429, 503, CUT_OFF, HALF_JSON])
def test_a_passing_fault_is_tried_again(polymarket, out, trouble):
    polymarket.add(1, PRICES)
    polymarket.fail(trouble, trouble, None, None, trouble)
    assert fetch_polymarket(out).prices == 2


def test_it_waits_as_long_as_it_is_asked_and_otherwise_backs_off(polymarket, out, monkeypatch):
    waits = []
    monkeypatch.setattr(client, "FIRST_WAIT", 0.5)
    monkeypatch.setattr(time, "sleep", waits.append)
    polymarket.fail((429, {"Retry-After": "7"}), 429, 500)
    fetch_polymarket(out)
    assert [wait for wait in waits if wait] == [7, 1, 2]
    polymarket.fail((429, {"Retry-After": "3600"}))
    with pytest.raises(VenueDown, match="a wait of 3600 s"):
        fetch_polymarket(out)


def test_a_fetch_that_fails_keeps_its_work_and_the_next_goes_on(polymarket, out):
    for number in (1, 2, 3):
        polymarket.add(number, PRICES, **WON)
    polymarket.trouble = lambda path, query: 500 if query.get("token_id") == token(1) else None
    with pytest.raises(VenueDown, match="2 of 3 markets are saved"):
        fetch_polymarket(out)
    assert ids(out) == ["2", "3"]
    polymarket.fail()
    polymarket.requests.clear()
    assert fetch_polymarket(out).up_to_date == 2
    assert [each["token_id"] for each in polymarket.asked("/data/v2/prices-history")] == [token(1)]
    assert len(read_pack(out).quotes) == 6


def test_an_update_adds_to_the_users_own_files_and_loses_nothing(polymarket, out):
    out.mkdir()
    (out / "markets.csv").write_text(
        "\ufeffMy list\r\nNote;QUESTION;Market ID\r\n"
        "keep;Will bridge 1 open in June?;1\r\n;Mine?;2\r\n"
    )
    (out / "prices.csv").write_text("market_id;time;price\n1;16.06.2025 12:00;0,31\n")
    polymarket.add(1, PRICES, **WON)
    polymarket.add(2, PRICES, **WON)
    assert "question: 2." in fetch_polymarket(out, update=True).notes[0]
    assert prices(out) == [(T0, 0.3), (T0 + HALF_DAY, 0.31)]
    assert [end.market_id for end in read_pack(out).resolutions] == ["1"]
    title, _, first, _ = (out / "markets.csv").read_text().splitlines()
    assert title == "My list" and first.startswith("keep;Will bridge 1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"slugs": ["nothing"]}, "no market or event 'nothing'"),
        ({"slugs": ["two words"]}, "is not a market's id"),
        ({"tag": "nothing"}, "no tag 'nothing'"),
        ({"every": "2h"}, "--every is one of"),
        ({"start": "2026-02-01", "until": "2026-01-01"}, "--from is after --until"),
    ],
)
def test_bad_arguments_leave_no_pack(out, arguments, message):
    with pytest.raises(InputError, match=message):
        fetch_polymarket(out, **arguments)
    assert not out.exists()


@pytest.mark.skipif(not SAMPLES.exists(), reason="the sample replies in ../shared are absent")
def test_the_sample_replies(polymarket, out):
    def sample(path):
        return json.loads(path.read_text())

    (event,) = sample(SAMPLES / "gamma_event.json")
    polymarket.events[event["id"]] = event
    polymarket.markets = {each["id"]: each for each in map(sample, SAMPLES.glob("gamma_market*"))}
    up = json.loads(polymarket.markets["1557558"]["clobTokenIds"])[0]
    answer, history = polymarket.answer, sample(SAMPLES / "data_prices_history.json")
    polymarket.answer = lambda path, query: history if up in query.values() else answer(path, query)
    fetch_polymarket(out, slugs=[event["slug"], *polymarket.markets])
    rows = {row["market_id"]: row for row in read_csv(out / "markets.csv")}
    assert {
        market_id: (row["outcome"], row["closed_at"])
        for market_id, row in rows.items()
        if row["closed_at"]
    } == {
        "1460332": ("no", "2026-03-19T23:20:15Z"),
        "1812085": ("yes", "2026-05-09T02:07:01Z"),
        "43": ("", "2021-01-02T21:45:52Z"),
        "12": ("", "2020-11-02T16:31:01Z"),
    }
    bitcoin, nominee = rows["1557558"], rows["559657"]
    assert bitcoin["question"].endswith("(YES = Up)")
    assert (bitcoin["fee_rate"], bitcoin["category"]) == ("", "Crypto")
    assert (nominee["fee_rate"], nominee["event_id"], nominee["exclusive"]) == (
        "0.0",
        "30829",
        "no",
    )
    assert prices(out) == [(1_794_114_600, 0.49), (1_794_114_900, 0.5)]
