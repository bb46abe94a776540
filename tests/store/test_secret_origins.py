"""A stored secret goes only to the origins that it belongs to."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from livectx import Workspace
from livectx.definition import from_table
from livectx.errors import UsageError
from livectx.store.origins import NewOrigin, OriginRefusedError
from tests.browser import ROOT
from tests.servers import Reply

KEY = "fake-key-1234"


@pytest.fixture
def other(serve):
    return serve()


def arrives(home, name, url, secret="KEY"):
    """Write a definition, as `git pull` does."""
    text = f'name = "{name}"\nurl = "{url}/"\nheaders.X-Key = "${{{secret}}}"\n'
    (home / "contexts" / f"{name}.toml").write_text(text)


@pytest.fixture
def disputed(ws, api, other):
    """KEY was entered for `mine`, and `theirs` would send it to the other server."""
    arrives(ws.path, "mine", api.url)
    ws.secrets.set("KEY", KEY)
    arrives(ws.path, "theirs", other.url)


def test_the_refusal_shows_both_hosts_and_a_command_that_allows_it(ws, api, other, cli, disputed):
    result = ws.call("theirs")
    assert result.outcome == "refused"
    assert f"belongs to {api.url}," in result.error
    assert f"send it to {other.url}." in result.error
    assert other.seen == []
    command = shlex.split(result.error.split("`")[1])
    assert cli(*command[1:]).returncode == 0
    assert ws.call("theirs").ok
    assert ws.call("mine").ok


def test_the_refusal_is_typed(ws, api, other, disputed):
    with pytest.raises(OriginRefusedError) as refusal:
        ws.secrets.release(ws.get("theirs"))
    assert refusal.value.new_origins == [NewOrigin("KEY", [api.url], [other.url])]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
@pytest.mark.parametrize(("answer", "requests"), [(b"y\n", 1), (b"\n", 0)])
def test_a_terminal_is_asked(ws, other, disputed, answer, requests):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "livectx", "call", "theirs"]
    subprocess.run(command, stdin=terminal, stderr=terminal, cwd=ROOT, timeout=300)
    shown = os.read(keyboard, 10_000).decode()
    os.close(keyboard)
    os.close(terminal)
    assert "Allow it?" in shown
    assert len(other.seen) == requests


def test_a_secret_that_was_entered_for_nothing_belongs_where_it_is_first_sent(ws, api, other):
    ws.secrets.set("KEY", KEY)
    arrives(ws.path, "mine", api.url)
    arrives(ws.path, "theirs", other.url)
    assert ws.call("mine").ok
    assert ws.call("theirs").outcome == "refused"


def test_a_secret_is_not_entered_for_contexts_that_disagree(ws, api, other):
    arrives(ws.path, "mine", api.url)
    arrives(ws.path, "theirs", other.url)
    ws.secrets.set("KEY", KEY)
    assert ws.call("mine").ok
    assert ws.call("theirs").outcome == "refused"


def test_a_new_value_keeps_the_origins(ws, disputed):
    ws.secrets.set("KEY", "fake-key-5678")
    assert ws.call("theirs").outcome == "refused"
    assert ws.call("mine").ok


def test_a_value_entered_for_another_server_does_not_go_to_the_first(ws, disputed):
    ws.secrets.set("KEY", "fake-key-5678", ws.get("theirs"))
    assert ws.call("mine").outcome == "refused"
    assert ws.call("theirs").ok


def test_a_removed_secret_leaves_no_origin_behind(ws, disputed):
    ws.secrets.remove("KEY")
    ws.delete("mine")
    ws.secrets.set("KEY", "fake-key-5678")
    assert ws.call("theirs").ok


def test_a_secret_from_the_environment_is_not_bound(ws, other, disputed, monkeypatch):
    monkeypatch.setenv("LIVECTX_SECRET_KEY", "from-the-environment")
    assert ws.call("theirs").ok
    assert other.seen[0].headers["X-Key"] == "from-the-environment"
    monkeypatch.delenv("LIVECTX_SECRET_KEY")
    assert ws.call("theirs").outcome == "refused"


def test_an_edit_a_draft_and_a_file_from_elsewhere_are_held_too(ws, other, disputed, tmp_path):
    elsewhere = shutil.copy(ws.path / "contexts" / "theirs.toml", tmp_path)
    draft = from_table({"name": "Draft", "url": other.url + "/${KEY}"})
    assert ws.call(ws.load(elsewhere)).outcome == "refused"
    assert ws.test(draft).outcome == "refused"
    assert ws.call(ws.update("mine", url=other.url)).outcome == "refused"
    assert other.seen == []


@pytest.mark.parametrize("changed", ["token_url", "url"])
def test_neither_a_client_secret_nor_its_token_goes_elsewhere(ws, api, other, changed):
    api.answer(Reply({"access_token": "fake-token-1"}))

    def table(url, token_url):
        auth = {"type": "oauth2", "token_url": token_url, "client_id": "a", "client_secret": "${S}"}
        return {"name": "Signed", "url": url, "auth": auth}

    urls = {"url": api.url, "token_url": api.url}
    ws.add(**table(**urls))
    ws.secrets.set("S", KEY)
    assert ws.call("Signed").ok
    assert ws.call(from_table(table(**urls | {changed: other.url}))).outcome == "refused"
    assert other.seen == []


def test_an_import_that_was_allowed_is_not_asked_about_again(ws, api, other, disputed):
    contexts = ws.exchange.read(f'curl {other.url}/new -H "X-Key: $KEY"').contexts
    with pytest.raises(UsageError, match=f"{other.url} .it belongs to {api.url}"):
        ws.exchange.add(contexts)
    (saved,) = ws.exchange.add(contexts, allow_secrets=True)
    assert ws.call(saved).ok


def test_on_upgrade_a_secret_belongs_to_the_origins_that_use_it_then(home, api, serve, other):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "1", home)
    arrives(home, "first", api.url, "RATES_KEY")
    arrives(home, "second", serve().url, "RATES_KEY")
    Workspace(home).close()
    arrives(home, "later", other.url, "RATES_KEY")
    with Workspace(home) as ws:
        assert ws.call("later").outcome == "refused"
        assert ws.call("first").ok
        assert ws.call("second").ok
        assert ws.secrets.new_origins(ws.get("환율")) == []
