"""OpenAPI documents, checked by the requests that their contexts send."""

import json

import pytest

from livectx.definition import inputs, secret_names
from livectx.definition.tool import tool
from tests.exchange.openapi import INTEGERS, body, document, query
from tests.servers import Reply


def test_swagger_schemes_host_and_base_path_make_one_url(only):
    root = {
        "swagger": "2.0",
        "schemes": ["http", "https"],
        "host": "api.example.com:8443",
        "basePath": "/v2/",
    }
    assert (
        only(root | {"paths": {"/pets": {"get": {}}}}).context.url
        == "https://api.example.com:8443/v2/pets"
    )
    bare = {"swagger": 2.0, "basePath": "/v2", "paths": {"/pets": {"get": {}}}}
    assert (
        only(bare, address="http://me:pw@docs.example/a/b.json?k=1").context.url
        == "http://docs.example/v2/pets"
    )


def test_a_relative_server_is_resolved_against_the_address_or_else_asked_for(ws, serve, only):
    root = document({}, server="../v3")
    docs = serve(Reply(status=302, headers={"Location": "/docs/new/api.json"}), root)
    assert ws.exchange.open(f"{docs.url}/old.json").contexts[0].url == f"{docs.url}/docs/v3/things"
    root = document({}, server="/api/v3")
    assert ws.exchange.read(json.dumps(root)).needs_base_url
    assert (
        only(root, base_url="https://a.example/").context.url == "https://a.example/api/v3/things"
    )
    assert (
        only(root, base_url="https://a.example/other").context.url
        == "https://a.example/other/things"
    )


def test_the_nearest_server_counts_with_the_defaults_of_its_variables(only):
    server = {
        "url": "https://{region}.example.com/{v}",
        "variables": {"region": {"default": "eu"}, "v": {"default": 2}},
    }
    assert only(document({"servers": [server]})).context.url == "https://eu.example.com/2/things"
    assert "base URL" in only(document({}, server="https://{tenant}.example.com")).reason


def test_parameters_of_the_path_are_in_each_operation(ws):
    shared = [
        {"name": "id", "in": "path", "schema": {"type": "integer"}},
        {"$ref": "#/components/parameters/a~1b"},
    ]
    path = {
        "parameters": shared,
        "get": {},
        "post": {"parameters": [query("lang", {}, required=True)]},
    }
    root = document(
        {}, paths={"/things/{id}": path}, components={"parameters": {"a/b": query("lang", {})}}
    )
    get, post = ws.exchange.read(json.dumps(root)).contexts
    assert get.name == "Get things by id"
    assert get.mode == "pull"
    assert not get.confirm
    assert post.confirm
    assert [(i.name, i.spec.type, i.required) for i in inputs(get)] == [
        ("id", "integer", True),
        ("lang", "string", False),
    ]
    assert post.url.endswith("/things/{id}?lang={lang}")


@pytest.mark.parametrize(
    ("rules", "wire"),
    [
        ({}, "ids=4&ids=9"),
        ({"explode": False}, "ids=4,9"),
        ({"style": "pipeDelimited"}, "ids=4%7C9"),
        ({"style": "spaceDelimited"}, "ids=4%209"),
    ],
)
def test_array_styles(send, rules, wire):
    assert (
        send(document({"parameters": [query("ids", INTEGERS, **rules)]}), {"ids": [4, 9]}).target
        == f"/things?{wire}"
    )


@pytest.mark.parametrize(
    ("rules", "wire"), [({}, "ids=4,9"), ({"collectionFormat": "multi"}, "ids=4&ids=9")]
)
def test_swagger_arrays_in_queries_and_forms(send, rules, wire):
    parameters = [
        {"name": "ids", "in": place} | INTEGERS | rules for place in ("query", "formData")
    ]
    root = {"swagger": "2.0", "paths": {"/t": {"post": {"parameters": parameters}}}}
    seen = send(root, {"ids": [4, 9], "ids_2": [4, 9]})
    assert seen.target == f"/t?{wire}"
    assert seen.body.decode() == wire


