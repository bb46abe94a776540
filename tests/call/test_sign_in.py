"""Signing in by a login, by a signature, and at an OAuth2 server that was written elsewhere."""

import base64
import datetime
import hmac
import ssl
from itertools import count
from types import SimpleNamespace

import httpx2
import oauthlib.oauth2
import pytest
import trustme

from livectx import background
from livectx.call.signin.signatures import sign_aws
from livectx.definition import Auth, from_table
from livectx.errors import DefinitionError
from tests.servers import Reply

PASSWORD = "fake-pass-4417"


def login(api, **keys):
    body = '{"id": "svc", "password": "${PASSWORD}"}'
    return {"type": "login", "url": f"{api.url}/login", "body": body} | keys


def logins(api):
    return [request for request in api.seen if request.path == "/login"]


def everything_kept(ws, home, results):
    files = [path for path in home.rglob("*") if path.is_file() and path.name != "secrets.toml"]
    stored = b"".join(path.read_bytes() for path in files).decode(errors="replace")
    return stored + "".join(f"{result.as_json()}{result.request}" for result in results)


@pytest.fixture(autouse=True)
def password(ws):
    ws.secrets.set("PASSWORD", PASSWORD)


def test_fifty_calls_across_five_contexts_sign_in_once(ws, home, api):
    def answer(request):
        if request.path == "/login":
            return Reply({"result": {"token": "fake-session-one"}}, delay=0.2)
        return {"echo": request.headers["X-Session"]}

    api.answer(answer)
    auth = login(api, token="data.result.token", send={"X-Session": "v1 {token}"})
    contexts = [ws.add(name=f"c{n}", url=f"{api.url}/{n}", auth=auth) for n in range(5)]
    results = ws.push(contexts * 10)
    assert {result.text for result in results} == {'{"echo":"v1 ***LOGIN_TOKEN***"}'}
    assert [request.json for request in logins(api)] == [{"id": "svc", "password": PASSWORD}]
    assert {result.requests for result in results} == {1}
    kept = everything_kept(ws, home, results)
    assert "fake-session-one" not in kept
    assert PASSWORD not in kept


@pytest.mark.parametrize("status", [200, 401])
def test_a_wrong_password_is_tried_once(ws, api, status):
    api.answer(Reply({"message": f"{PASSWORD} is wrong"}, status=status, delay=0.2))
    context = ws.add(name="a", url=api.url, auth=login(api, token="data.token"))
    results = [*ws.push([context] * 50), ws.call(context)]
    assert all("***PASSWORD*** is wrong" in result.error for result in results)
    assert len(api.seen) == 1
    ws.test(context)
    assert len(api.seen) == 2
    api.answer({"token": "fake-session-one"})
    ws.secrets.set("PASSWORD", "fake-pass-right")
    assert ws.call(context).ok


def test_a_fault_of_the_login_server_is_not_held_against_the_password(ws, api, call):
    api.answer(Reply(status=503), {"token": "fake-session-one"}, [1])
    auth = login(api, token="data.token")
    assert "503" in call(auth=auth).error
    assert call(auth=auth).text == "[1]"


def test_a_token_under_another_name_is_not_quoted(api, call):
    api.answer({"status": "ok", "jwt": "fake-unnamed"})
    error = call(auth=login(api, token="data.token")).error
    assert '{"status":"ok","jwt":"…"}' in error


def test_a_token_is_renewed_when_it_expires_and_once_when_rejected(api, call):
    numbers = count(1)
    api.answer(
        lambda request: (
            {"token": f"fake-session-{next(numbers)}", "ttl": 0}
            if request.path == "/login"
            else Reply(status=401)
        )
    )
    auth = login(api, token="data.token", expires_in="data.ttl")
    assert [call(auth=auth).status for _ in range(2)] == [401, 401]
    assert len(logins(api)) == 4


