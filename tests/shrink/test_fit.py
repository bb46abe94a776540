import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx.shrink import jsontext
from livectx.shrink.compact import compact, expand
from livectx.shrink.fit import fit
from livectx.shrink.tokens import count_tokens

ROWS = [
    {"id": n, "title": f"notice {n * 7919 % 1000} of spring", "open": n % 3 == 0}
    for n in range(2000)
]
MORE = "More pages exist: only the first 5 were fetched."


def cut(value, limit, **options):
    result = fit(jsontext.dumps(value), limit, is_json=True, **options)
    assert result.truncated
    assert result.notice
    assert limit * 0.8 <= result.tokens == count_tokens(result.text) <= limit
    return expand(result.text) if options.get("compacted") else json.loads(result.text)


def test_what_fits_is_unchanged():
    for limit in (0, 100):
        result = fit('{"a":1.10}', limit, is_json=True)
        assert result.text == '{"a":1.10}'
        assert not result.truncated
        assert not result.notice


@pytest.mark.parametrize("compacted", [False, True])
def test_whole_records_and_small_siblings_survive(compacted):
    kept = cut({"items": ROWS, "total": 2000, "page": {"next": "b"}}, 300, compacted=compacted)
    assert kept["items"] == ROWS[: len(kept["items"])]
    assert kept["total"] == 2000
    assert kept["page"] == {"next": "b"}
    assert f"{len(kept['items'])} of 2,000 items in 'items'" in kept["_truncated"]


def test_a_list_stays_a_list():
    *kept, notice = cut(ROWS, 500)
    assert kept == ROWS[: len(kept)]
    assert "2,000" in notice["_truncated"]


def test_one_huge_string():
    kept = cut({"body": "봄 소식 word " * 20000, "id": 7}, 400)
    assert kept["id"] == 7
    assert kept["body"].endswith("…")


def test_a_huge_record_after_a_small_one():
    assert cut([{"a": 1}, {"a": "word " * 9000}], 400)[0] == {"a": 1}


@pytest.mark.parametrize("entry", [lambda row: row, lambda row: row["id"]])
def test_a_map_keeps_whole_entries_and_its_total(entry):
    value = {f"u{row['id']}": entry(row) for row in ROWS} | {"total": 2000}
    kept = cut(value, 400)
    del kept["_truncated"]
    assert kept["total"] == 2000
    assert kept.items() <= value.items()


def test_parallel_lists_stay_aligned():
    hourly = {
        "time": [f"2026-01-01T{n}:00" for n in range(900)],
        "rain": [n % 2 for n in range(900)],
    }
    kept = cut({"hourly": hourly}, 3000)["hourly"]
    assert len(kept["time"]) == len(kept["rain"]) > 100


@pytest.mark.parametrize("compacted", [False, True])
def test_deep_nesting(compacted):
    value = ROWS
    for level in range(198):
        value = {"a": value} if level % 2 else [value]
    assert "notice 0" in json.dumps(cut(value, 2000, compacted=compacted))


def test_text_is_cut_at_a_line():
    result = fit("".join(f"line number {n}\n" for n in range(5000)), 300, is_json=False)
    *lines, notice = result.text.split("\n")
    assert 280 < result.tokens <= 300
    assert notice == f"[{result.notice}]"
    assert lines == [f"line number {n}" for n in range(len(lines))]


@pytest.mark.parametrize("limit", [0, 200, 10**6])
@pytest.mark.parametrize(("is_json", "compacted"), [(False, False), (True, False), (True, True)])
def test_a_note_reaches_the_model(limit, is_json, compacted):
    result = fit(jsontext.dumps(ROWS[:200]), limit, is_json=is_json, compacted=compacted, note=MORE)
    assert result.truncated
    assert MORE in result.text
    assert MORE in result.notice


def test_nothing_is_cut_if_the_compact_form_fits():
    value = [
        {"id": n, "kind": "a long description that every record repeats " * 5} for n in range(300)
    ]
    result = fit(jsontext.dumps(value), count_tokens(compact(value)), is_json=True, compacted=True)
    assert not result.truncated
    assert expand(result.text) == value


def test_indented_json_loses_its_spaces_first():
    result = fit(json.dumps(ROWS[:20], indent=8), 450, is_json=True)
    assert result.text == jsontext.dumps(ROWS[:20])
    assert not result.truncated


def test_escaped_json_loses_its_escapes_first():
    value = [{"name": "서울특별시 강남구"}] * 40
    result = fit(json.dumps(value), 450, is_json=True)
    assert result.text == jsontext.dumps(value)


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=80),
    lambda inner: (
        st.lists(inner, max_size=12) | st.dictionaries(st.text(max_size=9), inner, max_size=6)
    ),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(VALUES, st.integers(1, 150), st.sampled_from(["", MORE]))
def test_never_over_the_limit(value, limit, note):
    text = jsontext.dumps([value, value])
    for is_json, compacted in ((False, False), (True, False), (True, True)):
        result = fit(text, limit, is_json=is_json, compacted=compacted, note=note)
        assert result.tokens == count_tokens(result.text) <= limit
        if is_json:
            (expand if compacted else json.loads)(result.text)
