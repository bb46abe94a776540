"""Where keys are kept, and where they never show."""

import os

import pytest

from livectx.call.privacy import is_private
from livectx.definition import from_table, secret_names
from livectx.definition.keys import moved_keys
from livectx.errors import UsageError
from tests.servers import Reply

KEY = "fake+key/1234=="


@pytest.mark.parametrize("status", [200, 400])
def test_echoes_in_body_headers_console_and_values_show_nowhere(ws, call, api, status):
    ws.secrets.set("KEY", KEY)
    api.answer(Reply({"pad": "x" * 480, "key": KEY}, status, headers={"X-Echo": KEY}))
    process = """
        console.log(response.headers, placeholders)
        return [...data.key].join(' ') + placeholders.q
    """
    result = call({"q": KEY}, url="BASE/s?k=${KEY}&q={q}", process=process)
    shown = str([result.as_json(), result.request, result.response, result.console])
    assert "fake" not in shown.replace(" ", "")
    assert b"fake" not in b"".join(path.read_bytes() for path in ws.path.glob("livectx.db*"))


def test_a_short_secret_is_not_in_the_request_as_shown(ws, call, api):
    ws.secrets.set("PIN", "7Q4z")
    result = call(
        url="BASE/${PIN}?p=${PIN}", method="POST", body='{"p": "${PIN}"}', headers={"X-P": "${PIN}"}
    )
    assert api.seen[0].target == "/7Q4z?p=7Q4z"
    assert "7Q4z" not in str(result.request)


@pytest.mark.parametrize(
    "keys",
    [
        {"headers": {"Authorization": "Bearer fake-key-1234"}},
        {"headers": {"X-RapidAPI-Key": "fake-key-1234"}},
        {"headers": {"Cookie": "id=fake-key-1234"}},
        {"url": "BASE/s?q={q:'a&key=b'}&appid=fake-key-1234"},
        {"url": "BASE/s?serviceKey=fake-key-1234%2B%3D"},
        {
            "method": "POST",
            "body": '{"a": {"clientSecret": "fake-key-1234\\"\\u00e9"}, "q": "{q}"}',
        },
        {"method": "POST", "body": "user=me&password=fake-key-1234%26%2541"},
        {"method": "POST", "body": "<a><ns:Password>fake-key-1234&amp;</ns:Password></a>"},
        {"auth": {"type": "basic", "user": "me", "password": "fake-key-1234"}},
        {"auth": {"type": "basic", "user": "fake-key-1234"}},
    ],
)
def test_a_pasted_key_moves_to_the_store_and_can_move_back(ws, api, keys):
    draft = from_table(
        keys | {"name": "a", "url": keys.get("url", "BASE/s").replace("BASE", api.url)}
    )
    saved = ws.save(draft)
    (name,) = moved_keys(draft, saved)
    assert "fake-key" not in (ws.path / "contexts" / "a.toml").read_text()
    assert "fake-key-1234" in ws.secrets.get(name)
    arguments = {"q": "x"} if "{q" in str(keys) else {}
    assert ws.call("a", arguments).ok
    assert secret_names(ws.not_a_secret(saved, name)) == []
    assert ws.secrets.get(name) is None
    assert ws.call("a", arguments).ok
    as_secret, as_text = (
        (request.target, str(request.headers), request.body) for request in api.seen
    )
    assert as_secret == as_text


def test_a_pasted_key_never_replaces_another(ws, api):
    for name in "ab":
        ws.add(name=name, url=f"{api.url}/?api_key=fake-key-of-{name}")
    for name in "ab":
        ws.call(name)
    assert [request.query[0][1] for request in api.seen] == ["fake-key-of-a", "fake-key-of-b"]


@pytest.mark.parametrize("mistake", ["", "colour = 1"], ids=["usable", "broken"])
def test_a_pasted_key_never_fills_a_secret_that_another_file_awaits(ws, api, mistake):
    text = f'name = "Awaits"\nurl = "{api.url}/?k=${{API_KEY}}"\n{mistake}'
    (ws.path / "contexts" / "awaits.toml").write_text(text)
    ws.add(name="Mine", url=f"{api.url}/?api_key=fake-key-1234")
    assert list(ws.secrets.sources()) == ["API_KEY_2"]


@pytest.mark.parametrize("command", ["call", "check"])
def test_a_key_written_by_hand_is_named_and_one_command_moves_it(ws, api, cli, command):
    file = ws.path / "contexts" / "by-hand.toml"
    file.write_text(
        f'# Mine\nname = "By hand"\nurl = "{api.url}/?api_key=fake-key-1234"\n'
        "[[checks]]\nmax_tokens = 100\n"
    )
    warning = cli(command, "By hand").stderr
    assert str(file) in warning
    assert "`livectx secret move by-hand`" in warning
    assert cli("secret", "move", "by-hand").returncode == 0
    assert "fake-key" not in file.read_text()
    assert "# Mine" in file.read_text()
    assert cli(command, "By hand").stderr == ""
    assert api.seen[-1].target == "/?api_key=fake-key-1234"


def test_the_environment_comes_first_and_model_keys_are_out_of_reach(ws, call, api, monkeypatch):
    ws.secrets.set("KEY", "from-the-file")
    ws.secrets.set_model_key("openai", "fake-model-key")
    monkeypatch.setenv("LIVECTX_SECRET_KEY", "from-the-environment\n")
    monkeypatch.setenv("OPENAI_API_KEY", "fake-model-key")
    assert call(headers={"X-K": "${KEY}"}).ok
    assert api.seen[0].headers["X-K"] == "from-the-environment"
    assert not any(
        call(url=f"BASE/${{{name}}}").ok for name in ("OPENAI_API_KEY", "MODELS", "OPENAI")
    )
    assert list(ws.secrets.sources()) == ["KEY"]
    with pytest.raises(UsageError):
        ws.secrets.set("models", "x")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_the_secret_store_is_private(ws):
    ws.secrets.set("KEY", KEY)
    assert (ws.path / "secrets.toml").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("url", "private"),
    [
        ("http://sample.invalid/rates", False),
        ("http://8.8.8.8/", False),
        ("http://8.8.8.8/?k=${KEY}", True),
        ("http://10.0.0.5/", True),
        ("http://wiki/", True),
        ("http://{team}.wiki.internal/", True),
    ],
)
def test_which_contexts_are_private(url, private):
    assert is_private(from_table({"name": "a", "url": url})) == private
