"""Tables in the layouts of real scrapers and exports, with invented content."""

import json
from pathlib import Path

import polars as pl
import pytest
from builders import read_csv

from swarmdesk import engine
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso
from swarmdesk.engine.packs.reader import read_pack, read_parts
from swarmdesk.engine.packs.saved.posts import read_saved_posts

SHARED = Path(__file__).parents[3] / "shared" / "data" / "saved-files"
NOON, EPOCH = "2026-03-01T12:00:00Z", 1_772_366_400


@pytest.fixture
def out(tmp_path):
    return tmp_path / "pack"


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="saved.csv"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return saved


@pytest.fixture
def bring(saved, out):
    return lambda content, **options: engine.import_files(
        [saved(content)], out, keep_names=True, **options
    )


def rows(out, name, *columns):
    return [
        " ".join(row[each] for each in columns).strip() for row in read_csv(out / f"{name}.csv")
    ]


@pytest.mark.parametrize(
    ("header", "cells", "zone"),
    [
        ("timestamp,created", f"2026-03-01 04:00:00,{EPOCH}.0", None),
        ("time,created_utc", f"2026-03-01 21:00,{EPOCH}", None),
        ("created_utc,epoch", f"2026-03-01 04:00:00,{EPOCH}", None),
        ("date,date_utc", "2026-03-01 04:00,2026-03-01 12:00", None),
        ("Published", '"March 1, 2026 at 7:00 a.m. ET"', None),
        ("created_at,date", "2026-03-01,2026-03-01 12:00:00", None),
        ("user_created,scraped_at,tweet_created", f"2009-01-01,2026-04-01,{NOON}", None),
        ("user.created_at,data.createdAt", f"2009-01-01,{NOON}", None),
        ("Date of post", "1 March 2026 12:00", None),
        ("date,time,timezone", "2026-03-01,19:00:00,+0700", None),
        ("Date,Time (ET)", "2026-03-01,7:00 AM", None),
        ("Date,Time", "2026-03-01,7:00 AM EST", "Asia/Tokyo"),
        ("created_pst", "2026-03-01 04:00", None),
        ("Time", '" 7:00  AM ET Sun,  1 March 2026"', None),
        ("date", '"Mar 1, 2026 · 12:00 PM UTC"', None),
        ("pubDate", '"Sun, 01 Mar 2026 04:00:00 PST"', None),
        ("date", "Sun Mar 01 2026 13:00:00 GMT+0100 (Central European Standard Time)", None),
        ("timestamp_ns,timestamp", f"1,{EPOCH}000000000", None),
        ("time", "2026-03-01 06:00 CST", "America/Chicago"),
        ("local_time", "2026-03-01 13:00", "Europe/Paris"),
        ("Date (UTC)", "2026-03-01 12:00", "Europe/Paris"),
        ("time", f"{EPOCH}", "Europe/Paris"),
        ("Time (UTC+8)", "2026-03-01 20:00", None),
        ("Time (US/Eastern)", "2026-03-01 07:00", None),
        ("date_pacific", "2026-03-01 04:00", None),
        ("date,tz", "2026-03-01 07:00,America/New_York", None),
        ("date,time,timezone", "2026-03-01,17:30:00,530", None),
        ("seendate", "20260301T120000Z", None),
    ],
)
def test_a_posts_time_is_the_same_to_every_command(bring, saved, out, header, cells, zone):
    content = f"text,{header}\nHello,{cells}\n"
    bring(content, platform="news", timezone=zone)
    assert rows(out, "posts", "time") == [NOON]
    assert iso(read_saved_posts(saved(content), None, zone)[0].time) == NOON


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("full_text,retweet_count,source", "A &gt; B &#39;,0,iPhone", "twitter||A > B '"),
        ("rawContent,url,user", "Hi,https://x.com/a/1,\"{'username': 'ann'}\"", "twitter|ann|Hi"),
        ("text,author_id,in_reply_to_user_id", "Hi,50.0,7", "twitter|50|Hi"),
        (
            "Tweet Text,Tweet ID,author/userName",
            "b'It \\xe2\\x80\\x94 is',1,ann",
            "twitter|ann|It — is",
        ),
        ("title,text,subreddit,author", 'Soon?,"> Yes\nNo",a,[deleted]', "reddit||Soon?\n\nNo"),
        ("title,body,comms_num", "Comment,I agree,0", "reddit||I agree"),
        ("title,selftext,body,subreddit", "Soon?,Yes,,a", "reddit||Soon?\n\nYes"),
        ("Title,Post Text,upvote_ratio", "Soon?,NaN,1", "reddit||Soon?"),
        (
            "post_title,post_author,comment_body,comment_author,subreddit",
            "Q,bo,No,ann,a",
            "reddit|ann|No",
        ),
        (
            "post_title,post_self_text,self_text,author_name,subreddit",
            "Q,Yes,No,ann,a",
            "reddit|ann|No",
        ),
        ("Headlines,Description,source", "Gale,From our desk,Courier", "news|Courier|Gale"),
        ("content,source,comments", "> 5 boats,X,12", "twitter||> 5 boats"),
        ("text,note_tweet.text,retweets", "It will…,It will not,0", "twitter||It will not"),
        ("text,extended_tweet.full_text,retweets", "Short,,0", "twitter||Short"),
        ("title,publisher", "Gale,\"{'href': 'x', 'title': 'Courier'}\"", "news|Courier|Gale"),
        ("body,parentEntityID,userAddress", "Hi,70,0xa", "polymarket|0xa|Hi"),
    ],
)
def test_a_posts_words_author_and_platform(bring, out, header, cells, expected):
    bring(f"time,{header}\n{NOON},{cells}\n")
    (post,) = read_parts(out).posts
    assert f"{post.platform}|{post.author}|{post.text}" == expected


