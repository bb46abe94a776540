"""Templates, and values on their way to the server."""

import json
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx.call.escaping import TemplateValues
from livectx.call.request import render
from livectx.definition import from_table, inputs
from livectx.definition.template import escape, parse
from livectx.definition.tool import tool
from livectx.errors import ArgumentError, DefinitionError

TRICKY = [
    "{v}",
    "${KEY}",
    "%41",
    "..",
    ".",
    "]]>",
    "\r\n",
    " a ",
    "\\",
    '"',
    "\x00",
    "\x000\x01",
    "+",
    "\ud800",
    "\u2028",
]
TEXT = st.lists(st.text(max_size=6) | st.sampled_from(TRICKY), max_size=3).map("".join)
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
PLACES = {
    "path": ({"url": "BASE/a/{v}/b"}, lambda r: unquote(r.target[3:-2])),
    "part of a path": ({"url": "BASE/a/100%{v}.json"}, lambda r: unquote(r.target)[7:-5]),
    "query": ({"url": "BASE/s?a=1&q={v}&z=2"}, lambda r: dict(r.query)["q"]),
    "query key": ({"url": "BASE/s?k{v}=1"}, lambda r: r.query[0][0][1:]),
    "header": ({"headers": {"X-V": "{v}"}}, lambda r: r.headers["X-V"].encode("latin-1").decode()),
    "form": ({"method": "POST", "headers": FORM, "body": "q={v}&z=2"}, lambda r: dict(r.form)["q"]),
    "JSON string": ({"method": "POST", "body": '{"q": "\\"{v}>"}'}, lambda r: r.json["q"][1:-1]),
    "JSON value": ({"method": "POST", "body": '{"q":{v}}'}, lambda r: r.json["q"]),
    "JSON key": ({"method": "POST", "body": '{"{v}": 1}'}, lambda r: next(iter(r.json))),
    "XML text": (
        {"method": "POST", "body": "<a>{v}</a>"},
        lambda r: ElementTree.fromstring(r.body).text or "",
    ),
    "XML attribute": (
        {"method": "POST", "body": "<a b='{v}'/>"},
        lambda r: ElementTree.fromstring(r.body).get("b"),
    ),
    "CDATA": (
        {"method": "POST", "body": "<a><![CDATA[{v}]]></a>"},
        lambda r: ElementTree.fromstring(r.body).text or "",
    ),
    "text": ({"method": "POST", "body": "say {v}"}, lambda r: r.body.decode()[4:]),
}


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=60)
@given(value=TEXT)
def test_any_value_arrives_unchanged_or_is_refused_by_name(place, call, api, value):
    keys, arrived = PLACES[place]
    api.seen.clear()
    result = call({"v": value}, **keys)
    if result.ok:
        assert arrived(api.seen[0]) == value
    else:
        assert result.error.startswith("v ")
        assert not api.seen
        assert not (value.isalnum() and value.isprintable())


@given(st.text(alphabet="{}$\\ab?:'\" A\n"))
def test_escaped_text_is_all_literal(text):
    template = parse(escape(text))
    assert template.skeleton == text
    assert template.holes == ()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("{{city}}", ("city", True, "")),
        ("{{city?:'a hint'}}", ("city", False, "a hint")),
        ("{city: ‘a hint’}", ("city", True, "a hint")),
        ("{city:“a hint”}", ("city", True, "a hint")),
        (
            "{city:'the user's city, e.g. a/b?c=d&e#f'}",
            ("city", True, "the user's city, e.g. a/b?c=d&e#f"),
        ),
        ("${{price}}", ("price", True, "")),
        ("{शहर}", ("शहर", True, "")),
    ],
)
def test_forms_of_a_variable(written, expected):
    (found,) = inputs(from_table({"name": "a", "url": f"https://a.example/?q={written}"}))
    name, required, hint = expected
    assert found.name == name
    assert found.required == required
    assert found.hint == hint


@pytest.mark.parametrize(
    "text", ["{ me }", '{a:"x", b:"y"}', "{a:'x', b:'y'}", "{1}", "{}", '{"a":{}}', "${1}", "{a-b}"]
)
def test_other_braces_are_literal(text):
    assert parse(text).skeleton == text


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ('{"a": "{x?}", "b": 1}', {"b": 1}),
        ('{"a": 1, "b": {x?}, "c": 2}', {"a": 1, "c": 2}),
        ('{"a": {x?}, "b": "{y?}"}', {}),
        ('{"a": [{x?}, "{y?}", 1, {x?}], "b": {"c": {y?}}}', {"a": [1], "b": {}}),
        ('{"a": "to {x?}", "b": ","}', {"a": "to ", "b": ","}),
        ('{\n  "a": 1,\n  "b": "{x?:\\"a hint\\"}"\n}', {"a": 1}),
    ],
)
def test_an_unset_variable_removes_its_json_member(call, api, body, sent):
    assert call({"x": None}, method="POST", body=body).ok
    assert api.seen[0].json == sent


