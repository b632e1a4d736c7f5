from decimal import Decimal

import pytest

from swarmdesk.core.cells import COMMA, POINT, number_readings, parse_time
from swarmdesk.core.errors import InputError
from swarmdesk.core.times import iso


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-15T18:00:00Z",
        "2026-01-15 18:00",
        " 2026-01-15t18:00:00z ",
        "2026-01-15T20:00:00+02:00",
        "2026-01-15 18:00:00 UTC",
        "2026-01-15 20:00 GMT+2",
        "2026-01-15T17:59:59.001Z",
        "1768500000",
        "1768500000.0",
        "1768500000000",
        "1768499999001",
        "20260115180000",
        "46037.75",
        "46037,75",
        "1/15/2026 6:00 PM",
        "1/15/26 18:00",
        "15.01.2026 18:00",
        "15-01-2026 18:00",
        "15/01/2026, 18:00:00",
        "2026/1/15 18:00",
        "15-Jan-26 18:00",
        "January 15, 2026 6pm",
        "Thu Jan 15 18:00:00 +0000 2026",
    ],
)
def test_spellings_of_one_time(text):
    assert parse_time(text, "--from") == 1_768_500_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-01-15", "2026-01-15T00:00:00Z"),
        ("20260115", "2026-01-15T00:00:00Z"),
        ("03/03/2026", "2026-03-03T00:00:00Z"),
        ("31/12/2500", "2500-12-31T00:00:00Z"),
        ("32503680000", "3000-01-01T00:00:00Z"),
        ("9999-12-31T23:59:59.999Z", "9999-12-31T23:59:59Z"),
        ("0001-01-01T00:00:00+02:00", "0001-01-01T00:00:00Z"),
    ],
)
def test_dates_near_and_far(text, expected):
    assert iso(parse_time(text, "--from")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "soon",
        "2026",
        "7",
        "18:00",
        "January 2026",
        "Jan 15",
        "2026-02-30",
        "2026/15/01",
        "13/13/2026",
        "26-01-15",
        "2026-01-15 18:00 CST",
        "2026-01-15 25:00",
        "nan",
        "9" * 5000,
    ],
)
def test_a_time_is_never_guessed(text):
    with pytest.raises(InputError, match=r"--until: .* is not a time"):
        parse_time(text, "--until")


@pytest.mark.parametrize(("text", "cause"), [("01/02/2026", "ambiguous"), ("1.77E+09", "rounded")])
def test_a_doubtful_time_says_why(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_time(text, "--from")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.545", "0.545"),
        ("0,545", "0.545"),
        (".5", "0.5"),
        ("54,5 %", "0.545"),
        ("55¢", "0.55"),
        ("−3", "-3"),
        ("1e-06", "0.000001"),
        ("$1,234.50", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1\u202f234,5", "1234.5"),
        ("1'234.5", "1234.5"),
        ("1,234,567", "1234567"),
    ],
)
def test_numbers_with_one_meaning(text, expected):
    assert list(number_readings(text).values()) == [Decimal(expected)]


def test_a_number_with_two_meanings():
    assert number_readings("1,234") == {POINT: 1234, COMMA: Decimal("1.234")}


@pytest.mark.parametrize("text", ["nan", "-inf", "Infinity", ".", "%", "1_000", "1,2,3", "1e99999"])
def test_what_is_not_a_number(text):
    with pytest.raises(InputError, match="is not a number"):
        number_readings(text)