@pytest.mark.parametrize("separator", ",;")
def test_counts_of_likes(saved, separator):
    counts = ('"1,200"', '"1,000"', "1.2K", "3M", "7", "")
    content = f"text{separator}Likes\n" + "".join(f"Hi{separator}{each}\n" for each in counts)
    likes = [post.likes for post in read_saved_posts(saved(content), None, None)]
    assert likes == [1_200, 1_000, 1_200, 3_000_000, 7, None]
    assert read_saved_posts(saved("text,score\nHi,0.93\n"), None, None)[0].likes is None


def test_an_edit_in_a_table_is_not_known_early(bring, out):
    edits = "".join(f"{EPOCH},{each},Post {each}\n" for each in ("False", EPOCH + 60, "True"))
    assert sum(bring(f"created_utc,edited,body\n{edits}").skipped.values()) == 1
    assert rows(out, "posts", "time") == [NOON, "2026-03-01T12:01:00Z"]


def test_it_says_what_it_took_and_assumed_and_takes_orders(bring, out):
    content = "said,when,scraped_at,id\nHi,2026-03-01 13:00,2026-04-01,5\n"
    with pytest.raises(InputError, match=r"columns are said, when, scraped_at, id\..*--column"):
        bring(content)
    done = bring(content, platform="news", columns={"text": "said", "time": "When"})
    (read,) = done.columns
    assert (read.taken, read.ignored) == ({"text": "said", "time": "when"}, ["scraped_at", "id"])
    assert "when names no time zone" in done.notes[0]


def test_ask_and_opinion_read_what_import_reads(saved):
    question = "Will Bitcoin be above $100,000 on Friday?"
    texts = ("will be &gt; $100,000", "will be &lt; $100,000", "<$100k", "will not be < $100k")
    content = "".join(f'"Bitcoin {each} by Friday",2020-01-01 09:00\n' for each in texts)
    path = saved(f"full_text,when\n{content}")
    options = {"columns": {"time": "when"}, "timezone": "Asia/Tokyo"}
    engine.opinion(path, question, out=path.with_name("read.csv"), **options)
    read = rows(path.parent, "read", "label", "time")
    assert read == [f"{each} 2020-01-01T00:00:00Z" for each in ("for", "against", "against", "for")]
    unused = engine.ask(question, 0.5, posts_file=path, **options).unused
    assert unused[0].text == "Bitcoin will be > $100,000 by Friday" and "old" in unused[0].reason


