"""OpenAPI documents, checked by the requests that their contexts send."""

import json

import jsonschema
import pytest
import yaml

from livectx.definition import dumps, inputs, loads, secret_names
from livectx.definition.tool import tool
from livectx.errors import CallError, UsageError
from tests.conftest import needs_recordings
from tests.recorded import RECORDED
from tests.servers import Reply

INTEGERS = {"type": "array", "items": {"type": "integer"}}


def document(operation, method="get", path="/things", server="https://api.example.com/v1", **top):
    paths = {path: {method: operation}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Shop API v2"},
        "servers": [{"url": server}],
        "paths": paths,
    } | top


def query(name, schema, **more):
    return {"name": name, "in": "query", "schema": schema} | more


def body(schema, kind="application/json"):
    return {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}


@pytest.fixture
def only(ws):
    def read(root, **options):
        (item,) = ws.exchange.read(json.dumps(root), **options).items
        return item

    return read


@pytest.fixture
def send(ws, api, only):
    """Imports the one operation, gives each secret its own name as its value, and calls it."""

    def run(root, arguments=None):
        item = only(root, base_url=api.url)
        assert item.context, item.reason
        (context,) = ws.exchange.add([item.context], overwrite=True)
        for name in secret_names(context):
            ws.secrets.set(name, name.lower())
        result = ws.call(context, arguments)
        assert result.ok, result.error
        return api.seen[-1]

    return run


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


@pytest.mark.parametrize("junk", [None, 7, "x", [], [None, 3], {"$ref": 1}, {"a": None}, True])
def test_a_part_of_the_wrong_kind_never_stops_the_import(ws, junk):
    schema = {
        "type": "array",
        "items": {"enum": ["a"], "properties": {"p": {}}},
        "prefixItems": [{"type": ["string", "null"], "pattern": "^a", "minimum": 1}],
        "minItems": 1,
        "default": ["a"],
        "examples": [["a"]],
    }
    operation = {
        "parameters": [query("q", schema, style="form", examples={"e": {"value": 1}})],
        "tags": ["t"],
    }
    operation |= body({"oneOf": [{"properties": {"a": schema}, "required": ["a"]}]}) | {
        "security": [{"s": ["r"]}]
    }
    operation |= {
        "responses": {"200": {"content": {"text/csv": {}}}},
        "summary": "s",
        "operationId": "o",
    }
    root = document(
        operation,
        "post",
        components={"securitySchemes": {"s": {"type": "http", "scheme": "basic"}}},
    )
    root["paths"]["/sound"] = {"get": {"servers": [{"url": "https://a.example"}]}}

    def spoiled(value):
        if not isinstance(value, dict | list):
            return
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            if key not in ("/sound", "openapi"):
                kept = value[key]
                value[key] = junk
                if key != "paths":
                    yield json.dumps(root)
                value[key] = kept
                yield from spoiled(kept)

    for text in spoiled(root):
        contexts = ws.exchange.read(text).contexts
        assert contexts[-1].url == "https://a.example/sound"


YAML = """
openapi: 3.0
servers: [{url: "https://a.example"}]
x-shared: &shared {in: query, required: yes}
paths:
  /a:
    get:
      parameters:
        - <<: *shared
          name: on
          schema: {type: string, enum: [NO, 012, 1.10, 12:30, 2024-01-31, =]}
      responses: {200: {description: fine}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_words_that_look_like_other_types_stay_text(ws, encoding):
    (item,) = inputs(ws.exchange.read(YAML.replace("\n", "\r\n").encode(encoding)).contexts[0])
    assert item.name == "on"
    assert item.required
    assert item.spec.enum == ["NO", "012", "1.10", "12:30", "2024-01-31", "="]


def test_a_document_in_a_markdown_fence(ws):
    assert ws.exchange.read(f"```yaml{YAML}```\n") == ws.exchange.read(YAML)


def aliases(link):
    return "openapi: 3.0.0\na0: &a0 {k: v}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {link(f'*a{n}')}\n" for n in range(30)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (aliases(lambda a: f"[{a}, {a}, {a}]"), "aliases expand"),
        (aliases(lambda a: f"{{<<: [{a}, {a}, {a}]}}"), "aliases expand"),
        ("openapi: 3.0.0\na: " + "[" * 50_000, "nest"),
        ('{"openapi": "3.0.0", "a": ' + "[" * 50_000, "nest"),
        ("openapi: 3.0.0\npaths:\n\t/a: 1", "line 3.*no tabs"),
        ("openapi:\u00a03.0.0\npaths: {}", "no-break space"),
        ('{"openapi": "3.0.0",\n"paths": {"a" 1]', "line 2"),
        ("openapi: 4.0.0", "not supported"),
        ("openapi: 3.0.0\npaths: {}", "no operations"),
        ('{"info": {}, "item": []}', "not a curl command"),
        ("<!DOCTYPE html><title>Swagger UI</title>", "web page"),
        ("", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_document_that_cannot_be_read_says_why(ws, text, message):
    with pytest.raises(UsageError, match=message):
        ws.exchange.read(text)


def test_the_size_limit_holds_for_files_and_urls(ws, serve, tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(32_000_001)
    with pytest.raises(UsageError, match="32 MB"):
        ws.exchange.open(tmp_path / "big.json")
    with pytest.raises(CallError, match="32 MB"):
        ws.exchange.open(serve(Reply(headers={"Content-Length": "32000001"})).url)
    with pytest.raises(CallError, match="HTTP 404"):
        ws.exchange.open(serve(Reply(status=404)).url)


@needs_recordings
@pytest.mark.parametrize(
    ("name", "skipped"),
    [
        ("petstore_v2.yaml", {"uploadFile": "uploads"}),
        ("petstore_v3.yaml", {"uploadFile": "uploads"}),
        ("pokeapi.yaml", {}),
        (
            "discord.json",
            {"upload_application_attachment": "uploads", "create_guild_sticker": "uploads"}
            | {"get_guild_widget_png": "image/png"},
        ),
    ],
)
def test_every_get_and_post_of_a_real_document_is_sent_or_has_a_true_reason(ws, api, name, skipped):
    path = RECORDED / "openapi" / name
    root = (
        json.loads(path.read_bytes())
        if path.suffix == ".json"
        else yaml.load(path.read_bytes(), yaml.CSafeLoader)
    )
    routes = [
        f"{m.upper()} {p}"
        for p, methods in root["paths"].items()
        for m in methods
        if m in ("get", "post")
    ]
    items = ws.exchange.open(path, base_url=api.url).pick(routes)
    assert len(items) == len(routes)
    assert {item.id for item in items if not item.context} == set(skipped)
    for item in items:
        if not item.context:
            assert skipped[item.id] in item.reason
            continue
        context = loads(dumps(item.context))
        assert context == item.context
        # Only the request is built: some of these sign in at the real API's host.
        assert api.url in ws.exchange.as_curl(context)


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