@pytest.mark.parametrize(
    ("url", "target"),
    [
        ("/a/{x?}/b", "/a/b"),
        ("/a/{x?}", "/a"),
        ("/a?q={x?}", "/a"),
        ("/a?q=to{x?}&flag", "/a?q=to&flag"),
        ("/a b?q=서 울&p=50%&k=a%2Bb#part", "/a%20b?q=%EC%84%9C%20%EC%9A%B8&p=50%25&k=a%2Bb"),
    ],
)
def test_urls(call, api, url, target):
    assert call(url=f"BASE{url}").ok
    assert api.seen[0].target == target


@pytest.mark.parametrize(
    ("kind", "value", "sent"),
    [
        ("integer", " 007 ", "7"),
        ("integer", 3.0, "3"),
        ("integer", "9007199254740993", "9007199254740993"),
        ("number", "0.12345678901234567890123", "0.12345678901234567890123"),
        ("number", -1.5, "-1.5"),
        ("boolean", "False", "false"),
        ("string", 4, '"4"'),
        ("array", "oak, elm", '["oak","elm"]'),
        ("array", "[1, 2]", "[1,2]"),
        ("object", '{"a": null}', '{"a":null}'),
    ],
)
def test_values_convert(call, api, kind, value, sent):
    assert call({"v": value}, method="POST", body="[{v}]", variables={"v": {"type": kind}}).ok
    assert api.seen[0].body.decode() == f"[{sent}]"


@pytest.mark.parametrize(
    ("spec", "value"),
    [
        ({"type": "integer"}, True),
        ({"type": "integer"}, 1.5),
        ({"type": "integer"}, "1_000"),
        ({"type": "number"}, "nan"),
        ({"type": "number"}, float("inf")),
        ({"type": "number"}, "1,5"),
        ({"type": "boolean"}, "maybe"),
        ({"type": "string"}, {"a": 1}),
        ({"type": "string"}, object()),
        ({"type": "object"}, [1]),
        ({"type": "array", "items": "integer"}, [1, "x"]),
        ({"enum": ["a", "b"]}, "c"),
    ],
)
def test_ill_typed_values_are_refused_by_name(call, api, spec, value):
    result = call({"amount": value}, url="BASE/s?q={amount}", variables={"amount": spec})
    assert "amount must be" in result.error
    assert not api.seen


@pytest.mark.parametrize(
    "url",
    [
        "https://{host}/a",
        "https://{x}.com/",
        "https://{x}.co.kr/",
        "https://example.{tld}/",
        "https://api.example.com{path}",
        "https://api.example.com:{port}/",
        "{scheme}://api.example.com/",
        "http://{x}.0.0.1/",
        "https://{a}.{b}.org/",
    ],
)
def test_a_variable_cannot_choose_the_server(url):
    with pytest.raises(DefinitionError, match="enum"):
        from_table({"name": "a", "url": url})


@pytest.mark.parametrize("value", ["a.b", "a/", "a@b", "a:1", "", "-a", "a#"])
def test_a_host_variable_fills_one_label(call, value):
    result = call({"lang": value}, url="http://{lang}.sample.invalid/")
    assert result.error.startswith("lang is part of the host")
    assert result.requests == 0


def test_an_enum_may_choose_the_server(call, api):
    assert call({"base": api.url}, url="{base}/s", variables={"base": {"enum": [api.url]}}).ok


def test_a_default_applies_before_optional_removal(call, api):
    assert call(
        url="BASE/s?d={d?}&f={f?}", variables={"d": {"default": 3}, "f": {"default": False}}
    ).ok
    assert api.seen[0].target == "/s?d=3&f=false"


def test_the_schema_offers_neither_secrets_nor_hidden_variables():
    context = from_table(
        {
            "name": "Find it",
            "url": "https://a.example/{도시:'city'}?k=${KEY}&n={n}&d={day}&c={cursor?}",
            "variables": {
                "n": {"type": "integer", "default": 3, "enum": [3, 5]},
                "day": {"compute": "1"},
            },
            "pages": {"items": "data", "next": "null", "variable": "cursor"},
        }
    )
    made = tool(context)
    assert made.name == "find_it"
    assert made.schema == {
        "type": "object",
        "properties": {
            "value1": {"type": "string", "description": "도시. city"},
            "n": {"type": "integer", "enum": [3, 5], "description": "Default: 3"},
        },
        "required": ["value1"],
    }
    assert made.arguments({"value1": "서울"}) == {"도시": "서울"}
    assert "KEY" not in json.dumps(made.as_openai())


