"""A large table's reader gives what the small one's does: the same values, or the same error."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from swarmdesk.core import array_rows
from swarmdesk.core.array_cells import Amounts, Times
from swarmdesk.core.arrays import EMPTY, read_arrays
from swarmdesk.core.errors import InputError
from swarmdesk.core.tables import read_table

TIMES = [
    *("2026-01-05T10:00:00Z", "2026-01-05 10:00:00", "2026-01-05T10:00:00.25Z", "2026-01-05"),
    *("2026-01-05 10:00:00.000000001-03:30", "2026-01-05T10:00:00+02:00", "1767225600.5"),
    *("2026-01-05 10:00:00 UTC", "1767225600001", "1969-12-31T23:59:59.5", "46037.75"),
    *("01/02/2026", "13/02/2026", "9999-12-31T23:59:59.9Z", " 20260115", "2026-01-05T10:00:00.000"),
]
BAD_TIMES = ["2026-02-30T10:00:00Z", "2026-01-05T23:59:60Z", "26-01-05T10:00:00Z", "", "2026"]
AMOUNTS = [
    *("0.5", "0,5", "1.234", "1,234", "2.500", "1.234,5", "1,234.5", "5e-1", "55%", "", "NA", "7"),
    *("0.0000005", "0.0000015", "999999999999.999999", " 3 ", ".5", "5.", "+1", "-0", "1.000"),
]
BAD_AMOUNTS = ["nan", "inf", "-1", "1e13", "1_0", '"1', '1"', '"1"2', "1;2,3"]
ROWS = st.tuples(st.sampled_from(TIMES), st.sampled_from(AMOUNTS))


def outcome(read, path):
    try:
        return read(path)
    except InputError as error:
        return str(error)


def small(path):
    table = read_table(path, ["time"], ["amount"])
    times = table.filled("time", table.times("time"))
    amounts = [
        EMPTY if each is None else round(each * 10**6) for each in table.numbers("amount", 0)
    ]
    return list(table.lines), times, amounts


def large(path):
    lines, columns = read_arrays(path, {"time": Times()}, {"amount": Amounts()})
    return list(lines), list(columns["time"]), list(columns.get("amount", [EMPTY] * len(lines)))


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(ROWS | st.sampled_from([(), ("", ""), ("time", "amount")]), max_size=6),
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\n", "\r\n", "\r"]),
    quoted=st.booleans(),
    chunk=st.sampled_from([40, 1000]),
)
def test_any_spelling(tmp_path, monkeypatch, rows, separator, ending, quoted, chunk):
    monkeypatch.setattr(array_rows, "CHUNK_BYTES", chunk)
    cells = [[f'"{cell}"' if quoted else cell for cell in row] for row in rows]
    path = tmp_path / "table.csv"
    path.write_bytes(
        ending.join(map(separator.join, [["Title"], ["time", "amount"], *cells])).encode()
    )
    assert outcome(large, path) == outcome(small, path)


@pytest.mark.parametrize(
    "row", [f"{time},1" for time in BAD_TIMES] + [f"2026-01-05,{each}" for each in BAD_AMOUNTS]
)
def test_a_bad_row_after_many_chunks_is_named(tmp_path, monkeypatch, row):
    monkeypatch.setattr(array_rows, "CHUNK_BYTES", 100)
    path = tmp_path / "table.csv"
    path.write_text("time,amount\n" + "2026-01-05T10:00:00Z,1\n\n" * 20 + row + "\n")
    assert "row 42" in outcome(large, path)
    assert outcome(large, path) == outcome(small, path)
