import gzip
import json
import re
from pathlib import Path

import pytest
import zstandard
from builders import T0, read_csv

from swarmdesk.core import table_edits
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY, iso
from swarmdesk.engine.packs.importing import import_files
from swarmdesk.engine.packs.reader import read_pack, read_parts
from swarmdesk.market.money import ONE

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "formats"
CHART = f'''"Date (UTC)","Timestamp (UTC)","Ann Lee","Bo"
"06-16-2025 00:00","{T0 + 3}","0.5",""
"06-17-2025 00:00","{T0 + DAY}","0.405","0.0315"
"06-17-2025 03:12","{T0 + DAY + 11_520}","0.5","0.03"
'''


def comment(body="It will open", **fields):
    usual = {"author": "Ann_Lee", "subreddit": "bridges", "created_utc": T0, "score": 170}
    return usual | {"body": body, "edited": False, "name": "t1_a"} | fields


def tweet(text="It will open", **fields):
    usual = {"id": "5", "author_id": "1", "created_at": "2025-06-16T00:00:00.000Z"}
    return usual | {"text": text, "public_metrics": {"like_count": 170}} | fields


def page(*tweets):
    return {"data": tweets, "includes": {"users": [{"id": "1", "username": "ann"}]}, "meta": {}}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "pack"


@pytest.fixture
def bring(tmp_path, out):
    def bring(content, **options):
        path = tmp_path / "brought"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_files([path], out, **options)

    return bring


def posts(out):
    return read_parts(out).posts


def test_a_reddit_post_keeps_only_its_authors_own_words(bring, out):
    quoting = comment("&gt; It won't\n\nIt will &amp; soon: a.b/?c=1&copy=2", created_utc=str(T0))
    titled = {
        "title": "Soon?",
        "selftext": "[removed]",
        "author": "[deleted]",
        "created_utc": T0 + 1,
    }
    done = bring(lines(quoting, titled, comment("[deleted]")), keep_names=True)
    assert [(post.author, post.text, post.likes) for post in posts(out)] == [
        ("Ann_Lee", "It will & soon: a.b/?c=1&copy=2", 0),
        ("", "Soon?", 0),
    ]
    assert sum(done.skipped.values()) == 1


@pytest.mark.parametrize(
    ("fields", "delays"),
    [
        ({"retrieved_on": T0 + 15}, [0]),
        ({"edited": T0 + 500.5}, [501]),
        ({"edited": True, "retrieved_on": T0 + 900}, [900]),
        ({"_meta": {"is_edited": True, "retrieved_2nd_on": T0 + DAY}}, [DAY]),
        ({"edited": True}, []),
    ],
)
def test_an_edited_text_is_not_known_before_the_edit(bring, out, fields, delays):
    bring(lines(comment(**fields)))
    assert [post.known_at - T0 for post in posts(out)] == delays


def test_x_pages(bring, out):
    edit = str((T0 + 600) * 1000 - 1_288_834_974_657 << 22)
    tweets = (
        tweet("Cut…", note_tweet={"text": "A &lt; B, in full"}),
        tweet("Edited", id=edit, edit_history_tweet_ids=["5", edit], author_id="2"),
    )
    bring(lines(page(*tweets), {"meta": {"result_count": 0}}), keep_names=True)
    assert [(post.known_at - T0, post.author, post.text, post.likes) for post in posts(out)] == [
        (0, "ann", "A < B, in full", 0),
        (600, "2", "Edited", 0),
    ]
    assert bring(json.dumps(page(tweet()), indent=2)).posts == 1


def test_an_author_and_a_mention_of_them_share_a_pseudonym(bring, out, monkeypatch):
    bring(lines(comment("Ask u/ann_lee or /u/Ann\\_Lee, not menu/item or a@b.org")))
    bring(lines(page(tweet("RT @Ann: see x.com/ann/status/5"))))
    reddit, twitter = posts(out)
    assert re.fullmatch("anon_[0-9a-f]{12}", reddit.author) and reddit.author != twitter.author
    assert reddit.text == f"Ask u/{reddit.author} or /u/{reddit.author}, not menu/item or a@b.org"
    assert twitter.text == f"RT @{twitter.author}: see x.com/{twitter.author}/status/5"
    monkeypatch.setenv("SWARMDESK_PSEUDONYM_KEY", "secret")
    bring(lines(comment(created_utc=T0 + 1)))
    assert posts(out)[-1].author != reddit.author


