import os
import random
import shutil

import pytest
from builders import T0, decisions, play, read_csv, replaying
from fake_polymarket import book, gamma_market, polymarket_fixture, token  # noqa: F401

from swarmdesk import engine
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, HOUR, iso
from swarmdesk.engine.config.layers import combine, override_layer
from swarmdesk.engine.packs import locking, reader
from swarmdesk.engine.packs.bookmark import BOOKMARK
from swarmdesk.engine.packs.fetch import fetch_polymarket
from swarmdesk.engine.packs.importing import import_files
from swarmdesk.engine.packs.poll import poll
from swarmdesk.engine.packs.reader import read_pack
from swarmdesk.engine.runs.retention import thin_run
from swarmdesk.engine.state import new_run
from swarmdesk.engine.store.reader import find_run, rows
from swarmdesk.engine.store.tables import PostRow, TranscriptRow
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


def next_tick(pack, done):
    world = live_world(pack, DAY, done)
    now, before = world.clock[done], (world.world_id, world.clock, world.recent, world.texts())
    return (now, world.arrivals(now), min(HOUR, world.step)), before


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


def test_a_wide_book_shows_gammas_last_trade_and_not_its_own_which_may_be_nos(pack, polymarket):
    polymarket.books[token(1)] = book([(0.1, 50)], [(0.9, 50)], last="0.75")
    polymarket.markets["1"]["lastTradePrice"] = 0.25
    poll(pack, ["1"], T0)
    assert [quote.price for quote in read_pack(pack).quotes] == [250_000]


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


def die_in_poll(pack, monkeypatch, appends, written):
    """After so many whole appends, and so many bytes of the next."""
    append, allowed = locking._append, iter(range(appends))

    def dying(path, size, tail):
        if next(allowed, None) is None:
            append(path, size, tail[:written])
            raise SystemExit
        append(path, size, tail)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(locking, "_append", dying)
        poll(pack, WATCH, T0 + HOUR)


@pytest.mark.parametrize("written", [0, 7, None])
@pytest.mark.parametrize("appends", range(3))
def test_a_poll_cut_short_is_finished_by_the_next_reader(pack, monkeypatch, appends, written):
    poll(pack, WATCH, T0)
    whole = shutil.copytree(pack, pack.with_name("whole"))
    poll(whole, WATCH, T0 + HOUR)
    die_in_poll(pack, monkeypatch, appends, written)
    assert next_tick(pack, 1) == next_tick(whole, 1)
    assert files(pack) == files(whole)


@pytest.mark.parametrize("written", [0, 7, 50, None])
def test_an_edit_made_after_a_crash_is_kept_and_so_is_the_poll(pack, monkeypatch, written):
    poll(pack, WATCH, T0)
    die_in_poll(pack, monkeypatch, 2, written)
    prices = pack / "prices.csv"
    prices.write_text(prices.read_text().replace("\n", f"\n1,{iso(T0 - DAY)},0.3\n", 1))
    assert [quote.price for quote in read_pack(pack).quotes] == [300_000] + 4 * [400_000]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.rstrip(),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "My prices\n" + text.replace(",", ";"),
        lambda text: text.replace(",volume", "").replace(",\n", "\n"),
        lambda text: text.replace(",\n", ",,,\n"),
    ],
    ids=["no last newline", "windows", "semicolons", "a column short", "padded"],
)
def test_polls_add_to_prices_as_a_spreadsheet_saved_them(pack, saved):
    poll(pack, WATCH, T0)
    prices = pack / "prices.csv"
    prices.write_text(saved(prices.read_text()), encoding="utf-8", newline="")
    poll(pack, WATCH, T0 + HOUR)
    poll(pack, WATCH, T0 + 2 * HOUR)
    assert [quote.ask for quote in read_pack(pack).quotes] == 6 * [410_000]


def test_a_poll_leaves_a_hard_linked_backup_alone(pack):
    poll(pack, WATCH, T0)
    backup = shutil.copytree(pack, pack.with_name("backup"), copy_function=os.link)
    before = files(backup)
    poll(pack, WATCH, T0 + HOUR)
    assert files(backup) == before


