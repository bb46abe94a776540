"""`livectx import`, and the rules that hold for every kind of import."""

import json
import os
import subprocess
import sys

import pytest

from livectx.errors import ConflictError, DefinitionError, UsageError
from tests.exchange.openapi import document

KEY = "k3y-0123456789abcdef"
SHARED = 'name = "Shared"\nurl = "https://api.other.example/x"\n[headers]\nX-Key = "${WORK_KEY}"\n'


def files(home):
    return {path.name: path.read_bytes() for path in home.rglob("*.toml")}


@pytest.fixture
def spec(tmp_path):
    things = {
        "get": {"operationId": "listThings"},
        "post": {"operationId": "addThing"},
        "delete": {"operationId": "wipe"},
    }
    path = tmp_path / "api.json"
    path.write_text(
        json.dumps(document({}, server="/v1", paths={"/things": things, "/ping": {"get": {}}}))
    )
    return path


def test_operations_are_listed_then_chosen(cli, ws, spec):
    before = files(ws.path)
    base = ("--base-url", "https://a.example")
    assert "listThings  GET /things" in cli("import", spec, *base).stdout
    unplaced = cli("import", spec, "--all")
    assert unplaced.returncode == 2
    assert "--base-url" in unplaced.stderr
    refused = cli("import", spec, *base, "--operation", "listThings", "wipe", "--json")
    assert refused.returncode == 2
    assert refused.json["imported"] == []
    assert "DELETE" in refused.json["skipped"][0]["reason"]
    assert files(ws.path) == before

    done = cli("import", spec, *base, "--operation", "listThings", "GET /ping", "--json")
    assert done.json["imported"] == ["List things", "Get ping"]
    done = cli("import", spec, *base, "--all", "--replace", "--json")
    assert len(done.json["imported"]) == 3
    assert [item["name"] for item in done.json["skipped"]] == ["Wipe"]
    assert ws.resolved("Add thing").url == "https://a.example/v1/things"


def test_a_taken_name_is_overwritten_only_with_replace_and_keeps_its_history(cli, ws):
    ws.call("City weather", {"city": "Seoul"})
    before = files(ws.path)
    command = f"curl https://a.example/w -H 'X-Api-Key: {KEY}'"
    refused = cli("import", "-", "--name", "CITY weather", "--json", input=command)
    assert refused.returncode == 2
    assert refused.json["skipped"][0]["name"] == "CITY weather"
    assert files(ws.path) == before
    done = cli("import", "-", "--name", "CITY weather", "--replace", input=command)
    assert done.returncode == 0
    assert KEY not in done.stdout + done.stderr
    assert ws.get("City weather").url == "https://a.example/w"
    assert len(ws.log("City weather")) == 1


def test_an_unsupported_command_is_a_usage_error(cli):
    done = cli("import", "-", "--json", input="curl -X DELETE https://a.example")
    assert done.returncode == 2
    assert done.json["imported"] == []
    assert "-X DELETE" in done.json["error"]


def test_a_secret_that_is_held_needs_a_yes(cli, ws):
    ws.secrets.set("WORK_KEY", KEY)
    before = files(ws.path)
    refused = cli("import", "-", input=SHARED)
    assert refused.returncode == 2
    assert files(ws.path) == before
    assert "WORK_KEY would be sent to https://api.other.example" in refused.stderr
    assert cli("import", "-", "--allow-secrets", input=SHARED).returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 2)])
