from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmdesk.core.errors import InputError
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.generated import sample_pack
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.reader import in_order, read_pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE

SHARED = Path(__file__).parents[3] / "shared" / "data"
JAN_1 = 1_767_225_600
FILES = {
    "markets": [
        "market_id,question,closes_at,resolved_at,outcome,fee_rate",
        "b,Snow?,2500-01-01,,,",
        "a,Rain?,,2026-01-03,YES,2%",
        "c,Hail?,,2026-01-02,0.5,",
    ],
    "prices": [
        "market_id,time,price,bid,ask,volume",
        "a,2026-01-02,0.29,0.28,0.3,12.5",
        "b,2026-01-01,1,,,",
        "a,2026-01-01,0.5,,,",
        "a,2026-01-01T00:00:00Z,0.50,,,",
    ],
    "posts": [
        "time,platform,author,text,likes,market_id",
        "2026-01-01,X,bob,Wet,,",
        "2026-01-01,Reddit,ann,Dry,-2,a",
    ],
    "signals": ["time,market_id,name,probability", "2026-01-02,a,mine,0.7"],
}
PACK = Pack(
    (
        Market("a", "Rain?", fee_rate=0.02),
        Market("b", "Snow?", closes_at=16_725_225_600),
        Market("c", "Hail?"),
    ),
    (
        Quote("a", JAN_1, 500_000),
        Quote("b", JAN_1, ONE),
        Quote("a", JAN_1 + DAY, 290_000, 280_000, 300_000, 12_500_000),
    ),
    (Resolution("c", JAN_1 + DAY, 500_000), Resolution("a", JAN_1 + 2 * DAY, ONE)),
    (
        Post(JAN_1, "reddit", "ann", "Dry", likes=-2, market_id="a"),
        Post(JAN_1, "twitter", "bob", "Wet"),
    ),
    (Signal("a", JAN_1 + DAY, "mine", 0.7),),
)


def save(folder, **changed):
    for name, lines in (FILES | changed).items():
        if lines is not None:
            (folder / f"{name}.csv").write_text("\n".join(lines))
    return folder


def test_a_pack_reads_the_same_in_any_order(tmp_path):
    assert read_pack(save(tmp_path)) == PACK
    backwards = {name: [lines[0], *lines[:0:-1]] for name, lines in FILES.items()}
    assert read_pack(save(tmp_path, **backwards)) == PACK


def test_posts_and_signals_are_optional(tmp_path):
    pack = read_pack(save(tmp_path, posts=None, signals=FILES["signals"][:1]))
    assert pack == Pack(PACK.markets, PACK.quotes, PACK.resolutions)


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("markets", "a,Again?", "market_id: 'a' is a duplicate: row 3"),
        ("markets", "d,", "question: A value is needed"),
        ("markets", "d,Q?,,,no", "resolved_at: An outcome needs"),
        ("markets", "d,Q?,,2026-01-01", "outcome: A market with a resolved_at needs"),
        ("markets", "d,Q?,,2026-01-01,maybe", "outcome: 'maybe' is not yes, no"),
        ("markets", "d,Q?,,2026-01-01,2", "outcome: '2' is not between 0 and 1"),
        ("markets", "d,Q?,,,,-0.1", "fee_rate: '-0.1' is not between"),
        ("prices", "z,2026-01-05,0.5", "market_id: 'z' is not in markets.csv"),
        ("prices", "a,,0.5", "time: A value is needed"),
        ("prices", "a,2026-01-05,55", "price: '55' is not between 0 and 1"),
        ("prices", "a,2026-01-05,0.5,0.6,0.4", "bid: The bid '0.6' is above the ask '0.4'"),
        ("prices", "a,2026-01-05,0.5,,,-1", "volume: '-1' is not between"),
        ("posts", "2026-01-01,fax,ann,Hi", "platform: 'fax' is not one of twitter"),
        ("posts", "2026-01-01,news,ann,Hi,1.5", "likes: '1.5' is not a whole number"),
        ("posts", "2026-01-01,news,ann,Hi,,z", "market_id: 'z' is not in"),
        ("signals", "2026-01-02,z,mine,0.5", "market_id: 'z' is not in"),
        ("signals", "2026-01-03,a,mine,70", "probability: '70' is not between"),
        ("signals", "2026-01-02,a,mine,0.6", "probability: It conflicts with row 2"),
    ],
)
def test_a_bad_row_is_named(tmp_path, name, row, message):
    lines = [*FILES[name], row]
    with pytest.raises(InputError, match=f"{name}.csv, row {len(lines)}, column {message}"):
        read_pack(save(tmp_path, **{name: lines}))


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"markets": None}, "has no markets.csv"),
        ({"prices": None}, "has no prices.csv"),
        ({"markets": FILES["markets"][:1]}, "has no markets:"),
        ({"prices": FILES["prices"][:1]}, "has no prices:"),
        ({"posts": None, "posts.csv": FILES["posts"]}, "Rename posts.csv.csv to posts.csv"),
    ],
)
def test_a_missing_or_empty_table(tmp_path, changed, message):
    with pytest.raises(InputError, match=message):
        read_pack(save(tmp_path, **changed))