def test_a_usual_poll_and_its_tick_neither_read_nor_rewrite_old_prices(
    pack, polymarket, monkeypatch
):
    poll(pack, ["1"], T0)
    monkeypatch.setattr(reader, "read_table", only_signals(reader.read_table))
    inode = (pack / "books.csv").stat().st_ino
    (pack / "signals.csv").write_text(f"time,market_id,name,probability\n{iso(T0)},1,mine,0.9\n")
    poll(pack, WATCH, T0 + HOUR)
    arrivals = live_world(pack, HOUR, 1).arrivals(T0 + HOUR)
    assert (len(arrivals.listings), len(arrivals.later), len(arrivals.signals)) == (1, 1, 1)
    polymarket.markets["1"] |= WON
    poll(pack, WATCH, T0 + 2 * HOUR)
    assert live_world(pack, HOUR, 2).arrivals(T0 + 2 * HOUR).resolutions
    assert (pack / "books.csv").stat().st_ino == inode


def only_signals(read_table):
    def read(path, *columns):
        assert path.name == "signals.csv"
        return read_table(path, *columns)

    return read


def add_row(pack, name, header, row):
    path = pack / name
    path.write_text(f"{path.read_text() if path.exists() else header + os.linesep}{row}\n")


def meddle(pack, luck, now):
    """One of the things that a user may do between polls, or nothing."""
    market = luck.choice(read_csv(pack / "markets.csv"))["market_id"]
    time = iso(now + luck.randrange(-5, 5) * HOUR + 1)
    match luck.randrange(14):
        case 0 | 1:
            add_row(pack, "posts.csv", "time,platform,author,text", f"{time},news,me,Soon")
        case 2 | 3:
            add_signal(pack, now + luck.randrange(-5, 5) * HOUR, market)
        case 4:
            add_row(pack, "prices.csv", "", f"{market},{time},0.3,,,")
        case 5 if "Mine?" not in (pack / "markets.csv").read_text():
            add_row(pack, "markets.csv", "", "99,Mine?")
        case 6:
            markets = pack / "markets.csv"
            markets.write_text(markets.read_text().replace("bridge", "BRIDGE", 1))
        case 7 if (pack / BOOKMARK).exists():
            (pack / BOOKMARK).write_text("{")


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.further) for seed in range(1, 4))]
)
def test_the_bookmark_changes_nothing_but_the_cost(pack, polymarket, seed):
    luck, plain, watch = random.Random(seed), pack.with_name("plain"), ["1"]
    for number in range(3, 7):
        polymarket.add(number, question=f" Will bridge {number}\r\nopen? ")
        polymarket.books[token(number)] = book([(0.2, number)], [(0.25, 7.5)])
    polymarket.add(3, [(T0 - DAY, 0.2, 43_200)])
    for folder in (pack, plain):
        fetch_polymarket(folder, slugs=["3"])
    for done in range(16):
        now = T0 + done * HOUR
        assert poll(pack, watch, now) == poll(plain, watch, now)
        (plain / BOOKMARK).unlink()
        assert files(pack) == files(plain)
        assert next_tick(pack, done) == next_tick(plain, done)
        assert next_tick(pack, done)[0] == ticks(plain)[done]
        for folder in (pack, plain):
            meddle(folder, random.Random(f"{seed} {done}"), now)
        assert next_tick(pack, done) == next_tick(plain, done)
        watch = ["1", str(luck.randrange(2, 7))]
        if luck.random() < 0.3:
            polymarket.markets[str(luck.randrange(2, 7))] |= luck.choice([WON, {"closed": True}])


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


def test_thinning_slot_by_slot_leaves_what_thinning_once_leaves():
    def left(steps):
        run = find_run(engine.simulate(agents=50, ticks=40).run_id)
        held = len(rows(TranscriptRow, run))
        for ticks in steps:
            thin_run(run, ticks)
        kept = [rows(TranscriptRow, run, "decision_id"), rows(PostRow, run, "known_at", "text")]
        assert 0 < len(kept[0]) < held
        return kept

    assert left([0, *range(1, 37, 5), 36]) == left([36])
