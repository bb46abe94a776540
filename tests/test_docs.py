"""The docs' examples run, their links lead somewhere, and nothing public is left out of them."""

import base64
import hmac
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from livectx.cli import app
from livectx.definition import (
    Auth,
    Check,
    Context,
    Follow,
    Pages,
    Variable,
    connection_from,
    inputs,
    loads,
)
from livectx.definition.model import UNWRITTEN
from tests.browser import ROOT

PAGES = {
    path: path.read_text("utf-8")
    for path in [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
}


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return {
        f"{path.stem}-{n}": code
        for path, text in PAGES.items()
        for n, code in enumerate(pattern.findall(text))
    }


@pytest.mark.parametrize("code", blocks("python").values(), ids=blocks("python"))
def test_python_examples_run(code):
    exec(compile(code, "example", "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("code", blocks("toml").values(), ids=blocks("toml"))
def test_toml_examples_are_valid(code):
    table = tomllib.loads(code)
    if "environments" in table:
        assert connection_from(table).environments
    else:
        assert loads(code).name if "url" in table else table


def recipe(name, api):
    (code,) = [code for code in blocks("toml").values() if f'name = "{name}"' in code]
    return loads(re.sub(r"https://[\w.]+", api.url, code))


def test_the_recipe_for_a_function(ws, api):
    api.answer({"items": [{"name": "a", "stars": 1200}]}, {"items": []})
    texts = [ws.call(recipe("Top repositories", api), {"query": "x"}).text for _ in range(2)]
    assert texts == ["a (1,200 stars): ", "Nothing was found for x."]


def test_the_recipe_for_public_data(ws, api):
    ws.secrets.set("SERVICE_KEY", "fake-key-1")
    header = "<header><resultCode>00</resultCode></header>"
    api.answer(
        f"<response>{header}<body><items><item>1</item></items></body></response>",
        "<OpenAPI_ServiceResponse>NOT REGISTERED</OpenAPI_ServiceResponse>",
    )
    found, refused = (ws.call(recipe("동네예보", api), {"city": "부산"}) for _ in range(2))
    assert found.text == '["1"]'
    assert "NOT REGISTERED" in refused.error
    assert api.seen[-1].query[-1] == ("nx", "98")


@pytest.mark.parametrize(
    ("name", "replies", "text"),
    [
        ("Company news", ["<rss><channel><item><title>A</title></item></channel></rss>"], '["A"]'),
        ("Open issues", [{"issues": [1], "nextToken": "a"}, {"issues": [2]}], "[1,2]"),
        ("Wiki search", [{"hits": [{"id": 1}]}, [2]], '{"hits":[{"id":1,"detail":[2]}]}'),
        (
            "Tickets",
            [{"issues": [{"reporter": "Min", "text": "900101-1234567"}]}],
            '{"issues":[{"reporter":"[redacted-1]","text":"[kr_rrn-1]"}]}',
        ),
    ],
)
def test_recipes_give_what_they_promise(ws, api, name, replies, text):
    api.answer(*replies)
    context = recipe(name, api)
    assert ws.call(context, {item.name: "x" for item in inputs(context)}).text == text


def test_the_recipe_for_auth0(ws, api):
    ws.secrets.set("BOARD_CLIENT_SECRET", "fake-client-1")
    api.answer({"access_token": "fake-token-1", "expires_in": 86400}, [1])
    assert ws.call(recipe("Notice board", api)).text == "[1]"
    assert ("audience", "urn:example:board") in api.seen[0].form
    assert api.seen[1].headers["Authorization"] == "Bearer fake-token-1"


def test_the_recipe_for_a_json_login(ws, api):
    ws.secrets.set("ERP_PASSWORD", 'fake"pass')
    api.answer({"result": {"accessToken": "fake-token-1", "seconds": 600}}, [1])
    assert ws.call(recipe("Stock levels", api)).text == "[1]"
    assert api.seen[0].json["password"] == 'fake"pass'
    assert api.seen[1].headers["X-Session"] == "fake-token-1"


def test_the_recipe_for_naver_cloud(ws, api):
    ws.secrets.set("NCP_ACCESS_KEY", "fake-access-1")
    ws.secrets.set("NCP_SECRET_KEY", "fake-secret-2")
    assert ws.call(recipe("Cloud regions", api)).ok
    (request,) = api.seen
    message = f"GET {request.target}\n{request.headers['x-ncp-apigw-timestamp']}\nfake-access-1"
    signature = base64.b64encode(hmac.digest(b"fake-secret-2", message.encode(), "sha256"))
    assert request.headers["x-ncp-apigw-signature-v2"] == signature.decode()


def test_the_command_line_examples_run(cli):
    for line in blocks("sh")["cli-0"].splitlines():
        given, _, command = line.rpartition("| ")
        assert (
            cli(*shlex.split(command)[1:], input=given and shlex.split(given)[1]).returncode == 0
        ), line


def test_the_import_and_export_examples_run(ws, tmp_path):
    (tmp_path / "request.txt").write_text("curl https://api.example.com/orders")
    operations = "".join(
        f"  /{name}: {{get: {{operationId: {name}}}}}\n" for name in ("getPet", "listPets")
    )
    (tmp_path / "openapi.yaml").write_text(
        f"openapi: 3.0.0\nservers: [url: https://example.com]\npaths:\n{operations}"
    )
    script = (
        f'livectx() {{ {shlex.quote(sys.executable)} -m livectx "$@"; }}\n'
        + blocks("sh")["import-export-0"]
    )
    subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True
    )
    assert {"Order status", "Get pet", "List pets", "Weather forecast"} < {
        context.name for context in ws.contexts()
    }
    assert loads((tmp_path / "weather.toml").read_text("utf-8")).name == "City weather"


def test_every_command_and_option_is_documented():
    def words(command):
        yield from (
            parameter.opts for parameter in command.params if parameter.opts[0].startswith("-")
        )
        for name, inner in getattr(command, "commands", {}).items():
            yield [f" {name}"]
            yield from words(inner)

    manual = PAGES[ROOT / "docs" / "cli.md"]
    assert [forms for forms in words(app) if not any(form in manual for form in forms)] == []


@pytest.mark.parametrize("table", [Context, Variable, Pages, Follow, Check, Auth])
def test_every_key_is_documented(table):
    manual = PAGES[ROOT / "docs" / ("sign-in.md" if table is Auth else "definitions.md")]
    keys = set(table.__struct_fields__) - set(UNWRITTEN)
    assert [key for key in keys if f"`{key}" not in manual] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", PAGES[path], flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (path.parent / file).resolve() if file else path
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
        ], anchor