def test_on_a_terminal_the_person_is_asked(ws, tmp_path, answer, status):
    ws.secrets.set("WORK_KEY", KEY)
    (tmp_path / "s.toml").write_text(SHARED)
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "livectx", "import", tmp_path / "s.toml"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)
    os.close(keyboard), os.close(terminal)
    assert done.returncode == status
    assert "api.other.example" in done.stderr
    assert any(context.name == "Shared" for context in ws.contexts()) == (status == 0)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('curl https://a.example -H "X-Key: $WORK_KEY"', "https://a.example"),
        (
            'name="A"\nurl="https://trusted.example@b.example/?k=${WORK_KEY}"',
            "to https://b.example",
        ),
        (
            'name="A"\nurl="https://{h}/${WORK_KEY}"\nvariables.h.enum=["a.example","b.example"]',
            "https://a.example, https://b.example",
        ),
        ('name="A"\nurl="https://\u0430.example/${WORK_KEY}"', "\\u0430.example"),
        (
            'name="A"\nurl="https://a.example"\n[auth]\ntype="oauth2"\ntoken_url="https://login.example/t"\n'
            'client_id="me"\nclient_secret="${WORK_KEY}"',
            "https://login.example, https://a.example",
        ),
    ],
)
def test_the_question_shows_where_the_secret_would_go(ws, monkeypatch, text, shown):
    monkeypatch.setenv("LIVECTX_SECRET_WORK_KEY", KEY)
    with pytest.raises(UsageError) as refusal:
        ws.exchange.add(ws.exchange.read(text).contexts)
    assert shown in str(refusal.value)


def test_a_pasted_key_neither_replaces_a_secret_nor_fills_another_definition(ws):
    ws.secrets.set("API_KEY", "the-first-key")
    text = f'curl "http://localhost/?api_key={KEY}&token={KEY}2"\ncurl "http://b.example/?k=$TOKEN"'
    ws.exchange.add(ws.exchange.read(text).contexts)
    assert [ws.secrets.get(name) for name in ("API_KEY", "API_KEY_2", "TOKEN")] == [
        "the-first-key",
        KEY,
        None,
    ]


def test_a_failed_import_changes_nothing(ws):
    ws.secrets.set("OLD", "an-old-secret")
    before = files(ws.path)
    good = f'[[contexts]]\nname = "City weather"\nurl = "https://a.example/?api_key={KEY}"\n'
    good += '[[contexts]]\nname = "New"\nurl = "https://a.example"\n'
    with pytest.raises(DefinitionError, match=r"Definition 3 \(Bad\).*Did you mean 'mode'"):
        ws.exchange.read(
            good + '[[contexts]]\nname = "Bad"\nurl = "https://a.example"\nmod = "pull"'
        )
    with pytest.raises(ConflictError, match="Two of the definitions"):
        ws.exchange.add(ws.exchange.read(good + good).contexts, overwrite=True)
    # A key that is all spaces fails only when it is stored, after the others have been written.
    blank = ws.exchange.read("curl https://a.example -d password=+").contexts
    with pytest.raises(UsageError, match="cannot be empty"):
        ws.exchange.add(ws.exchange.read(good).contexts + blank, overwrite=True)
    assert files(ws.path) == before


def test_notes_that_quote_a_curl_command_do_not_make_a_file_one(ws):
    notes = "Try:\ncurl https://b.example"
    assert (
        ws.exchange.read(f"name = 'A'\nurl = 'https://a.example'\nnotes = '''\n{notes}'''").kind
        == "livectx"
    )
    assert (
        ws.exchange.read(
            "# A\nname = 'A'\nurl = 'https://a.example'\nbody = '''\nopenapi: 3'''"
        ).kind
        == "livectx"
    )
    described = (
        "info:\n  description: |\n    curl https://b.example\n    url = 1\n"
        "openapi: 3.0.0\npaths: {/a: {get: {}}}"
    )
    assert ws.exchange.read(described).kind == "openapi"
    assert ws.exchange.read("url=https://a.example\ncurl $url -d '\nname = 1'").kind == "curl"


def test_keeping_both_numbers_the_newcomer(ws):
    contexts = ws.exchange.read('name = "city weather"\nurl = "https://a.example"').contexts
    assert ws.exchange.add(ws.exchange.with_free_names(contexts))[0].name == "city weather 2"


def test_an_optional_sign_in_that_is_left_out_is_said_to_be(ws):
    document = {
        "openapi": "3.0.3",
        "servers": [{"url": "https://api.example.com"}],
        "components": {"securitySchemes": {"login": {"type": "http", "scheme": "bearer"}}},
        "paths": {"/notes": {"get": {"security": [{"login": []}, {}]}}},
    }
    (item,) = ws.exchange.read(json.dumps(document)).items
    assert item.context.headers == {}
    assert "sign-in was left out" in item.notices[0]
