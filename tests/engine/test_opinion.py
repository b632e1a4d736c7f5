import csv
import json

import pytest
from typer.testing import CliRunner

from swarmdesk.cli.main import app
from swarmdesk.core.errors import InputError
from swarmdesk.engine.tools.opinions.survey import opinion

QUESTION = "Will the strike shut the port?"
SHUT = "Terrible news, the strike will shut the port for weeks, says the dockers' union"
POSTS = f"""time,platform,community,author,likes,text
2026-01-01T09:00Z,twitter,,ann,3,"{SHUT}"
2026-01-01T10:00Z,X,,bob,40,"RT @ann: {SHUT} https://example.com/a"
2026-01-02T09:00Z,reddit,shipping,cy,1,"{SHUT} today"
2026-01-02T10:00Z,reddit,shipping,di,,"{SHUT.replace("will", "will not")}"
2026-01-02T11:00Z,reddit,shipping,ed,,The strike is going to close the port
2026-01-02T12:00Z,reddit,baking,flo,900,=My sourdough finally rose
2026-01-02T13:00Z,reddit,baking,gus,,
"""


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    return tmp_path / "posts.csv"


def test_every_post_gets_a_row_in_order(posts, tmp_path):
    opinion(posts, QUESTION, out=tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    labels = ["for", "for", "for", "against", "for", "neutral", "neutral"]
    assert [row["label"] for row in rows] == labels
    assert [row["duplicate_of"] for row in rows] == ["", "1", "1", "", "", "", ""]
    assert [float(row["relevance"]) > 0.5 for row in rows] == [True] * 5 + [False] * 2
    assert rows[5]["text"] == "'=My sourdough finally rose"


def test_copies_count_once_and_lend_their_likes(posts):
    found = opinion(posts, QUESTION)
    assert (found.posts, found.relevant, found.duplicates) == (7, 5, 2)
    assert found.overall.labels == {"for": 2, "against": 1, "neutral": 0}
    assert found.overall.lean == pytest.approx(1 / 3, abs=1e-4)
    assert found.overall.lean_interval == pytest.approx((-0.585, 0.877), abs=1e-3)
    assert {day: tally.posts for day, tally in found.by_day.items()} == {
        "2026-01-01": 1,
        "2026-01-02": 3,
    }
    assert list(found.by_platform) == ["reddit", "twitter"]
    assert list(found.by_community) == ["shipping"]
    top = found.top_for[0]
    assert (top.post.author, top.copies, top.likes) == ("bob", 3, 44)
    assert [voice.post.author for voice in found.top_against] == ["di"]


def test_the_command_needs_only_a_text_column(tmp_path):
    (tmp_path / "posts.csv").write_text("text\nOil is surging, up again\n")
    command = ["opinion", str(tmp_path), "--question", "Will oil fall below $50?"]
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert found["overall"]["lean"] == -1
    assert found["by_day"] == {}
    assert "0 for, 1 against" in CliRunner().invoke(app, command).stdout


def test_the_posts_are_never_overwritten(posts):
    with pytest.raises(InputError, match="would overwrite"):
        opinion(posts.parent, QUESTION, out=posts)
    assert posts.read_text() == POSTS


@pytest.mark.parametrize(
    ("content", "question", "cause"),
    [
        ("text\n", QUESTION, "has no posts"),
        ("said\nhello\n", QUESTION, "no column text, only said.*--column text=NAME"),
        ("text,likes\nhello,many\n", QUESTION, "row 2, column likes"),
        ("text\nhello\n", " ? ", "needs words"),
    ],
)
def test_bad_input_names_its_cause(posts, content, question, cause):
    posts.write_text(content)
    with pytest.raises(InputError, match=cause):
        opinion(posts, question)
