import json
import random
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import polars as pl
import pytest
from builders import T0, read_csv, work_next_slot
from fake_polymarket import book, gamma_market, polymarket_fixture, token  # noqa: F401
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, HOUR, iso
from swarmdesk.engine.config.settings import LiveSettings
from swarmdesk.engine.packs import sources
from swarmdesk.engine.packs.bookmark import BOOKMARK
from swarmdesk.engine.packs.fetch import fetch_polymarket
from swarmdesk.engine.packs.poll import poll
from swarmdesk.engine.packs.reader import read_pack, trades_in
from swarmdesk.engine.schedules import work
from swarmdesk.engine.store import reader
from swarmdesk.engine.store.tables import PostRow
from swarmdesk.engine.store.transcripts import read_decisions
from swarmdesk.engine.worlds.live import live_world
from swarmdesk.feeds.syndication import FeedDown, read_feed
from swarmdesk.market.money import ONE
from swarmdesk.market.polymarket.client import VenueDown
from swarmdesk.market.trades import Trade

NEWS = "Engineers confirm that bridge 1 will open in June"


@pytest.fixture(autouse=True)
def pack(polymarket, tmp_path):
    polymarket.add(1, [(T0 - DAY, 0.4, 12 * HOUR)], events=[{"id": 9, "slug": "bridge-1"}])
    polymarket.books[token(1)] = book([(0.39, 9_000)], [(0.41, 9_000)])
    polymarket.feeds["wire"] = rss()
    return tmp_path / "pack"


def rss(*items):
    body = "".join(
        f"<item><guid>{key}</guid><title>{title}</title><pubDate>{formatdate(at)}</pubDate></item>"
        for key, title, at in items
    )
    return f'<rss version="2.0"><channel><title>Wire</title>{body}</channel></rss>'.encode()


def look(pack, polymarket, now, step=None):
    wanted = LiveSettings(feeds=[f"{polymarket.address}/feeds/wire"])
    return poll(pack, ["1"], now, sources=wanted, step=step)


@pytest.fixture
def slot_at(monkeypatch):
    def work_at(now):
        monkeypatch.setattr(work, "time", SimpleNamespace(time=lambda: now - 1, sleep=float))
        work_next_slot("real")

    return work_at


def assert_the_same_trading(run_id, other):
    for table in ("decisions", "fills", "equity"):
        ours, theirs = (engine.run_table(each, table) for each in (run_id, other))
        assert len(ours) and ours.rows() == theirs.rows()


def trades(pack):
    return list(trades_in(pack, {"1"}))


def posts(pack):
    return [(post.known_at, post.platform, post.text) for post in read_pack(pack).posts]


def test_a_fetch_takes_every_trade_in_terms_of_yes_and_none_twice(polymarket, pack):
    polymarket.page_size = 2
    polymarket.trade(1, T0, 100, 0.7, "SELL", "No")
    polymarket.trade(1, T0 + 5, 10, 0.62, "BUY", "No", "0xB")
    for _ in range(2):
        polymarket.trade(1, T0 + 9, 2.5, 0.31)
    assert fetch_polymarket(pack, slugs=["1"], trades=True).trades == 4
    polymarket.trade(1, T0 + 9, 2.5, 0.31)
    polymarket.trade(1, T0 + 7, 1, side="SELL")  # it reached the list late
    assert fetch_polymarket(pack, slugs=["1"], trades=True).trades == 2
    assert fetch_polymarket(pack, slugs=["1"], trades=True).trades == 0
    assert trades(pack) == [
        Trade("1", T0, 300_000, 100 * ONE, True, "0xaa"),
        Trade("1", T0 + 5, 380_000, 10 * ONE, False, "0xb"),
        Trade("1", T0 + 7, 400_000, ONE, False, "0xaa"),
        *[Trade("1", T0 + 9, 310_000, 2_500_000, True, "0xaa")] * 3,
    ]