@pytest.mark.parametrize("name", ["absent", "markets.csv"])
def test_a_pack_is_a_folder(tmp_path, name):
    with pytest.raises(InputError, match="A pack is a folder"):
        read_pack(save(tmp_path) / name)


def test_writing_replaces_every_file_of_an_earlier_pack(tmp_path):
    bare = Pack(PACK.markets, PACK.quotes)
    write_pack(bare, save(tmp_path))
    assert {path.name for path in tmp_path.iterdir()} == {f"{name}.csv" for name in FILES}
    assert read_pack(tmp_path) == bare


def test_a_failed_write_keeps_the_earlier_pack(tmp_path):
    off_the_calendar = Quote("d", 10**15, 0)
    with pytest.raises(OverflowError):
        write_pack(Pack((Market("d", "Q?"),), (off_the_calendar,)), save(tmp_path))
    assert read_pack(tmp_path) == PACK


def test_the_sample_reads_back(tmp_path):
    write_pack(sample_pack(), tmp_path / "new" / "pack")
    assert read_pack(tmp_path / "new" / "pack") == in_order(sample_pack())


@st.composite
def packs(draw):
    letters = st.characters(codec="utf-8", exclude_characters="\r\0")  # the reader drops NUL
    text = st.text(letters, max_size=8).map(str.strip)
    word, time = text.filter(bool), st.integers(-(10**10), 10**11)
    price, share = st.integers(0, ONE), st.floats(0, 1)
    ids = draw(st.lists(word, min_size=1, max_size=3, unique=True))
    known, volume = st.sampled_from(ids), st.none() | st.integers(0, 10**18)

    def some(kind, *fields, least=0, key=lambda row: (row.market_id, row.known_at)):
        rows = st.lists(st.builds(kind, *fields), min_size=least, max_size=3, unique_by=key)
        return tuple(draw(rows))

    details = (word, text, text, text, st.none() | time, st.none() | share)
    platform = st.sampled_from(["twitter", "reddit", "polymarket", "news"])
    return Pack(
        tuple(draw(st.builds(Market, st.just(each), *details)) for each in ids),
        some(
            Quote, known, time, price, st.none() | price, st.none() | st.just(ONE), volume, least=1
        ),
        some(Resolution, known, time, price, key=lambda end: end.market_id),
        some(Post, time, platform, text, word, text, st.integers(-9, 10**6), known | st.just("")),
        some(Signal, known, time, word, share),
    )


@settings(max_examples=25)
@given(packs())
def test_any_pack_reads_back(tmp_path_factory, pack):
    folder = tmp_path_factory.mktemp("round")
    write_pack(pack, folder)
    assert read_pack(folder) == in_order(pack)


@pytest.mark.skipif(not SHARED.exists(), reason="the recorded packs in ../shared are absent")
@pytest.mark.parametrize(
    ("name", "counts"),
    [("polymarket-2025", [693, 16_219, 326, 2_323]), ("election-2024", [2, 314, 2, 1_771])],
)
def test_recorded_packs(tmp_path, name, counts):
    pack = read_pack(SHARED / name)
    assert list(map(len, (pack.markets, pack.quotes, pack.resolutions, pack.posts))) == counts
    write_pack(pack, tmp_path)
    assert read_pack(tmp_path) == pack