def test_a_platform_is_one_however_it_is_typed(saved):
    names = ("Twitter", "twitter.", "\uff38")
    path = saved("text,platform\n" + "".join(f"The ferry will sail,{name}\n" for name in names))
    assert list(engine.opinion(path, "Will the ferry sail?").by_platform) == ["twitter"]


TRADES = [f"{NOON} 0.3 100 sell", "2026-03-01T12:01:00Z 0.4 50 sell"]


@pytest.mark.parametrize(
    "content",
    [
        "proxyWallet,side,conditionId,size,price,timestamp,title,outcome,transactionHash\n"
        f"0xA,SELL,0xc,50,0.4,{EPOCH + 60},Sail?,Yes,0x2\n"
        f"0xA,BUY,0xc,100,0.7,{EPOCH},Sail?,No,0x1\n"
        f"0xA,BUY,0xc,100,0.7,{EPOCH},Sail?,No,0x1\n",
        "type,side,slug,usdcSize,price,timestamp,outcome,outcomeIndex\n"
        f"TRADE,BUY,otters-vs-herons,70,0.7,{EPOCH},Herons,1\nREDEEM,,,5,0,{EPOCH},,999\n"
        f"TRADE,SELL,otters-vs-herons,20,0.4,{EPOCH + 60},Otters,0\n",
        "ticker,title,count,yes_price,no_price,taker_side,created_time\n"
        f"SAIL,Sail?,100,30,70,no,{NOON}\nSAIL,Sail?,50,40,60,no,2026-03-01T12:01:00Z\n",
        f"ts,market,side,action,qty,price\n{EPOCH},Will it sail?,no,buy,100,0.7\n"
        f"{EPOCH + 60},Will it sail?,yes,sell,50,0.4\n",
        f"trade_time,question,position,direction,size,price\n{EPOCH},Sail?,NO,BUY,100,0.7\n"
        f"{EPOCH + 60},Sail?,YES,SELL,50,0.4\n",
        "time,price,shares,side\n2026-03-01 12:00,0.3,100,sell\n2026-03-01 12:01,0.4,50,Sell\n",
        "marketName,action,usdcAmount,tokenAmount,tokenName,timestamp\n"
        f"Sail?,Buy,70,100,No,{EPOCH}\nDeposited funds,Deposit,9,9,USDC,{EPOCH}\n"
        f"Sail?,Sell,20,50,Yes,{EPOCH + 60}\nSail?,Redeem,100,100,,{EPOCH + 90}\n",
        f"time,side,price,qty,type\n{EPOCH},BUY NO,0.7,100,\n{EPOCH + 60},sold_yes,0.4,50,\n",
        f"time,outcome,price,size,maker_side\n{EPOCH},No,0.7,100,SELL\n"
        f"{EPOCH + 60},Yes,0.4,50,BUY\n",
    ],
    ids=range(9),
)
def test_trades_become_trades_of_yes_once(bring, out, content):
    assert (bring(content).markets, bring(content).trades) == (1, 0)
    assert rows(out, "trades", "time", "price", "shares", "side") == TRADES
    assert [quote.price for quote in read_pack(out).quotes] == [300_000, 400_000]


def test_trades_join_the_users_own_file_and_find_their_market(bring, out):
    out.mkdir()
    (out / "markets.csv").write_text("market_id,question\n701,Will it sail?\n")
    (out / "trades.csv").write_text(
        f"side;note;time;market_id;price;shares\nbuy;x;{NOON};701;0,5;9\n"
    )
    trade = f"0xc,Will it sail?,{NOON},0.5,9,BUY,"
    done = bring(f"conditionId,title,time,price,size,side,wallet\n{trade}\n{trade}\n{trade}=cmd\n")
    assert (done.markets, done.trades) == (0, 2)
    assert (out / "trades.csv").read_text().splitlines()[1:] == [
        f"buy;x;{NOON};701;0,5;9;",
        f"buy;;{NOON};701;0.5;9;",
        f"buy;;{NOON};701;0.5;9;'=cmd",
    ]


