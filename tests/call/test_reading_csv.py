"""From a CSV response to its records."""

import csv
import io
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx.call import read_csv
from livectx.errors import CallError
from tests.call.reading import read


@pytest.mark.parametrize(
    "body",
    [
        'zip,place\n007,"a, b"\n010,c\n',
        "\ufeffzip;place\r\n007;a, b\r\n\r\n010;c\r\n;\r\n",
        "zip\tplace\r007\ta, b\r010\tc",
        "sep=|\nzip|place\n007|a, b\n010|c",
        'Places\n\nzip,place\n007,"a, b"\n010,c\n',
        '# Source: a, b\nzip,place\n007,"a, b"\n010,c\n',
        'Places,\nzip,place\n007,"a, b"\n010,c\n',
        '```csv\nzip,place\n007,"a, b"\n010,c\n```\n',
        'Places,,\nzip, place,\n007, "a, b",\n010, c,\n',
    ],
)
def test_csv_as_people_save_it(call, api, body):
    assert read(call, api, body, "csv") == [
        {"zip": "007", "place": "a, b"},
        {"zip": "010", "place": "c"},
    ]


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("a,a,\n1,2,3", [{"a": "1", "a_2": "2", "column_3": "3"}]),
        ("name\nx\ny", [{"name": "x"}, {"name": "y"}]),
        ("a,b\n1", [{"a": "1", "b": ""}]),
        ("a,b\n", []),
        (
            "Source,Post,\n\nUpdated,2024,\n\na,b,1960,\n1,2,3,\n4,5,6,",
            [{"a": "1", "b": "2", "1960": "3"}, {"a": "4", "b": "5", "1960": "6"}],
        ),
        ("city,\nSeoul,9", [{"city": "Seoul", "column_2": "9"}]),
        ("a\tb, c\nA\tAustin, TX", [{"a": "A", "b, c": "Austin, TX"}]),
        ("a;b, net\nA;1,50", [{"a": "A", "b, net": "1,50"}]),
        ("tags\na|b\nc|d", [{"tags": "a|b"}, {"tags": "c|d"}]),
        ("# x,y\n1,2\n3,4", [{"# x": "1", "y": "2"}, {"# x": "3", "y": "4"}]),
        ("Report,2024\n\na,b,c\n1,2,3", [{"a": "1", "b": "2", "c": "3"}]),
        ("a,b\r\r\n1,2,\r\r\n3,4,", [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]),
        ('a\tb\n"Heroes" (song)\t1', [{"a": '"Heroes" (song)', "b": "1"}]),
        ("<TICKER>,<CLOSE>\nA,1", [{"<TICKER>": "A", "<CLOSE>": "1"}]),
    ],
)
def test_csv_shapes(call, api, body, rows):
    assert read(call, api, body, "csv") == rows


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a,b\n1,2\n1,2,3", "Line 3"),
        ('a,b\n1,"2', "Line 2"),
        ("<x>no</x>", "not CSV"),
        ("Unauthorized", "Unauthorized"),
        ("Too many calls, try later", "try later"),
        ("Error\nThe key has expired.", "expired"),
        ('{\n  "error": "no key"\n}', "no key"),
    ],
)
def test_csv_that_cannot_be_read_says_why(call, api, body, cause):
    assert cause in read(call, api, body, "csv")


@pytest.mark.parametrize(
    ("body", "caveat"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "Skipped 1 of 3 rows"),
        ("city,heat\n-,°C\nSeoul,9\nBusan,12\n", "units"),
        ("city,heat,\n,min,max\nSeoul,9,12\nBusan,12,15\n", "second header"),
        ("Heat\n\ncity,heat\nSeoul,9\n", "above its header"),
        ("a,b,c\n1,2,3\n4,5", "cut off"),
        ("Staff,,\nname,team,city\nAna,Pay,Oslo\n", "second header"),
        ("city,rain\nSeoul,9\nOslo,1\nTotal,10\n", "a total"),
    ],
)
def test_what_is_doubtful_in_a_csv_is_told(body, caveat):
    _, (told,) = read_csv.read_csv(body, is_declared=True)
    assert caveat in told


def test_a_tsv_over_the_size_limit_is_parsed_once(monkeypatch):
    table = Mock(wraps=read_csv._table)
    monkeypatch.setattr(read_csv, "_table", table)
    monkeypatch.setattr(read_csv, "MAX_GROWTH", 10)
    with pytest.raises(CallError, match="Read it as text"):
        read_csv.read_csv("a\tb\n1\t2\n", is_declared=True)
    assert table.call_count == 1


@settings(max_examples=60)
@given(
    rows=st.lists(
        st.lists(st.text('ab ,;\t"\n서0', max_size=5).map("x{}".format), min_size=3, max_size=3),
        max_size=5,
    ),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_table_comes_back(call, api, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["a", "b", "c"], *rows])
    assert read(call, api, text.getvalue(), "csv") == [
        dict(zip("abc", row, strict=True)) for row in rows
    ]


@pytest.mark.parametrize("cell", ["n/a", "NaN", "#DIV/0!", "-", "1 200.5"])
def test_a_missing_number_in_the_first_row_is_not_taken_for_units(call, api, cell):
    api.answer(f"name,amount\nAna,{cell}\nMin,30\nJo,4\n")
    assert call(read_as="csv").caveats == ()
