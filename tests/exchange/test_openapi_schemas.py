"""What a parameter's schema allows is offered to the model, and sent unchanged."""

import json

import jsonschema
import pytest

from livectx.definition import dumps, inputs, loads, secret_names
from livectx.definition.tool import tool
from tests.exchange.openapi import INTEGERS, body, document, query


def test_a_map_that_may_also_be_an_empty_string_is_no_string(ws):
    schema = {
        "anyOf": [{"type": "object", "additionalProperties": {}}, {"type": "string", "enum": [""]}]
    }
    (item,) = ws.exchange.read(
        json.dumps(document({"parameters": [query("metadata", schema, style="deepObject")]}))
    ).items
    assert "metadata" not in item.context.url
    assert "metadata was left out" in item.notices[0]


def field(schema, kind="application/json", **media):
    """A document whose one operation takes a body with the field `v`."""
    content = {kind: {"schema": {"properties": {"v": schema}}} | media}
    return document({"requestBody": {"required": True, "content": content}}, "post")


def offered(item):
    assert loads(dumps(item.context)) == item.context
    return tool(item.context).schema["properties"]["v"]


STRINGS = {"type": "array", "items": {"type": "string"}}
NUMBERS = {"type": "array", "items": {"type": "number"}}
LEVEL = {"oneOf": [{"type": "boolean"}, {"type": "string", "enum": ["low", "high"]}]}
RANGE = {"type": "object", "properties": {"low": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"anyOf": [{"type": "string"}, STRINGS]}, ["oak, elm", "7", ["oak", "elm"]]),
        ({"anyOf": [{"anyOf": [NUMBERS, RANGE]}, {"type": "string"}]}, [[0.5, 1], {"low": 1}, "a"]),
        ({"type": ["integer", "string"]}, [7, "7"]),
        ({"enum": [1, "all", False]}, [1, "all", False]),
        (LEVEL, [False, "low"]),
        ({}, [7, "7", False, [1, None], {"a": 1}]),
        ({"type": "array"}, [[1, "a", None]]),
        ({"type": "array", "prefixItems": [{"type": "number"}, {"type": "string"}]}, [[3.5, "N"]]),
        ({"type": "array", "items": {"type": ["integer", "string", "null"]}}, [[1, "1", None]]),
        ({"type": "array", "items": NUMBERS}, [[[1, 2.5]]]),
        ({"type": "integer", "nullable": True}, [None, 1]),
        ({"type": ["string", "null"], "enum": ["a", None]}, [None, "a"]),
        ({"anyOf": [RANGE, {"type": "null"}]}, [None, {"low": 1}]),
        ({"allOf": [RANGE], "nullable": True}, [None]),
        ({"properties": {"a": {"enum": ["x"], "nullable": True}}}, [{"a": None}]),
        ({"enum": ["", "a"]}, ["", "a"]),
        ({"anyOf": [{"enum": ["a"]}, {"enum": [""]}]}, ["", "a"]),
        ({"anyOf": [{"type": "integer"}, {"enum": [""]}]}, ["", 1]),
    ],
)
def test_what_a_schema_allows_is_offered_and_sent_unchanged(send, only, schema, values):
    for value in values:
        jsonschema.validate(value, offered(only(field(schema))))
        assert json.dumps(send(field(schema), {"v": value}).json) == json.dumps({"v": value})


@pytest.mark.parametrize(
    ("schema", "typed", "sent"),
    [(LEVEL, "false", False), ({"anyOf": [{"type": "string"}, STRINGS]}, '["a"]', ["a"])],
)
def test_text_from_a_form_or_a_command_line_is_read_by_the_schema(send, schema, typed, sent):
    assert send(field(schema), {"v": typed}).json == {"v": sent}


def test_null_leaves_out_a_field_that_cannot_be_null(send):
    assert send(field({"type": "integer"}), {"v": None}).json == {}
    assert send(field({"type": "integer", "nullable": True})).json == {}


def test_a_nested_schema_is_offered_whole(only):
    month = {"type": "string", "enum": [f"m{number}" for number in range(12)]}
    span = {"type": "integer", "description": "In days"}
    schema = {"type": "object", "properties": {"month": month, "span": span}, "required": ["month"]}
    assert offered(only(field(schema))) == schema


def test_a_vast_schema_is_cut_to_its_first_levels(only):
    def level(number):
        below = {"$ref": f"#/components/schemas/L{number + 1}"}
        return {"properties": {f"field{n}": below for n in range(12)}}

    schemas = {f"L{number}": level(number) for number in range(20)} | {"L20": {}}
    schema = offered(only(field(level(0)) | {"components": {"schemas": schemas}}))
    assert len(schema["properties"]) == 12
    assert len(json.dumps(schema, separators=(",", ":"))) <= 4000


def test_a_parameter_that_is_one_value_or_several(send):
    root = document({"parameters": [query("v", {"anyOf": [{"type": "string"}, STRINGS]})]})
    assert send(root, {"v": ["a", "b"]}).target == "/things?v=a&v=b"
    assert send(root, {"v": "a, b"}).query == [("v", "a, b")]


def test_a_list_as_json_in_a_parameter(send):
    parameter = {"name": "v", "in": "query", "content": {"application/json": {"schema": INTEGERS}}}
    assert send(document({"parameters": [parameter]}), {"v": [1, 2]}).query == [("v", "[1,2]")]


@pytest.mark.parametrize(
    ("schema", "rules", "arguments", "sent"),
    [
        (RANGE, {}, {"v": {"low": 1}}, [("v", '{"low":1}')]),
        ({"items": RANGE}, {}, {"v": [{"low": 1}, {}]}, [("v", '{"low":1}'), ("v", "{}")]),
        (STRINGS, {}, {"v": ["a", "b"]}, [("v", "a"), ("v", "b")]),
        (RANGE, {"explode": True}, {"low": 1}, [("low", "1")]),
        (RANGE, {"style": "deepObject"}, {"v_low": 1}, [("v[low]", "1")]),
    ],
)
def test_an_object_in_a_form_is_json_unless_it_has_a_style(send, schema, rules, arguments, sent):
    root = field(schema, "application/x-www-form-urlencoded", encoding={"v": rules})
    assert send(root, arguments).form == sent


def test_reserved_characters_stay_where_allowed_but_add_no_parameter(send):
    root = document({"parameters": [query("a", {}, allowReserved=True), query("b", {})]})
    seen = send(root, {"a": "x/y:z,%2F &c#+", "b": "x/y"})
    assert seen.target == "/things?a=x/y:z,%2F%20%26c%23%2B&b=x%2Fy"


def test_a_pattern_is_kept_and_does_not_stop_an_export(ws, only):
    parameter = query("v", {"type": "string", "pattern": "^[0-9]{5}$"}, required=True)
    needy = {"properties": {"w": RANGE | {"required": ["low"]}}, "required": ["w"]}
    item = only(document({"parameters": [parameter]} | body(needy), "post"))
    assert offered(item)["pattern"] == "^[0-9]{5}$"
    assert "api.example.com" in ws.exchange.as_curl(item.context)


def test_a_field_called_key_in_a_body_is_data(only):
    schema = {"properties": {"key": {}, "api_key": {}}, "required": ["key", "api_key"]}
    context = only(document(body(schema), "post")).context
    assert [item.name for item in inputs(context)] == ["key"]
    assert secret_names(context) == ["SHOP_API_KEY"]


def test_additional_operations_are_listed_as_skipped(only):
    item = only(document({"COPY": {"operationId": "copy"}}, "additionalOperations"))
    assert item.id == "copy"
    assert "COPY is not supported" in item.reason
