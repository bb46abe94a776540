import tomllib

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from livectx.errors import DefinitionError
from livectx.evals import Case, ExpectedCall
from livectx.evals.spreadsheet import as_case, as_row, read_rows

SHEET = "question,calls,arguments,contains\nHow many lamps?,Stock,item = lamp | 램프,45; north\n"
CASE = Case(
    "How many lamps?",
    calls=[ExpectedCall("Stock", {"item": ["lamp", "램프"]})],
    contains=["45", "north"],
)

words = st.text(' ab1;|=[]",\n서', min_size=1, max_size=6) | st.sampled_from(
    ["none", "[1]", "true"]
)
wanted = st.lists(words | st.lists(words, min_size=1, max_size=2), max_size=2)
values = st.recursive(words | st.integers() | st.booleans() | st.just(1.5), st.lists, max_leaves=3)
calls = st.fixed_dictionaries(
    {"context": words, "arguments": st.dictionaries(words, values, max_size=2)}
)
keys = {"calls": st.lists(calls, max_size=2), "earlier": st.lists(words, max_size=2)}
tables = st.fixed_dictionaries(
    {"question": words, "judge": st.just("Polite")},
    optional=keys | {"contains": wanted, "facts": wanted, "model_written": st.booleans()},
)


@given(tables)
def test_a_row_reads_back_as_its_case(table):
    try:
        case = Case.from_table(table)
    except DefinitionError:
        assume(False)
    assert as_case(as_row(case)) == case


def test_a_usual_case_is_written_without_json():
    row = as_row(CASE)
    assert row["arguments"] == "item = lamp | 램프"
    assert row["contains"] == "45; north"


@pytest.mark.parametrize(
    "source",
    [
        SHEET,
        SHEET.replace(",", "\t"),
        SHEET.replace("\n", "\r\n").encode("utf-8-sig"),
        SHEET.encode("utf-16"),
        SHEET.replace(" ", "\u00a0"),
        "Our test questions\n\n" + SHEET + ",,,\n",
        SHEET.replace("question", " Question ").replace("contains", "Expected answer"),
        SHEET.replace("45; north", '"45\nnorth"').replace(",", ";"),
    ],
)
def test_a_sheet_as_people_save_it(source):
    rows, _ = read_rows(source)
    assert list(map(as_case, rows)) == [CASE]


def test_a_column_that_is_left_out_is_named():
    _, notes = read_rows("question,contains,Owner\nWhy?,because,Kim\n")
    assert notes == ["These columns were left out: Owner."]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no cases here"),
        ("Is it raining?,rain\nIs it warm?,18\n", "No column is headed 'question'"),
        ("question,answer,contains\nWhy?,a,b\n", "both mean contains"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        ("question,contains\n비가 와?,비\n".encode("cp949"), "not UTF-8"),
    ],
)
def test_a_sheet_that_cannot_be_read_says_why(source, message):
    with pytest.raises(DefinitionError, match=message):
        read_rows(source)


@pytest.fixture
def suite(ws, stock, suite_of):
    return ws.evals.save(suite_of({"contains": ["45"]}))


def questions_on_disk(home):
    table = tomllib.loads((home / "evals/shop.toml").read_text("utf-8"))
    return [case["question"] for case in table["cases"]]


def test_rows_are_kept_for_their_owner_until_they_are_saved(ws, home, suite):
    ws.tuning.table(suite, "me").add([as_row(CASE)])
    assert questions_on_disk(home) == ["How many lamps are there?"]
    assert not ws.tuning.table(suite, "you").changed

    saved = ws.tuning.table(suite, "me").save()
    assert questions_on_disk(home) == ["How many lamps are there?", "How many lamps?"]
    assert not ws.tuning.table(saved, "me").changed


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"calls": "", "arguments": "", "contains": ""}, "checks nothing"),
        ({"calls": "Stok"}, "not among the suite's contexts"),
        ({"arguments": "lamp"}, "city = Seoul"),
    ],
)
def test_a_bad_row_is_named_and_kept(ws, home, suite, cells, message):
    ws.tuning.table(suite).add([as_row(CASE) | cells])
    with pytest.raises(DefinitionError, match=f"Row 2 .*{message}"):
        ws.tuning.table(suite).save()
    assert len(ws.tuning.table(suite).rows) == 2
    assert len(questions_on_disk(home)) == 1


def test_a_case_saved_elsewhere_joins_the_edits(ws, home, suite):
    table = ws.tuning.table(suite)
    table.edit(table.saved, [table.saved[0] | {"question": "Lamps?"}])
    suite = ws.tuning.add_cases(suite, [CASE])
    ws.tuning.table(suite).save()
    assert questions_on_disk(home) == ["Lamps?", "How many lamps?"]


def test_a_sheet_that_is_added_twice_counts_once(ws, suite):
    table = ws.tuning.table(suite)
    assert table.add([as_row(CASE)]) == 1
    assert table.add([as_row(CASE)]) == 0
