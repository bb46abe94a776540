import json
import shutil
import subprocess

import pytest

from livectx import Workspace
from livectx.errors import ConflictError, UsageError


@pytest.fixture
def other(tmp_path):
    with Workspace(tmp_path / "other", samples=False) as workspace:
        yield workspace


@pytest.fixture
def document(tmp_path, production, staging):
    root = {
        "openapi": "3.1.0",
        "info": {"title": "Shop"},
        "servers": [
            {"url": f"{production.url}/v1", "description": "Production server"},
            {"url": f"{staging.url}/v1/", "description": "Staging (uses test data)"},
        ],
        "security": [{"key": []}],
        "components": {
            "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}
        },
        "paths": {
            "/orders": {"get": {"operationId": "orders"}},
            "/stock": {"get": {"operationId": "stock"}},
            "/health": {"get": {"operationId": "health", "security": []}},
        },
    }
    path = tmp_path / "openapi.json"
    path.write_text(json.dumps(root))
    return path


def imported(ws, text, **options):
    offer = ws.exchange.read(text)
    return ws.exchange.add(*ws.exchange.bundle(offer, offer.contexts), **options)


def test_operations_share_one_connection_whose_environments_are_the_servers(
    ws, cli, document, staging
):
    cli("import", document, "--operation", "orders")
    cli("import", document, "--operation", "stock")
    (connection,) = ws.connections.all()
    assert connection.environments == ["production", "staging"]
    assert connection.table["headers"] == {"X-Key": "${SHOP_KEY}"}
    assert ws.get("Stock").url == "/stock"
    ws.secrets.set("SHOP_KEY", "fake-key-12345")
    assert ws.in_environment("staging").call("Stock").ok
    assert staging.seen[0].target == "/v1/stock"


def test_an_operation_without_a_sign_in_gets_no_key(ws, document, production):
    imported(ws, document.read_text())
    assert len(ws.connections.all()) == 1
    assert ws.call("Health").ok
    assert production.seen[0].headers["X-Key"] is None
    assert "SHOP_KEY is not set" in ws.call("Orders").error


def test_an_export_carries_its_connection_and_imports_back(ws, other, tracker):
    text = ws.exchange.export(["Search"])
    assert "fake-" not in text
    imported(other, text)
    assert other.connections.get("Tracker").table == tracker.table
    assert other.exchange.export(["Search"]) == text


def test_files_that_carry_the_same_connection_import_together(ws, other, tracker, tmp_path):
    ws.add(name="Page", connection="tracker", url="/page")
    ws.exchange.export_to(tmp_path / "out", ["Search", "Page"])
    offer = other.exchange.open(tmp_path / "out")
    other.exchange.add(*other.exchange.bundle(offer, offer.contexts))
    assert len(other.connections.users(other.connections.get("Tracker"))) == 2


def test_an_import_does_not_replace_a_connection_unasked(ws, other, tracker, api):
    other.connections.add(name="Tracker", url=api.url)
    offer = other.exchange.read(ws.exchange.export(["Search"]))
    bundle = other.exchange.bundle(offer, offer.contexts)
    with pytest.raises(ConflictError, match="'Tracker' is taken"):
        other.exchange.add(*bundle)
    other.exchange.add(*other.exchange.kept_apart(bundle))
    assert other.get("Search").connection == "Tracker 2"
    assert other.connections.get("Tracker").url == api.url


def test_an_import_that_would_use_a_connections_keys_asks_first(ws, tracker):
    with pytest.raises(UsageError, match="secret that you already hold"):
        imported(ws, 'name = "Admin"\nconnection = "Tracker"\nurl = "/admin"')


def test_snippets_are_for_the_chosen_environment(ws, tracker, staging):
    exchange = ws.in_environment("staging").exchange
    assert f"{staging.url}/v2/search" in exchange.as_curl("Search")
    assert tracker.secret_names[1] in exchange.as_curl("Search")
    assert "env='staging'" in exchange.as_python("Search")
    arguments = json.loads(exchange.as_mcp_config(["Search"]))["mcpServers"]["livectx"]["args"]
    assert arguments[-3:] == ["--env", "staging", "Search"]
    assert exchange.as_msty("Search").fields["URL Endpoint"].startswith(staging.url)


def test_msty_goes_through_livectx_for_a_connections_cap(ws, tracker):
    ws.connections.update("Tracker", max_calls_per_day=5)
    assert "--env staging" in ws.in_environment("staging").exchange.as_msty("Search").advice


def test_no_snippet_is_given_for_a_missing_environment(ws, tracker):
    with pytest.raises(UsageError, match="no environment 'qa'"):
        ws.in_environment("qa").exchange.as_curl("Search")


def test_a_signed_curl_command_imports_and_exports(ws, api):
    command = (
        f"curl {api.url}/items --aws-sigv4 aws:amz:eu-west-1:execute-api "
        "-u fake-access-1:fake-secret-1 -H 'x-amz-security-token: fake-session-1'"
    )
    (context,) = imported(ws, command)
    assert ws.call(context).ok
    assert "fake-" not in ws.exchange.export([context])
    if shutil.which("curl"):
        script = ws.exchange.as_curl(context).replace("curl", shutil.which("curl"), 1)
        subprocess.run(script, shell=True, env=ws.secrets.values(), check=True, capture_output=True)
    for seen in api.seen:
        assert "Credential=fake-access-1/" in seen.headers["Authorization"]
        assert "/eu-west-1/execute-api/aws4_request" in seen.headers["Authorization"]
        assert seen.headers["X-Amz-Security-Token"] == "fake-session-1"


def test_region_and_service_come_from_the_host(ws):
    command = 'curl https://a1.execute-api.us-east-1.amazonaws.com/p --aws-sigv4 aws:amz -u "$A:$B"'
    auth = ws.exchange.read(command).contexts[0].auth
    assert auth.region == "us-east-1"
    assert auth.service == "execute-api"