@pytest.mark.parametrize(
    "schema",
    [
        {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        {"type": ["integer", "null"]},
        {"type": ["null", "integer"], "default": None, "enum": [1, 2, None]},
        {"type": "integer", "nullable": True, "default": "many", "example": {}},
        {"allOf": [{"$ref": "#/components/schemas/N"}, {"description": "x"}]},
        {"oneOf": [{"type": "null"}, {"const": 1}, {"const": 2}]},
    ],
)
def test_an_integer_however_it_is_written(only, schema):
    root = document(
        {"parameters": [query("n", schema)]}, components={"schemas": {"N": {"type": "integer"}}}
    )
    assert tool(only(root).context).schema["properties"]["n"]["type"] == "integer"


def test_a_schema_that_refers_to_itself(send, only):
    tree, loop = ({"$ref": f"#/components/schemas/{name}"} for name in ("Tree", "Loop"))
    fields = {
        "id": {"readOnly": True},
        "name": {"type": "string"},
        "kids": {"type": "array", "items": tree},
        "x": loop,
    }
    schemas = {
        "Tree": {"allOf": [tree], "properties": fields, "required": ["id", "name"]},
        "Loop": loop,
    }
    root = document(body(tree), "post", components={"schemas": schemas})
    assert [(item.name, item.required) for item in inputs(only(root).context)] == [
        ("name", True),
        ("kids", False),
        ("x", False),
    ]
    kid = tool(only(root).context).schema["properties"]["kids"]["items"]
    assert list(kid["properties"]) == ["name", "kids", "x"]
    assert kid["required"] == ["name"]
    assert send(root, {"name": 'a "b"'}).json == {"name": 'a "b"'}
    assert send(root, {"name": "a", "kids": [{"name": "b"}]}).json == {
        "name": "a",
        "kids": [{"name": "b"}],
    }


def test_a_web_of_references_is_folded_once(only):
    schemas = {
        f"S{n}": {"allOf": [{"$ref": f"#/components/schemas/S{n + 1}"}] * 9} for n in range(30)
    }
    root = document(
        body(schemas["S0"]), "post", components={"schemas": schemas | {"S30": INTEGERS}}
    )
    assert only(root).context.variables["body"].items == "integer"


def test_odd_names_make_valid_variables_and_stay_on_the_wire(send):
    names = ["page[size]", "page.size", "$filter", "2fa", "도시"]
    parameters = [query(name, {}) for name in names] + [
        {"name": n, "in": "header"} for n in ("X-Request-Id", "mode")
    ]
    parameters += [{"name": "sid", "in": "cookie", "required": True}]
    arguments = {
        "page_size": 1,
        "page_size_2": 2,
        "filter": 3,
        "value_2fa": 4,
        "도시": 5,
        "X_Request_Id": 6,
        "mode": 7,
        "sid": 8,
        "item_id": 9,
    }
    seen = send(document({"parameters": parameters}, path="/a/{item-id}:go"), arguments)
    assert seen.path == "/a/9:go"
    assert seen.query == list(zip(names, "12345", strict=True))
    assert [seen.headers[name] for name in ("X-Request-Id", "mode", "Cookie")] == [
        "6",
        "7",
        "sid=8",
    ]


def test_objects_in_a_query_and_styles_in_a_path(send):
    shape = {"type": "object", "properties": {"min": {"type": "integer"}}}
    parameters = [
        query("f", shape, style="deepObject"),
        query("g", shape),
        query("free", {"type": "object"}),
    ]
    parameters += [{"name": "j", "in": "query", "content": {"application/json": {"schema": shape}}}]
    parameters += [{"name": "p", "in": "path", "style": "matrix", "schema": INTEGERS}]
    seen = send(
        document({"parameters": parameters}, path="/a{p}"),
        {"f_min": 1, "min": 2, "j": {"min": 3}, "p": [4, 5]},
    )
    assert seen.path == "/a;p=4,5"
    assert seen.query == [("f[min]", "1"), ("min", "2"), ("j", '{"min":3}')]


def test_notes_descriptions_and_a_default_that_is_left_to_the_api(send, only):
    limit = query(
        "limit",
        {"type": "integer", "default": 20, "minimum": 1, "maximum": 99},
        description="How many.",
    )
    words = {
        "summary": "List things",
        "description": "<p>See [the guide](https://x.example) &amp; more.</p>",
    }
    root = document({"parameters": [limit], "deprecated": True} | words)
    made = tool(only(root).context)
    assert made.name == "list_things"
    assert made.description == "Deprecated. List things. See the guide & more."
    assert (
        made.schema["properties"]["limit"]["description"] == "How many. From 1 to 99. Default: 20"
    )
    assert send(root).query == []


@pytest.mark.parametrize(
    ("scheme", "header", "value"),
    [
        ({"type": "apiKey", "in": "header", "name": "X-API-Key"}, "X-API-Key", "shop_api_key"),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, "Cookie", "sid=shop_sid"),
        ({"type": "apiKey", "in": "query", "name": "appid"}, None, "shop_appid"),
        ({"type": "http", "scheme": "Bearer"}, "Authorization", "Bearer shop_token"),
        (
            {"type": "http", "scheme": "basic"},
            "Authorization",
            "Basic c2hvcF91c2VyOnNob3BfcGFzc3dvcmQ=",
        ),
        ({"type": "oauth2", "flows": {"implicit": {}}}, "Authorization", "Bearer shop_token"),
    ],
)
def test_security_schemes_become_secrets(send, only, scheme, header, value):
    top = {"security": [{"s": []}], "components": {"securitySchemes": {"s": scheme}}}
    seen = send(document({"parameters": [query("appid", {})]}, **top))
    assert (seen.headers[header] if header else dict(seen.query)["appid"]) == value
    assert secret_names(only(document({"security": []}, **top)).context) == []


