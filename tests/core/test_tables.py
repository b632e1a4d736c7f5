import csv
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import MAX_CELL_CHARACTERS, MAX_FILE_BYTES, read_table, write_table
from swarmdesk.core.times import iso


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        'market_id,price\n"é, b",0.5\nc,1\n',
        '\ufeffmarket_id,price\r\n"é, b",0.5\r\nc,1',
        'market_id,price\r"é, b",0.5\rc,1\r',
        "market_id;price\né, b;0,5\nc;1\n",
        "market_id\tprice\né, b\t50%\nc\t100%\n",
        "sep=|\nmarket_id|price\né, b|0.5\nc|1\n",
        ' Market ID , PRICE\n "é, b", 0.5 \nc , 1\n',
        "Prices, by market;\nprice\n\nmarket_id;price\n;\né, b;0,5\n\nc;1\n;\n",
        'market_id,price,,\n"é, b",0.5,,\nc,1,,\n',
        'market_id,price\n"é, b",0.5,\nc,1,\n',
        ',price,note,market_id\n0,0.5,x;y;z,"é, b"\n1,1,,c\n',
        'market_id,price\n"é, b",0.5\nmarket_id,price\nc,1\n',
    ],
)
def test_saved_forms_read_as_the_clean_file(saved, content):
    table = read_table(saved(content), ["market_id", "price"], ["bid"])
    assert table.texts("market_id") == ["é, b", "c"]
    assert table.numbers("price") == [Decimal("0.5"), 1]
    assert table.numbers("bid") == [None, None]


def test_a_single_column_keeps_its_commas_and_quotes(saved):
    content = 'Text\nYes, surely; no\n"One,\n""two"""\n\n"Great", he said\n"Unclosed\nlast\n'
    table = read_table(saved(content), ["text"], ["time"])
    texts = ["Yes, surely; no", 'One,\n"two"', '"Great", he said', '"Unclosed', "last"]
    assert table.texts("text") == texts
    assert table.lines == [2, 3, 6, 7, 8]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("name,price\né,1\n".encode("cp1252"), "row 2: This is not UTF-8"),
        ("name,price\n".encode("utf-16"), "not UTF-8"),
        ("Title\nname,Prise\n", "row 2: There is no column price. The nearest is 'Prise'"),
        ("a,1\nb,2\n", "no column name. The header needs name, price"),
        ("name,price,Price\n", "Two columns are named price"),
        ("name,price\na,0,5\n", "row 2: It has 3 cells and the header has 2"),
        ("price,name,note\n1,a,\n1,cut, in two,\n", "row 3: It has 4 cells"),
        ('name,price\na,1\n"b,1\nc,1\n', "row 3: A quote is not closed"),
        ('name,price\n"a\nb",1\n\nc,nan\n', "row 5, column price: 'nan' is not a number"),
        ("name,price\na,1e300\n", "row 2, column price: '1e300' is not between"),
        ("name,price\na\n", "row 2, column price: A value is needed"),
        ('name,price\na,"1,234"\n', "row 2, column price: '1,234' is ambiguous"),
        ("name;price\na;1.234\n", "'1.234' is ambiguous"),
        ("name;price\na;1,234\nb;0,5\nc;0.5\n", "comma in row 3 and a decimal point in row 4"),
    ],
)
def test_errors_name_the_file_the_place_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        table = read_table(saved(content), ["name", "price"])
        table.filled("price", table.numbers("price"))


def test_each_column_settles_its_own_decimal_mark(saved):
    table = read_table(saved("a;b;c;d\n1,234;1,234;1,234;1,000\n0,5;0.5;N/A;\n"), list("abcd"))
    assert table.numbers("a") == [Decimal("1.234"), Decimal("0.5")]
    assert table.numbers("b") == [1234, Decimal("0.5")]
    assert table.numbers("c", whole=True) == [1234, None]
    assert table.numbers("d", 0, 1) == [1, None]
    assert read_table(saved("a,b\n1.234,\n"), ["a"]).numbers("a") == [Decimal("1.234")]


def test_each_column_settles_its_own_order_of_day_and_month(saved):
    content = "a,b,c\n01/02/2026,01/02/2026,01/02/2026\n13/02/2026,02/13/2026,2026-02-13\n"
    table = read_table(saved(content), list("abc"))
    assert iso(table.times("a")[0]) == "2026-02-01T00:00:00Z"
    assert iso(table.times("b")[0]) == "2026-01-02T00:00:00Z"
    with pytest.raises(InputError, match="row 2, column c: '01/02/2026' is ambiguous"):
        table.times("c")


@pytest.mark.parametrize("header", ["text", "text,note"])
def test_the_limit_on_a_cell(saved, header):
    long = "x" * 200_000
    assert read_table(saved(f"{header}\n{long}\n"), ["text"]).texts("text") == [long]
    with pytest.raises(InputError, match="row 2: A cell is over the limit"):
        read_table(saved(f"{header}\n{'x' * (MAX_CELL_CHARACTERS + 1)}\n"), ["text"])


def test_the_limit_on_a_file(saved):
    path = saved("text\n")
    with path.open("ab") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 1,024 MB"):
        read_table(path, ["text"])


def test_a_path_that_cannot_be_used(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.csv"):
        read_table(tmp_path / "absent.csv", ["text"])
    with pytest.raises(InputError, match="Cannot write"):
        write_table(tmp_path, ["text"], [])


def test_written_cells(tmp_path):
    row = [None, 0.1 + 0.2, np.float64(-0.25), -3, "-0.5", "=1+1", "@ann", "-1+2", "'=x", "'tis"]
    write_table(tmp_path / "out.csv", list("abcdefghij"), [row])
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1] == [
        "",
        "0.30000000000000004",
        "-0.25",
        "-3",
        "-0.5",
        "'=1+1",
        "'@ann",
        "'-1+2",
        "''=x",
        "'tis",
    ]


@given(st.lists(st.text("'\"=+-@,;\t\n 1é").map(str.strip).filter(bool)), st.integers(1, 2))
def test_texts_read_back_unchanged(tmp_path_factory, texts, width):
    path = tmp_path_factory.mktemp("round") / "out.csv"
    write_table(path, ["text", "note"][:width], [[text] * width for text in texts])
    assert read_table(path, ["text"]).texts("text") == texts