def two_frames(data):
    return zstandard.compress(data[:5_000]) + zstandard.compress(data[5_000:])


@pytest.mark.parametrize("pack_up", [gzip.compress, zstandard.compress, two_frames])
def test_a_compressed_dump_is_the_same_and_a_cut_one_is_refused(bring, out, pack_up):
    data = lines(*(comment(f"Line\r\n{number**5}") for number in range(500)))
    with pytest.raises(InputError, match="damaged or cut off"):
        bring(pack_up(data)[:-20])
    assert not out.exists()
    assert bring(pack_up(data)).posts == 500
    again = bring(data)
    assert (again.posts, again.skipped) == (0, {"posts that the pack already has": 500})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"body": "cut', "It is not JSON"),
        (b'{"weather": 1}', "It is neither a Reddit post"),
        (b'{"created_utc": "soon", "body": "x"}', "created_utc: 'soon' is not a time"),
        (b'{"created_utc": 1750032000, "body": 5}', "A field is not"),
        (b'{"data": [{"text": "x"}]}', "A post has no created_at"),
        (b"[" * 100_000, "A field is not"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_nothing_is_added(bring, out, line, cause):
    bring(lines(comment("First")))
    with pytest.raises(InputError, match=f"brought, line 2: {cause}"):
        bring(lines(comment()) + line)
    assert len(posts(out)) == 1
    assert bring(lines(comment()) + line, skip_bad_lines=True).posts == 1


def test_filters(bring, out):
    records = (
        comment("The Bridge opens"),
        comment("Cambridge"),
        comment("bridge", subreddit="cats"),
        comment("bridge", created_utc=T0 + DAY),
    )
    bring(lines(*records), match=["bridge", "a+b"], communities=["r/Bridges"], until=iso(T0 + 1))
    assert [post.text for post in posts(out)] == ["The Bridge opens"]


def test_a_table_too_large_to_read_back_is_not_written(bring, out, monkeypatch):
    monkeypatch.setattr(table_edits, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="Narrow it with --match"):
        bring(lines(comment()))
    assert not out.exists()


def test_a_chart_becomes_markets_that_posts_can_name(bring, out):
    bring(CHART, question="Will {} win?", winner="ann lee", resolved_at=iso(T0 + 2 * DAY))
    bring(lines(comment()), market="will-bo-win")
    pack = read_pack(out)
    assert [market.question for market in pack.markets] == ["Will Ann Lee win?", "Will Bo win?"]
    assert len({market.event for market in pack.markets}) == 1
    assert [(quote.known_at - T0, quote.price) for quote in pack.quotes] == [
        (DAY, 405_000),
        (DAY, 31_500),
        (DAY + 11_520, 500_000),
        (DAY + 11_520, 30_000),
    ]
    assert [end.payout for end in pack.resolutions] == [ONE, 0]
    assert pack.posts[0].market_id == "will-bo-win"


def test_a_later_chart_with_notes_and_another_rival_extends_the_same_event(bring, out):
    bring(CHART, question="Will {} win?")
    bring(f"Timestamp (UTC),Bo,Cy,Notes\n{T0 + 2 * DAY},0.1,0.2,checked\n", question="Will {} win?")
    markets = read_pack(out).markets
    assert len(markets) == 3 and len({market.event for market in markets}) == 1


def test_prices_that_conflict_with_the_packs_are_said_and_not_taken(bring, out):
    bring(CHART)
    assert "1 prices differ" in bring(CHART.replace("0.405", "0.9")).notes[0]
    assert read_pack(out).quotes[0].price == 405_000


def test_a_plain_csv_of_posts(bring, out):
    saved = (
        "Export\nDate;Time;User;Tweet;Likes\n16.06.2025;18:30;@Ann;=1+1;40\n17.06.2025;9:00;bo;;1\n"
    )
    with pytest.raises(InputError, match="Give --platform"):
        bring(saved)
    assert "Likes were left out" in bring(saved, platform="X").notes[-1]
    bring(saved, platform="news", keep_likes=True)
    news, twitter = posts(out)
    assert (twitter.known_at - T0, twitter.text, twitter.likes) == (66_600, "=1+1", 0)
    assert (news.author, news.likes) == ("@Ann", 40) and twitter.author.startswith("anon_")
    assert read_csv(out / "posts.csv")[0]["text"] == "'=1+1"


def test_a_csv_from_reddit_keeps_the_title_and_the_body(bring, out):
    bring(f"[Saved]\ncreated_utc,subreddit,title,selftext\n{T0},bridges,Soon?,I think so\n")
    assert [(post.platform, post.text) for post in posts(out)] == [
        ("reddit", "Soon?\n\nI think so")
    ]


def test_tables_of_a_pack_come_in_any_order(tmp_path, out):
    (tmp_path / "a.csv").write_text("market_id,time,price\nm,2026-01-01,0.4\n")
    (tmp_path / "b.csv").write_text("market_id,question\nm,Rain?\n")
    done = import_files([tmp_path / "a.csv", tmp_path / "b.csv"], out)
    assert (done.markets, done.prices, read_pack(out).quotes[0].price) == (1, 1, 400_000)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "not a file that can be imported"),
        ("a,b\n1,2\n", {}, "not a file that can be imported"),
        (CHART, {"winner": "Cy", "resolved_at": "2026-01-01"}, "Give one of: no, ann lee, bo"),
        (CHART, {"winner": "Bo"}, "go together"),
        (CHART, {"market": "cy"}, "--market 'cy' is not in"),
        ("time,text\n01/02/2026,Hi\n", {"platform": "news"}, "row 2, column time: .* ambiguous"),
    ],
)
def test_bad_input_is_explained(bring, out, content, options, message):
    with pytest.raises(InputError, match=message):
        bring(content, **options)
    assert not out.exists()


