import copy
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.definition import Context
from livectx.errors import DefinitionError
from livectx.shrink.fields import field_weights, shape_of
from livectx.shrink.paths import Each, label, parse_path
from livectx.shrink.picks import pick
from tests.servers import Reply

RECORDS = [{"id": n, "tags": ["a", "b", "c"]} for n in range(6)]
TABLE = [[n, n, n] for n in range(6)]
SIX = list(range(6))


def test_order_and_digits_are_as_sent(api, call):
    api.answer(Reply('{"9":{"b":1234567890.123456789,"x":0,"a":1.10},"1":{"a":1e400}}'))
    result = call(picks=["*.a", "*.b"])
    assert result.text == '{"9":{"b":1234567890.123456789,"a":1.10},"1":{"a":1e400}}'


def test_a_missing_field_is_left_out_and_null_stays():
    data = [{"user": None, "x": 1}, None, {"id": 2**70, "user": {}}]
    kept = pick(data, ["[].id", "[].user.name"]).data
    assert kept == [{"user": None}, None, {"id": 2**70, "user": {}}]


def test_a_map_keeps_entries_of_any_number_and_not_what_stands_beside_them():
    rates = {"2024": 1, "2023": 1.5, "2022": "n/a", "2021": None, "2020": 2.5, "2019": 3.5}
    assert pick(rates | {"meta": {"a": 1}}, ["*"]).data.items() >= rates.items()
    assert pick({"owner": "me", "u1": {"a": 1, "b": 2}}, ["*.a"]).data == {"u1": {"a": 1}}


@pytest.mark.parametrize(
    ("picks", "body"),
    [
        (["alerts[].title"], '{"error":"slow down"}'),
        (["alerts[].title"], '{"note":"slow down"}'),
        (["alerts[].title"], '{"alerts":"slow down"}'),
        (["alerts[].title"], '{"alerts":[{"renamed":"slow down"}]}'),
        (["alerts[].title"], '{"alerts":[],"error":"slow down"}'),
        (["alerts[].title"], "<html><body>slow down</body></html>"),
        (["data.user.name"], '{"data":null,"errors":[{"message":"slow down"}]}'),
        (["status", "alerts[].title"], '{"status":"error","message":"slow down"}'),
        (["code", "data.name"], '{"code":429,"data":null,"error":"slow down"}'),
        (["[].message"], '{"message":"slow down"}'),
        (["*"], '{"error":"slow down"}'),
    ],
)
def test_an_error_in_place_of_the_fields_fails_and_is_quoted(api, call, picks, body):
    api.answer(Reply(body, type="text/plain"))
    assert "slow down" in call(picks=picks).error


@pytest.mark.parametrize(
    ("picks", "body", "text"),
    [
        (["alerts[].title"], '{"alerts":[],"error":null}', '{"alerts":[]}'),
        (["alerts[].title"], '{"alerts":null}', '{"alerts":null}'),
        (["[].title"], "[]", "[]"),
        (["rates.*"], '{"rates":{}}', '{"rates":{}}'),
        (["items.item[].id"], '{"items":""}', '{"items":""}'),
        (["items[].id", "alerts[].title"], '{"items":[{"id":1}]}', '{"items":[{"id":1}]}'),
    ],
)
def test_an_empty_list_is_a_success(api, call, picks, body, text):
    api.answer(Reply(body))
    assert call(picks=picks).text == text


def test_xml_without_items_is_empty_unless_it_has_a_message(api, call):
    keys = {"picks": ["feed.entry[].title"], "read_as": "xml"}
    api.answer(Reply("<feed><title>News</title></feed>"))
    assert call(**keys).text == '{"feed":{}}'
    api.answer(Reply("<feed><message>slow down</message></feed>"))
    assert "slow down" in call(**keys).error


@pytest.mark.parametrize(
    ("data", "kept"),
    [
        (RECORDS, RECORDS[:2]),
        (SIX, [0, 1]),
        ([{"page": 1}, RECORDS], [{"page": 1}, RECORDS[:2]]),
        (["q", SIX, SIX], ["q", [0, 1], [0, 1]]),
        ([["a", "b", "c"], *TABLE], [["a", "b", "c"], *TABLE[:2]]),
        ({"fields": RECORDS, "rows": TABLE}, {"fields": RECORDS, "rows": TABLE[:2]}),
        ({"fields": SIX, "rows": []}, {"fields": SIX, "rows": []}),
        ({"names": [1, 2, 3], "rows": TABLE}, {"names": [1, 2, 3], "rows": TABLE[:2]}),
        ({"index": SIX, "data": TABLE}, {"index": [0, 1], "data": TABLE[:2]}),
        ({"bbox": [1, 2, 3, 4], "features": []}, {"bbox": [1, 2, 3, 4], "features": []}),
        ({"tags": SIX * 2, "items": RECORDS}, {"tags": SIX * 2, "items": RECORDS[:2]}),
        ({"at": [1, 2, 3], "a": SIX, "b": SIX}, {"at": [1, 2, 3], "a": [0, 1], "b": [0, 1]}),
        ({"results": [{"values": TABLE * 10}]}, {"results": [{"values": TABLE[:2]}]}),
        ({"results": RECORDS[:1]}, {"results": RECORDS[:1]}),
    ],
)
def test_most_items_cuts_rows_and_nothing_else(data, kept):
    assert pick(data, [], 2).data == kept


def test_the_model_is_told_how_many_rows_there_were(api, call):
    api.answer({str(year): 1 for year in range(2024, 1999, -1)})
    result = call(most_items=3)
    assert result.text == '{"2024":1,"2023":1,"2022":1}'
    assert "3 of 25" in result.for_model
    assert result.processed.partial
    assert not call(most_items=25).caveats


def test_picks_come_after_fail_if_and_before_the_function(api, call):
    api.answer({"stale": False, "items": RECORDS})
    keys = {"picks": ["items[].id"], "most_items": 1, "fail_if": "data.stale !== false"}
    assert call(process="return [data]", **keys).text == '[{"items":[{"id":0}]}]'


def test_only_picks_that_are_set_change_the_fingerprint():
    plain = Context("a", "u")
    stored = (("u", "", None, "auto", plain.process, False), 20_000)
    assert plain.fingerprint == zlib.crc32(repr(stored).encode())
    assert Context("a", "u", picks=["a"]).fingerprint != plain.fingerprint
    assert Context("a", "u", most_items=1).fingerprint != plain.fingerprint


@pytest.mark.parametrize("text", ["", "items[0].name", "a..b", "a.", 'a["\\x"]', "a." * 999 + "a"])
def test_a_pick_that_is_no_path_is_refused(call, text):
    with pytest.raises(DefinitionError, match="picks"):
        call(picks=[text])


@given(st.lists(st.text() | st.sampled_from(Each), min_size=1, max_size=6).map(tuple))
def test_a_path_is_read_as_it_is_written(path):
    assert parse_path(label(path)) == path


JSON = st.recursive(
    st.none() | st.integers(0, 9) | st.just("text"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b c", "12", "13"]), inner)
    ),
)


@given(st.lists(JSON, min_size=1, max_size=3), st.integers(1, 2))
def test_all_fields_are_the_whole_and_the_data_is_never_changed(data, most_items):
    before = copy.deepcopy(data)
    names = [weight.name for weight in field_weights(shape_of(data), 1)]
    pick(data, names[:1], most_items)
    assert data == before
    assert pick(data, names).data == before
