from pathlib import Path

import pytest
from builders import T0, decisions, play, read_csv, replaying
from fake_polymarket import book, gamma_market, polymarket_fixture, token  # noqa: F401

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, HOUR, iso
from swarmdesk.engine.config.layers import combine, override_layer
from swarmdesk.engine.packs.fetch import fetch_polymarket
from swarmdesk.engine.packs.importing import import_files
from swarmdesk.engine.packs.poll import poll
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.state import new_run
from swarmdesk.engine.worlds.live import live_world
from swarmdesk.market.money import ONE
from swarmdesk.market.polymarket.client import VenueDown

WATCH = ["bridge-1", "2"]
WON = {"closed": True, "outcomePrices": '["1", "0"]', "closedTime": "2025-06-16 00:30:00+00"}


@pytest.fixture(autouse=True)
def pack(polymarket, tmp_path):
    for number in (1, 2):
        polymarket.add(number, endDate="2025-07-01T00:00:00Z")
        polymarket.books[token(number)] = book(
            [(0.39, 100), (0.38, 900)], [(0.41, 20), (0.42, 900)]
        )
    return tmp_path / "pack"


def ticks(pack):
    world = live_world(pack, HOUR)
    return [(now, world.arrivals(now), world.step) for now in world.clock]


def live_run(pack):
    settings = combine([override_layer({"crowd.agents": 50})])
    return new_run("test", 0, settings, live_world(pack, DAY))


def files(pack):
    return {path.name: path.read_bytes() for path in pack.glob("*.csv")}


def add_signal(pack, time, market_id="1"):
    source = pack.parent / "mine.csv"
    source.write_text(f"time,market_id,name,probability\n{iso(time)},{market_id},mine,0.99\n")
    import_files([source], pack)


def test_a_poll_records_the_book(pack):
    seen = poll(pack, WATCH, T0)
    assert (seen.quoted, seen.resolved, seen.open) == (2, 0, 2)
    quote = read_pack(pack).quotes[0]
    assert (quote.known_at, quote.price, quote.bid, quote.ask) == (T0, 400_000, 390_000, 410_000)
    assert read_csv(pack / "books.csv")[0]["asks"] == "0.41x20 0.42x900"


def test_the_desk_walks_the_real_book_is_paid_and_the_pack_backtests(pack, polymarket):
    poll(pack, WATCH, T0)
    add_signal(pack, T0 + DAY)
    poll(pack, WATCH, T0 + DAY)
    polymarket.markets["1"] |= {"closed": True}
    poll(pack, WATCH, T0 + 2 * DAY)
    polymarket.markets["1"] |= WON
    assert poll(pack, ["2"], T0 + 3 * DAY).resolved == 1  # off the list, and still followed

    records = play(live_run(pack))
    (fill,) = [fill for record in records for fill in record.fills]
    assert fill.time == T0 + DAY and fill.shares > 20 * ONE
    assert fill.cash == 20 * 410_000 + (fill.shares - 20 * ONE) * 42 // 100
    assert records[-1].cash == records[0].cash - fill.cash + fill.shares
    assert records[-1].lessons and records[-1].resolutions[0].known_at == T0 + 3 * DAY
    assert [record.fills for record in play(replaying(read_pack(pack)))] == [
        record.fills for record in records
    ]


def test_nothing_added_later_changes_a_tick_that_is_done(pack, polymarket):
    for hour in range(3):
        poll(pack, WATCH, T0 + hour * HOUR)
    done = ticks(pack)

    posts = pack.parent / "posts.csv"
    posts.write_text(f"time,platform,text\n{iso(T0 - 5)},news,Early\n{iso(T0 + DAY)},news,Late\n")
    import_files([posts], pack)
    add_signal(pack, T0)
    polymarket.add(1, [(T0 - DAY, 0.3, 43_200)], **WON)
    polymarket.markets["2"]["question"] = "Reworded?"
    assert fetch_polymarket(pack, slugs=WATCH).outcomes == 1
    assert ticks(pack) == done

    poll(pack, WATCH, T0 + 3 * HOUR)
    *earlier, (now, arrivals, _) = ticks(pack)
    assert earlier == done
    assert [post.text for post in arrivals.posts] == ["Early"] and len(arrivals.signals) == 1
    assert [(end.market_id, end.known_at) for end in arrivals.resolutions] == [("1", now)]
    assert [(quote.market_id, quote.known_at) for quote in arrivals.quotes] == [("2", now)]
    poll(pack, WATCH, T0 + DAY)
    assert [post.text for post in ticks(pack)[-1][1].posts] == ["Late"]