def test_a_fetch_goes_round_the_trades_that_came_from_a_file_or_a_poll(polymarket, pack):
    for hours in range(5):
        polymarket.trade(1, T0 + hours * HOUR, hours + 1)
    fetch_polymarket(pack, slugs=["1"])
    rows = "".join(f"{T0 + hours * HOUR},1,0.4,{hours + 1},buy\n" for hours in (1, 2))
    (pack / "trades.csv").write_text(f"time,market_id,price,shares,side\n{rows}")
    look(polled := pack.with_name("polled"), polymarket, T0 + DAY + 3 * HOUR)
    assert [each.shares // ONE for each in trades(polled)] == [4, 5]
    for folder in (pack, polled):
        fetch_polymarket(folder, slugs=["1"], trades=True)
        assert [each.shares // ONE for each in trades(folder)] == [1, 2, 3, 4, 5]


def test_a_fetched_comment_is_dated_at_its_edit_under_a_pseudonym(polymarket, pack):
    markets = [gamma_market(2), gamma_market(3)]
    polymarket.events["8"] = {"id": 8, "slug": "bridges", "markets": markets}
    polymarket.comment(9, T0, "=Free\nmoney", updatedAt=iso(T0 + HOUR))
    polymarket.comment(8, T0, "Which one?")
    polymarket.comment(8, T0, None)
    for added in (2, 0):
        assert fetch_polymarket(pack, slugs=["1", "bridges"], comments=True).posts == added
    loose, own = read_pack(pack).posts
    assert (own.known_at, own.text, own.market_id) == (T0 + HOUR, "=Free money", "1")
    assert (loose.market_id, loose.platform) == ("", "polymarket")
    assert own.author == loose.author and own.author.startswith("anon_")


def test_a_fetch_with_a_source_down_keeps_the_rest_and_exits_with_1(polymarket, pack):
    polymarket.feeds["wire"] = rss(("a", NEWS, time.time()))
    polymarket.trouble = lambda path, query: 503 if path.endswith("/trades") else None
    feed = f"{polymarket.address}/feeds/wire"
    command = ["fetch", "polymarket", "--slug", "1", "--trades", "--feed", feed, "--json"]
    result = CliRunner().invoke(app, [*command, "--out", str(pack)])
    fetched = json.loads(result.stdout)
    assert (result.exit_code, fetched["prices"], fetched["posts"]) == (1, 1, 1)
    assert "the trades of bridge-1" in fetched["failures"][0]


def test_a_live_item_is_known_when_first_seen_and_as_it_was_then(polymarket, pack):
    stale = ("a", "Last year's", T0 - 300 * DAY)
    polymarket.feeds["wire"] = rss(stale, ("b", "Today's", T0 - HOUR))
    polymarket.comment(9, T0 - 30 * DAY, "Long ago")
    look(pack, polymarket, T0)
    polymarket.feeds["wire"] = rss(stale, ("b", "Edited", T0), ("c", "Backdated", T0 - 99 * DAY))
    polymarket.comment(9, T0 + 5, "'=Just now \x00")
    polymarket.trade(1, T0 + 5, 10)
    look(pack, polymarket, T0 + HOUR)
    polymarket.feeds["wire"] = rss()
    look(pack, polymarket, T0 + 2 * HOUR)
    polymarket.feeds["wire"] = rss(("b", "Today's", T0))
    look(pack, polymarket, T0 + 3 * HOUR)
    assert posts(pack) == [
        (T0, "news", "Today's"),
        (T0 + HOUR, "news", "Backdated"),
        (T0 + HOUR, "polymarket", "'=Just now"),
    ]
    assert [each.known_at for each in trades(pack)] == [T0 + HOUR]
    world = live_world(pack, HOUR)
    assert [len(world.arrivals(now).posts) for now in world.clock] == [1, 2, 0, 0]


def test_a_live_tick_has_its_polls_trades_whatever_is_added_later(polymarket, pack):
    def last_tick():
        world = live_world(pack, HOUR, 1)
        return world.arrivals(T0 + HOUR).posts, list(world.latest_trades()["1"])

    for now in (T0, T0 + HOUR):
        polymarket.trade(1, now - 9, 10.25, 0.123)
        polymarket.comment(9, now - 9, "Soon")
        look(pack, polymarket, now)
    quick = last_tick()
    (pack / BOOKMARK).unlink()
    with (pack / "trades.csv").open("a") as file:
        file.writelines(f"{iso(T0 + HOUR - early)},1,0.5,99,buy,\n" for early in (0, 60))
    assert last_tick() == quick
    assert quick[1] == [Trade("1", T0 + HOUR, 123_000, 10_250_000, True, "0xaa")]


def test_a_poll_stops_paging_at_what_it_has_and_says_when_it_cannot_keep_up(
    polymarket, pack, monkeypatch
):
    polymarket.page_size = 50
    for minutes in range(400):
        polymarket.trade(1, T0 - (400 - minutes) * 60, 1)
    monkeypatch.setattr(sources, "MOST_AT_A_POLL", 300)
    (failure,) = look(pack, polymarket, T0).failures
    assert failure == "Of the trades of bridge-1, only the newest 300 were read."
    polymarket.requests.clear()
    assert look(pack, polymarket, T0 + 60).failures == []
    assert len(polymarket.asked("/data/v2/trades")) == 2 and len(trades(pack)) == 300


@pytest.mark.parametrize("status", [404, 422, 503])
@pytest.mark.parametrize("down", ["/trades", "/comments/keyset", "/wire"])
def test_a_source_that_is_down_costs_no_other_and_is_made_up_for(polymarket, pack, down, status):
    def counts():
        platforms = [platform for _, platform, _ in posts(pack)]
        return len(trades(pack)), platforms.count("polymarket"), platforms.count("news")

    polymarket.trade(1, T0, 10)
    polymarket.comment(9, T0, "Soon")
    polymarket.feeds["wire"] = rss(("a", NEWS, T0))
    polymarket.trouble = lambda path, query: status if path.endswith(down) else None
    seen = look(pack, polymarket, T0)
    (failure,) = seen.failures
    assert down in failure and f"HTTP {status}" in failure
    assert (seen.quoted, sorted(counts())) == (1, [0, 1, 1])
    polymarket.fail()
    assert look(pack, polymarket, T0 + HOUR).failures == [] and counts() == (1, 1, 1)


def test_a_source_that_asks_for_a_long_wait_does_not_hold_up_the_prices(
    polymarket, pack, monkeypatch
):
    monkeypatch.setattr(sources, "POLL_SECONDS", 30)
    polymarket.trouble = lambda path, query: (
        (429, {"Retry-After": "59"}) * ("trades" in path) or None
    )
    assert look(pack, polymarket, T0).quoted == len(polymarket.asked("/data/v2/trades")) == 1


@pytest.mark.further
def test_sources_that_hang_take_at_most_half_of_the_time_between_polls(polymarket, pack):
    def hang(path, query):
        if path.endswith(("/trades", "/wire")):
            over.wait(10)
            answered.append(path)

    over, answered, polymarket.trouble = threading.Event(), [], hang
    polymarket.comment(9, T0, "Soon")
    seen = look(pack, polymarket, T0, step=4)
    assert (answered, seen.quoted, len(seen.failures), len(posts(pack))) == ([], 1, 2, 1)
    over.set()


@pytest.mark.parametrize("name", ["trades.parquet", "sources.json"])
def test_evidence_that_cannot_be_saved_costs_no_price_and_is_made_up_for(polymarket, pack, name):
    look(pack, polymarket, T0)
    row = {"time": [T0], "market_id": ["1"], "price": [0.4], "shares": [5], "side": ["buy"]}
    pl.DataFrame(row).write_parquet(pack / name)
    polymarket.trade(1, T0 + 5, 10)
    polymarket.comment(9, T0 + 5, "Soon")
    seen = look(pack, polymarket, T0 + HOUR)
    assert seen.quoted == 1 and name in seen.failures[0] and posts(pack) == []
    (pack / name).unlink()
    look(pack, polymarket, T0 + 2 * HOUR)
    assert len(posts(pack)) == len(trades(pack)) == 1


def test_a_list_that_runs_oldest_first_loses_nothing(polymarket, pack):
    for hours in range(-30, 1):
        polymarket.comment(9, T0 + 3 * hours * HOUR, f"At {hours}")
    polymarket.comments["9"].reverse()
    look(pack, polymarket, T0)
    polymarket.comments["9"].append({"id": "new", "body": "New", "createdAt": iso(T0 + 5)})
    look(pack, polymarket, T0 + HOUR)
    assert len(posts(pack)) == 32 and posts(pack)[-1] == (T0 + HOUR, "polymarket", "New")


def test_another_markets_trades_are_refused(polymarket, pack):
    polymarket.trade(2, T0, 10)
    polymarket.trades["0xc1"] = polymarket.trades["0xc2"]
    assert "trades of other markets" in look(pack, polymarket, T0).failures[0]
    assert trades(pack) == []


def test_a_feed_that_has_not_changed_is_not_sent_again(polymarket, pack):
    polymarket.feeds["wire"] = rss(("a", NEWS, T0))
    look(pack, polymarket, T0)
    assert look(pack, polymarket, T0 + 40 * DAY).failures == []
    assert polymarket.statuses.count(304) == 1
    polymarket.feeds["wire"] = rss(("a", NEWS, T0), ("b", "More", T0))
    look(pack, polymarket, T0 + 41 * DAY)
    assert [text for _, _, text in posts(pack)] == [NEWS, "More"]


@pytest.mark.parametrize("title", ["&#99999999999;", "&#xD800;", "<![CDATA[<![x]]>"])
def test_a_feed_with_broken_markup_costs_no_poll(polymarket, pack, title):
    polymarket.feeds["wire"] = rss(("a", f"Rates {title}", T0))
    seen = look(pack, polymarket, T0)
    assert seen.quoted == len(seen.failures) + len(posts(pack)) == 1


@pytest.mark.parametrize("down", ["/gamma", "/clob"])
def test_news_is_kept_while_the_venue_is_down(polymarket, pack, down):
    look(pack, polymarket, T0)
    polymarket.feeds["wire"] = rss(("a", NEWS, T0))
    polymarket.trouble = lambda path, query: 503 if path.startswith(down) else None
    with pytest.raises(VenueDown):
        look(pack, polymarket, T0 + HOUR)
    assert posts(pack) == [(T0 + HOUR, "news", NEWS)]
    assert [row["quoted"] for row in read_csv(pack / "polls.csv")] == ["1", "0"]


def test_a_live_schedule_cites_each_source_and_its_recording_decides_the_same(
    polymarket, pack, slot_at
):
    feeds = [f"{polymarket.address}/feeds/{name}?key=secret" for name in ("wire", "gone")]
    eager = {"desk.weights.news": 0.5, "crowd.agents": 20}
    engine.add_schedule("real", every="1h", watch=["1"], feeds=feeds, pack=pack, overrides=eager)
    slot_at(T0)
    polymarket.feeds["wire"] = rss(("a", NEWS, T0))
    polymarket.comment(9, T0 + 60, "This is not going to happen. Buying NO.")
    polymarket.trade(1, T0 + 60, 5_000)
    slot_at(T0 + HOUR + 7)  # polls are never evenly spaced
    slot_at(T0 + 2 * HOUR + 2)
    polymarket.books[token(1)] = book([(0.49, 9_000)], [(0.51, 9_000)])
    slot_at(T0 + 5 * HOUR)
    polymarket.markets["1"] |= {"closed": True, "outcomePrices": '["1", "0"]'}
    slot_at(T0 + 6 * HOUR)

    live = reader.find_run("last")
    (decision,) = read_decisions(live, [2])
    cited = {each for turn in decision.debate for each in turn.cites}
    said = " ".join(each.sentence for each in decision.brief.evidence if each.evidence_id in cited)
    assert NEWS in said and "Buying NO" in said and "bet $2,000 on YES" in said
    feed = " ".join(row.text for row in reader.rows(PostRow, live, platform="polymarket"))
    assert "Buying NO" in feed and "wallet 0xaa bet $2,000" in feed
    for each in engine.schedule_history("real"):
        assert each.status == "done" and "/feeds/gone cannot be read: HTTP 404" in each.error

    assert_the_same_trading(live.run_id, engine.backtest(pack, overrides=eager).run_id)


def test_a_backtest_ticks_at_the_polls_unless_it_is_asked_for_more_or_for_other_ticks(
    polymarket, pack, caplog
):
    def ticks(hours=None, **window):
        overrides = {"run.baselines": False} | ({"run.tick_hours": hours} if hours else {})
        seen.clear()
        engine.backtest(pack, strategy=note, overrides=overrides, **window)
        return [round(each.timestamp()) - T0 for each in seen]

    def note(ctx):
        seen.append(ctx.now)

    seen = []
    for late in (0, HOUR + 7, 5 * HOUR):
        look(pack, polymarket, T0 + late, HOUR)
    assert ticks() == ticks(1) == [0, HOUR + 7, 5 * HOUR]
    assert ticks(3) == [0, 3 * HOUR, 6 * HOUR] and ticks(24) == [0, DAY]
    fetch_polymarket(pack, slugs=["1"])
    assert ticks() == [-DAY, 0, DAY] and f"give --from {iso(T0)}" in caplog.text
    assert ticks(start=iso(T0)) == [0, HOUR + 7, 5 * HOUR]


@pytest.mark.further
@pytest.mark.parametrize("seed", range(3))
def test_a_recording_decides_the_same_through_outages_gaps_debuts_and_endings(
    polymarket, pack, slot_at, seed
):
    luck, now, news = random.Random(seed), T0, []
    event = polymarket.events["8"] = {"id": 8, "slug": "bridges", "markets": []}
    eager = {"desk.weights.news": 0.5, "desk.weights.trade": 0.3, "crowd.agents": 50}
    feeds = [f"{polymarket.address}/feeds/wire"]
    engine.add_schedule(
        "real", every="1h", watch=["1", "bridges"], feeds=feeds, pack=pack, overrides=eager
    )
    for turn in range(25):
        if turn % 6 == 2:
            event["markets"].append(gamma_market(turn, endDate=iso(now + 5 * HOUR)))
        for market in [polymarket.markets["1"], *event["markets"]]:
            number, price = int(market["id"]), luck.randrange(30, 60) / 100
            sides = [(round(price - 0.01, 2), 9_000)], [(round(price + 0.01, 2), 9_000)]
            polymarket.books[token(number)] = book(*sides) if luck.random() < 0.8 else None
            for _ in range(luck.randrange(4)):
                side, who = luck.choice(["BUY", "SELL"]), f"0x{luck.randrange(5)}"
                polymarket.trade(number, now - 9, luck.randint(5, 3_000), price, side, "Yes", who)
            will = luck.choice(["will", "will not"])
            news.append((len(news), f"Engineers say bridge {number} {will} open in June", now))
            polymarket.comment(luck.choice([8, 9]), now - 9, f"Bridge {number} {will} open")
            if number > 1 and luck.random() < 0.2:
                paid = '["1", "0"]' if market["closed"] else '["0", "0"]'
                market |= {"closed": True, "outcomePrices": paid}
        polymarket.feeds["wire"] = rss(*news[-9:])
        down = luck.choice(["/clob", "/gamma", "/data", "/feeds", *"------"]) if turn else "-"
        polymarket.trouble = lambda path, query, down=down: 503 * path.startswith(down) or None
        try:
            slot_at(now)
        except InputError as error:
            assert "The venue was down" in str(error)
        now += luck.choice([HOUR - 3, HOUR + 5, 4 * HOUR])
    polymarket.fail()
    slot_at(now)
    live = reader.find_run("last").run_id
    assert_the_same_trading(live, engine.backtest(pack, overrides=eager).run_id)


ATOM = """<?xml version="1.0" encoding="iso-8859-1"?>
<feed xmlns="http://www.w3.org/2005/Atom"><title>Caf\xe9</title><entry><id>1</id>
<title>Rates &lt;b&gt; up</title><updated>2025-06-16T02:00:00+02:00</updated>
<content type="html">&lt;p&gt;A &amp;amp; B&lt;/p&gt;
&lt;p&gt;C&lt;script&gt;x()&lt;/script&gt;&lt;/p&gt;</content>
</entry><entry><id>2</id></entry></feed>"""


def test_an_atom_entry_is_read_as_plain_words(polymarket):
    polymarket.feeds["atom"] = ATOM.encode("latin-1")
    (item,) = read_feed(f"{polymarket.address}/feeds/atom").items
    assert item[1:] == (T0, "Café", "Rates <b> up. A & B C")


def test_what_is_no_feed_is_refused(polymarket, pack, tmp_path):
    (local := tmp_path / "feed.xml").write_bytes(rss(("a", "Private", T0)))
    for body in (b"<html><body>Sign in</body></html>", b"", bytes(local)):
        polymarket.feeds["page"] = body
        with pytest.raises(FeedDown, match="not RSS or Atom"):
            read_feed(f"{polymarket.address}/feeds/page")
    with pytest.raises(InputError, match="needs an http"):
        fetch_polymarket(pack, feeds=[str(local)])
    with pytest.raises(InputError, match="needs an http"):
        engine.add_schedule("real", every="1h", watch=["1"], feeds=[local.as_uri()])
