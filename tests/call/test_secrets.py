"""Where keys are kept, and where they never show."""

import base64
import html
import json
import os
import subprocess
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.call.mask import Mask
from livectx.call.privacy import is_private
from livectx.definition import from_table, secret_names
from livectx.definition.keys import moved_keys
from livectx.errors import UsageError
from tests.servers import Reply

KEY = "fake+key/1234=="
ECHOES = {
    "plain": str,
    "JSON": lambda key: json.dumps(key)[1:-1].replace("/", "\\/"),
    "JSON in JSON": lambda key: json.dumps(json.dumps(key)[1:-1])[1:-1],
    "JSON, all escaped": lambda key: "".join(
        f"\\u{ord(c):04X}" if ord(c) < 65536 else c for c in key
    ),
    "percent": lambda key: quote(key, safe=""),
    "percent, twice": lambda key: quote(quote(key, safe=""), safe=""),
    "form": quote_plus,
    "XML": html.escape,
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
@given(key=st.text('ab1+/=&"\\ <é서😀', min_size=8, max_size=20))
def test_any_echo_is_masked(echo, key):
    assert Mask({"K": key})(f"({echo(key)})") == "(***K***)"


@pytest.mark.parametrize("user", ["", "a", "ab", "abc"])
def test_a_key_inside_base64_is_masked(user):
    assert "***K***" in Mask({"K": KEY})(base64.b64encode(f"{user}:{KEY}".encode()).decode())


def test_a_key_that_starts_another_leaves_nothing_of_it():
    assert Mask({"A": "fake-key", "B": "fake-key-longer"})("fake-key-longer") == "***B***"


@pytest.mark.parametrize("status", [200, 400])
def test_echoes_in_body_headers_console_and_values_show_nowhere(ws, call, api, status):
    ws.secrets.set("KEY", KEY)
    api.answer(Reply({"pad": "x" * 480, "key": KEY}, status, headers={"X-Echo": KEY}))
    process = "console.log(response.headers, placeholders); return [...data.key].join(' ') + placeholders.q"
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


@pytest.mark.parametrize(
    "query",
    [
        "key=name",
        "sortKey=created_at",
        "pageToken=abcdefghij",
        "max_tokens=100000000",
        "keyword=something",
    ],
)
def test_ordinary_parameters_are_no_keys(query):
    assert secret_names(from_table({"name": "a", "url": f"https://a.example/?{query}"})) == []


def test_a_pasted_key_never_replaces_another(ws, api):
    for name in "ab":
        ws.add(name=name, url=f"{api.url}/?api_key=fake-key-of-{name}")
    for name in "ab":
        ws.call(name)
    assert [request.query[0][1] for request in api.seen] == ["fake-key-of-a", "fake-key-of-b"]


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


def test_the_secret_store_is_private_and_out_of_version_control(ws):
    ws.secrets.set("KEY", KEY)
    ws.call("Today's notices")
    assert os.name == "nt" or (ws.path / "secrets.toml").stat().st_mode & 0o777 == 0o600
    subprocess.run(["git", "init", "-q"], cwd=ws.path, check=True)
    added = subprocess.check_output(
        ["git", "ls-files", "--others", "--exclude-standard"], cwd=ws.path, text=True
    )
    assert {line.partition("/")[0] for line in added.splitlines()} == {"contexts"}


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


@pytest.mark.parametrize(
    ("secret", "echo"),
    [
        ("Some-Auth-Key fake-12345678", "fake-12345678"),
        ('OAuth oauth_token="fake-token-12345678", v="1"', "fake-token-12345678"),
        ("fake+key/1_234==", "fake&plus;key&sol;1&lowbar;234&equals;&equals;"),
        (KEY, KEY.rstrip("=")),
        ("ABCDEF12-3456", "abcdef12-3456"),
    ],
)
def test_the_part_of_a_secret_that_counts_is_masked(secret, echo):
    assert Mask({"K": secret})(f"bad key {echo}.") == "bad key ***K***."


def test_a_masked_number_leaves_json_valid():
    masked = Mask({"K": "123456789012"})('{"id":123456789012,"url":"a?k=123456789012","v":[1]}')
    assert json.loads(masked) == {"id": "***K***", "url": "a?k=***K***", "v": [1]}
