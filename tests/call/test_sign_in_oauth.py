"""Basic auth and OAuth2 client credentials."""

import base64
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import Reply


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


@pytest.fixture
def issuer(serve):
    server = serve()
    server.lifetime = 300
    server.answer(
        lambda _: Reply(
            {"access_token": f"fake-token-{len(server.seen)}", "expires_in": server.lifetime},
            delay=0.05,
        )
    )
    server.auth = {
        "type": "oauth2",
        "token_url": server.url,
        "client_id": "my app",
        "client_secret": "fake:se+cret",
    }
    return server


def test_credentials_in_the_url_become_basic_auth(call, api):
    result = call(url=api.url.replace("//", "//d%40mo:fake%3Apass@"))
    assert api.seen[0].headers["Authorization"] == basic("d@mo:fake:pass")
    assert "fake" not in str(result.request)


def test_calls_at_the_same_time_share_one_token_request(call, api, issuer):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: call(auth=issuer.auth | {"scope": "a b"}), range(8)))
    (asked,) = issuer.seen
    assert asked.form == [("grant_type", "client_credentials"), ("scope", "a b")]
    assert asked.headers["Authorization"] == basic("my+app:fake%3Ase%2Bcret")
    assert {request.headers["Authorization"] for request in api.seen} == {"Bearer fake-token-1"}
    assert {result.requests for result in results} == {1}


def test_a_token_is_renewed_shortly_before_it_expires(call, api, issuer, monkeypatch):
    start = time.time()
    for elapsed in (0, 200, 290):
        monkeypatch.setattr(time, "time", lambda elapsed=elapsed: start + elapsed)
        call(auth=issuer.auth)
    assert [request.headers["Authorization"][-1] for request in api.seen] == ["1", "1", "2"]


def test_a_401_renews_only_once_and_neither_token_shows(call, api, issuer):
    api.answer(Reply("fake-token-1 and fake-token-2 are bad", 401))
    result = call(auth=issuer.auth)
    assert result.status == 401
    assert len(issuer.seen) == len(api.seen) == 2
    assert "fake-token" not in result.error + result.response.text


@pytest.mark.parametrize(
    ("reply", "tokens"),
    [
        (Reply("", 403, headers={"WWW-Authenticate": 'Bearer error="invalid_token"'}), 2),
        (Reply({"message": "Access token has expired"}, 400), 2),
        (Reply({"ok": False, "error": "token_expired"}), 2),
        (Reply({"error": "insufficient_scope"}, 403), 1),
        (Reply({"title": "Invalid token after upgrade"}), 1),
    ],
)
def test_a_token_that_is_rejected_in_words_is_renewed(call, api, issuer, reply, tokens):
    api.answer(reply, [1])
    call(auth=issuer.auth)
    assert len(issuer.seen) == tokens


def test_a_web_page_in_place_of_a_token_is_quoted(call, issuer):
    issuer.answer(Reply("<html><h1>Choose your company</h1>", type="text/html"))
    assert "Choose your company" in call(auth=issuer.auth).error


def test_a_server_that_wants_the_credentials_in_the_form(call, issuer):
    granted, refused = {"access_token": "fake-token-x"}, Reply({"error": "invalid_client"}, 401)
    issuer.answer(
        lambda request: granted if ("client_secret", "fake:se+cret") in request.form else refused
    )
    assert call(auth=issuer.auth).ok


def test_a_refused_sign_in_says_why_and_calls_no_api(call, api, issuer):
    issuer.answer(
        Reply({"error": "invalid_client", "error_description": "fake:se+cret is wrong"}, 401)
    )
    error = call(auth=issuer.auth).error
    assert "invalid_client" in error
    assert "se+cret" not in error
    assert not api.seen
