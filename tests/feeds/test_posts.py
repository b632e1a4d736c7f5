"""What the crowd's posts say, checked against the run's own record."""

import csv
import re
import tomllib
from bisect import bisect_left
from importlib.resources import files
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from swarmdesk import engine
from swarmdesk.cli.main import app
from swarmdesk.core.errors import InputError
from swarmdesk.engine.analysis.history import History
from swarmdesk.engine.analysis.threads import read_threads
from swarmdesk.engine.store import reader
from swarmdesk.engine.worlds import newsroom
from swarmdesk.feeds.composing import Facts, Source, Verdict, compose
from swarmdesk.feeds.stance import read_stances
from swarmdesk.market.markets import Market
from swarmdesk.market.money import units

VOICES = tomllib.loads(files("swarmdesk.feeds").joinpath("phrases.toml").read_text("utf-8"))
BLANKS = {"price": r"[\d.]+", "before": r"[\d.]+", "theirs": r"[\d.]+", "odds": r"[\d.]+"}
UNITS = {"price": "¢", "before": "¢", "theirs": "[%¢]", "odds": "%"}
QUESTION = "Will the Lorn referendum pass?"


def pattern(line):
    def blank(match):
        name = match[1]
        if name in BLANKS:
            return rf"(?<![\d.])(?P<{name}>{BLANKS[name]}){UNITS[name]}"
        return rf"(?P<{name}>\S+)" if name in ("who", "token") else rf"(?P<{name}>.+?)"

    return re.compile(re.sub(r"\\\{(\w+)\\\}", blank, re.escape(line)))


def said(post, group):
    """The key and the blanks of the post's line from that group of phrases, if it has one."""
    lines = VOICES[post.platform].get(group, {})
    for key, options in lines.items() if isinstance(lines, dict) else [("", lines)]:
        for line in options:
            opens = group in ("reply", "quote", "lean", "asked")
            if match := (pattern(line).match if opens else pattern(line).search)(post.text):
                return key, match.groupdict()
    return None, {}


def odds_of(post, history):
    return read_stances([(post.text, history.markets[post.market_id].question)])[0].odds


def crowd_posts(run):
    threads = read_threads(reader.find_run(run.run_id))
    return threads, [post for post in threads.posts if post.written_at is not None]