def test_history_fetched_before_the_first_poll_is_seen_and_not_traded(pack, polymarket):
    polymarket.add(1, [(T0 - 2 * DAY, 0.1, 43_200), (T0 - DAY, 0.2, 43_200)])
    fetch_polymarket(pack, slugs=["1"])
    poll(pack, ["1"], T0)
    (record,) = play(live_run(pack))
    assert [quote.price for quote in record.quotes] == [100_000, 200_000, 400_000]
    assert [decision.brief.price for decision in record.decisions] == [0.4]


def test_a_market_without_a_book_at_this_poll_is_not_traded(pack, polymarket):
    poll(pack, WATCH, T0)
    add_signal(pack, T0)
    del polymarket.books[token(1)]
    assert poll(pack, WATCH, T0 + HOUR).notes == ["bridge-1 has no book that shows a price."]
    last = play(live_run(pack))[-1]
    assert [decision.brief.market_id for decision in decisions([last])] == ["2"]
    assert not last.fills


def test_a_venue_that_fails_midway_leaves_the_pack_as_it_was(pack, polymarket):
    poll(pack, WATCH, T0)
    before = files(pack)
    polymarket.trouble = lambda path, query: 503 if query.get("token_id") == token(2) else None
    with pytest.raises(VenueDown, match="clob/book: HTTP 503"):
        poll(pack, WATCH, T0 + HOUR)
    assert files(pack) == before


@pytest.mark.parametrize("moves", range(3))
def test_a_poll_cut_short_among_its_files_is_finished_by_the_next_reader(pack, monkeypatch, moves):
    poll(pack, WATCH, T0)
    replace, allowed = Path.replace, iter(range(moves))

    def dying(path, target):
        if next(allowed, None) is None:
            raise SystemExit
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", dying)
        poll(pack, WATCH, T0 + HOUR)
    now, arrivals, _ = ticks(pack)[-1]
    assert now == T0 + HOUR and [bool(quote.book) for quote in arrivals.quotes] == [True, True]


def test_an_event_brings_its_new_markets(pack, polymarket):
    event = {"id": "9", "slug": "bridges", "markets": [gamma_market(1)]}
    polymarket.events["9"] = event
    poll(pack, ["bridges"], T0)
    event["markets"] += [gamma_market(2), gamma_market(3, **WON)]
    poll(pack, ["bridges"], T0 + HOUR)
    listed = [[market.market_id for market, _ in each.listings] for _, each, _ in ticks(pack)]
    assert listed == [["1"], ["2"]]


def test_bad_polls_are_refused(pack):
    with pytest.raises(InputError, match="no market or event 'brige-1'"):
        poll(pack, ["brige-1"], T0)
    with pytest.raises(InputError, match="has not been polled"):
        live_world(pack, HOUR)
    poll(pack, WATCH, T0)
    with pytest.raises(InputError, match="is no later"):
        poll(pack, WATCH, T0)


def test_the_desk_keeps_to_a_markets_minimum_size_and_tick(pack, polymarket):
    poll(pack, WATCH, T0)
    add_signal(pack, T0 + DAY)
    add_signal(pack, T0 + DAY, "2")
    polymarket.books[token(2)]["min_order_size"] = "5000"
    poll(pack, WATCH, T0 + DAY)
    (order,) = [each.order for each in decisions(play(live_run(pack))) if each.order]
    assert (order.market_id, order.limit % 10_000) == ("1", 0)


def test_what_is_imported_during_a_poll_is_kept_and_seen(pack, polymarket):
    poll(pack, WATCH, T0)
    polymarket.trouble = lambda path, query: add_signal(pack, T0)
    poll(pack, WATCH, T0 + HOUR)
    assert len(ticks(pack)[-1][1].signals) == 1


def test_a_watch_list_with_nothing_to_trade_says_so(pack, polymarket):
    polymarket.markets["1"] |= WON
    with pytest.raises(InputError, match="No open market"):
        poll(pack, ["1"], T0)
    assert poll(pack, WATCH, T0).notes == []
    polymarket.markets["2"] |= WON
    assert "nothing is left" in poll(pack, WATCH, T0 + HOUR).notes[0]
