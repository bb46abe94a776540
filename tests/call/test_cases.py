"""The tables of known faults in cases/."""

import gzip
import json
import tomllib
from pathlib import Path

import pytest
import tomlkit

from livectx.errors import DefinitionError
from tests.servers import Reply

CASES = {
    name: case
    for file in sorted((Path(__file__).parent / "cases").glob("*.toml"))
    for name, case in tomllib.loads(file.read_text("utf-8")).items()
}


def scripted(spec, fill):
    text = (
        "".join(part * times for part, times in spec["repeat"])
        if "repeat" in spec
        else spec.get("body", "{}")
    )
    body = (
        bytes.fromhex(spec["hex"]) if "hex" in spec else text.encode(spec.get("encoding", "utf-8"))
    )
    headers = {name: fill(value) for name, value in spec.get("headers", {}).items()}
    if spec.get("gzip"):
        body, headers = gzip.compress(body, 1), headers | {"Content-Encoding": "gzip"}
    return Reply(
        body,
        spec.get("status", 200),
        spec.get("type", "application/json"),
        headers,
        drip=spec.get("drip", 0),
    )


def assert_received(server, want):
    assert len(server.seen) == want.get("count", len(server.seen) or bool(want))
    for key, expected in want.items():
        if key == "count":
            continue
        request = server.seen[-1]
        if key == "headers":
            assert {name: request.headers[name] for name in expected} == expected
        elif key == "no_headers":
            assert not set(expected) & set(request.headers)
        elif key == "json":
            assert request.json == json.loads(expected)
        else:
            assert json.loads(json.dumps(getattr(request, key))) == expected


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case, ws, serve, tmp_path, monkeypatch):
    base, other = serve(), serve({"from": "other"})

    def fill(text):
        return text.replace("BASE", base.url).replace("OTHER", other.url)

    base.answer(*(scripted(spec, fill) for spec in case.get("replies", [])))
    secrets = {f"LIVECTX_SECRET_{name}": value for name, value in case.get("secrets", {}).items()}
    for name, value in (case.get("env", {}) | secrets).items():
        monkeypatch.setenv(name, fill(value))
    file = tmp_path / "case.toml"
    file.write_bytes(
        fill(case.get("file") or tomlkit.dumps({"name": "Case"} | case["context"])).encode()
    )
    try:
        result = ws.call(ws.load(file), json.loads(fill(case.get("args", "{}")))).as_json()
    except DefinitionError as error:
        result = {"ok": False, "error": str(error)}

    assert result["ok"] == case.get("ok", True), result["error"]
    text = result["text"] if result["ok"] else result["error"]
    assert text == case.get("text", text)
    if "json" in case:
        assert json.loads(text) == json.loads(case["json"])
    assert [part for part in case.get("has", []) if part.lower() not in text.lower()] == []
    assert result | case.get("fields", {}) == result
    assert_received(base, case.get("sent", {}))
    assert_received(other, case.get("other", {}))
    written = json.dumps(result).encode() + b"".join(
        path.read_bytes() for path in ws.path.rglob("*") if path.is_file()
    )
    assert [
        value for value in [*secrets.values(), *case.get("hidden", [])] if value.encode() in written
    ] == []
