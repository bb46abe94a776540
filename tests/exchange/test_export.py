"""Export, and the snippets to copy."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx import Workspace
from livectx.definition import from_table, to_table
from livectx.errors import ConflictError, UsageError
from tests.conftest import need

KEY = "k3y+01/23456789ab=="
FULL = {
    "name": '날씨 "A"',
    "mode": "pull",
    "method": "POST",
    "url": "https://a.example/{city:'city name'}?n={n?}&c={cursor?}",
    "body": '{"a": "\\{b}",\n "key": "${BODY_KEY}"}',
    "process": "const a = 1\n[headers]\nreturn '''",
    "cache_seconds": 1.5,
    "confirm": True,
    "not_secrets": ["token"],
    "headers": {"X-A": "b"},
    "variables": {
        "n": {"type": "array", "items": "integer", "default": [1]},
        "o": {"type": "object", "example": {"a": 1}},
    },
    "auth": {"type": "basic", "user": "me", "password": KEY},
    "pages": {"items": "data.a", "next": "data.b", "variable": "cursor"},
    "checks": [{"variables": {"city": "서울"}, "contains": "x"}, {"max_tokens": 5}],
}


@pytest.fixture
def other(tmp_path):
    with Workspace(tmp_path / "other") as workspace:
        for context in workspace.contexts():
            workspace.delete(context)
        yield workspace


def tables(workspace):
    return [to_table(context) for context in workspace.contexts()]


def test_several_contexts_import_back_unchanged_and_without_their_secrets(cli, ws, other):
    ws.add(**FULL)
    text = cli("export", *(context.name for context in ws.contexts())).stdout
    assert KEY not in text
    assert "_PASSWORD}" in text
    other.exchange.add(other.exchange.read(text).contexts)
    assert tables(other) == tables(ws)
    assert other.secrets.sources() == {}


def test_a_folder_of_files_imports_back_and_is_not_overwritten_unasked(ws, other, tmp_path):
    ws.add(**FULL)
    assert len(ws.exchange.export_to(tmp_path / "out", ws.contexts())) == len(ws.contexts())
    other.exchange.add(other.exchange.open(tmp_path / "out").contexts)
    assert tables(other) == tables(ws)
    with pytest.raises(ConflictError):
        ws.exchange.export_to(tmp_path / "out", ws.contexts())


@settings(max_examples=40)
@given(
    st.text(
        st.sampled_from("'\"\\\n\r\t[]#= a서") | st.characters(exclude_categories=["Cs"]),
        max_size=20,
    )
)
def test_any_notes_survive_a_file_of_several(ws, notes):
    contexts = [
        from_table({"name": name, "url": "https://a.example", "notes": notes}) for name in "AB"
    ]
    assert ws.exchange.read(ws.exchange.export(contexts)).contexts == contexts


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_USER", "reporting"),
        ("DB_USER", "svc_report01"),
        ("DB_PASSWORD", "reporting"),
        ("BASE_URL", "https://a.example"),
        ("ACCOUNT", "20240101"),
    ],
)
def test_a_secret_that_is_an_ordinary_word_leaves_an_export_unchanged(ws, name, value):
    ws.secrets.set(name, value)
    saved = ws.add(
        name="Sales reporting",
        url="https://a.example/reporting/svc_report01?from=20240101",
        process="return data.reporting",
    )
    (imported,) = ws.exchange.read(ws.exchange.export([saved])).contexts
    assert to_table(imported) == to_table(saved)
    assert ws.exchange.key_warning(saved) is None


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"url": "https://a.example/v6/0a1b2c3d4e5f60718293a4b5/latest"}, "url"),
        ({"process": "return data['fakeQ7vX2mLp9RtK4sWz8Nb']"}, "process"),
        ({"variables": {"password": {"default": "oak-tree"}}}, "variables"),
    ],
)
def test_an_export_warns_of_what_may_be_a_key(ws, cli, keys, place):
    ws.add(**{"name": "Rates", "url": "https://a.example"} | keys)
    assert f"in its {place} that looks like a key" in cli("export", "Rates").stderr


def test_no_ready_made_context_looks_as_if_it_held_a_key(ws):
    contexts = ws.contexts() + [entry.context for entry in ws.exchange.gallery()]
    assert [context.name for context in contexts if ws.exchange.key_warning(context)] == []


def test_the_code_that_finds_a_token_is_not_taken_for_one(ws):
    login = {"type": "login", "url": "https://a.example/in", "token": "data.result.accessToken"}
    context = ws.add(name="Stock", url="https://a.example/stock", auth=login)
    assert ws.exchange.key_warning(context) is None


def test_no_form_holds_a_key_wherever_it_was_typed(ws):
    ws.secrets.set("BOT", "held-0123456789")
    (ws.path / "contexts" / "by-hand.toml").write_text(
        '# held-0123456789\nname = "By hand"\nurl = "https://a.example/held-0123456789?api_key=hand-0123456789"\n'
        'notes = "Uses hand-0123456789"\n'
        'process = "return \'held-0123456789\'"\nvariables.v.default = "held-0123456789"'
    )
    exchange = ws.exchange
    texts = [
        exchange.export(["By hand"]),
        exchange.as_curl("By hand"),
        exchange.as_python("By hand"),
    ]
    texts += [exchange.as_schema(["By hand"], "openai"), exchange.as_mcp_config(["By hand"])]
    assert not [text for text in texts if "0123456789" in text]
    assert "https://a.example/${BOT}?api_key=${A_EXAMPLE_API_KEY}" in texts[0]


HOSTILE = 'it\'s "$(touch pwned)" `id` ${KEY} $KEY \\ ! @x 서울 & a=b'


@pytest.mark.parametrize(
    "keys",
    [
        {
            "url": "/s/{q}?page[size]=1&q={q}&key=${KEY}",
            "headers": {"X-Q": "{q}", "X-Key": "a ${KEY}", "X-No": ""},
        },
        {"method": "POST", "body": '{"q": "{q}",\n "key": "${KEY}"}'},
        {"method": "POST", "body": "q={q}&key=${KEY}"},
        {
            "method": "POST",
            "body": "@{q}",
            "auth": {"type": "basic", "user": "me", "password": "${KEY}"},
        },
        {"method": "POST", "url": "/{q}"},
        {"body": '{"q": "{q}"}'},
    ],
)
def test_the_curl_command_sends_what_livectx_sends(ws, api, tmp_path, keys):
    need(shutil.which("curl") and shutil.which("sh"), "curl or sh is not installed")
    ws.secrets.set("KEY", KEY)
    context = ws.add(**keys | {"name": "Case", "url": api.url + keys.get("url", "/s")})
    command = ws.exchange.as_curl(context, {"q": HOSTILE})
    assert "23456789" not in command
    subprocess.run(
        ["sh", "-c", command],
        env={"PATH": os.environ["PATH"], "KEY": KEY},
        cwd=tmp_path,
        check=True,
    )
    ws.call(context, {"q": HOSTILE})
    names = ("X-Q", "X-Key", "X-No", "Authorization", "Content-Type")
    theirs, ours = (
        (
            seen.method,
            seen.path,
            seen.query,
            seen.form if seen.body[:2] == b"q=" else seen.body,
            *map(seen.headers.get, names),
        )
        for seen in api.seen
    )
    assert theirs == ours
    assert not (tmp_path / "pwned").exists()


def test_curl_has_stand_ins_for_missing_values_and_says_where_a_token_comes_from(ws):
    auth = {
        "type": "oauth2",
        "token_url": "https://a.example/t",
        "client_id": "me\nid",
        "client_secret": "${S}",
    }
    variables = {"n": {"type": "array", "items": "integer"}}
    context = ws.add(
        name="A", url="https://{sub_site}.a.example/{n}?o={o?}", auth=auth, variables=variables
    )
    *comments, first, second = ws.exchange.as_curl(context).splitlines()
    assert all(line.startswith("# ") for line in comments)
    assert first == "curl https://SUB-SITE.a.example/1 \\"
    assert second == "  -H 'Authorization: Bearer '\"${OAUTH_TOKEN}\""


def test_the_python_runs(cli, ws):
    ws.update("City weather", name='It\'s "weather"')
    code = cli("export", 'It\'s "weather"', "--as", "python").stdout
    assert (
        "Seoul"
        in subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
    )


@pytest.mark.parametrize("style", ["openai", "anthropic"])
def test_the_schemas_are_those_of_the_chat(ws, style):
    assert json.loads(ws.exchange.as_schema(["Help search"], style)) == ws.tool_schemas(
        ["Help search"], style
    )


def test_a_local_only_context_has_no_mcp_configuration(ws):
    with pytest.raises(UsageError, match="local-only"):
        ws.exchange.as_mcp_config([ws.update("City weather", local_only=True)])