@pytest.fixture(scope="module")
def _run(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWARMDESK_HOME", str(home))
        summary = engine.simulate(
            agents=300, ticks=24, overrides={"run.baselines": False, "crowd.sample": 40}
        )
    return home, summary


@pytest.fixture
def run(_run, monkeypatch):
    home, summary = _run
    monkeypatch.setenv("SWARMDESK_HOME", str(home))
    threads, posts = crowd_posts(summary)
    history = History(reader.find_run(summary.run_id))
    return SimpleNamespace(id=summary.run_id, threads=threads, posts=posts, history=history)


def test_no_post_contradicts_its_odds_or_the_price_of_its_time(run):
    leans = {"sure": (0.88, 1), "likely": (0.58, 0.88), "torn": (0.42, 0.58)}
    leans |= {"doubtful": (0.12, 0.42), "dismissive": (0, 0.12)}
    priced = moves = 0
    for post in run.posts:
        odds, quotes = odds_of(post, run.history), run.history.quotes[post.market_id]
        if lean := said(post, "lean")[0] or said(post, "asked")[0]:
            assert leans[lean][0] <= odds <= leans[lean][1], post.text
        last = bisect_left(quotes.time.tolist(), post.written_at) - 1
        way, move = said(post, "move")
        worth, blanks = (said(post, "moved")[0], move) if way else said(post, "price")
        if worth and last >= 1:
            price, before = units(quotes[last].price), units(quotes[last - 1].price)
            assert float(blanks["price"]) / 100 == pytest.approx(price, abs=0.0051), post.text
            fits = {"cheap": odds > price, "rich": odds < price, "fair": abs(odds - price) <= 0.03}
            assert fits[worth], post.text
            priced += 1
            if way:
                assert float(move["before"]) / 100 == pytest.approx(before, abs=0.0051)
                moves += 1
    assert priced > 100
    assert moves > 30


def test_every_reply_fits_its_parent(run):
    replies = [post for post in run.posts if post.form != "post"]
    assert len(replies) > 100
    for post in replies[:300]:
        parent = run.threads.by_id[post.parent_id]
        assert parent.market_id == post.market_id
        assert (parent.written_at or parent.known_at) <= post.written_at
        relation, blanks = said(post, "on_price" if parent.author == "polymarket" else post.form)
        theirs = odds_of(parent, run.history)
        gap = odds_of(post, run.history) - theirs
        fits = abs(gap) < 0.041 if relation == "same" else (gap > 0) == ("higher" in relation)
        assert fits, (parent.text, post.text)
        assert blanks.get("who", parent.author).endswith(parent.author)
        assert float(blanks.get("theirs", 100 * theirs)) == pytest.approx(100 * theirs, abs=0.56)


def test_a_post_tells_truly_of_its_writers_position_and_record(run):
    ends = {
        run.history.markets[market_id].question: end
        for market_id, end in run.history.resolutions.items()
    }
    recalled = [(post, *said(post, "record")) for post in run.posts if "“" in post.text[1:]]
    recalled = [(post, blanks["other"]) for post, verdict, blanks in recalled if verdict]
    assert recalled
    assert all(ends[question].known_at <= post.written_at for post, question in recalled)
    agents = engine.run_table(run.id, "agents").iter_rows(named=True)
    shares = {
        (f"user_{row['agent']}", row["market_id"], row["time"].timestamp()): row["shares"]
        for row in agents
    }
    holders = 0
    for post in run.posts:
        held = shares.get((post.author, post.market_id, post.written_at - 6 * 3600))
        if held is not None and (token := said(post, "holds")[1].get("token")):
            assert held > 0 if token.startswith("YES") else held < 0, post.text
            holders += 1
    assert holders


def test_posts_differ_in_more_than_a_name_or_a_number(run):
    def masked(post):
        text = post.text
        for market in run.history.markets.values():
            text = text.replace(market.question[5:-1], "")
            text = text.replace(market.question[5:-1].replace(" be ", " "), "")
        return re.sub(r"[\d.]+|\S*_\S+", "", text)

    assert len({masked(post) for post in run.threads.posts[300:500]}) >= 150


@pytest.mark.parametrize(
    "question",
    [
        QUESTION,
        "Will Donald Trump win the 2024 US Presidential Election?",
        "Will Bitcoin fall below $50,000 by June?",
        "Will sanctions on Lorn be lifted?",
        "Fed cuts rates in March?",
    ],
)
def test_the_stance_reader_finds_the_odds_that_a_post_states(question):
    news = Source("wire", "news", 0.4, 0.7, f"“{question}” A new poll weakens the case. It is 70%.")
    parents = (
        None,
        news,
        Source("a", "reddit", -0.5, None),
        Source("polymarket", "twitter", 0, 0.5),
    )
    cases = product(("twitter", "reddit"), (0.0025, 0.3, 0.5, 0.81), parents, (None, news), (1, 2))
    for number, (platform, odds, parent, cause, turn) in enumerate(cases):
        facts = Facts(question, platform, odds, number % 3 - 1, 0.45, 0.45 - 0.1 * (turn - 1))
        facts.parent, facts.cause, facts.moved = parent, cause, 0.02
        facts.verdict = facts.parents_verdict = Verdict("Will Farrow win the cup?", turn == 1)
        text = compose(facts, (number + 1) * 0x9E3779B97F4A7C15 % 2**63)
        assert read_stances([(text, question)])[0].odds == pytest.approx(odds), text


def test_without_the_price_feed_no_post_cites_a_price():
    off = engine.simulate(agents=300, ticks=12, overrides={"feeds.price_feedback": False})
    threads, posts = crowd_posts(off)
    assert len(posts) > 100
    assert not [post.text for post in threads.posts if re.search("¢|price|market", post.text)]


def test_a_filter_brings_the_parents_of_its_matches(run):
    reply = next(post for post in run.posts if len(run.threads.lineage(post)) > 2)
    found = engine.read_feed(run.id, author=f"@{reply.author}", market=reply.market_id)
    ids = [post.post_id for post in found]
    assert {post.post_id for post in run.threads.lineage(reply)} <= set(ids)
    assert all(post.parent_id in ids[:place] for place, post in enumerate(found) if post.depth)
    answered = {post.parent_id for post in found}
    assert all(post.author == reply.author or post.post_id in answered for post in found)
    day = engine.read_feed(run.id, platform="news", start="2026-01-02", until="2026-01-03")
    assert day
    assert all("2026-01-02" <= post.time <= "2026-01-03T00:00:00Z" for post in day)
    whole = engine.read_feed(run.id, thread=reply.post_id)
    assert [post.depth for post in whole].count(0) == 1
    assert reply.post_id in [post.post_id for post in whole]


def test_the_command_and_the_export_show_the_same_threads(run, tmp_path):
    engine.export_run(run.id, tmp_path)
    CliRunner().invoke(app, ["feed", run.id, "--out", str(tmp_path / "feed.csv")])
    text = (tmp_path / "threads.csv").read_text("utf-8")
    assert text == (tmp_path / "feed.csv").read_text("utf-8")
    rows = list(csv.DictReader(text.splitlines()))
    assert len(rows) == len(run.threads.posts)
    assert {row["form"] for row in rows} == {"post", "reply", "quote", "repost"}
    moved_by = set(engine.run_table(run.id, "agents")["moved_by"]) - {None, "price"}
    assert moved_by
    assert moved_by <= {row["post_id"] for row in rows}
    assert "RT @" not in (tmp_path / "posts.csv").read_text("utf-8")
    reply = next(row for row in rows if row["form"] == "reply" and row["depth"] == "1")
    printed = CliRunner().invoke(app, ["feed", run.id, "--thread", reply["post_id"]]).output
    assert f"\n│ {reply['author']} replies" in printed
    prices = CliRunner().invoke(app, ["feed", run.id, "--author", "polymarket"]).output
    assert "polymarket · polymarket, twitter, reddit · m" in prices


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"market": "m9999"}, "no market 'm9999'"),
        ({"platform": "tiktok"}, "choose from twitter"),
        ({"start": "soon"}, "--from"),
        ({"start": "2026-02-01", "until": "2026-01-01"}, "after the end"),
        ({"thread": "abc"}, "no post 'abc'"),
        ({"limit": 0}, "1 or more"),
    ],
)
def test_a_bad_filter_is_refused(run, given, cause):
    with pytest.raises(InputError, match=cause):
        engine.read_feed(run.id, **given)


def test_an_exports_reader_finds_the_odds_of_any_news_or_rumour():
    luck, posts = np.random.default_rng(0), []
    for category, up, _ in product(("Politics", "Tech", "Other"), (True, False), range(40)):
        market = Market("m", QUESTION, category=category)
        posts += [newsroom.report(luck, market, 0, 0.1, up)]
        posts += [newsroom.hearsay(luck, market, 0, "someone", 0.1, up, 0)]
    assert {each.odds for each in read_stances([(post.text, QUESTION) for post in posts])} == {0.1}
