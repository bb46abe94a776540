"""A key is masked however it is echoed, and ordinary data is left alone."""

import base64
import html
import json
import textwrap
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.call.mask import Mask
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
    "upper case": lambda key: key.upper(),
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


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\\r\\n", "\n    "])
@given(before=st.integers(0, 80), width=st.sampled_from([16, 60, 64, 76]))
def test_wrapped_and_url_safe_base64_is_masked(encode, line_end, before, width):
    key = "fake~~~???>>>Q7vX2mLp9RtK4sWz"
    encoded = encode(f"{'.' * before}{key}...".encode()).decode()
    lines = textwrap.wrap(encoded, width, break_on_hyphens=False)
    assert "***K***" in Mask({"K": key})(line_end.join(lines))


@pytest.mark.parametrize(
    ("secret", "data"),
    [
        ("20240101", '{"at":20240101123000}'),
        ("reporting", "underreporting"),
        ("admin", '{"role":"admin"}'),
        ("1234", '{"id":1234}'),
        ("fake7pw", "fake7pwx"),
    ],
)
def test_a_chance_likeness_in_data_is_left_alone(secret, data):
    assert Mask({"K": secret})(data) == data


def test_a_marker_is_not_masked_again():
    mask = Mask({"PASSWORD": "password"})
    assert mask(mask("a%3Dpassword")) == "a%3D***PASSWORD***"


@pytest.mark.parametrize(("password", "status"), [("fake7pw", 200), ("oaks", 401), ("1234", 403)])
def test_a_short_password_is_masked(ws, call, api, password, status):
    ws.secrets.set("PASSWORD", password)
    api.answer(Reply({"said": f"{password} is not it"}, status))
    result = call(headers={"X-Password": "${PASSWORD}"})
    assert "***PASSWORD*** is not it" in (result.error or result.text)
    assert password not in result.response.text


@pytest.mark.parametrize(
    "keys",
    [
        {"auth": {"type": "basic", "user": "${WHO}", "password": "${PASSWORD}"}},
        {"headers": {"X-User": "${DEPOT_USER}", "X-Password": "${PASSWORD}"}},
    ],
)
def test_a_user_name_is_data(ws, call, api, keys):
    user = "min@example.test"
    ws.secrets.set_all({"WHO": user, "DEPOT_USER": user, "PASSWORD": "fake-pass-1"})
    api.answer(Reply({"owner": user, "echo": "fake-pass-1"}))
    assert json.loads(call(**keys).text) == {"owner": user, "echo": "***PASSWORD***"}


@pytest.mark.parametrize(
    ("user", "password"),
    [("fake-user-key", ""), ("fake-user-key", "X"), ("fakeQ7vX2mLp9RtK4sWz", "api_token")],
)
def test_a_user_name_that_is_the_key_is_masked(ws, call, api, user, password):
    ws.secrets.set("DEPOT_USER", user)
    api.answer(Reply({"echo": user}))
    result = call(auth={"type": "basic", "user": "${DEPOT_USER}", "password": password})
    assert result.text == '{"echo":"***DEPOT_USER***"}'