def history(header, *series):
    lines = (
        f"{EPOCH + 60 * at},{cells}\n"
        for at, each in enumerate(series)
        for cells in each.split("|")
    )
    return f"timestamp,{header}\n{''.join(lines)}"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (history("p", "0.3", "", "0.4"), ["0.3", "0.4"]),
        (history("slug,price,volume", "it-sails,0.3,900", "it-sails,0.4,900"), ["0.3", "0.4"]),
        (history("id,question,Probability (%)", "5,Q,30.5", "5,Q,1"), ["0.305", "0.01"]),
        (history("market,outcome,price", "it-sails,No,0.71|it-sails,Yes,0.3"), ["0.3"]),
        (history("question,token_id,outcome,mid,best_bid", "Q,2,No,0.7,0.69"), ["0.3  0.31"]),
        (history("question,outcome,price", "Q,No,0.3", "Q,No,0.1"), ["0.3", "0.1"]),
        (history("question,outcome,price", "Q,Down,0.7|Q,Up,0.3"), ["0.3"]),
        (history("question,option,price", "Q,A,0.5|Q,B,0.3|Q,C,0.2"), ["0.5", "0.3", "0.2"]),
        (history("question,side,price", "Q,No,0.7"), ["0.3"]),
        (history("slug,p,volume", "it-sails,0.3,900", "it-sails,0.4,950"), ["0.3", "0.4   50"]),
        (history("Otters,Herons", "0.7,0.3"), ["0.3", "0.7"]),
        (history("close,volume", *(f"0.3,{10 * n}" for n in range(6))), ["0.3", *["0.3   10"] * 5]),
        (history("bid,ask", "0.3,0.32", ",0.4"), ["0.31 0.3 0.32"]),
        (history("no_price", "0.7"), ["0.3"]),
        (history("yes_price,no_price", "1,99"), ["0.01"]),
    ],
    ids=range(15),
)
def test_prices_become_prices_of_yes(bring, out, content, expected):
    bring(content)
    assert rows(out, "prices", "price", "bid", "ask", "volume") == expected


@pytest.mark.parametrize(
    ("header", "columns", "late"),
    [
        ("timestamp,open,high,low,close", None, 1),
        ("Date,Open,High,Low,Price", None, 1),
        ("end_period_ts,open,high,low,close", None, 0),
        ("timestamp,open,high,low,close", {"time": "timestamp"}, 0),
        ("timestamp,open,high,low,close", {"price": "open"}, 0),
    ],
)
def test_a_bars_last_price_is_not_known_at_its_start(bring, out, header, columns, late):
    starts = [EPOCH + 3_600 * hour for hour in (0, 1, 2, 9)]
    bring(f"{header}\n" + "".join(f"{at},0.3,0.9,0.3,0.9\n" for at in starts), columns=columns)
    assert rows(out, "prices", "time") == [iso(at + 3_600 * late) for at in starts]


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (history("title,asset,side,price,size", "Q,112,BUY,0.7,5"), "which token asset names"),
        (history("Text,Embedded_text,Retweets", "Ann @ann,It sails,0"), "text=Embedded_text"),
        ("date,headline\n2026-03-01,Gale\n", "no time of day"),
        (f"id,question,outcomes,winner,resolved_at\n1,Q,Yes|No,0,{NOON}\n", "(1 0) is not surely"),
    ],
    ids=range(4),
)
def test_a_guess_is_said(bring, content, note):
    done = bring(content)
    assert note in done.notes[0] and not done.outcomes


