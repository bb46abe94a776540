"""`redact`: personal values are gone before anything is stored or processed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.call.redact import Redactor
from livectx.definition import Context
from livectx.shrink.personal import KINDS, count_personal
from tests.servers import Reply

ALL = list(KINDS)


def redacted(text, redact=ALL):
    return Redactor(Context("a", "", redact=redact)).text(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("메일은min.kim+a@example.co.kr로 주세요", "메일은[email-1]로 주세요"),
        ("mailto:a%40example.com, A@Example.com.", "mailto:[email-1], [email-1]."),
        ("010-1234-5678, 01012345678, +82 10 1234 5678", "[phone-1], [phone-1], [phone-1]"),
        ("(415) 555-0132 or 02-123-4567입니다", "[phone-1] or [phone-2]입니다"),
        ("+44 20 7946 0958.", "[phone-1]."),
        ("4111 1111 1111 1111 or 4111111111111111", "[card-1] or [card-1]"),
        ("010-1111-2222/010-3333-4444 HP010-5555-6666", "[phone-1]/[phone-2] HP[phone-3]"),
        (r'log: "hi\na@example.com\n02-123-4567"', r'log: "hi\n[email-1]\n[phone-1]"'),
        ("müller@example.de", "[email-1]"),
        ("3782 822463 10005", "[card-1]"),
        ("번호 900101-1234567, 210305-3123456임", "번호 [kr_rrn-1], [kr_rrn-2]임"),
        ("주민번호:2103053123456", "주민번호:[kr_rrn-1]"),
        ('{"phone":4155550132,"a@example.com":1}', '{"phone":"[phone-1]","[email-1]":1}'),
        ('{"note":"a\\u0040example.com\\n010-1234-5678"}', '{"note":"[email-1]\\n[phone-1]"}'),
    ],
)
def test_personal_values_are_found(text, expected):
    assert redacted(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-05 09:30:00+09:00, 20260105093000, 1712011234567, 1712011234",
        "ORD-010-1234-5678, PAY-4111111111111111, /orders/4111111111111111",
        "550e8400-e29b-41d4-a716-446655440000, 192.168.100.1234, 37.5665123456789",
        "git@example.com:a/b.git",
        "logo@2x.png, react@18.2.0, +1500000 won, 1234 5678 9012 3456",
        '{"order_id": "4111111111111111", "id": 4111111111111111, "createdAt": "9001011234568"}',
    ],
)
def test_ids_and_times_are_left_alone(text):
    assert redacted(text) == text


def test_only_the_kinds_that_are_named_go():
    text = "a@example.com 010-1234-5678 b@example.com"
    assert redacted(text, ["phone"]) == "a@example.com [phone-1] b@example.com"
    assert count_personal(text) == {"email": 2, "phone": 1}


PIECES = st.sampled_from(["kim@example.com", "010-9876-5432", '"', "\\", "\n", "한", " ", "é"])
VALUES = st.recursive(
    st.lists(PIECES).map(" ".join) | st.integers() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.lists(PIECES).map(" ".join), inner),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_json_stays_valid_and_a_second_pass_changes_nothing(value, escaped):
    once = redacted(json.dumps([value], ensure_ascii=escaped))
    assert isinstance(json.loads(once), list)
    assert "kim@" not in once
    assert "9876-" not in once
    assert redacted(once) == once


@pytest.mark.parametrize(
    ("keys", "replies"),
    [
        ({}, [{"issues": [{"by": "Marker"}, {"by": {"name": "Marker"}}, {"by": None}]}]),
        ({}, [Reply({"issues": {"by": "Marker"}, "to": "marker@example.com"}, status=500)]),
        ({}, [Reply('{"issues": [{"by": "Marker"}, {"b')]),
        ({}, [Reply([], headers={"X-User": "marker@example.com"})]),
        ({"read_as": "csv", "redact": ["[].by"]}, [Reply("id,by\n1,Marker\n", type="text/csv")]),
        ({"read_as": "xml"}, [Reply("<issues><by>Marker</by></issues>", type="text/xml")]),
        ({"fail_if": "data.issues[0].by"}, [{"issues": [{"by": "Marker"}]}]),
        ({"pages": {"items": "data.issues", "next": "null"}}, [{"issues": [{"by": "Marker"}]}]),
        (
            {"follow": {"items": "data", "url": "/{id}"}, "redact": ["[].detail.by"]},
            [[{"id": 1}], {"by": "Marker"}],
        ),
    ],
)
def test_nothing_keeps_a_redacted_value(home, api, call, keys, replies):
    api.answer(*replies)
    result = call(**{"redact": ["email", "issues[].by"], "cache_seconds": 60} | keys)
    stored = b"".join(path.read_bytes() for path in home.glob("livectx.db*"))
    assert "marker" not in result.for_model.lower()
    assert b"marker" not in stored.lower()


def test_equal_values_have_one_stand_in_across_pages(api, call):
    api.answer(
        {"rows": [{"by": "Ana"}, {"by": "Min"}], "next": "/2"}, {"rows": [{"by": "Ana", "n": 1}]}
    )
    result = call(redact=["rows[].by"], pages={"items": "data.rows", "next": "data.next"})
    stand_ins = [row["by"] for row in json.loads(result.text)]
    assert stand_ins == ["[redacted-1]", "[redacted-2]", "[redacted-1]"]


def test_a_response_from_before_redact_is_redacted_when_it_is_used_again(ws, api):
    api.answer(["kim@example.com"])
    earlier = ws.call(ws.add(name="a", url=api.url, cache_seconds=60))
    context = ws.update("a", redact=["email"])
    assert ws.reprocess(context, earlier).text == '["[email-1]"]'
    assert ws.query(ws.calls.get(earlier.id), "return data[0]").text == "[email-1]"
    assert ws.call("a").text == '["[email-1]"]'


@pytest.mark.parametrize(
    "keys",
    [
        {"pages": {"items": "data.rows", "next": "data.link"}},
        {
            "url": "BASE/s?who={who?}",
            "pages": {"items": "data.rows", "next": "data.who", "variable": "who"},
        },
        {"follow": {"items": "data", "url": "/s?who={who}"}},
        {"follow": {"items": "data", "url": "{link}"}},
    ],
)
def test_the_api_gets_its_own_value_back_and_not_the_stand_in(call, api, keys):
    first = {"rows": [1], "who": "min@example.com", "link": "/s?who=min%40example.com"}
    api.answer(first, {"rows": []})
    result = call(redact=["email"], **keys)
    assert api.seen[1].query == [("who", "min@example.com")]
    assert "example.com" not in result.for_model


@pytest.mark.parametrize(
    ("reply", "read_as"),
    [
        (Reply("name,phone\nAna Maria Kim of the first floor,4155550132\n"), "csv"),
        (Reply('{"phone":4155550132}\n{"phone":null}', 200, "application/x-ndjson"), "auto"),
    ],
)
def test_a_value_that_only_its_field_marks_is_not_stored(call, api, reply, read_as):
    api.answer(reply)
    result = call(redact=["phone"], read_as=read_as)
    assert json.loads(result.text)[0]["phone"] == "[phone-1]"
    assert "4155550132" not in result.response.text


def test_json_in_which_a_path_cannot_be_found_fails_unquoted(call, api):
    api.answer('{"name":"Kim"}\n{"name":"Lee"}')
    assert "cannot be found" in call(redact=["name"]).error


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ("issues[].reportr", True),
        ("reporter", True),
        ("emails", True),
        ("issues[].reporter", False),
        ("users[].address", False),
    ],
)
def test_a_path_that_misses_its_field_is_told(call, api, entry, told):
    api.answer({"issues": [{"reporter": "Kim"}, {}]})
    assert ("`redact` found no" in call(redact=[entry]).notice) == told