def test_a_host_cannot_be_steered_to_another_owner():
    # Only the request is built: the rule is checked before any name is looked up.
    context = from_table({"name": "a", "url": "https://{a}.{b}.amazonaws.com/"})
    assert render(context, TemplateValues({"a": "x", "b": "y"}, {}, {})).url
    with pytest.raises(ArgumentError, match="enum"):
        render(context, TemplateValues({"a": "x", "b": "s3"}, {}, {}))


@pytest.mark.parametrize(
    ("spec", "target"),
    [
        ({"type": "integer"}, "/s"),
        ({"type": "boolean", "default": True}, "/s?v=true"),
        ({"type": "array"}, "/s"),
        ({"enum": ["a"]}, "/s"),
        ({"pattern": "[a-z]+"}, "/s"),
        ({"enum": ["a", ""]}, "/s?v="),
        ({}, "/s?v="),
    ],
)
def test_a_blank_is_unset_where_it_is_no_valid_value(call, api, spec, target):
    assert call({"v": ""}, url="BASE/s?v={v?}", variables={"v": spec}).ok
    assert api.seen[0].target == target


def test_a_blank_does_not_fill_a_required_variable(call):
    result = call({"v": ""}, url="BASE/s?v={v}", variables={"v": {"type": "integer"}})
    assert "v must be a whole number" in result.error


def test_an_array_may_fill_several_segments_but_not_leave_the_path(call, api):
    keys = {"url": "BASE/files/{v}", "variables": {"v": {"type": "array", "separator": "/"}}}
    assert call({"v": ["a b", "c/d"]}, **keys).ok
    for parts in (["a", ".."], ["", "a"], []):
        assert call({"v": parts}, **keys).error.startswith("v is part of the URL's path")
    assert [request.target for request in api.seen] == ["/files/a%20b/c%2Fd"]


@pytest.mark.parametrize(
    ("spec", "value", "sent"),
    [
        ({"type": "number"}, 2.5e-7, "0.00000025"),
        ({"type": "number"}, "1.00000000000000000001e-7", "0.000000100000000000000000001"),
        ({}, 2.5e-7, "0.00000025"),
        ({}, 1e21, "1000000000000000000000"),
        ({"type": "array"}, [2.5e-7], "0.00000025"),
        ({"type": "any"}, 2.5e-7, "0.00000025"),
    ],
)
def test_a_number_in_a_url_has_no_exponent(call, api, spec, value, sent):
    assert call({"v": value}, url="BASE/s?v={v}", variables={"v": spec}).ok
    assert api.seen[0].query == [("v", sent)]


def test_null_is_sent_only_for_a_nullable_json_value(call, api):
    result = call(
        {"a": None, "b": None},
        url="BASE/s?a={a}",
        method="POST",
        body='{"a": {a}, "b": {b?}, "c": {c?}}',
        variables={"a": {"nullable": True}, "c": {"nullable": True}},
    )
    assert result.ok
    assert api.seen[0].target == "/s"
    assert api.seen[0].json == {"a": None}


def test_a_value_is_checked_against_its_schema(call, api):
    schema = {"type": "object", "properties": {"day": {"pattern": "^(a|aa)+$"}}}
    keys = {"method": "POST", "body": "[{v}]", "variables": {"v": {"schema": schema}}}
    assert call({"v": '{"day": "aa"}'}, **keys).ok
    assert "At day" in call({"v": {"day": "a" * 80 + "b"}}, **keys).error
    assert [request.json for request in api.seen] == [[{"day": "aa"}]]


@pytest.mark.parametrize(
    "keys",
    [
        {"body": '{"query": "{repo(id:1){owner{name}}}"}'},
        {"body": r'{"query": "query Q{trees(where:{name:\"oak\"}){id age}}"}'},
        {"body": "query{name}", "headers": {"Content-Type": "application/graphql"}},
        {"url": "BASE/graphql?query={viewer{name}}"},
    ],
)
def test_minified_graphql_is_explained(call, keys):
    assert "{ name} or \\{name}" in call(**keys).error


@pytest.mark.parametrize(
    "body",
    [
        r'{"query": "{ tree(kind: \"a {name}\") { id } }"}',
        '{"query": "{ trees(first: {name}) { id } }"}',
        '{"query": "trees of {name}"}',
    ],
)
def test_an_ordinary_variable_gets_no_graphql_advice(call, body):
    assert call(body=body).error == "Missing a value for name."


def test_a_path_given_as_text_is_split_at_its_slashes_only(call, api):
    variables = {"parts": {"type": "array", "separator": "/"}}
    call({"parts": "notes/Kim, Min.md"}, url="BASE/files/{parts}", variables=variables)
    assert api.seen[0].path == "/files/notes/Kim%2C%20Min.md"


def test_a_value_cannot_add_a_cookie(api, call):
    keys = {"headers": {"Cookie": "lang={lang}"}}
    assert "cannot hold a ';'" in call({"lang": "ko; role=admin"}, **keys).error
    assert not api.seen