def test_rows_of_nothing_are_skipped_and_any_row_may_name_a_market(bring, saved, out):
    bring(f"```\nticker,title,time,p\n-,-,,\nA,,{EPOCH},0.3\nA,It\xa0sails?,{EPOCH + 1},0.4\n```\n")
    assert (rows(out, "markets", "question"), len(rows(out, "prices"))) == (["It sails?"], 2)
    assert len(read_saved_posts(saved("```csv\ntext,likes\n,-\nHi,1\n```\n"), None, None)) == 1


def test_markets_are_told_from_posts_and_from_each_other(bring, out):
    bring(
        "ticker,title,yes_sub_title,createdTime,textDescription\n"
        f"A,Who wins?,Ada,{NOON},Rules\nB,Who wins?,Ben,{NOON},Rules\nC,Rain?,Rain,{NOON},Rules\n"
    )
    questions = ["Who wins? (YES = Ada)", "Who wins? (YES = Ben)", "Rain?"]
    assert rows(out, "markets", "question") == questions


def test_a_large_tables_times_take_the_zone_too(tmp_path, out):
    local = ["2026-03-01 07:00:00", "2026-03-08 02:30:00", "2026-11-01 01:30:00"]
    frame = pl.DataFrame({"time": local, "question": "Q", "price": 0.5, "tags": [["a"]] * 3})
    frame.with_columns(pl.col("time").str.to_datetime()).write_parquet(tmp_path / "a.parquet")
    engine.import_files([tmp_path / "a.parquet"], out, timezone="America/New_York")
    assert rows(out, "prices", "time") == [NOON, "2026-03-08T07:30:00Z", "2026-11-01T06:30:00Z"]


def test_a_list_of_markets_keeps_its_outcomes_until_they_have_a_time(bring, out):
    content = (
        "id,question,endDate,outcomes,outcomePrices,closedTime,createdAt\n"
        f"""1,Sail?,{NOON},"[""No"", ""Yes""]","[""0"", ""1""]",2026-03-02 09:00+00,2026-01-01\n"""
        f"""2,Cup,{NOON},"['Otters', 'Herons']","['0', '1']",2026-03-02 09:00+00,2026-01-01\n"""
        f"""3,Rain?,{NOON},Yes|No,0.4|0.6,,2026-01-01\n"""
    )
    assert "outcomePrices (1 yes, 2 no) needs a time of resolution" in bring(content).notes[0]
    assert bring(content, columns={"resolved_at": "closedTime"}).outcomes == 2
    assert rows(out, "markets", "question", "closes_at", "outcome") == [
        f"Sail? {NOON} yes",
        f"Cup (YES = Otters) {NOON} no",
        f"Rain? {NOON}",
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("time,text\n2026-03-01 06:00 CST,Hi\n", {}, "column time: .*CST may mean.*--timezone"),
        ("local_time,text\n2026-03-01 06:00,Hi\n", {}, "column local_time: .*--timezone"),
        (f"time,text\n{NOON},Hi\n", {"timezone": "Paris"}, "Europe/Paris"),
        (f"time,text\n{NOON},Hi\n", {"columns": {"autor": "x"}}, "Did you mean author"),
        (f"time,text\n{NOON},Hi\n", {"columns": {"author": "x"}}, "no such column, only time"),
        (history("question,token_id,price", "Q,1,0.3|Q,2,0.7"), {}, "which is YES"),
        (history("market_id,price", "701,0.3"), {}, "row 2, column market_id: '701' is not in"),
        (history("price,amount,side,title", "0.3,5,BUY,Q"), {}, "trades, and has no column shares"),
        (history("price,size,side", "0.3,5,BUY", "0.3,,BUY"), {}, "row 3, column size: A value"),
        (history("A,B", "0.8,0.2"), {"winner": "no", "resolved_at": "2027-01-01"}, "add up to 1"),
        (history("up_bid,up_ask", "0.3,0.32"), {}, "Say which is which"),
        ("Time (Central),text\n2026-03-01 06:00,Hi\n", {}, "--timezone"),
    ],
    ids=range(12),
)
def test_what_is_in_doubt_is_refused(bring, out, content, options, message):
    with pytest.raises(InputError, match=message):
        bring(content, platform="news", **options)
    assert not out.exists()


