"""Whole OpenAPI documents: damaged, in YAML, too large and real."""

import json

import pytest
import yaml

from livectx.definition import dumps, inputs, loads
from livectx.errors import CallError, UsageError
from tests.conftest import needs_recordings
from tests.exchange.openapi import body, document, query
from tests.recorded import RECORDED
from tests.servers import Reply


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