def test_a_forms_cookies_are_sent_masked_and_renewed_at_a_sign_in_page(ws, home, api, call):
    def signed_in(session):
        headers = {"Location": "/home", "Set-Cookie": f"SID={session}; Path=/"}
        return Reply("", status=302, headers=headers)

    api.answer(
        signed_in("fake-cookie-one"),
        Reply("", status=302, headers={"Location": "/sso"}),
        Reply("<html><input type=password>", type="text/html"),
        signed_in("fake-cookie-two"),
        lambda request: [request.headers["Cookie"]],
    )
    auth = login(api, body="id=svc&password=${PASSWORD}")
    result = call(auth=auth, headers={"Cookie": "lang=ko"}, not_secrets=["Cookie"])
    assert result.text == '["lang=ko; SID=***LOGIN_COOKIE_1***"]'
    assert api.seen[-1].headers["Cookie"] == "lang=ko; SID=fake-cookie-two"
    assert "fake-cookie" not in everything_kept(ws, home, [result])


@pytest.mark.parametrize(
    "refusal",
    [
        Reply("<html><input type=password>", type="text/html"),
        Reply({"success": False}),
        Reply("", status=302, headers={"Location": "/login?error"}),
    ],
)
def test_a_refused_login_that_sets_a_cookie_is_a_refusal(api, call, refusal):
    refusal.headers["Set-Cookie"] = "SID=fake-anonymous"
    api.answer(refusal)
    assert "Sign-in failed" in call(auth=login(api)).error
    assert len(api.seen) == 1


def test_each_attempt_is_signed_anew_and_the_cache_ignores_the_signature(ws, api):
    def answer(request):
        signed = f"{request.method} {request.target}\n{request.headers['X-Time']}"
        expected = hmac.digest(PASSWORD.encode(), signed.encode(), "sha512").hex()
        assert request.headers["X-Signature"] == expected
        return Reply([1], status=503 if len(api.seen) == 1 else 200)

    api.answer(answer)
    auth = {
        "type": "hmac",
        "key": "${PASSWORD}",
        "message": '`${request.method} ${request.target}\\n${request.headers["x-time"]}`',
        "digest": "sha512",
        "encoding": "hex",
        "send": {"X-Time": "{timestamp}", "X-Signature": "{signature}"},
    }
    ws.add(name="a", url=api.url + "/?q={q}", auth=auth, cache_seconds=60)
    assert [ws.call("a", {"q": "녹 차"}).outcome for _ in range(2)] == ["ok", "cached"]
    assert len({request.headers["X-Time"] for request in api.seen}) == 2


def test_a_signature_does_not_follow_a_redirect_to_another_server(api, serve, call):
    other = serve()
    api.answer(Reply(status=302, headers={"Location": other.url}))
    auth = {"type": "hmac", "key": "k", "message": "'m'", "send": {"X-Signature": "{signature}"}}
    assert call(auth=auth).ok
    assert "X-Signature" not in other.seen[0].headers


@pytest.mark.parametrize(
    ("url", "headers", "service", "secret", "at", "signature"),
    [
        (
            "https://example.amazonaws.com/?Param2=value2&Param1=value1",
            {},
            "service",
            "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
            "2015-08-30T12:36:00",
            "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500",
        ),
        (
            "https://iam.amazonaws.com/?Action=ListUsers&Version=2010-05-08",
            {"Content-Type": "application/x-www-form-urlencoded; charset=utf-8"},
            "iam",
            "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
            "2015-08-30T12:36:00",
            "5d672d79c15b13162d9279b0855cfba6789a8edb4c82c400e06b5924a6f2b5d7",
        ),
        (
            "https://examplebucket.s3.amazonaws.com/test.txt",
            {"Range": "bytes=0-9"},
            "s3",
            "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
            "2013-05-24T00:00:00",
            "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41",
        ),
    ],
)
def test_signature_version_4_gives_the_signatures_that_aws_publishes(
    monkeypatch, url, headers, service, secret, at, signature
):
    """Nothing is sent: the request is only signed."""
    moment = datetime.datetime.fromisoformat(at)
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: moment)
    auth = Auth("aws", access_key="AKID", secret_key=secret, region="us-east-1", service=service)
    request = httpx2.Request("GET", url, headers=headers)
    background.run(sign_aws(auth, {}, request))
    assert request.headers["Authorization"].endswith(f"Signature={signature}")


