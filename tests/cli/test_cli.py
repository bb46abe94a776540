import contextlib
import json
import os
import subprocess
import sys

import pytest

from tests.browser import ROOT
from tests.servers import Reply

CALL_FIELDS = [
    "ok",
    "text",
    "error",
    "status",
    "raw_bytes",
    "raw_tokens",
    "tokens",
    "ms",
    "requests",
    "cached",
    "truncated",
    "cost",
]


def test_the_samples_work_from_any_folder_and_are_logged(cli, tmp_path):
    listed = cli("list", "--json", cwd=tmp_path).json
    assert {item["name"]: item["mode"] for item in listed} == {
        "City weather": "pull",
        "Exchange rates": "push",
        "Help search": "pull",
        "Shop orders": "push",
        "Today's notices": "push",
    }
    done = cli(
        "call",
        "city WEATHER",
        "--var",
        "city=서울",
        cwd=tmp_path,
        env={"PYTHONIOENCODING": "ascii"},
    )
    assert json.loads(done.stdout)["city"] == "Seoul"
    failed = cli("call", "City weather", "--args", '{"city": "Atlantis"}', "--json")
    assert failed.returncode == 1
    assert failed.json["status"] == 404
    newest, older = cli("log", "--context", "City weather", "--json").json
    assert newest == failed.json
    assert older["text"] == done.stdout.strip()
    assert older["caller"] == "cli"
    assert older["variables"] == {"city": "서울"}
    assert "서울" in cli("log").stdout


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["call", "City wether"], "City weather"),
        (["call", "missing.toml"], "missing.toml"),
        (["call", "City weather", "--args", "[1]"], "JSON object"),
        (["call", "City weather", "--var", "city"], "equals"),
        (["call", "--nonsense"], "--nonsense"),
    ],
)
def test_wrong_usage_exits_with_2_and_is_json_too(cli, args, words):
    done = cli(*args, "--json")
    assert done.returncode == 2
    assert not done.json["ok"]
    assert words in done.json["error"]
    assert set(CALL_FIELDS) <= set(done.json)


def test_secrets(cli, ws, api):
    ws.add(name="a", url=api.url, headers={"X-K": "${KEY}"})
    assert "NOT SET" in cli("secret", "list").stdout
    assert cli("secret", "set", "KEY", input="fake-key-1\r\n").returncode == 0
    assert cli("call", "a").returncode == 0
    assert api.seen[0].headers["X-K"] == "fake-key-1"
    assert cli("secret", "list").stdout.split()[-4:] == ["KEY", "workspace", "a", api.url]
    assert [cli("secret", "remove", "KEY").returncode for _ in range(2)] == [0, 2]


def test_checks_notice_a_change_of_shape_or_size(cli, ws, api):
    ws.add(name="a", url=api.url, checks=[{"contains": "price", "max_tokens": 20}])
    api.answer({"price": 1})
    assert cli("check").stdout.endswith("6 of 6 checks passed.\n")
    for reply, words in (
        ({"cost": 1}, "does not contain"),
        ({"price": list(range(30))}, "The check allows"),
    ):
        api.answer(reply)
        done = cli("check", "a", "--json")
        assert done.returncode == 1
        assert words in done.json[0]["error"]
    (ws.path / "contexts" / "a.toml").write_text("name =")
    assert "FAIL  a.toml" in cli("check").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("args", [["call", "a"], ["call", "a", "--json"], ["log"], ["list"]])
def test_no_escape_reaches_a_terminal(ws, api, args):
    import pty

    api.answer(
        Reply("\x1b[2Jred\x9b", 500, "text/plain"),
        Reply("\x1b]0;title\x07red\x9b", type="text/plain"),
    )
    ws.add(name="a", url=api.url + "/\x1b[31mred")
    ws.call("a")
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "livectx", *args], stdout=theirs, stderr=theirs, cwd=ROOT)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        for chunk in iter(lambda: os.read(ours, 4096), b""):
            shown += chunk
    os.close(ours)
    assert "red" in shown.decode()
    assert not set(shown.decode()) & set("\x1b\x07\x9b")


def test_an_open_address_needs_a_password(cli):
    done = cli("--host", "0.0.0.0")
    assert done.returncode == 2
    assert "LIVECTX_PASSWORD" in done.stderr