def test_json_with_a_data_field_is_not_always_from_x(bring, out):
    def comment(body, **fields):
        return {"body": body, "created_utc": EPOCH, "subreddit": "a"} | fields

    def listing(*children):
        return {"kind": "Listing", "data": {"children": children}}

    more, reply = {"kind": "more", "data": {}}, {"kind": "t1", "data": comment("C", replies="")}
    thread = listing({"kind": "t1", "data": comment("B", replies=listing(reply, more))})
    bring(json.dumps({"data": [comment("A")]}) + "\n" + json.dumps([thread]))
    assert rows(out, "posts", "platform", "text") == ["reddit A", "reddit B", "reddit C"]


def test_other_json_is_a_table_and_a_dump_is_posts_to_every_command(saved, out):
    trade = {"proxyWallet": "0xA", "conditionId": "0xc", "title": "Sail?", "timestamp": EPOCH}
    trade |= {"side": "BUY", "outcome": "No", "size": 100, "price": 0.7}
    tweet = {"fullText": "Hi", "createdAt": NOON, "retweetCount": 0, "author": {"userName": "ann"}}
    files = [saved(json.dumps([trade], indent=1), "a.json"), saved(json.dumps(tweet), "b.jsonl")]
    engine.import_files(files, out, keep_names=True)
    assert rows(out, "trades", "time", "price", "shares", "side") == TRADES[:1]
    assert rows(out, "posts", "platform", "author", "text") == ["twitter ann Hi"]
    dump = saved(json.dumps({"created_utc": EPOCH, "body": "&gt; Yes\n\nNo"}), "c.jsonl")
    assert read_saved_posts(dump, None, None)[0][:3] == ("No", EPOCH, "reddit")


def test_xs_newer_names_and_a_repost_in_full(bring, out):
    edit = str((EPOCH + 60) * 1000 - 1_288_834_974_657 << 22)
    posts = [
        {"text": "Cut…", "note_post": {"text": "Whole"}},
        {"text": "Edited", "id": edit, "edit_history_post_ids": ["5", edit]},
        {"text": "RT @bo: It wi…", "referenced_tweets": [{"type": "retweeted", "id": "7"}]},
    ]
    cited = {"tweets": [{"id": "7", "text": "It will not"}]}
    bring(json.dumps({"data": [each | {"created_at": NOON} for each in posts], "includes": cited}))
    assert rows(out, "posts", "time", "text") == [
        f"{NOON} Whole",
        "2026-03-01T12:01:00Z Edited",
        f"{NOON} RT @bo: It will not",
    ]


@pytest.mark.skipif(not SHARED.exists(), reason="the saved files in ../shared are absent")
@pytest.mark.parametrize(
    ("name", "table", "count", "column", "first"),
    [
        ("praw_local_timestamp", "posts", 5, "time", "2026-03-01T19:00:00Z"),
        ("praw_quotes_and_markers", "posts", 5, "text", "Ferry thread 1\n\nWho told you that?"),
        ("tweet_harvest_entities", "posts", 5, "text", "Bitcoin will be > $100,000 by Friday"),
        ("tweepy_author_id", "posts", 5, "author", "5000"),
        ("news_headlines_et", "posts", 5, "time", "2026-03-02T19:15:00Z"),
        ("polymarket_trades", "trades", 5, "price", "0.3"),
        ("clob_price_history_long", "prices", 6, "volume", ""),
        ("gamma_resolved_markets", "markets", 5, "closes_at", "2026-03-10T12:00:00Z"),
        ("manifold_markets", "markets", 5, "closes_at", "2026-03-10T12:00:00Z"),
    ],
)
def test_the_saved_files(out, name, table, count, column, first):
    engine.import_files([SHARED / f"{name}.csv"], out, keep_names=True)
    found = rows(out, table, column)
    assert (len(found), found[0]) == (count, first)