def test_aws_keys_move_to_the_store_and_sign_the_request(ws, home, api):
    api.answer(lambda request: dict(request.headers))
    keys = {
        "access_key": "fake-access-1",
        "secret_key": "fake-aws-2",
        "session_token": "fake-sts-3",
    }
    auth = {"type": "aws", "region": "ap-northeast-2", "service": "execute-api"} | keys
    result = ws.call(ws.add(name="a", url=api.url, auth=auth))
    assert "Credential=fake-access-1/" in api.seen[0].headers["Authorization"]
    assert api.seen[0].headers["X-Amz-Security-Token"] == "fake-sts-3"
    assert "fake-" not in everything_kept(ws, home, [result])


def test_a_logins_password_belongs_to_the_server_that_it_was_first_sent_to(api, serve, call):
    api.answer({"token": "fake-session-one"})
    assert call(auth=login(api, token="data.token")).ok
    other = serve()
    assert call(auth=login(other, token="data.token")).outcome == "refused"
    assert not other.seen


@pytest.mark.parametrize(
    ("auth", "words"),
    [
        ({"type": "login"}, "url"),
        ({"type": "login", "url": "https://a.example/{user}"}, "no variables"),
        ({"type": "login", "url": "https://a.example", "send": {"X-A": "b"}}, "{token}"),
        ({"type": "hmac", "key": "k", "message": "1", "send": {"X": "{token}"}}, "{signature}"),
        ({"type": "aws", "access_key": "a", "secret_key": "b", "region": "c"}, "service"),
        ({"type": "basic", "user": "a", "region": "c"}, "takes user, password"),
    ],
)
def test_a_mistake_in_a_sign_in_is_named(auth, words):
    with pytest.raises(DefinitionError) as raised:
        from_table({"name": "a", "url": "https://a.example", "auth": auth})
    assert words in str(raised.value)


class Validator(oauthlib.oauth2.RequestValidator):
    """The storage of an oauthlib server that has one client, and rotates its refresh tokens."""

    def __init__(self):
        self.access_tokens = set()
        self.refresh_token = "fake-refresh-first"

    def authenticate_client(self, request):
        request.client = SimpleNamespace(client_id="app")
        expected = "Basic " + base64.b64encode(f"app:{PASSWORD}".encode()).decode()
        return request.headers.get("Authorization") == expected

    def save_bearer_token(self, token, request):
        self.access_tokens = {token["access_token"]}
        self.refresh_token = token.get("refresh_token")

    def validate_bearer_token(self, token, scopes, request):
        return token in self.access_tokens

    def validate_refresh_token(self, refresh_token, client, request):
        return refresh_token == self.refresh_token

    def validate_grant_type(self, *_):
        return True

    def validate_scopes(self, client_id, scopes, *_):
        return scopes == ["read"]

    def get_original_scopes(self, *_):
        return ["read"]


@pytest.mark.parametrize(
    "form", [{}, {"grant_type": "refresh_token", "refresh_token": "fake-refresh-first"}]
)
def test_oauth2_with_oauthlib_over_https_with_a_private_ca(ws, home, serve, tmp_path, form):
    validator = Validator()
    provider = oauthlib.oauth2.Server(validator)

    def answer(request):
        asked = (api.url + request.target, request.method, request.body.decode(), request.headers)
        if request.path == "/token":
            _, body, status = provider.create_token_response(*asked)
            return Reply(body, status)
        return Reply(
            [request.headers["Authorization"]], 200 if provider.verify_request(*asked)[0] else 401
        )

    authority = trustme.CA()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    api = serve(answer, tls=tls)
    client = {"client_id": "app", "client_secret": "${PASSWORD}", "scope": "read", "form": form}
    auth = {"type": "oauth2", "token_url": f"{api.url}/token"} | client
    context = ws.add(name="a", url=f"{api.url}/data", auth=auth)
    assert "not trusted" in ws.call(context).error
    ws.trust(str(tmp_path / "ca.pem"))
    results = [ws.call(context), ws.call(context)]
    validator.access_tokens.clear()
    results.append(ws.call(context))
    assert [result.text for result in results] == ['["Bearer ***OAUTH_TOKEN***"]'] * 3
    assert [request.path for request in api.seen].count("/token") == 2
    assert "fake-refresh" not in everything_kept(ws, home, results)
    ws.secrets.set("PASSWORD", "fake-pass-wrong")
    assert "invalid_client" in ws.call(context).error