def test_client_credentials_are_chosen_over_a_browser(send, api):
    api.answer({"access_token": "earned-token"}, {})
    schemes = {
        "a": {"type": "openIdConnect"},
        "b": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/t"}}},
    }
    seen = send(
        document(
            {"security": [{"a": []}, {"b": ["read"]}]}, components={"securitySchemes": schemes}
        )
    )
    assert api.seen[0].path == "/t"
    assert dict(api.seen[0].form)["scope"] == "read"
    assert seen.headers["Authorization"] == "Bearer earned-token"


def test_a_key_among_the_parameters_is_not_offered_to_the_model(only):
    parameters = [
        query("api_key", {}),
        {"name": "Authorization", "in": "header"},
        query("page_token", {}),
        query("appid", {}),
    ]
    context = only(document({"parameters": parameters})).context
    assert [item.name for item in inputs(context)] == ["page_token"]
    assert secret_names(context) == ["SHOP_API_KEY", "SHOP_APPID", "SHOP_AUTHORIZATION"]


@pytest.mark.parametrize(
    ("description", "secrets"),
    [("Issue key", []), ("Your API key", ["SHOP_KEY"]), ("", ["SHOP_KEY"])],
)
def test_a_parameter_named_key_is_data_if_its_description_says_so(only, description, secrets):
    root = document({"parameters": [query("key", {}, description=description)]})
    assert secret_names(only(root).context) == secrets


def test_the_text_of_a_document_cannot_name_a_secret(send, only):
    root = document(body({"properties": {"${KEY}": {}}}), "post", path="/${KEY}")
    assert secret_names(only(root).context) == []
    seen = send(root, {"KEY": "a", "KEY_2": "b"})
    assert seen.path == "/$a"
    assert seen.json == {"${KEY}": "b"}


def test_bodies_that_are_lists_or_text_and_answers_that_are_xml(send, only):
    assert send(document(body(INTEGERS), "post"), {"body": [1, 2]}).json == [1, 2]
    assert (
        send(document(body({"type": "string"}, "text/plain"), "post"), {"body": "a & b"}).body
        == b"a & b"
    )
    context = only(
        document({"responses": {"200": {"content": {"application/atom+xml": {}}}}})
    ).context
    assert context.read_as == "xml"
    assert context.headers == {"Accept": "application/atom+xml"}


@pytest.mark.parametrize(
    ("method", "operation", "reason"),
    [
        *[(method, {}, method.upper()) for method in ("put", "patch", "delete")],
        (
            "post",
            body({"properties": {"f": {"format": "binary"}}}, "multipart/form-data"),
            "uploads a file",
        ),
        ("post", body({}, "application/octet-stream"), "uploads a file"),
        ("post", body({"type": "object"}, "application/xml"), "application/xml"),
        ("get", {"responses": {"200": {"content": {"image/png": {}}}}}, "image/png"),
        ("get", {"parameters": [{"$ref": "#/nowhere"}]}, "#/nowhere"),
        ("get", {"parameters": [{"name": "q", "in": "querystring"}]}, "querystring"),
        ("get", {"security": [{"unknown": []}]}, "unknown"),
    ],
)
def test_what_is_skipped_has_its_reason(only, method, operation, reason):
    item = only(document(operation, method))
    assert item.context is None
    assert reason in item.reason


def test_a_reference_to_another_host_or_a_file_is_named_and_not_followed(only, api, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(query("q", {})))
    for target in (
        f"{api.url}/p.json#/a",
        str(tmp_path / "p.json"),
        (tmp_path / "p.json").as_uri(),
    ):
        assert target in only(document({"parameters": [{"$ref": target}]})).reason
        assert (
            target in only(document(body({"properties": {"a": {"$ref": target}}}), "post")).reason
        )
        assert target in only(document({}, paths={"/a": {"$ref": target}})).reason
    assert api.seen == []