@pytest.mark.skipif(not SAMPLES.exists(), reason="the sample files in ../shared are absent")
def test_the_sample_files(out):
    done = import_files(sorted(SAMPLES.glob("*.*")), out)
    pack = read_pack(out)
    assert (done.markets, done.posts) == (3, 18)
    assert (pack.quotes[0].known_at, pack.quotes[0].price) == (1_704_499_202, 405_000)
    assert not any(post.likes for post in pack.posts)
    assert not re.search(r"user_|&amp;|&gt;|\[removed|can't win", (out / "posts.csv").read_text())
    (edited,) = [post for post in pack.posts if post.text.startswith("I doubt")]
    assert edited.known_at == 1_719_835_214


def test_a_saved_reply_from_polymarket_is_not_taken_for_posts(bring):
    with pytest.raises(InputError, match="Use `fetch polymarket`"):
        bring(lines({"data": [{"timestamp": T0}], "pagination": {}}), skip_bad_lines=True)


@pytest.mark.parametrize("volume", ["1.234", "12.5"])
def test_new_volumes_cannot_change_what_a_spreadsheets_mean(bring, out, volume):
    out.mkdir()
    (out / "markets.csv").write_text("market_id;question\nm;Rain?\n")
    (out / "prices.csv").write_text(
        "market_id;time;price;volume\nm;2026-01-01;0,4;7,5\nm;2026-01-02;0,4;2.500\n"
    )
    before = read_pack(out)
    with pytest.raises(InputError, match="would be ambiguous"):
        bring(f"market_id,time,price,volume\nm,2026-01-03,0.5,{volume}\n".encode())
    assert read_pack(out) == before


def test_a_nul_never_reaches_a_run(bring, out):
    bring(lines(comment("\0"), comment("It will\0 open")))
    bring(b"market_id,question\nm,Rain?\0\0\n")
    pack = read_parts(out)
    assert [post.text for post in pack.posts] == ["It will open"]
    assert pack.markets[0].question == "Rain?"
